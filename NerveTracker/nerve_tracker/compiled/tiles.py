"""The voxels near a nerve, as clean float32. Nothing here costs more in a larger scan."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import NoNerveError
from ..resolution import PAST_SHARPENING_MM, filtered, sharpening, true_edges
from ..study import AnyScan, traced_series
from ..volume import Floats, Volume
from .jit import helper, kernel

_LEVELS_REACH_MM = 12.0
_SPIKE = 2.0  # in ranges of the intensities near the clicks


class Tile(NamedTuple):
    """A box of one slab's voxels, and the 4×4 map from RAS to its array indices (k, j, i)."""

    voxels: NDArray[np.float32]
    to_index: Floats


class Tiler:
    """Cuts tiles from a scan's slabs, scaled so that the intensities near the `clicks` run from about 0 to 1.

    levels: the intensity that becomes 0 and the range that becomes 1, if they are known.
    sharpened: whether to take back part of the blur of a scan that was filtered or resampled.
    """

    def __init__(
        self, scan: AnyScan, clicks: Floats, levels: tuple[float, float] | None = None, sharpened: bool = False
    ) -> None:
        self.slabs = traced_series(scan)
        self._filters = sharpening(self.slabs[0], clicks[:2]) if sharpened and len(self.slabs) == 1 else {}
        blur_mm = np.linalg.norm(true_edges(self.slabs[0], clicks)[:2], axis=0).max() if self._filters else 0.0
        self.hidden_mm = float(blur_mm if blur_mm > PAST_SHARPENING_MM else 0)
        """A tube that is thinner than this may have been made by the sharpening."""
        self._low, self._range = levels or self._levels(clicks)
        self._held: dict[int, tuple[NDArray[np.int64], Tile]] = {}

    def covering(self, points: Floats, reach_mm: float, spare_mm: float = 0.0, slab: int = 0) -> Tile:
        """A slab's voxels within reach of the points. With room to spare, the tile may serve the next calls too."""
        volume, held = self.slabs[slab], self._held.get(slab)
        start, stop = _box(volume, points, reach_mm)
        if held is None or (start < held[0][0]).any() or (stop > held[0][1]).any():
            box, to_index = _box(volume, points, reach_mm + spare_mm), volume.ras_to_ijk[[2, 1, 0, 3]]
            reach = [len(self._filters.get(axis, ())) // 2 for axis in range(3)]
            wider = (box + np.outer([-1, 1], reach)).clip(0, volume.array.shape)
            to_index[:3, 3] -= wider[0]
            voxels = filtered(self._cleaned(_crop(volume, wider)), self._filters)
            held = self._held[slab] = box, Tile(voxels, to_index)
        return held[1]

    def true_edges(self, line: Floats, slab: int) -> Floats:
        """`resolution.true_edges` of the tiles."""
        volume = self.slabs[slab]
        if self._filters:
            voxels, to_index = self.covering(line, _LEVELS_REACH_MM, slab=slab)
            volume = Volume(voxels, np.linalg.inv(to_index[[2, 1, 0, 3]]), volume.thickness_mm)
        return true_edges(volume, line)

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

    def _levels(self, clicks: Floats) -> tuple[float, float]:
        slabs = [self.slabs[slab] for slab in self.slabs.slab_at(clicks)]
        boxes = [_crop(slab, _box(slab, at[None], _LEVELS_REACH_MM)) for slab, at in zip(slabs, clicks, strict=True)]
        near = np.concatenate([box[tuple(slice(None, None, n // 20 + 1) for n in box.shape)].ravel() for box in boxes])
        near = np.sort(near[np.isfinite(near)].astype(float))
        for ignored in (len(near) // 200, 0):  # a thin nerve on a blank ground may lie within the outer 0.5%
            if len(near) and near[ignored] < near[-1 - ignored]:
                return float(near[ignored]), float(near[-1 - ignored] - near[ignored])
        raise NoNerveError(
            "The scan is constant around the clicks. Check that this is the right scan, and click again."
        )


def _box(slab: Volume, points: Floats, reach_mm: float) -> NDArray[np.int64]:
    index, shape = slab.to_index(points), np.array(slab.array.shape)
    margin = reach_mm * np.sqrt((slab.ras_to_ijk[2::-1, :3] ** 2).sum(axis=1)) + 1
    start = np.maximum(np.minimum(index.min(axis=0) - margin, shape - 2), 0)
    return np.array([start, np.minimum(np.maximum(index.max(axis=0) + margin + 1, start + 2), shape)], int)


def _crop(slab: Volume, box: NDArray[np.int64]) -> NDArray:
    return slab.array[tuple(map(slice, *box))]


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
