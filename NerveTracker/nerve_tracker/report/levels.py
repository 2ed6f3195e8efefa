"""The table that leads the report and the review: a row for each level, left beside right."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..measures import displacements, words
from ..nerve import Part
from ..spine.names import LEFT, RIGHT, level_and_side
from .entry import Entry
from .markup import Html, tag

type Level = tuple[str, dict[int | None, Entry | str]]

_DISPLACED_MM = {Part.SAC: 3.0, Part.RECESS: 3.0, Part.FORAMEN: 5.0}  # healthy roots differ from their partners by less


def level_table(
    entries: Sequence[Entry],
    left_out: Mapping[str, str],
    picture: Callable[[Entry], Html] | None = None,
    **style: object,
) -> Html:
    """`left_out` says, by name, why a nerve has no figures. Without a `picture` the cells are brief."""
    rows = []
    for level, sides in levels(entries, left_out):
        cells = {side: _cell(one, left_out, picture) for side, one in sides.items()}
        if None in cells:
            rows.append(tag("tr", tag("th", level), tag("td", cells[None], colspan=2)))
            continue
        rows.append(tag("tr", tag("th", level), *(tag("td", cells.get(side, "Not traced.")) for side in (LEFT, RIGHT))))
        if isinstance(left := sides.get(LEFT), Entry) and isinstance(right := sides.get(RIGHT), Entry):
            rows += [tag("tr", tag("th"), tag("td", text, colspan=2)) for text in _displaced(left, right)]
    head = tag("thead", tag("tr", *(tag("th", heading) for heading in ("Level", "Left", "Right"))))
    return tag("table", head, *rows, class_="levels", **style)


def levels(entries: Sequence[Entry], left_out: Mapping[str, str]) -> list[Level]:
    """From the head down, each level's name and its nerves by side. One that was left out is only a name."""
    found: list[Level] = []
    nerves: list[Entry | str] = [*sorted(entries, key=_height, reverse=True), *left_out]
    for one in nerves:
        level, side = level_and_side(one if isinstance(one, str) else one.name)
        open_rows = (
            sides for name, sides in found if name.casefold() == level.casefold() and not sides.keys() & {side, None}
        )
        if side is not None and (row := next(open_rows, None)):
            row[side] = one
        else:
            found.append((level, {side: one}))
    return found


def key_place_mm(entry: Entry) -> float:
    """The worst narrowing, or else where the root has least room outside the sac."""
    measures = entry.measures
    outside = [space for part, space in measures.spaces.items() if part]
    tightest = min(outside, key=lambda space: space.free).place if outside else None
    found = measures.narrowing or tightest or measures.ganglion
    return found.at_mm if found else measures.length_mm / 2


def _height(entry: Entry) -> float:
    """Of where it leaves the sac, or else of its lowest point."""
    heights, from_dura = entry.measures.nerve.centerline[:, 2], np.abs(entry.measures.profile.from_dura_mm)
    return float(heights.min() if np.isnan(from_dura).all() else heights[from_dura.argmin()])


def _cell(one: Entry | str, left_out: Mapping[str, str], picture: Callable[[Entry], Html] | None) -> Html:
    if isinstance(one, str):
        return tag("span", tag("b", "Not measured. "), left_out[one])
    measures, lines = one.measures, []
    if one.doubts:
        lines.append(tag("b", "The course is in doubt."))
    if measures.edited:
        lines.append(tag("b", "Retouched by hand."))
    lines += [tag("b", f"Narrowed: {words.loss(found)}.") for found in measures.narrowings]
    if not measures.narrowings:
        assessed = f"none in the {measures.assessed_mm:.0f} of {measures.length_mm:.0f} mm assessed"
        lines.append(tag("span", f"Narrowing: {assessed if measures.assessed_mm else 'not assessed'}."))
    spaces = {part: space if picture else replace(space, pressed=None) for part, space in measures.spaces.items()}
    free = [f"{part.name.lower()} {words.free(space)}" for part, space in spaces.items()]
    lines += [tag("span", f"Least free wall: {'; '.join(free)}.")] * bool(free)
    text = [tag("div", line) for line in lines]
    return tag("div", *([picture(one)] if picture else []), *text)


def _displaced(left: Entry, right: Entry) -> list[str]:
    found = []
    for part, (back, inwards) in displacements(left.measures, right.measures).items():
        ways = [(back, "back" if back > 0 else "forward"), (inwards, "in" if inwards > 0 else "out")]
        if shifts := [f"{abs(mm):.0f} mm further {way}" for mm, way in ways if abs(mm) >= _DISPLACED_MM[part]]:
            found.append(f"in the {part.name.lower()}, {' and '.join(shifts)}")
    return (
        [f"Against the right root, the left lies: {'; '.join(found)}."]
        if found and not (left.doubts or right.doubts)
        else []
    )
