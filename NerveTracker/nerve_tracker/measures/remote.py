"""The slow steps of measuring, with arguments that are small enough to send to a worker process."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..mesh import Indices
from ..nerve import Nerve
from ..study import AnyScan
from ..volume import Floats, Volume
from .contact import Contact, contact
from .edited import EditedNerve, follow_edits
from .sections import Sections, Warp
from .summary import Measures

_STEP_MM, _MARGIN_MM = 3.0, 15.0


@dataclass(frozen=True, eq=False)
class SampledWarp:
    """A warp on a grid around a nerve. Unlike a VTK transform it can be pickled. `moved` is (3, x, y, z)."""

    corner: Floats
    moved: Floats

    @classmethod
    def around(cls, nerve: Nerve, warp: Warp) -> "SampledWarp":
        corner = nerve.wall.min(axis=(0, 1)) - _MARGIN_MM
        shape = np.ceil((nerve.wall.max(axis=(0, 1)) + _MARGIN_MM - corner) / _STEP_MM).astype(int) + 1
        return cls(corner, warp(corner + _STEP_MM * np.indices(shape).reshape(3, -1).T).T.reshape(3, *shape))

    def __call__(self, points: Floats) -> Floats:
        from scipy import ndimage

        index = (points - self.corner).T / _STEP_MM
        return np.transpose([ndimage.map_coordinates(axis, index, order=1, mode="nearest") for axis in self.moved])


def follow_voxels(tracked: Nerve, voxels: tuple[Indices, ...], shape: tuple, ijk_to_ras: Floats) -> EditedNerve:
    """`follow_edits`, given the array indices of the segment in a grid. Those outside it are left out."""
    kji, mask = np.transpose(voxels), np.zeros(shape, bool)
    mask[tuple(kji[((kji >= 0) & (kji < mask.shape)).all(axis=1)].T)] = True
    return EditedNerve.of(follow_edits(tracked, mask, Volume(mask, ijk_to_ras)))


def contact_with(measures: Measures, mask: NDArray[np.bool_], ijk_to_ras: Floats, to_scan: Warp | None) -> Contact:
    """`contact`, with no `Volume` to take the scan's place in the worker. The mask may be one voxel thick."""
    padded = np.pad(mask, (0, 1))
    return contact(measures, padded, Volume(padded, ijk_to_ras), to_scan=to_scan)


def straighten(nerve: Nerve, volume: AnyScan, to_scan: Warp | None) -> tuple[Volume, Nerve]:
    """`Sections.straightened`."""
    return Sections(nerve, volume, to_scan=to_scan).straightened()
