"""A scan and its place in the patient. Voxel indices stop here: everything else is RAS millimetres."""

import math
from collections.abc import Sequence
from functools import cached_property
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import InputError

Floats = NDArray[np.float64]
MOST_SCAN_VOXELS = 2_000_000_000


class Volume:
    """A 3D scalar scan.

    `array[k, j, i]` is laid out as `slicer.util.arrayFromVolume` gives it, and is neither copied nor changed.
    `ijk_to_ras` is the 4×4 matrix from (i, j, k, 1) to RAS millimetres.
    `thickness_mm` is that of each slice, which is by default their spacing. Given that, one slice is enough.
    `slice_names` are what a report calls the slices along k, such as "image 14". By default it counts them.
    """

    def __init__(
        self,
        array: ArrayLike,
        ijk_to_ras: ArrayLike,
        thickness_mm: float | None = None,
        slice_names: Sequence[str] = (),
    ) -> None:
        self.array = _scalar_grid(array, fewest_slices=2 if thickness_mm is None else 1)
        self.ijk_to_ras = as_affine(ijk_to_ras, "The scan's IJK-to-RAS matrix")
        self.ras_to_ijk: Floats = np.linalg.inv(self.ijk_to_ras).astype(float)
        if thickness_mm is not None and not (isinstance(thickness_mm, Real) and 0 < float(thickness_mm) < math.inf):
            raise InputError(f"Give thickness_mm as a number above 0, not {thickness_mm!r}, or leave it out.")
        self.thickness_mm = float(self.spacing[self.slice_axis] if thickness_mm is None else thickness_mm)
        if len(slice_names) not in (0, len(self.array)):
            raise InputError(f"Give a name for each of the {len(self.array)} slices, or none.")
        self.slice_names = tuple(slice_names) if self.slice_axis == 2 else ()

    @cached_property
    def spacing(self) -> Floats:
        """The voxel's size in mm along i, j and k."""
        return np.linalg.norm(self.ijk_to_ras[:3, :3], axis=0)

    @cached_property
    def slice_axis(self) -> int:
        """0, 1 or 2 for i, j or k. It is k, unless the file was reoriented so that another axis is far coarser."""
        spacing = self.spacing
        return int(spacing.argmax()) if len(self.array) > 1 and spacing.max() > 1.5 * np.median(spacing) else 2

    @cached_property
    def normal(self) -> Floats:
        """The unit vector square to the slices."""
        return self.ras_to_ijk[self.slice_axis, :3] / np.linalg.norm(self.ras_to_ijk[self.slice_axis, :3])

    @cached_property
    def voxel_edges(self) -> Floats:
        """(3, 3) the edges, as columns, of the tissue that one voxel averages."""
        edges = self.ijk_to_ras[:3, :3].copy()
        edges[:, self.slice_axis] *= self.thickness_mm / self.spacing[self.slice_axis]
        return edges

    @property
    def slice_centres(self) -> Floats:
        """(slices, 3)"""
        axis = 2 - self.slice_axis
        index = np.tile((np.array(self.array.shape) - 1) / 2, (self.array.shape[axis], 1))
        index[:, axis] = np.arange(len(index))
        return self.to_ras(index)

    def moved(self, matrix: Floats) -> "Volume":
        """The same voxels, not copied, placed by a further 4×4 matrix."""
        stretch = np.linalg.norm(matrix[:3, :3] @ self.voxel_edges[:, self.slice_axis]) / self.thickness_mm
        return Volume(self.array, matrix @ self.ijk_to_ras, self.thickness_mm * float(stretch), self.slice_names)

    def to_ras(self, kji: ArrayLike) -> Floats:
        """Turn (..., 3) array indices, which may be fractional, into RAS points."""
        return apply_affine(self.ijk_to_ras, np.asarray(kji)[..., ::-1])

    def to_index(self, points: ArrayLike) -> Floats:
        """Turn (..., 3) RAS points into fractional array indices (k, j, i)."""
        return apply_affine(self.ras_to_ijk, points)[..., ::-1]

    def contains(self, points: ArrayLike) -> NDArray[np.bool_]:
        """Tell which of the (..., 3) RAS points lie in a voxel of the scan."""
        return self.box.contains(points)

    @property
    def corners(self) -> Floats:
        """(8, 3) the corners of `box`."""
        return self.to_ras(np.indices((2, 2, 2)).reshape(3, -1).T * self.array.shape - 0.5)

    @cached_property
    def box(self) -> "Region":
        """The space that the voxels fill."""
        shape = np.array(self.array.shape)
        return Region(self.to_ras((shape - 1) / 2), shape[::-1], self.ijk_to_ras[:3, :3])


