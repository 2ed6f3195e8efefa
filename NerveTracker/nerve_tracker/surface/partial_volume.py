"""The share of a voxel's signal that comes from the nerve: a tube blurred by the voxel's own extent."""

from typing import Any

import numpy as np
from numpy import uint64
from scipy import special

from ..compiled.jit import helper
from ..compiled.vectors import mix
from ..nerve import SIDES
from ..volume import Floats

_DEEPEST, _DEPTH_STEPS, _THINNESS_STEPS = 4.0, 64, 48
_STEPS_PER_DEPTH = _DEPTH_STEPS / 2 / _DEEPEST


def _blurred_disc() -> Floats:
    """Cover by depth outside the wall and by thinness, 1 / (1 + radius). Lengths are in widths of the blur."""
    depth = np.linspace(-_DEEPEST, _DEEPEST, _DEPTH_STEPS + 1)[:, None]
    radius = 1 / np.linspace(0, 1, _THINNESS_STEPS + 1).clip(0.01, 0.999) - 1
    return np.asarray(special.chndtr(radius**2, 2, np.maximum(radius + depth, 0) ** 2))


COVER_TABLE = _blurred_disc()


@helper
def update_cover(voxel: Any, reach: Any, blur: float, table: Any) -> None:
    """Set a voxel's depth, its cover and the derivatives, for a wall and a Gaussian blur of `blur` voxels."""
    section, side, beside = voxel.section, voxel.side, uint64((voxel.side + 1) % SIDES)
    here = mix(reach[section, side], reach[section, beside], voxel.around)
    there = mix(reach[uint64(section + 1), side], reach[uint64(section + 1), beside], voxel.around)
    radius = mix(here, there, voxel.along)
    per_mm = voxel.steepness / blur
    voxel.depth = (voxel.distance - radius) * per_mm
    roundness = voxel.roundness / blur
    thinness = 1 / (1 + radius * roundness)

    x = (min(max(voxel.depth, -_DEEPEST), _DEEPEST * 0.999) + _DEEPEST) * _STEPS_PER_DEPTH
    y = thinness * _THINNESS_STEPS
    m, n, one = uint64(int(x)), uint64(int(y)), uint64(1)
    x, y = x - int(x), y - int(y)
    a, b, c, d = table[m, n], table[m, n + one], table[m + one, n], table[m + one, n + one]
    voxel.cover = mix(mix(a, b, y), mix(c, d, y), x)
    by_depth = mix(c - a, d - b, y) * _STEPS_PER_DEPTH
    by_radius = -mix(b - a, d - c, x) * _THINNESS_STEPS * thinness * thinness * roundness
    voxel.cover_by_reach = by_radius - by_depth * per_mm
    voxel.cover_by_blur = -by_depth * voxel.depth - by_radius * radius
