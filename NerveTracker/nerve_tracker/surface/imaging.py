"""How a wall shows in a scan, and which way the scan pulls it.

A voxel is `cover * inside + (1 - cover) * outside`, plus a rim where the two mix. Its variance is the noise plus
`(1 - cover)²` times the texture of what lies outside. So a wall shows by its contrast or by a change of texture, and
where there is neither, nothing pulls at it.
"""

from typing import Any

import numpy as np
from numpy import uint64
from numpy.typing import NDArray
from scipy import ndimage

from ..compiled.jit import helper, kernel
from ..compiled.vectors import mix
from ..nerve import SIDES
from ..volume import Floats
from .partial_volume import COVER_TABLE, update_cover
from .tube import STEP_MM, Tube, smooth

_SECTORS = SIDES // 2
_INSIDE, _OUTSIDE, _NOISE, _TEXTURE = range(4)
_TOUCHING = 2.8  # widths of the blur: only what is this close to the wall counts as its outside
_MISFIT = 0.06  # the model's own error, as a share of the contrast
_FUSED = 0.4  # of the contrast on the plain sides
_TAILS = 5.0  # degrees of freedom of Student's t: no one voxel counts for much
_BLUR_RANGE = (0.36, 0.9)  # voxels; a scan that was interpolated is blurred far beyond its voxel size
_RIM_PRECISION = 30_000.0


def _around(width: float) -> Floats:
    return np.asarray(ndimage.gaussian_filter1d(np.eye(_SECTORS), width, mode="wrap"))


_AROUND_LEVELS, _AROUND_TEXTURE = _around(1.0), _around(1.5)


