"""Fitting a wall: the scan's pull and the expected shape take turns, and the axis follows the wall."""

from dataclasses import replace

from ..compiled.tiles import Tiler
from ..nerve import Nerve
from . import tune as T
from .band import voxels_near_wall
from .imaging import Appearance
from .smoothness import improved
from .tube import Tube


def fit_wall(rough: Nerve, tiler: Tiler) -> Nerve:
    """The nerve's real wall, given a tube that is within a voxel or two of it. Its confidence is left at 1."""
    tube, blur = Tube.from_wall(rough.wall), T.blur
    if len(tube.axis) < 3:
        return rough
    for _ in range(T.rounds):
        tile = tiler.covering(tube.axis, 1.2 * tube.reach.max() + 2 * tiler.volume.spacing.max(), 2.0)
        appearance = Appearance(voxels_near_wall(tube, tile), len(tube.axis), blur)
        for _ in range(T.its):
            tube = improved(tube, *appearance.pull(tube))
        tube, blur = Tube.from_wall(tube.wall), appearance.blur
    T.last = blur
    return replace(tube.as_nerve(), stop_reasons=rough.stop_reasons)
