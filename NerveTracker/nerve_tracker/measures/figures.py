"""The figures of a nerve by name, as every table shows them, and left against right."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from .marks import Mark, Marks
from .summary import Measures

_SIDES = {"left": 0, "lt": 0, "l": 0, "right": 1, "rt": 1, "r": 1}


@dataclass(frozen=True)
class Figure:
    """A value, or None if there is none. Not `comparable` if it depends on how much of the nerve was traced."""

    label: str
    unit: str
    value: float | None
    digits: int
    marks: Marks = ()
    comparable: bool = True

    @property
    def heading(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit else self.label


@dataclass(frozen=True)
class Difference:
    """One figure on both sides. The differences are None unless both have it and it is comparable."""

    left: Figure
    right: Figure

    @property
    def left_minus_right(self) -> float | None:
        if self.left.value is None or self.right.value is None or not self.left.comparable:
            return None
        return self.left.value - self.right.value

    @property
    def percent_of_mean(self) -> float | None:
        left, right, difference = self.left.value, self.right.value, self.left_minus_right
        return 200 * difference / (left + right) if left and right and difference is not None else None

    @property
    def marks(self) -> Marks:
        return tuple(mark for mark in Mark if mark in self.left.marks + self.right.marks)


def figures(measures: Measures) -> list[Figure]:
    """The same list, in the same order, for every nerve."""
    whole, ganglion, narrowing = measures.marks, measures.ganglion, measures.narrowing
    course = tuple(mark for mark in whole if mark not in (Mark.THIN, Mark.ESTIMATED))
    swollen, narrow = ganglion.marks if ganglion else (), narrowing.marks if narrowing else ()
    tight = narrowing if narrowing and Mark.NOT_SEEN not in narrow else None
    return [
        Figure("Length", "mm", measures.length_mm, 1, course, comparable=False),
        Figure("Volume", "mm³", measures.volume_mm3, 0, whole, comparable=False),
        Figure("Median diameter", "mm", measures.median_diameter_mm, 2, whole, comparable=False),
        Figure("Tortuosity", "", measures.tortuosity, 3, course, comparable=False),
        Figure("Exit angle", "°", measures.exit_angle_deg, 0, swollen),
        Figure("Ganglion at", "mm", ganglion.at_mm if ganglion else None, 1, swollen, comparable=False),
        Figure("Ganglion length", "mm", ganglion.length_mm if ganglion else None, 1, swollen),
        Figure("Ganglion width", "mm", ganglion.width_mm if ganglion else None, 1, swollen),
        Figure("Ganglion volume", "mm³", ganglion.volume_mm3 if ganglion else None, 0, swollen),
        Figure("Narrowing at", "mm", narrowing.at_mm if narrowing else None, 1, narrow, comparable=False),
        Figure("Narrowing length", "mm", narrowing.length_mm if narrowing else None, 1, narrow),
        Figure("Area lost", "%", narrowing.percent if narrowing else None, 0, narrow),
        Figure("Area at narrowing", "mm²", tight.area_mm2 if tight else None, 1, narrow),
        Figure("Area beside narrowing", "mm²", narrowing.reference_area_mm2 if narrowing else None, 1, narrow),
    ]


def left_against_right(left: Measures, right: Measures) -> list[Difference]:
    """Each of `figures` on the two sides of one level."""
    return [Difference(*pair) for pair in zip(figures(left), figures(right), strict=True)]


def pair_sides(names: Sequence[str]) -> list[tuple[int, int]]:
    """The indices (left, right) of names that differ only in their side, such as "L5 left" and "Right L5"."""
    levels: dict[tuple[str, ...], tuple[list[int], list[int]]] = {}
    for index, name in enumerate(names):
        words = re.findall(r"[^\W_]+", name.casefold())
        if len(sides := [word for word in words if word in _SIDES]) == 1:
            level = tuple(word for word in words if word not in _SIDES)
            levels.setdefault(level, ([], []))[_SIDES[sides[0]]].append(index)
    return [(left[0], right[0]) for left, right in levels.values() if len(left) == len(right) == 1]