class Appearance:
    """What lies on both sides of a wall, estimated afresh for each wall, and the scan's blur and rim, which persist."""

    def __init__(self) -> None:
        self.blur, self.rim = 0.5, 0.0

    def pull(self, tube: Tube, band: NDArray[np.void]) -> tuple[Floats, Floats]:
        """The log likelihood's derivative by the wall's reach, and its Fisher information. Both are (n, SIDES)."""
        sections = len(tube.axis)
        levels = np.zeros((sections, 4, _SECTORS))
        sums = np.zeros((sections, 6, _SECTORS))
        _sum_levels(band, tube.reach, self.blur, self.rim, COVER_TABLE, sums)
        levels[:, _INSIDE], levels[:, _OUTSIDE] = _intensities(sums)
        residuals = np.zeros((sections, 4, _SECTORS))
        _sum_residuals(band, levels, residuals)
        levels[:, _NOISE], levels[:, _TEXTURE] = _variances(residuals)

        on_wall, on_scan = np.zeros((2, sections, SIDES)), np.zeros((2, 2))
        _sum_forces(band, levels, self.rim, on_wall, on_scan)
        (blur_score, blur_information), (rim_score, rim_information) = on_scan
        factor = np.exp(np.clip(blur_score / (blur_information + 10), -0.2, 0.2))
        self.blur = float(np.clip(self.blur * factor, *_BLUR_RANGE))
        self.rim += (rim_score - _RIM_PRECISION * self.rim) / (rim_information + _RIM_PRECISION)
        on_wall *= _openness(sums, levels).repeat(SIDES // _SECTORS, axis=1)
        return on_wall[0], on_wall[1]


def _intensities(sums: Floats) -> tuple[Floats, Floats]:
    in_value, in_own, in_other = _along(sums[:, 0].sum(axis=1)), _along(sums[:, 1].sum(axis=1)) + 1e-12, sums[:, 2]
    out_value, out_own, out_other = (smooth(sums[:, 3:], 2.5) @ _AROUND_LEVELS).transpose(1, 0, 2)
    inside = (in_value / (in_own + _along(in_other.sum(axis=1))))[:, None]
    for _ in range(3):  # each level is found from voxels that hold some of the other
        outside = inside + (out_value - (out_own + out_other) * inside) / (out_own + 0.02)
        inside = ((in_value - _along((in_other * outside).sum(axis=1))) / in_own)[:, None]
    return inside, outside


def _variances(sums: Floats) -> tuple[Floats, Floats]:
    noise = (_along(sums[:, 0].sum(axis=1), 8.0) / (_along(sums[:, 1].sum(axis=1), 8.0) + 1e-12))[:, None]
    squares, weight = (smooth(sums[:, 2:], 4.0) @ _AROUND_TEXTURE).transpose(1, 0, 2)
    return noise + 1e-6, np.maximum(squares / (weight + 1e-9) - noise, 0)


def _openness(sums: Floats, levels: Floats) -> Floats:
    """Near 0 in sectors where the nerve is fused with tissue like itself, while its wall is plain on other sides.

    Voxels there look like nerve, and would draw the wall into the neighbour.
    """
    value, weight = smooth(sums[:, 3], 1.5), smooth(sums[:, 4] + sums[:, 5], 1.5)
    contrast = ((value - weight * levels[:, _INSIDE]) / (weight + 1e-9)) ** 2
    plain = np.sort(contrast, axis=1)[:, [_SECTORS * 3 // 4]]
    sure = plain / (plain + levels[:, _TEXTURE].mean(axis=1, keepdims=True) / 2 + levels[:, _NOISE])
    return 1 - sure * _FUSED**2 * plain / (_FUSED**2 * plain + contrast + 1e-12)


def _along(sums: Floats, width_mm: float = 2.0) -> Floats:
    """Smooth with long tails, so that a stretch too thin to show its own intensity borrows its neighbours'."""
    return np.convolve(sums, (1 + (np.arange(-30, 31) * STEP_MM / width_mm) ** 2) ** -2)[30:-30]


@kernel
def _sum_levels(band: Any, reach: Any, blur: float, rim: float, table: Any, sums: Any) -> None:
    """Update each voxel's cover, and add up the normal equations of the intensities inside and outside."""
    for voxel in band:
        update_cover(voxel, reach, blur, table)
        cover, rest = voxel.cover * 1.0, 1.0 - voxel.cover
        voxel.plain = voxel.value - rim * 4 * cover * rest
        voxel.touching = 1 / (
            1 + _squared(_squared(voxel.depth / _TOUCHING)) * _squared(max(voxel.depth, 0) / _TOUCHING)
        )
        inner, outer = _squared(_squared(cover)) * cover, rest * rest * voxel.touching
        for row, term in enumerate((voxel.plain * 1.0, cover, rest)):
            sums[voxel.nearest, row, voxel.sector] += inner * term
        for row, term in enumerate((voxel.plain * 1.0, rest, cover)):
            sums[voxel.nearest, row + 3, voxel.sector] += outer * term


@kernel
def _sum_residuals(band: Any, levels: Any, sums: Any) -> None:
    for voxel in band:
        squared = _squared(_residual(voxel, levels))
        inner = _squared(_squared(_squared(voxel.cover * 1.0) * voxel.cover))
        outer = _squared(_squared(1.0 - voxel.cover)) * voxel.touching
        for row, term in enumerate((inner * squared, inner, outer * squared, outer)):
            sums[voxel.nearest, row, voxel.sector] += term


@kernel
def _sum_forces(band: Any, levels: Any, rim: float, on_wall: Any, on_scan: Any) -> None:
    """Add up scores and Fisher information: for the wall, and in `on_scan` for the blur and the rim."""
    for voxel in band:
        if abs(voxel.depth) > 3:
            continue
        contrast = _level(voxel, levels, _INSIDE) - _level(voxel, levels, _OUTSIDE)
        noise, texture = _level(voxel, levels, _NOISE), _level(voxel, levels, _TEXTURE)
        rest, residual = 1.0 - voxel.cover, _residual(voxel, levels)
        precision = 1 / (noise + rest * rest * texture + _squared(_MISFIT * contrast))
        trust = (_TAILS + 1) / (_TAILS + residual * residual * precision)
        by_mean, by_spread = contrast + rim * 4 * (rest - voxel.cover), -rest * texture * precision
        score = trust * residual * precision * (by_mean + residual * by_spread) - by_spread
        information = by_mean * by_mean * precision + 2 * by_spread * by_spread

        side = uint64((voxel.side + int(voxel.around + 0.5)) % SIDES)
        for offset, share in enumerate((1.0 - voxel.along, 1.0 * voxel.along)):
            on_wall[0, uint64(voxel.section + offset), side] += share * score * voxel.cover_by_reach
            on_wall[1, uint64(voxel.section + offset), side] += share * information * _squared(voxel.cover_by_reach)
        on_scan[0, 0] += score * voxel.cover_by_blur
        on_scan[0, 1] += information * _squared(voxel.cover_by_blur)
        # Beside a strong contrast, a rim cannot be told from a wider or narrower nerve.
        alone = precision * (noise + texture) / (noise + texture + contrast * contrast)
        on_scan[1, 0] += alone * trust * residual * 4 * rest * voxel.cover
        on_scan[1, 1] += alone * _squared(4 * rest * voxel.cover)


@helper
def _squared(value: float) -> float:
    return value * value


@helper
def _level(voxel: Any, levels: Any, which: int) -> float:
    return levels[voxel.nearest, uint64(which), voxel.sector]


@helper
def _residual(voxel: Any, levels: Any) -> float:
    return voxel.plain - mix(_level(voxel, levels, _OUTSIDE), _level(voxel, levels, _INSIDE), voxel.cover)
