"""The part of a slab that the network reads: hung as radiologists do, at the network's pixel size."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from ..compiled.jit import kernel
from ..compiled.sampling import BATCH, PROBES, sample
from ..compiled.vectors import map_point
from ..series import PLANES
from ..volume import Floats, Volume, apply_affine
from .network import PIXEL_MM

_FINE_MM = 1.5  # a scan this fine has no slices of its own, and is cut axially
_CUT_MM = 2.0
_MULTIPLE = 16  # pixels; what the network halves


def plane_of(slab: Volume) -> str:
    """Which of `PLANES` the slab is read in."""
    return "axial" if is_fine(slab) else max(PLANES, key=lambda plane: abs(PLANES[plane][:, 2] @ slab.normal))


def is_fine(slab: Volume) -> bool:
    return bool(slab.spacing.max() <= _FINE_MM)


def window(slab: Volume, centre: Floats, half_mm: Floats) -> Volume | None:
    """The slices that pass through an upright box, cropped to about its size. None if there are none."""
    upright = PLANES[plane_of(slab)]
    normal = upright[:, 2] if is_fine(slab) else slab.normal * np.sign(slab.normal @ upright[:, 2])
    axes = Rotation.align_vectors(normal, upright[:, 2])[0].as_matrix() @ upright
    step_mm = _CUT_MM if is_fine(slab) else abs(slab.ijk_to_ras[:3, slab.slice_axis] @ normal)
    corners, halves = slab.corners @ axes, half_mm @ np.abs(upright)
    middle = centre @ axes
    if upright[2, 2]:  # a tilted slab meets the box's axis at its own height
        middle[:2] = (
            np.r_[centre[:2], np.clip(slab.corners[:, 2].mean(), *(centre[2] + [-half_mm[2], half_mm[2]]))]
            @ axes[:, :2]
        )
    low, high = np.maximum(middle - halves, corners.min(axis=0)), np.minimum(middle + halves, corners.max(axis=0))
    first, last = np.rint((np.array([low[2], high[2]]) - corners[:, 2].min()) / step_mm)
    if (high <= low).any() or last <= first:
        return None
    sides = np.maximum(np.ceil((high - low)[:2] / PIXEL_MM / _MULTIPLE - 0.1), 2).astype(int) * _MULTIPLE
    corner = np.r_[((low + high)[:2] - PIXEL_MM * (sides - 1)) / 2, corners[:, 2].min() + (first + 0.5) * step_mm]
    matrix = np.eye(4)
    matrix[:3] = np.c_[axes * [PIXEL_MM, PIXEL_MM, step_mm], axes @ corner]
    cut = _cut_across if is_fine(slab) else _own_slices
    return Volume(cut(slab, slab.ras_to_ijk @ matrix, (int(last - first), *sides[::-1])), matrix, step_mm)


def _own_slices(slab: Volume, to_ijk: Floats, shape: tuple[int, ...]) -> NDArray[np.float32]:
    """No slice is mixed with another."""
    slices, out = np.moveaxis(slab.array, 2 - slab.slice_axis, 0), np.empty(shape, np.float32)
    in_plane = [axis for axis in range(3) if axis != slab.slice_axis]
    sigmas = 0.4 * np.sqrt(((PIXEL_MM / slab.spacing[in_plane]) ** 2 - 1).clip(1e-4))
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    for k in range(len(out)):
        origin = apply_affine(to_ijk, [0, 0, k])
        values = slices[int(np.clip(round(origin[slab.slice_axis]), 0, len(slices) - 1))]
        smooth = cv2.GaussianBlur(_finite(values), (0, 0), sigmas[0], sigmaY=sigmas[1])
        to_slice = np.c_[to_ijk[in_plane, :2], origin[in_plane]]
        out[k] = cv2.warpAffine(smooth, to_slice, shape[:0:-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return out


def _cut_across(slab: Volume, to_ijk: Floats, shape: tuple[int, ...]) -> NDArray[np.float32]:
    """Each slice is the mean of two layers."""
    to_index, size = to_ijk[2::-1][:, [2, 1, 0, 3]], np.array(slab.array.shape)
    corners = (np.indices((2, 2, 2)).reshape(3, -1).T * shape - 0.5) @ to_index[:, :3].T + to_index[:, 3]
    start = np.floor(corners.min(axis=0)).clip(0, size - 2).astype(int)
    stop = (np.ceil(corners.max(axis=0)) + 1).clip(start + 2, size).astype(int)
    to_index[:, 3] -= start
    out, voxels = np.zeros(shape, np.float32), _finite(slab.array[tuple(map(slice, start, stop))])
    _add_layers(voxels, np.ascontiguousarray(to_index), out, np.zeros(1, PROBES))
    return out


@kernel
def _add_layers(voxels: Any, to_index: Any, out: Any, scratch: Any) -> None:
    probes, flat, (_, rows, columns) = scratch[0], out.flat, out.shape
    for first in range(0, out.size, BATCH):  # the sides are multiples of 16, so a slice is whole batches
        for depth in (-0.25, 0.25):
            for n in range(BATCH):
                row, i = divmod(first + n, columns)
                probes.k[n], probes.j[n], probes.i[n] = map_point(
                    to_index, (row // rows + depth, 1.0 * (row % rows), 1.0 * i)
                )
            sample(voxels, probes)
            for n in range(BATCH):
                flat[first + n] += probes.value[n] / 2


def _finite(values: NDArray) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):
        return np.nan_to_num(np.array(values, np.float32, order="C"), copy=False, posinf=0, neginf=0)
