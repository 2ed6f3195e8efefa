"""Where the roots of a series are. Each slab's maps are computed near the clicks, in its own slices, and kept."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import cv2
import numpy as np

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
    slices = np.moveaxis(slab.array, 2 - slab.slice_axis, 0)
    in_plane = [axis for axis in range(3) if axis != slab.slice_axis]
    to_slice = (slab.ras_to_ijk @ matrix)[in_plane][:, [0, 1, 3]]
    sigmas = 0.4 * np.sqrt(((PIXEL_MM / slab.spacing[in_plane]) ** 2 - 1).clip(1e-4))
    window, flags = np.empty((count, WINDOW, WINDOW), np.float32), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    for k, values in enumerate(slices):
        clean = np.nan_to_num(np.array(values, np.float32, order="C"), copy=False, posinf=0, neginf=0)
        smooth = cv2.GaussianBlur(clean, (0, 0), sigmas[0], sigmaY=sigmas[1])
        window[k] = cv2.warpAffine(smooth, to_slice, (WINDOW, WINDOW), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return Volume(window, matrix, slab.thickness_mm)