class Region:
    """A box that bounds a search. `size` is its full extent in mm along the columns of `axes` (default: R, A, S)."""

    def __init__(self, center: ArrayLike, size: ArrayLike, axes: ArrayLike | None = None) -> None:
        cube_to_ras = np.eye(4)
        try:
            cube_to_ras[:3, :3] = np.asarray(np.eye(3) if axes is None else axes, float) * np.asarray(size, float) / 2
            cube_to_ras[:3, 3] = np.asarray(center, float)
        except (TypeError, ValueError) as error:
            raise InputError("Give the region of interest a centre and a size of three numbers each.") from error
        self.ras_to_cube: Floats = np.linalg.inv(as_affine(cube_to_ras, "The region of interest")).astype(float)

    def contains(self, points: ArrayLike) -> NDArray[np.bool_]:
        """Tell which of the (..., 3) RAS points lie in the box."""
        return np.asarray((np.abs(apply_affine(self.ras_to_cube, points)) <= 1).all(axis=-1))


def apply_affine(matrix: Floats, points: ArrayLike) -> Floats:
    """Map (..., 3) points through a 4×4 matrix."""
    return np.asarray(points, float) @ matrix[:3, :3].T + matrix[:3, 3]


def as_affine(matrix: ArrayLike, what: str) -> Floats:
    """Return a copy of an invertible 4×4 matrix, or raise an error about `what`."""
    try:
        affine = np.array(matrix, float).reshape(4, 4)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be a 4×4 array of numbers.") from error
    if not np.isfinite(affine).all() or not np.allclose(affine[3], [0, 0, 0, 1]):
        raise InputError(f"{what} must hold finite numbers and end with the row 0, 0, 0, 1. Is it transposed?")
    scales = np.linalg.svd(affine[:3, :3], compute_uv=False)
    if scales[-1] <= 1e-4 * scales[0]:
        raise InputError(f"{what} is flat: a size is zero, or two axes are parallel. Correct its sizes and axes.")
    return affine


def as_points(points: ArrayLike, what: str) -> Floats:
    """Return a copy of a list of RAS points as (n, 3), or raise an error about `what`."""
    advice = f"Give the {what} as a list of points, each three finite numbers: R, A and S in mm."
    try:
        array = np.array(points, float, ndmin=2)
    except (TypeError, ValueError) as error:
        raise InputError(advice) from error
    if array.size and (array.shape[1:] != (3,) or not np.isfinite(array).all()):
        raise InputError(advice)
    return array.reshape(-1, 3)


def require_size(shape: Sequence[int]) -> None:
    """Refuse a scan past the limit. A reader calls this with the header's sizes, before it takes any memory."""
    if math.prod(shape) > MOST_SCAN_VOXELS:
        raise InputError(f"The scan has {math.prod(shape):,} voxels. Crop it to at most {MOST_SCAN_VOXELS:,}.")


def _scalar_grid(values: ArrayLike, fewest_slices: int) -> NDArray:
    array = np.asarray(values)
    if array.dtype.kind not in "buif":
        raise InputError(f"The scan holds {array.dtype} values. Use a scan of real numbers, such as a magnitude image.")
    if array.ndim > 3:
        raise InputError(
            f"The scan has several values a voxel (shape {array.shape}). Extract one component or frame, and use that."
        )
    if array.ndim < 3 or len(array) < fewest_slices or min(array.shape[1:]) < 2:
        raise InputError(f"The image is not 3D (shape {array.shape}). Load the whole series, not a single slice.")
    require_size(array.shape)
    return array
