"""The figures of a nerve by name, as every table shows them."""

from dataclasses import dataclass

import numpy as np

from .marks import Mark, Marks
from .summary import Measures
from .surroundings import PARTS


@dataclass(frozen=True)
class Figure:
    """A value, or None if there is none. Not `comparable` if it depends on how much of the nerve was traced.

    The scan supports `digits` decimals of it, or tens if that is -1.
    """

    label: str
    unit: str
    value: float | None
    digits: int
    marks: Marks = ()
    comparable: bool = True

    @property
    def heading(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit else self.label

    @property
    def rounded(self) -> float | None:
        return None if self.value is None else round(float(self.value), self.digits) + 0.0


def figures(measures: Measures, from_dura_mm: tuple[float, float] | None = None) -> list[Figure]:
    """The same list, in the same order, for every nerve. Those of each part may be limited to a stretch."""
    ganglion, narrowing, assessed = measures.ganglion, measures.narrowing, measures.profile.assessed.any()
    whole = tuple(mark for mark in measures.marks if mark != Mark.UNCLEAR or not assessed)
    course = tuple(mark for mark in whole if mark not in (Mark.THIN, Mark.ESTIMATED, Mark.UNCLEAR))
    swollen, narrow = ganglion.marks if ganglion else (), narrowing.marks if narrowing else ()
    uncut, decimals = Mark.CUT not in swollen, int(Mark.ESTIMATED not in whole)
    least, most = narrowing.percent_range if narrowing else (None, None)
    return [
        Figure("Length", "mm", measures.length_mm, 0, course, comparable=False),
        Figure("Length assessed", "mm", measures.assessed_mm, 0, comparable=False),
        Figure("Volume", "mm³", measures.volume_mm3, -1, whole, comparable=False),
        Figure("Median diameter", "mm", measures.median_diameter_mm, 1, () if assessed else whole, comparable=False),
        Figure("Tortuosity", "", measures.tortuosity, 2, course, comparable=False),
        Figure("Exit angle", "°", measures.exit_angle_deg, 0, swollen, uncut),
        Figure("Ganglion at", "mm", ganglion.at_mm if ganglion else None, 0, swollen, comparable=False),
        Figure("Ganglion length", "mm", ganglion.length_mm if ganglion else None, 0, swollen, uncut),
        Figure("Ganglion width", "mm", ganglion.width_mm if ganglion else None, decimals, swollen, uncut),
        Figure("Ganglion volume", "mm³", ganglion.volume_mm3 if ganglion else None, -1, swollen, uncut),
        Figure("Narrowing at", "mm", narrowing.at_mm if narrowing else None, 0, narrow, comparable=False),
        Figure("Narrowing length", "mm", narrowing.length_mm if narrowing else None, 0, narrow),
        Figure("Area lost", "%", narrowing.percent if narrowing else None, 0, narrow),
        Figure("Area lost, at least", "%", least, 0, narrow, comparable=False),
        Figure("Area lost, at most", "%", most, 0, narrow, comparable=False),
        Figure("Area at narrowing", "mm²", narrowing.area_mm2 if narrowing else None, 1, narrow),
        Figure("Area beside narrowing", "mm²", narrowing.reference_area_mm2 if narrowing else None, 1, narrow),
        *part_figures(measures, from_dura_mm),
    ]


def part_figures(measures: Measures, from_dura_mm: tuple[float, float] | None) -> list[Figure]:
    profile, found = measures.profile, []
    within = np.clip(profile.from_dura_mm, *from_dura_mm) == profile.from_dura_mm if from_dura_mm else True
    spaces = profile.spaces(within)
    for part, members in PARTS.items():
        own, where = profile.assessed & within & np.isin(profile.parts, members), f"in the {part.name.lower()}"
        found.append(
            Figure(f"Diameter {where}", "mm", profile.median(profile.diameter_mm, own) if own.any() else None, 1)
        )
        found.append(Figure(f"Least free wall {where}", "%", 100 * spaces[part].free if part in spaces else None, -1))
    return found
