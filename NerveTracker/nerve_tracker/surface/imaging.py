"""How a wall shows in a scan, and which way the scan pulls it.

A voxel is `cover * inside + (1 - cover) * outside`, where `cover` is the tube blurred by the voxel's size. Its variance
is the noise plus `(1 - cover)²` times the texture of what lies outside. So a wall shows by its contrast or by a change
of texture, and where there is neither, nothing pulls at it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, special

from ..compiled.jit import helper, kernel
from ..nerve import SIDES
from ..volume import Floats
from .tube import STEP_MM, Tube
from . import tune as T

_SECTORS = SIDES // 2
_DEPTH, _DEPTH_STEPS, _WIDTH_STEPS = 4.0, 64, 48


def _blurred_disc() -> Floats:
    """Cover by depth outside the rim and by 1 / (1 + radius), both in widths of the blur."""
    depth = np.linspace(-_DEPTH, _DEPTH, _DEPTH_STEPS + 1)[:, None]
    radius = 1 / np.linspace(0, 1, _WIDTH_STEPS + 1).clip(0.01, 0.999) - 1
    return np.asarray(special.chndtr(radius**2, 2, np.maximum(radius + depth, 0) ** 2))


_COVER = _blurred_disc()


class Appearance:
    """The intensities and variances on both sides of a wall, and the scan's blur, estimated along with the wall."""

    def __init__(self, band: NDArray[np.void], sections: int, blur: float) -> None:
        self.band, self.blur = band, blur
        self.levels = np.zeros((sections, _SECTORS, 4))  # inside, outside, noise, texture
        self._fresh = True

    def pull(self, tube: Tube) -> tuple[Floats, Floats]:
        """The log likelihood's derivative by the wall's reach, and its Fisher information. Both are (n, SIDES)."""
        sums = np.zeros((*self.levels.shape[:2], 6))
        _sum_levels(self.band, tube.reach, self.blur, _COVER, T.P, sums)
        self._estimate_levels(sums)
        sums = np.zeros((*self.levels.shape[:2], 4))
        _sum_residuals(self.band, self.levels, T.P, sums)
        self._estimate_variances(sums)
        forces, on_blur = np.zeros((2, *tube.reach.shape)), np.zeros(2)
        _sum_forces(self.band, self.levels, T.P, forces, on_blur)
        self.blur = float(np.clip(self.blur * np.exp(np.clip(on_blur[0] / (on_blur[1] + 10), -0.2, 0.2)), T.blur0, T.blur1))
        return forces[0], forces[1]

    def _estimate_levels(self, sums: Floats) -> None:
        in_value, in_own, in_other = np.moveaxis(sums[..., :3], -1, 0)
        out_value, out_own, out_other = np.moveaxis(_nearby(sums[..., 3:], T.out_mm, T.out_sec), -1, 0)
        weight, seen = _along(in_own.sum(axis=1)) + 1e-12, out_own + 0.02
        inside = (_along(in_value.sum(axis=1)) / (weight + _along(in_other.sum(axis=1))))[:, None]
        for _ in range(3):  # each level is found from voxels that hold some of the other
            outside = inside + (out_value - (out_own + out_other) * inside) / seen
            inside = (_along((in_value - in_other * outside).sum(axis=1)) / weight)[:, None]
        self.levels[..., 0], self.levels[..., 1] = inside, outside

    def _estimate_variances(self, sums: Floats) -> None:
        noise = (_along(sums[..., 0].sum(axis=1), 4) / (_along(sums[..., 1].sum(axis=1), 4) + 1e-12))[:, None]
        squares, weight = np.moveaxis(_nearby(sums[..., 2:], T.var_mm, T.var_sec), -1, 0)
        self.levels[..., 2] = noise + 1e-6
        self.levels[..., 3] = np.maximum(squares / (weight + 1e-9) - noise, 0)


def _nearby(sums: Floats, along_mm: float, sectors: float) -> Floats:
    along = ndimage.gaussian_filter1d(sums, along_mm / STEP_MM, axis=0, mode="constant", truncate=2.5)
    return np.asarray(ndimage.gaussian_filter1d(along, sectors, axis=1, mode="wrap", truncate=2.5))


def _along(sums: Floats, width: float = 1.0) -> Floats:
    """Smooth with long tails, so that a stretch too thin to show its own intensity borrows its neighbours'."""
    weights = 1 / (1 + (np.arange(-30, 31) * STEP_MM / (T.in_mm * width)) ** 2) ** 2
    return np.convolve(sums, weights)[30:-30]


