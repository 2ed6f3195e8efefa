"""Left against right, over the same part of the course."""

from dataclasses import dataclass, replace

import numpy as np

from .. import curves
from ..nerve import WEAK_CONFIDENCE, Part
from ..volume import Floats
from .figures import Figure, figures, part_figures
from .marks import Mark, Marks
from .summary import Measures
from .surroundings import PARTS

_LEAST_SHARED_MM = 20.0
_ALIKE_MM = 0.5


@dataclass(frozen=True)
class Difference:
    """One figure on both sides. The differences are None unless both have it and it is comparable."""

    left: Figure
    right: Figure

    @property
    def left_minus_right(self) -> float | None:
        if self.left.value is None or self.right.value is None or not (self.left.comparable and self.right.comparable):
            return None
        return self.left.value - self.right.value

    @property
    def percent_of_mean(self) -> float | None:
        left, right, difference = self.left.value, self.right.value, self.left_minus_right
        return (
            200 * difference / (left + right)
            if left and right and difference is not None and left * right > 0
            else None
        )

    @property
    def marks(self) -> Marks:
        return tuple(mark for mark in Mark if mark in self.left.marks + self.right.marks)


def left_against_right(left: Measures, right: Measures) -> list[Difference]:
    """Each of `figures` on the two sides of one level, and how far each lies from the mean of the two courses.

    The figures of each part are taken over the stretch that was traced on both sides.
    """
    shared = _shared_mm(left, right)
    both = [figures(side, shared) for side in (left, right)]
    if not shared:
        local = {figure.label for figure in part_figures(left, None)}
        both = [[replace(one, comparable=False) if one.label in local else one for one in side] for side in both]
    found = [Difference(*pair) for pair in zip(*both, strict=True)]
    for part, shifts in displacements(left, right).items():
        for way, shift in zip(("back", "inwards"), shifts, strict=True):
            label = f"Set {way} in the {part.name.lower()}"
            found.append(Difference(*(Figure(label, "mm", sign * shift / 2, 1) for sign in (1, -1))))
    return found


def displacements(left: Measures, right: Measures) -> dict[Part, tuple[float, float]]:
    """In each part, how far back and inwards the left root lies from the right one's mirror image, where most so.

    The mirror is the plane that best matches the two courses, so a turned patient shows no displacement.
    """
    shared = _shared_mm(left, right)
    if not shared or shared[1] - shared[0] < _LEAST_SHARED_MM:
        return {}
    own = np.flatnonzero(_is_sure(left) & (np.clip(left.profile.from_dura_mm, *shared) == left.profile.from_dura_mm))
    line, other = left.nerve.centerline[own], right.nerve.centerline
    if len(own) < 2:
        return {}
    beside = np.abs(left.profile.from_dura_mm[own, None] - right.profile.from_dura_mm).argmin(axis=1)
    twins, weights = other[beside], np.ones(len(own))
    canal = curves.unit(line[-1] + twins[-1] - line[0] - twins[0])
    for _ in range(8):
        apart = weights @ (twins - line)
        normal = curves.unit(apart - canal * (apart @ canal))
        height = np.average((line + twins) @ normal, weights=weights) / 2
        mirrored = line + 2 * np.outer(height - line @ normal, normal)
        gaps, at = curves.nearest(other, mirrored)
        twins, weights = curves.interpolate(at, right.nerve.arc_mm, other), 1 / np.maximum(gaps, _ALIKE_MM)
    back = curves.unit(normal * normal[1] - np.array([0, 1, 0]))
    shifts: Floats = np.c_[(mirrored - twins) @ back, (twins - mirrored) @ normal]
    usable = (at > 0) & (at < right.length_mm) & (np.interp(at, right.nerve.arc_mm, _is_sure(right)) == 1)
    found = {}
    for part, members in PARTS.items():
        if len(within := shifts[usable & np.isin(left.profile.parts[own], members)]):
            found[part] = tuple(within[np.linalg.norm(within, axis=1).argmax()].tolist())
    return found


def _is_sure(side: Measures) -> np.ndarray:
    return (side.nerve.confidence >= WEAK_CONFIDENCE) & ~side.profile.marked[Mark.NOT_SCANNED]


def _shared_mm(*sides: Measures) -> tuple[float, float] | None:
    """From the dura."""
    ends = np.array([np.sort(side.profile.from_dura_mm[[0, -1]]) for side in sides])
    start, end = float(ends[:, 0].max()), float(ends[:, 1].min())
    return (start, end) if start < end else None
