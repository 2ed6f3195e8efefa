"""The report's page: each nerve's findings, pictures and figures, left beside right."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

from ..errors import InputError
from ..measures import Figure, Mark, pair_sides
from ..study import traced_series
from .drawing import drawing
from .entry import Entry
from .markup import Html, document, table, tag
from .tables import differences

_NOTES = {
    Mark.WEAK: ("c", "includes a stretch of low confidence"),
    Mark.THIN: ("t", "includes a stretch too thin for the voxels (under two across)"),
    Mark.NOT_SEEN: ("n", "includes a stretch where the nerve was not seen"),
    Mark.NOT_SCANNED: ("s", "includes a stretch between slabs, where nothing was scanned"),
    Mark.ESTIMATED: ("k", "estimated, since the slices are too thick, or the root is in strands, and show no wall"),
    Mark.LOST: ("x", "the nerve was lost, and is not assessed beyond"),
    Mark.CUT: ("e", "cut by an end of the traced nerve"),
}


def report_page(entries: Sequence[Entry], identifiers: Mapping[str, str] | None = None) -> str:
    """The whole page, with its pictures inside. It names no patient or scan, except by `identifiers`."""
    if not entries:
        raise InputError("There is no nerve to report. Track one first.")
    pairs = pair_sides([entry.name for entry in entries])
    alone = set(range(len(entries))).difference(*pairs)
    groups = [[entries[index] for index in group] for group in sorted([*pairs, *((n,) for n in alone)], key=min)]
    return document(
        "Nerve report",
        *(tag("p", tag("b", f"{key}: "), value) for key, value in (identifiers or {}).items()),
        *(_pair(*group) if len(group) == 2 else _single(*group) for group in groups),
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


def _findings(entry: Entry) -> Html:
    measures, lines = entry.measures, []
    if entry.doubts:
        advice = ". Check the course, and place a pick beyond the doubt."
        lines.append(tag("p", tag("b", "In doubt: "), entry.doubts_text, advice, class_="caution"))
    if measures.edited:
        lines.append(tag("p", tag("b", "Edited: "), "the figures follow the retouched segment.", class_="caution"))
    facts = {
        "Narrowing": measures.narrowing_text,
        "Ganglion": measures.ganglion_text,
        "Ends": "{} at 0 mm; {} at {:.0f} mm".format(*measures.nerve.stop_reasons, measures.length_mm),
    }
    lines += [tag("p", tag("b", f"{what}: "), f"{text}.") for what, text in facts.items()]
    return tag("div", tag("h2", entry.name), *lines)


def _value(figure: Figure) -> Html:
    if figure.value is None:
        return tag("span", "–")
    notes = " ".join(_NOTES[mark][0] for mark in figure.marks)
    return tag("span", f"{figure.value:.{figure.digits}f}", tag("sup", notes and f" {notes}"))


def _signed(value: float | None, digits: int) -> str:
    return "" if value is None else f"{value:+z.{digits}f}"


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
        "nerve's areas on the two sides, within 30 mm. A loss of up to 15% over 4 mm, or more as confidence falls, is "
        "not listed. Figures that depend on how much of a nerve was traced are not compared between sides."
    )
    lines = (tag("p", tag("b", ", ".join(names) + ": "), f"{text}.", class_="small") for text, names in users.items())
    return tag("section", tag("h2", "Method and settings"), tag("p", definitions, class_="small"), *lines)
