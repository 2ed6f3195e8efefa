"""Where the roots of a series are. Each slab's maps are computed near the clicks, in its own slices, and kept."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from scipy import ndimage

from .. import curves
from ..series import Series
from ..volume import Floats, Volume
from .network import PIXEL_MM, WINDOW, predict

_WINDOW_STEP_MM = 40.0  # so that one window serves all roots, and none depends on which came first
_KEPT_WINDOWS = 4

_kept: WeakKeyDictionary[Volume, dict[tuple, tuple[Volume, Volume]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class RootMaps:
    """The probability that a root's axis passes through each voxel, and the radius in mm that holds its fascicles."""

    centres: Series
    radii: Series


def root_maps(slabs: Series, near: Floats) -> RootMaps:
    """The maps of axial slabs, around the line through a point that runs along the body."""
    centres, radii = zip(*(_maps_of(slab, near) for slab in slabs), strict=True)
    return RootMaps(Series(centres), Series(radii))


def _maps_of(slab: Volume, near: Floats) -> tuple[Volume, Volume]:
    up = slab.normal * np.sign(slab.normal[2])
    left = curves.unit(np.cross([0, -1, 0], up))
    axes, middle = np.c_[left, np.cross(up, left)], slab.corners.mean(axis=0)
    place = tuple(np.rint(np.r_[near[:2] - middle[:2], 0] @ axes / _WINDOW_STEP_MM).tolist())
    windows = _kept.setdefault(slab, {})
    if place not in windows:
        if len(windows) == _KEPT_WINDOWS:
            windows.clear()
        hung = _hung(slab, axes, middle + axes @ place * _WINDOW_STEP_MM)
        centres, radii = (Volume(values, hung.ijk_to_ras, slab.thickness_mm) for values in predict(hung.array))
        windows[place] = centres, radii
    return windows[place]


def _hung(slab: Volume, axes: Floats, middle: Floats) -> Volume:
    """A square of each slice at the network's pixel size, as radiologists hang it. No slice is mixed with another."""
    count, step = slab.array.shape[2 - slab.slice_axis], slab.ijk_to_ras[:3, slab.slice_axis]
    corner = middle - axes.sum(axis=1) * PIXEL_MM * (WINDOW - 1) / 2 - step * (count - 1) / 2
    matrix = np.eye(4)
    matrix[:3] = np.c_[axes * PIXEL_MM, step, corner]
    to_slab = (slab.ras_to_ijk @ matrix)[[2, 1, 0, 3]][:, [2, 1, 0, 3]]
    sigmas = 0.4 * np.sqrt(((PIXEL_MM / slab.spacing[::-1]) ** 2 - 1).clip(0))
    values = ndimage.gaussian_filter(np.nan_to_num(slab.array.astype(np.float32), posinf=0, neginf=0), sigmas)
    window = ndimage.affine_transform(values, to_slab, output_shape=(count, WINDOW, WINDOW), order=1, mode="nearest")
    return Volume(window, matrix, slab.thickness_mm)
