"""The figures as rows and columns, with units in the headings, and as CSV."""

import csv
import io
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .. import __version__
from ..measures import Difference, Mark, Measures, left_against_right, pair_sides
from ..nerve import Part
from .entry import Entry, segments_of

Row = dict[str, Any]
"""Text, numbers, booleans and None, by heading."""

_STRETCH_MARKS = (Mark.WEAK, Mark.THIN, Mark.NOT_SEEN, Mark.NOT_SCANNED, Mark.ESTIMATED, Mark.UNCLEAR)


def measures_row(entry: Entry, segments: Sequence[str] = ()) -> Row:
    """Everything about one nerve. The words come first, so that no empty cell is taken for a healthy nerve."""
    measures, figures = entry.measures, entry.figures(segments)
    row: Row = {
        "Nerve": entry.name,
        "Needs pick": bool(entry.doubts),
        "Doubts": entry.doubts_text,
        "Narrowing": measures.narrowing_text,
        "Ganglion": measures.ganglion_text,
        "Least free wall": measures.spaces_text,
        "Edited": measures.edited,
        "First end": str(measures.nerve.stop_reasons[0]),
        "Last end": str(measures.nerve.stop_reasons[1]),
    }
    row |= {figure.heading: figure.rounded for figure in figures}
    places = {
        "Ganglion": measures.ganglion.center.round(1).tolist() if measures.ganglion else [None] * 3,
        "Narrowing": measures.narrowing.position.round(1).tolist() if measures.narrowing else [None] * 3,
    }
    row |= {f"{what} {axis} (mm)": place[n] for what, place in places.items() for n, axis in enumerate("RAS")}
    row |= {f"{mark.capitalize()} (mm)": round(measures.profile.marked_mm(mark), 1) for mark in _STRETCH_MARKS}
    marked = {mark: [f.label for f in figures if mark in f.marks and f.value is not None] for mark in Mark}
    row["Marked figures"] = "; ".join(f"{mark}: {', '.join(labels)}" for mark, labels in marked.items() if labels)
    return row | {"Version": __version__}


def profile_columns(measures: Measures) -> dict[str, np.ndarray]:
    """One value for each point of the nerve, by heading."""
    profile = measures.profile
    return {
        "Along (mm)": profile.at_mm,
        **{f"{axis} (mm)": values for axis, values in zip("RAS", measures.nerve.centerline.T, strict=True)},
        "Area (mm²)": profile.area_mm2,
        "Diameter (mm)": profile.diameter_mm,
        "Least width (mm)": profile.least_width_mm,
        "Greatest width (mm)": profile.greatest_width_mm,
        "Flattening (0 to 1)": profile.flattening,
        "Area lost (%)": measures.area_lost_percent,
        "Curvature (1/mm)": profile.curvature_per_mm,
        "Signal (scan's units)": profile.signal,
        "Confidence (0 to 1)": profile.confidence,
        **{mark.capitalize(): profile.marked[mark] for mark in _STRETCH_MARKS},
        "Assessed": profile.assessed,
        "From the dura (mm)": profile.from_dura_mm,
        "Free wall (0 to 1)": profile.free,
    }


def entry_columns(entry: Entry, segments: Sequence[str]) -> dict[str, np.ndarray]:
    """`profile_columns`, then the distance to each of the named segments."""
    columns = profile_columns(entry.measures)
    for name in segments:
        near = entry.contacts.get(name)
        gaps = near.distances_mm.min(axis=1) if near else np.full_like(entry.measures.profile.at_mm, np.nan)
        columns[f"Distance to {name} (mm)"] = gaps
    return columns


def profile_rows(entries: Sequence[Entry]) -> Iterator[Row]:
    for entry in entries:
        columns = entry_columns(entry, segments_of(entries))
        for values in zip(*(column.tolist() for column in columns.values()), strict=True):
            place = entry.measures.profile.places(values[0])
            where = {"Part": place.part.name.lower() if place.part != Part.UNKNOWN else "", "Slice": place.slice}
            yield {
                "Nerve": entry.name,
                **dict(zip(columns, values, strict=True)),
                "Edited": entry.measures.edited,
                **where,
            }


def differences(left: Entry, right: Entry) -> list[Difference]:
    segments = segments_of([left, right])
    contacts = map(Difference, left.contact_figures(segments), right.contact_figures(segments))
    return [*left_against_right(left.measures, right.measures), *contacts]


def sides_rows(entries: Sequence[Entry]) -> Iterator[Row]:
    for pair in pair_sides([entry.name for entry in entries]):
        left, right = (entries[index] for index in pair)
        for difference in differences(left, right):
            yield {
                "Left nerve": left.name,
                "Right nerve": right.name,
                "Figure": difference.left.heading,
                "Left": difference.left.rounded,
                "Right": difference.right.rounded,
                "Left minus right": replace(difference.left, value=difference.left_minus_right).rounded,
                "Difference (% of their mean)": difference.percent_of_mean and round(difference.percent_of_mean),
                "Marks": ", ".join(difference.marks),
                "Needs pick": bool(left.doubts or right.doubts),
                "Edited": left.measures.edited or right.measures.edited,
            }


def as_csv(rows: Iterable[Mapping[str, Any]], headings: Iterable[str] | None = None) -> str:
    """Text to save as UTF-8, with the mark by which Excel knows that. The first row gives the headings."""
    rows, text = list(rows), io.StringIO()
    columns = list(rows[0] if headings is None else headings)
    csv.writer(text).writerows([map(_cell, columns), *([_cell(row.get(column)) for column in columns] for row in rows)])
    return "\ufeff" + text.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.5g}" if math.isfinite(value) else ""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return "'" + value  # or a spreadsheet would run it as a formula
    return value
