"""The scan as seen along a nerve: cross-sections, long sections and a straightened volume."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from .. import curves
from ..errors import InputError
from ..nerve import Nerve
from ..study import AnyScan, traced_series
from ..volume import Floats, Volume

Warp = Callable[[Floats], Floats]
"""Maps (m, 3) points from a nerve's space into its scan's, where a non-linear transform lies between them."""

_MARGIN_MM = 6.0
_MOST_SAMPLES = 20_000_000


def sample(volume: AnyScan, points: Floats, to_scan: Warp | None = None) -> Floats:
    """The scan's values at (..., 3) points, interpolated linearly. NaN outside the scan."""
    return traced_series(volume).sample((to_scan or np.asarray)(points.reshape(-1, 3))).reshape(points.shape[:-1])


def section_axes(line: Floats) -> Floats:
    """(n, 2, 3) axes of the planes square to a line. They do not twist, and the first is on the whole leftwards."""
    _, normal, binormal = curves.frames(line)
    turn = np.arctan2(-binormal[:, 0].sum(), -normal[:, 0].sum())
    return np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]]) @ np.stack([normal, binormal], 1)


def outlines(wall: Floats, line: Floats, axes: Floats) -> Floats:
    """(n, sides, 2): each ring in the coordinates of its plane."""
    return (wall - line[:, None]) @ axes.transpose(0, 2, 1)


@dataclass(frozen=True, eq=False)
class Picture:
    """`image[row, column]` lies at `x_mm[column]`, `y_mm[row]`. `outline` is the wall there, as an (m, 2) polygon."""

    image: Floats
    x_mm: Floats
    y_mm: Floats
    outline: Floats


class Sections:
    """Samples a scan in planes square to a nerve, `half_width_mm` to each side of it, `step_mm` apart.

    By default the nerve has 6 mm around it, and the step is half the voxel's least size.
    """

    def __init__(
        self,
        nerve: Nerve,
        volume: AnyScan,
        half_width_mm: float | None = None,
        step_mm: float | None = None,
        *,
        to_scan: Warp | None = None,
    ) -> None:
        self.nerve, self._volume, self._to_scan = nerve, volume, to_scan
        self._axes = section_axes(nerve.centerline)
        self._outlines = outlines(nerve.wall, nerve.centerline, self._axes)
        half = np.abs(self._outlines).max() + _MARGIN_MM if half_width_mm is None else half_width_mm
        length = nerve.arc_mm[-1]
        finest = (4 * half**2 * length / (_MOST_SAMPLES / 2)) ** (1 / 3) if half > 0 else np.nan
        self.step_mm = step = float(
            max(traced_series(volume).spacing.min() / 2, finest) if step_mm is None else step_mm
        )
        if not (0 < step <= half < np.inf and 4 * half**2 * length / step**3 <= _MOST_SAMPLES):
            raise InputError(f"Give a step above 0 and below the half width, for at most {_MOST_SAMPLES:,} samples.")
        self._across = np.arange(-round(half / step), round(half / step) + 1) * step
        self._along: Floats = step * np.arange(max(int(length / step), 1) + 1, dtype=float)

    def plane(self, at_mm: float) -> Floats:
        """The 4×4 matrix from a cross-section's (x, y, along the nerve) to RAS, as a slice view takes it."""
        center, (x, y) = self._frames(at_mm)
        matrix = np.eye(4)
        matrix[:3] = np.column_stack([x, y, np.cross(x, y), center])
        return matrix

    def across(self, at_mm: float) -> Picture:
        """The cross-section at a distance along the nerve."""
        outline = curves.interpolate(at_mm, self.nerve.arc_mm, self._outlines)
        return Picture(self._slices([at_mm])[0], self._across, self._across, outline)

    def thinnest_angle_deg(self, at_mm: float) -> float:
        """The angle, in steps of 5°, at which `along` cuts the nerve's least width at a place."""
        outline, angles = curves.interpolate(at_mm, self.nerve.arc_mm, self._outlines), np.arange(0, 180, 5)
        widths = np.ptp(outline @ [np.cos(np.radians(angles)), np.sin(np.radians(angles))], axis=0)
        return float(angles[widths.argmin()])

    def along(self, angle_deg: float = 0.0) -> Picture:
        """The nerve straightened: x runs along it, and y is the cross-sections' x axis turned by an angle."""
        side = np.array([np.cos(np.radians(angle_deg)), np.sin(np.radians(angle_deg))])
        centers, axes = self._frames(self._along)
        image = sample(self._volume, centers + self._across[:, None, None] * (side @ axes), self._to_scan)
        reach, arc = _reach_towards(self._outlines, side), self.nerve.arc_mm
        outline = np.r_[np.c_[arc, reach], np.c_[arc, -_reach_towards(self._outlines, -side)][::-1]]
        return Picture(image, self._along, self._across, outline)

    def straightened(self) -> tuple[Volume, Nerve]:
        """All cross-sections as one volume, and the nerve in it: a point at (x, y) and `at_mm` is at (x, y, -at_mm).

        So the first end is at the top in Slicer's views. Outside the scan, the volume has its least value.
        """
        array = np.concatenate([self._slices(at).astype(np.float32) for at in np.array_split(self._along, 8)])
        ijk_to_ras = np.diag([self.step_mm, self.step_mm, -self.step_mm, 1])
        ijk_to_ras[:2, 3] = self._across[0]
        line = -self.nerve.arc_mm[:, None] * [0, 0, 1]
        wall = line[:, None] + self._outlines[:, ::-1] @ np.eye(2, 3)
        least = np.nan_to_num(np.fmin.reduce(array, axis=None))
        return Volume(np.nan_to_num(array, nan=least), ijk_to_ras), replace(self.nerve, centerline=line, wall=wall)

    def _frames(self, at_mm: ArrayLike) -> tuple[Floats, Floats]:
        arc = self.nerve.arc_mm
        x, y = np.moveaxis(curves.unit(curves.interpolate(at_mm, arc, self._axes)), -2, 0)
        y = curves.unit(y - (x * y).sum(axis=-1, keepdims=True) * x)
        return curves.interpolate(at_mm, arc, self.nerve.centerline), np.stack([x, y], axis=-2)

    def _slices(self, at_mm: ArrayLike) -> Floats:
        centers, axes = self._frames(at_mm)
        grid = np.stack(np.meshgrid(self._across, self._across), axis=-1)
        return sample(self._volume, centers[:, None, None] + grid @ axes[:, None], self._to_scan)


def reach_at(rings: Floats, angles: Floats) -> Floats:
    """(n, m) distances from the axis to (n, sides, 2) outlines, in the directions of (m,) angles."""
    polar = rings @ [1, 1j]
    return np.array([np.interp(angles, np.angle(ring), np.abs(ring), period=2 * np.pi) for ring in polar])


def _reach_towards(rings: Floats, side: Floats) -> Floats:
    return reach_at(rings, np.arctan2(side[1:], side[:1]))[:, 0]
