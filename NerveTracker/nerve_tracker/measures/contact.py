"""How near a nerve comes to another segment, such as a herniated disc."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..study import AnyScan, grid_of
from ..volume import Floats
from .comparison import _surface, checked_mask, is_inside
from .marks import Mark, Marks, Stretch
from .sections import Warp
from .summary import Measures

TOUCHING_MM = 0.5


@dataclass(frozen=True, eq=False)
class Contact:
    """`distances_mm` is (n, SIDES), from each point of the wall to the segment: 0 where they overlap.

    The nearest place is `position` (RAS, on the wall) and `at_mm`. In `stretches_mm` the gap is at most 0.5 mm.
    """

    distances_mm: Floats
    nearest_mm: float
    position: Floats
    at_mm: float
    stretches_mm: tuple[Stretch, ...]
    marks: Marks

    @property
    def length_mm(self) -> float:
        return float(sum(end - start for start, end in self.stretches_mm))


def contact(measures: Measures, mask: ArrayLike, grid: AnyScan, *, to_scan: Warp | None = None) -> Contact:
    """Measure from a nerve's wall to the voxels of a mask. `grid` places the mask, and need not be the scan."""
    from scipy.spatial import KDTree

    grid = grid_of(grid)
    array, box = checked_mask(mask, "other segment", grid)
    nerve, profile = measures.nerve, measures.profile
    points = (to_scan or np.asarray)(nerve.wall.reshape(-1, 3))
    index = grid.to_index(points)
    padded = np.pad(is_inside(array[box]), 1)  # so that a cut by the grid's edge is a surface too
    corner = np.array([side.start for side in box]) - 1
    surface = _surface(padded, (slice(0, None),) * 3) + corner

    # The nearest centre need not be that of the nearest voxel, when voxels are long.
    near = surface[KDTree(grid.to_ras(surface)).query(points, range(1, min(len(surface), 4) + 1))[1]]
    faces = grid.to_ras(index[:, None].clip(near - 0.5, near + 0.5))
    gaps = np.linalg.norm(faces - points[:, None], axis=-1).min(axis=1)
    gaps[padded[tuple((np.rint(index).astype(int) - corner).clip(0, np.array(padded.shape) - 1).T)]] = 0

    distances = gaps.reshape(nerve.wall.shape[:2])
    least = distances.min(axis=1)
    ties = np.flatnonzero(least <= least.min() + 1e-9)
    ring = ties[len(ties) // 2]
    at, stretches = float(profile.at_mm[ring]), tuple(profile.stretches(least <= TOUCHING_MM))
    found = {mark for stretch in (*stretches, (at, at)) for mark in profile.marks(stretch)}
    found |= {Mark.LOST} if measures.lost_at_mm else set()  # it may come nearer beyond
    marks = tuple(mark for mark in Mark if mark in found)
    return Contact(distances, float(least[ring]), nerve.wall[ring, distances[ring].argmin()], at, stretches, marks)
