"""The voxels near a nerve, as clean float32. Nothing here costs more in a larger scan."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import NoNerveError
from ..volume import Floats, Volume
from .jit import helper, kernel

_LEVELS_REACH_MM = 12.0
_SPIKE = 2.0  # in ranges of the intensities near the clicks


class Tile(NamedTuple):
    """A box of voxels, and the 4×4 map from RAS to its array indices (k, j, i)."""

    voxels: NDArray[np.float32]
    to_index: Floats


class Tiler:
    """Cuts tiles from a scan, scaled so that the intensities near the `clicks` run from about 0 to 1.

    levels: the intensity that becomes 0 and the range that becomes 1, if they are known.
    """

    def __init__(self, volume: Volume, clicks: Floats, levels: tuple[float, float] | None = None) -> None:
        self.volume = volume
        self._ras_to_kji = volume.ras_to_ijk[[2, 1, 0, 3]]
        self._voxels_per_mm = np.linalg.norm(self._ras_to_kji[:3, :3], axis=1)
        self._shape = np.array(volume.array.shape)
        self._low, self._range = levels or self._levels(clicks)
        self._held = np.zeros((2, 3), int)
        self._tile: Tile

    def covering(self, points: Floats, reach_mm: float, spare_mm: float = 0.0) -> Tile:
        """A tile with every voxel within reach of the points. With room to spare, it may serve the next calls too."""
        start, stop = self._box(points, reach_mm)
        if (start < self._held[0]).any() or (stop > self._held[1]).any():
            self._held = self._box(points, reach_mm + spare_mm)
            to_index = self._ras_to_kji.copy()
            to_index[:3, 3] -= self._held[0]
            self._tile = Tile(self._cleaned(self._crop(self._held)), to_index)
        return self._tile

    def _cleaned(self, crop: NDArray) -> NDArray[np.float32]:
        with np.errstate(all="ignore"):
            scaled = np.subtract(crop, self._low, dtype=np.result_type(crop, np.float32), order="C")
            scaled /= self._range
            raw = scaled.astype(np.float32, copy=False)
        if raw.min() > 0.5 - _SPIKE and raw.max() < 0.5 + _SPIKE:
            return raw
        mended = raw.copy()
        _mend(raw, mended, np.empty(6, np.float32))
        return mended

    def _box(self, points: Floats, reach_mm: float) -> NDArray[np.int64]:
        index, margin = self.volume.to_index(points), reach_mm * self._voxels_per_mm + 1
        start = np.minimum(np.maximum(index.min(axis=0) - margin, 0), self._shape - 2)
        return np.array([start, np.minimum(np.maximum(index.max(axis=0) + margin + 1, start + 2), self._shape)], int)

    def _crop(self, box: NDArray[np.int64]) -> NDArray:
        return self.volume.array[tuple(map(slice, *box))]

    def _levels(self, clicks: Floats) -> tuple[float, float]:
        boxes = [self._crop(self._box(click[None], _LEVELS_REACH_MM)) for click in clicks]
        near = np.concatenate([box[tuple(slice(None, None, n // 20 + 1) for n in box.shape)].ravel() for box in boxes])
        near = np.sort(near[np.isfinite(near)].astype(float))
        for ignored in (len(near) // 200, 0):  # a thin nerve on a blank ground may lie within the outer 0.5%
            if len(near) and near[ignored] < near[-1 - ignored]:
                return float(near[ignored]), float(near[-1 - ignored] - near[ignored])
        raise NoNerveError(
            "The scan is constant around the clicks. Check that this is the right scan, and click again."
        )


@kernel
def _mend(raw: Any, mended: Any, around: Any) -> None:
    """Give each voxel that is NaN, or far from all its neighbours, their median."""
    for k in range(raw.shape[0]):
        for j in range(raw.shape[1]):
            for i in range(raw.shape[2]):
                if not abs(raw[k, j, i] - 0.5) < _SPIKE:
                    median = _median_around(raw, k, j, i, around)
                    if not abs(raw[k, j, i] - median) < _SPIKE * (0.5 + abs(median - 0.5)):
                        mended[k, j, i] = median


@helper
def _median_around(raw: Any, k: int, j: int, i: int, around: Any) -> float:
    count = 0
    for z, y, x in ((k - 1, j, i), (k + 1, j, i), (k, j - 1, i), (k, j + 1, i), (k, j, i - 1), (k, j, i + 1)):
        if 0 <= z < raw.shape[0] and 0 <= y < raw.shape[1] and 0 <= x < raw.shape[2] and abs(raw[z, y, x]) < 1e4:
            place = count
            while place and around[place - 1] > raw[z, y, x]:
                around[place] = around[place - 1]
                place -= 1
            around[place] = raw[z, y, x]
            count += 1
    return around[count // 2] if count else 0.0
