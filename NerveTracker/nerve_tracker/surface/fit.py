"""Fitting a wall: the scan's pull and the expected shape take turns, and the axis follows the wall."""

from dataclasses import replace
from functools import cache

import numpy as np

from ..compiled.tiles import Tiler
from ..nerve import Nerve
from .band import voxels_near_wall
from .imaging import Appearance
from .smoothness import improved
from .tube import Tube, smooth

_LEAST_ROUNDS, _MOST_ROUNDS, _STEPS_IN_ROUND = 2, 5, 3
_SETTLED_VOXELS = 0.2
_LOOSE_END = 12  # sections. Beyond the nerve's real end the wall never settles, and is cut off anyway


def fit_wall(rough: Nerve, tiler: Tiler, widest_mm: float = np.inf) -> Nerve:
    """The nerve's real wall, given a tube that is within a voxel or two of it. Its confidence is left at 1."""
    tube, appearance = Tube.from_wall(rough.wall), Appearance()
    if len(tube.axis) < 3:
        return rough
    settled_mm = _SETTLED_VOXELS * np.median(tiler.slabs.spacing)
    edges = cache(lambda slab: tiler.true_edges(rough.centerline, slab))
    for done in range(1, _MOST_ROUNDS + 1):
        reach_mm = 1.2 * tube.reach.max() + 2 * tiler.slabs.spacing.max()
        depths = tiler.slabs.depths(tube.axis).max(axis=0)
        near = np.flatnonzero(depths >= min(-reach_mm, depths.max())).tolist()
        reach_mm = max(reach_mm, 1.2 * tube.reach.max() + 2 * max(np.linalg.norm(edges(n), axis=0).max() for n in near))
        band = voxels_near_wall(
            tube, [(tiler.slabs[n], tiler.covering(tube.axis, reach_mm, 2.0, n), edges(n)) for n in near]
        )
        # Voxels that are finer than the scan's resolution say the same thing several times.
        worth = min(1, *(abs(np.linalg.det(tiler.slabs[n].ijk_to_ras) / np.linalg.det(edges(n))) for n in near))
        for _ in range(_STEPS_IN_ROUND):
            pull, information = appearance.pull(tube, band)
            before, tube = tube, improved(tube, worth * pull, worth * information, widest_mm)
        moved = smooth(tube.shape[:, 0] - before.shape[:, 0], 2.0)[_LOOSE_END:-_LOOSE_END]
        moving = (np.abs(moved) > settled_mm).any()
        tube = Tube.from_wall(tube.wall)
        if len(tube.axis) < 3 or (done >= _LEAST_ROUNDS and not moving):
            break
    return replace(tube.as_nerve(), stop_reasons=rough.stop_reasons)
