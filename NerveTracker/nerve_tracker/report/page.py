"""The report's page: an overview and the table of levels, and then each nerve in detail, left beside right."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from datetime import date

from ..errors import InputError
from ..measures import Figure, Mark, words
from ..study import traced_series
from .drawing import drawing
from .entry import Entry
from .levels import Level, key_place_mm, level_table, levels
from .markup import Html, document, table, tag
from .pictures import native_slice, overview
from .tables import differences

_NOTES = {
    Mark.WEAK: ("c", "includes a stretch of low confidence"),
    Mark.THIN: ("t", "includes a stretch too thin for the voxels (under two across)"),
    Mark.NOT_SEEN: ("n", "includes a stretch where the nerve was not seen"),
    Mark.NOT_SCANNED: ("s", "includes a stretch between slabs, where nothing was scanned"),
    Mark.ESTIMATED: ("k", "estimated, since the slices are too thick, or the root is in strands, and show no wall"),
    Mark.UNCLEAR: ("u", "includes a stretch where the scan is too unclear to show a loss of 40%"),
    Mark.LOST: ("x", "the nerve was lost, and is not assessed beyond"),
    Mark.CUT: ("e", "cut by an end of the traced nerve"),
}


def report_page(
    entries: Sequence[Entry], identifiers: Mapping[str, str] | None = None, left_out: Mapping[str, str] | None = None
) -> str:
    """The whole page, with its pictures inside. It names no patient or scan, except by `identifiers`."""
    if not entries:
        raise InputError("There is no nerve to report. Track one first.")
    rows, facts = levels(entries, left_out or {}), {**(identifiers or {}), "Written on": date.today().isoformat()}
    groups = [[one for _, one in sorted(sides.items()) if isinstance(one, Entry)] for _, sides in rows]
    scans = {id(entry.volume): [other for other in entries if other.volume is entry.volume] for entry in entries}
    return document(
        "Nerve report",
        *(tag("p", tag("b", f"{key}: "), value) for key, value in facts.items()),
        tag(
            "div",
            tag("div", *map(overview, scans.values())),
            level_table(entries, left_out or {}, _key_slice),
            class_="lead",
        ),
        tag("h2", "Not traced or not assessed"),
        tag("ul", *(tag("li", line) for line in _omissions(rows, left_out or {})), class_="small"),
        tag("h2", "Impression"),
        tag("div", class_="impression", contenteditable="true"),
        *(_pair(*group) if len(group) == 2 else _single(*group) for group in groups if group),
        _method(entries),
    )


def figure_table(entries: Sequence[Entry]) -> tuple[tuple[str, ...], list[tuple[str, ...]], Html]:
    """The headings, the rows, and the key to the marks: of one nerve, or of left and right."""
    if len(entries) == 1:
        figures = entries[0].figures(list(entries[0].contacts))
        return ("Figure", "Value"), [(f.heading, _value(f)) for f in figures if f.value is not None], _key(figures)
    shown = [pair for pair in differences(*entries) if (pair.left.value, pair.right.value) != (None, None)]
    rows: list[tuple[str, ...]] = [
        (
            pair.left.heading,
            _value(pair.left),
            _value(pair.right),
            _signed(pair.left_minus_right, pair.left.digits),
            _signed(pair.percent_of_mean, 0),
        )
        for pair in shown
    ]
    key = _key([figure for pair in shown for figure in (pair.left, pair.right)])
    return ("Figure", "Left", "Right", "Left minus right", "% of their mean"), rows, key


def _single(entry: Entry) -> Html:
    headings, rows, key = figure_table([entry])
    numbers = tag("div", table(headings, rows, "figures"), key)
    return tag("section", _findings(entry), tag("div", drawing(entry, [entry]), numbers, class_="columns"))


def _pair(*both: Entry) -> Html:
    headings, rows, key = figure_table(both)
    columns = tag("div", *map(_findings, both), *(drawing(entry, [*both]) for entry in both), class_="columns")
    return tag("section", columns, table(headings, rows, "figures"), key)


def _key_slice(entry: Entry) -> Html:
    at_mm = key_place_mm(entry)
    return tag("figure", native_slice(entry, at_mm), tag("figcaption", entry.measures.profile.places(at_mm).slice))


def _omissions(rows: list[Level], left_out: Mapping[str, str]) -> Iterator[Html]:
    for level, sides in rows:
        for side, name in enumerate(("left", "right")):
            if not sides.keys() & {side, None}:
                yield tag("span", tag("b", f"{level} {name}: "), "not traced.")
        for one in sides.values():
            if isinstance(one, str):
                yield tag("span", tag("b", f"{one}: "), f"not measured. {left_out[one]}")
            elif lines := [f"in doubt, as {one.doubts_text}"] * bool(one.doubts) + words.not_assessed(one.measures):
                yield tag("span", tag("b", f"{one.name}: "), f"{'; '.join(lines)}.")
    yield tag("span", "No other nerve was traced, and nothing but these nerves was looked at.")


def _findings(entry: Entry) -> Html:
    measures, lines = entry.measures, []
    if entry.doubts:
        lines.append(tag("p", tag("b", "In doubt: "), entry.doubts_text, ".", class_="caution"))
    if measures.edited:
        lines.append(tag("p", tag("b", "Edited: "), "the figures follow the retouched segment.", class_="caution"))
    facts = {
        "Narrowing": "; ".join(words.narrowings(measures)) or "not assessed",
        "Least free wall": measures.spaces_text,
        "Ganglion": measures.ganglion_text,
        "Ends": "; ".join(measures.nerve.stop_reasons),
    }
    lines += [tag("p", tag("b", f"{what}: "), f"{text}.") for what, text in facts.items()]
    return tag("div", tag("h2", entry.name), *lines)


def _value(figure: Figure) -> Html:
    if figure.value is None:
        return tag("span", "–")
    notes = " ".join(_NOTES[mark][0] for mark in figure.marks)
    return tag("span", f"{figure.rounded:.{max(figure.digits, 0)}f}", tag("sup", notes and f" {notes}"))


def _signed(value: float | None, digits: int) -> str:
    return "" if value is None else f"{round(value, digits):+z.{max(digits, 0)}f}"


def _key(figures: Sequence[Figure]) -> Html:
    used = {mark for figure in figures if figure.value is not None for mark in figure.marks}
    notes = (tag("span", tag("sup", sign), f" {text}. ") for mark, (sign, text) in _NOTES.items() if mark in used)
    return tag("p", *notes, class_="small")


def _method(entries: Sequence[Entry]) -> Html:
    """The voxels and settings, once for all nerves that share them."""
    users: dict[str, list[str]] = {}
    for entry in entries:
        text = "voxels of {:.2f} × {:.2f} × {:.2f} mm".format(*traced_series(entry.volume).spacing)
        if entry.settings:
            text += "; " + ", ".join(f"{name} {value:g}" for name, value in asdict(entry.settings).items())
        users.setdefault(text, []).append(entry.name)
    definitions = (
        "Sizes are those of the fitted wall, in planes square to the nerve. Area lost is against the lesser of the "
        "nerve's areas on the two sides, within 30 mm, and is listed only if it exceeds this scan's error and what "
        "healthy roots do. Its range holds the true loss nine times in ten. A place is assessed if it would show a "
        "loss of 40%. The free wall is the share that has fluid or fat against it; a healthy root lies against the "
        "dura, the pedicle or its neighbours in places. Sides are compared over the stretch that was traced on both."
    )
    lines = (tag("p", tag("b", ", ".join(names) + ": "), f"{text}.", class_="small") for text, names in users.items())
    settings = tag("details", tag("summary", "Settings"), *lines)
    return tag("section", tag("h2", "Method"), tag("p", definitions, class_="small"), settings)
