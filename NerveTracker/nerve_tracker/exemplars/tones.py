"""A scan as a model sees it: in the model's frame, with intensities as tones from 0 to 1."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..compiled.jit import kernel
from ..compiled.sampling import BATCH, PROBES, sample
from ..compiled.tiles import Tile, Tiler
from ..errors import NoNerveError
from ..mesh import Indices
from ..volume import Floats, Volume
from .model import KNOTS

Tones = NDArray[np.float32]


def surroundings(volume: Volume, line: Floats, reach_mm: float) -> Floats:
    """The intensities of a few thousand voxels around a line, without the extreme ones."""
    rng = np.random.default_rng(0)
    points = line[np.linspace(0, len(line) - 1, 4000).astype(int)] + rng.normal(0, reach_mm, (4000, 3))
    index = np.round(volume.to_index(points)).astype(int).clip(0, np.array(volume.array.shape) - 1)
    values = volume.array[tuple(index.T)].astype(float)
    values = values[np.isfinite(values)]
    low, high = np.percentile(values, [0.2, 99.8]) if len(values) else (0, 0)
    if low == high:
        raise NoNerveError("The scan is constant around the structure. Check that this is the right scan.")
    return values.clip(low, high)


def in_hounsfield_units(volume: Volume) -> bool:
    """True for a scan that shows air at -1000, and nothing a little darker. Its intensities need no scaling."""
    values = volume.array[tuple(slice(None, None, n // 32 + 1) for n in volume.array.shape)]
    air, darker = (np.mean((values > low) & (values <= high)) for low, high in ((-1100, -900), (-1900, -1100)))
    return bool(air > 0.002 and darker < air / 20)


def tone_knots(intensities: Floats) -> Floats:
    """The intensities of evenly spaced tones. Half of the scale is linear, and half equalises the histogram."""
    ranked = np.quantile(intensities, shares := np.linspace(0.002, 0.998, 200))
    tones = (shares + (ranked - ranked[0]) / (np.ptp(ranked) + 1e-12)) / 2
    return np.interp(np.linspace(0, 1, KNOTS), tones, ranked) + np.linspace(0, 1e-3, KNOTS) * np.ptp(intensities)


@dataclass(frozen=True, eq=False)
class View:
    """A tile of tones, whose `to_index` starts from a frame of the caller's choice."""

    tile: Tile

    @classmethod
    def around(cls, volume: Volume, points: Floats, reach_mm: float, knots: Floats) -> "View":
        """The view in RAS. `knots` are the intensities, in this scan, of evenly spaced tones."""
        voxels, to_index = Tiler(volume, points, (knots[0], np.ptp(knots))).covering(points, reach_mm)
        for plane in voxels:
            plane[:] = np.interp(plane, (knots - knots[0]) / np.ptp(knots), np.linspace(0, 1, KNOTS))
        return cls(Tile(voxels, to_index))

    def posed(self, rotation: Floats, origin: Floats) -> "View":
        """The view in which the point `p` shows what `rotation @ p + origin` shows in this one."""
        return View(Tile(self.tile.voxels, self.tile.to_index @ np.r_[np.c_[rotation, origin], [[0, 0, 0, 1]]]))

    def at(self, points: Floats) -> Tones:
        """The tones at (..., 3) points."""
        to_index = self.tile.to_index
        index = (to_index[:3, :3] @ points.reshape(-1, 3).T + to_index[:3, 3:]).astype(np.float32, order="C")
        return self._at_index(index).reshape(points.shape[:-1])

    def on_lattice(self, low: Indices, high: Indices, pitch: float) -> tuple["View", NDArray[np.bool_]]:
        """Resample at `pitch` times the integer points from `low` up to `high`. Also tells which are in the scan."""
        x, y, z = np.ix_(*((np.arange(a, b) * pitch).astype(np.float32) for a, b in zip(low, high, strict=True)))
        index = np.stack([a * x + b * y + d + c * z for a, b, c, d in self.tile.to_index[:3].astype(np.float32)])
        slack = 0.5 + pitch * np.linalg.norm(self.tile.to_index[:3, :3], axis=1)
        seen = np.ones(index.shape[1:], bool)
        for along, size, spare in zip(index, self.tile.voxels.shape, slack.tolist(), strict=True):
            seen &= (along > -spare) & (along < size - 1 + spare)
        to_index = np.diag([1 / pitch] * 3 + [1.0])
        to_index[:3, 3] = -low
        return View(Tile(self._at_index(index.reshape(3, -1)).reshape(seen.shape), to_index)), seen

    def _at_index(self, index: Tones) -> Tones:
        tones = np.empty(index.shape[1], np.float32)
        _sample_all(self.tile.voxels, index, np.zeros(1, PROBES), tones)
        return tones


@kernel
def _sample_all(voxels: Any, index: Any, scratch: Any, tones: Any) -> None:
    probes = scratch[0]
    for first in range(0, len(tones), BATCH):
        k, j, i, out = index[0, first:], index[1, first:], index[2, first:], tones[first : first + BATCH]
        for n in range(len(out)):
            probes.k[n], probes.j[n], probes.i[n] = k[n], j[n], i[n]
        sample(voxels, probes)
        for n in range(len(out)):
            out[n] = probes.value[n]