@kernel
def _sum_levels(band: Any, reach: Any, blur: float, table: Any, P: Any, sums: Any) -> None:
    """Update each voxel's cover, and add up the normal equations of the intensities inside and outside."""
    for voxel in band:
        _cover(voxel, reach, blur, table)
        cover, rest, cell = voxel.cover, 1 - voxel.cover, sums[voxel.nearest, voxel.side // 2]
        inner, outer = cover**5, rest * _nearness(voxel, P)
        cell[0] += inner * voxel.value
        cell[1] += inner * cover
        cell[2] += inner * rest
        cell[3] += outer * rest * voxel.value
        cell[4] += outer * rest * rest
        cell[5] += outer * rest * cover


@kernel
def _sum_residuals(band: Any, levels: Any, P: Any, sums: Any) -> None:
    for voxel in band:
        squared, cell = _residual(voxel, levels[voxel.nearest, voxel.side // 2]) ** 2, sums[voxel.nearest, voxel.side // 2]
        inner, outer = voxel.cover**12, (1 - voxel.cover) ** 4 * _nearness(voxel, P)
        cell[0] += inner * squared
        cell[1] += inner
        cell[2] += outer * squared
        cell[3] += outer


@kernel
def _sum_forces(band: Any, levels: Any, P: Any, forces: Any, on_blur: Any) -> None:
    for voxel in band:
        if abs(voxel.depth) > 3:
            continue
        level, rest = levels[voxel.nearest, voxel.side // 2], 1 - voxel.cover
        contrast, residual = level[0] - level[1], _residual(voxel, level)
        variance = level[2] + rest * rest * level[3] + (P[1] * contrast) ** 2
        by_texture = -rest * level[3] / variance * P[3]
        trust = (P[2] + 1) / (P[2] + residual * residual / variance)  # Student's t: no one voxel counts for much
        score = trust * residual * contrast / variance + (trust * residual * residual / variance - 1) * by_texture
        information = contrast * contrast / variance + 2 * by_texture * by_texture
        side = (voxel.side + int(voxel.around + 0.5)) % SIDES
        for section, share in ((voxel.section + 0, 1.0 - voxel.along), (voxel.section + 1, 0.0 + voxel.along)):
            forces[0, section, side] += share * score * voxel.cover_by_reach
            forces[1, section, side] += share * information * voxel.cover_by_reach**2
        on_blur[0] += score * voxel.cover_by_blur
        on_blur[1] += information * voxel.cover_by_blur**2


@helper
def _cover(voxel: Any, reach: Any, blur: float, table: Any) -> None:
    here, there, side, beside = reach[voxel.section], reach[voxel.section + 1], voxel.side, (voxel.side + 1) % SIDES
    radius = _mix(_mix(here[side], here[beside], voxel.around), _mix(there[side], there[beside], voxel.around), voxel.along)
    per_mm = voxel.facing / (blur * voxel.size_across)
    voxel.depth = (voxel.distance - radius) * per_mm
    roundness = voxel.size_across / (blur * voxel.size_around**2)  # only blur around the tube feels its curvature
    thinness = 1 / (1 + radius * roundness)
    x = (min(max(voxel.depth, -_DEPTH), _DEPTH * 0.999) + _DEPTH) * (_DEPTH_STEPS / 2 / _DEPTH)
    y = thinness * _WIDTH_STEPS
    m, n = np.uint64(x), np.uint64(y)
    near, far = table[m], table[m + np.uint64(1)]
    a, b, c, d = near[n], near[n + np.uint64(1)], far[n], far[n + np.uint64(1)]
    voxel.cover = _mix(_mix(a, b, y - n), _mix(c, d, y - n), x - m)
    by_depth = _mix(c - a, d - b, y - n) * (_DEPTH_STEPS / 2 / _DEPTH)
    by_radius = -_mix(b - a, d - c, x - m) * _WIDTH_STEPS * thinness * thinness * roundness
    voxel.cover_by_reach = by_radius - by_depth * per_mm
    voxel.cover_by_blur = -by_depth * voxel.depth - by_radius * radius


@helper
def _mix(a: float, b: float, share: float) -> float:
    return a + (b - a) * share


@helper
def _nearness(voxel: Any, P: Any) -> float:
    """Only what touches the nerve counts as its outside."""
    return 1 / (1 + (max(voxel.depth, 0.0) / P[0]) ** 6)


@helper
def _residual(voxel: Any, level: Any) -> float:
    return voxel.value - _mix(level[1], level[0], voxel.cover)
