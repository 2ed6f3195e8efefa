"""One acquisition as a set of slabs: stacks of parallel, evenly spaced slices, each in a grid of its own."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .volume import Floats, Volume

_WIDEST_GAP_MM = 40.0  # a vertebra's height. Slabs further apart are not of one stretch of the spine
_THICK_MM = 2.5
_SEAM_MM = 0.5  # a slice's signal reaches a little past its nominal faces

PLANES = {
    "axial": np.diag([-1.0, -1, 1]),
    "sagittal": np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]]),
    "coronal": np.array([[-1.0, 0, 0], [0, 0, -1], [0, -1, 0]]),
}
"""How radiologists hang slices. The columns run along a row, down a column and through the slices, in RAS."""


class Series(tuple[Volume, ...]):
    """Slabs that may be tilted against each other, overlap, cross or leave gaps. Points are (..., 3) RAS mm."""

    @cached_property
    def spacing(self) -> Floats:
        """The voxel's size in mm along i, j and k, in the largest slab."""
        return max(self, key=lambda slab: slab.array.size).spacing

    @property
    def corners(self) -> Floats:
        """(n, 3) the corners of all slabs."""
        return np.concatenate([slab.corners for slab in self])

    @property
    def plane(self) -> str:
        """Which of "sagittal", "coronal" and "axial" the slices are nearest to."""
        return ("sagittal", "coronal", "axial")[np.abs([slab.normal for slab in self]).sum(axis=0).argmax()]

    @property
    def is_thick(self) -> bool:
        """Whether these are routine slices, about as thick as a root is wide or thicker."""
        return all(slab.spacing[slab.slice_axis] >= _THICK_MM for slab in self)

    def moved(self, matrix: Floats) -> "Series":
        """The same slabs, placed by a further 4×4 matrix."""
        return Series(slab.moved(matrix) for slab in self)

    def depths(self, points: ArrayLike) -> Floats:
        """(..., slabs) how far inside each slab the points are, in mm. It is negative outside."""
        return np.asarray(self._inside_faces(points)[0].min(axis=-1))

    def slab_at(self, points: ArrayLike) -> NDArray[np.intp]:
        """The index of the slab that each point is deepest in, or else nearest to."""
        return self.depths(points).argmax(axis=-1) if len(self) > 1 else np.zeros(np.shape(points)[:-1], np.intp)

    def contains(self, points: ArrayLike) -> NDArray[np.bool_]:
        """Tell which points lie in a voxel of some slab."""
        return self[0].contains(points) if len(self) == 1 else self.depths(points).max(axis=-1) >= -_SEAM_MM

    def spans(self, points: ArrayLike) -> NDArray[np.bool_]:
        """Tell which points lie in a slab, or in a gap with a slab on each side."""
        inside = self.contains(points)
        return inside if inside.all() else inside | self.between(points)

    def between(self, points: ArrayLike) -> NDArray[np.bool_]:
        """Tell which points lie in a gap, where nothing was scanned."""
        if len(self) == 1:
            return np.zeros(np.shape(points)[:-1], bool)
        inside, offsets = self._inside_faces(points)
        across = np.arange(3) == [[slab.slice_axis] for slab in self]
        away = np.where(np.where(across, 0, inside).min(axis=-1) >= 0, -inside[..., across], np.inf)
        outwards = np.sign(offsets[..., across])[..., None] * [slab.normal for slab in self]
        facing = outwards @ np.swapaxes(outwards, -1, -2) < 0
        gap = facing & (away[..., None] + away[..., None, :] < _WIDEST_GAP_MM)
        return gap.any(axis=(-1, -2)) & (inside.min(axis=-1).max(axis=-1) < -_SEAM_MM)

    def off_slices_mm(self, points: Floats) -> Floats:
        """How far each of (n, 3) points is from the middle of the nearest slice."""
        return np.asarray(self._slices_near(points)[0].min(axis=0))

    def nearest_slices(self, points: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """For each of (n, 3) points, the slab that has the nearest slice, and that slice's index in it."""
        gaps, slices = self._slices_near(points)
        return gaps.argmin(axis=0), slices[gaps.argmin(axis=0), np.arange(len(points))].astype(np.intp)

    def voxel_edges_at(self, points: ArrayLike) -> Floats:
        """(..., 3, 3) `Volume.voxel_edges` of the slab at each point."""
        return np.array([slab.voxel_edges for slab in self])[self.slab_at(points)]

    def sample(self, points: Floats) -> Floats:
        """The values at (n, 3) points, each interpolated linearly within one slab. NaN where nothing was scanned."""
        from scipy import ndimage

        values = np.full(len(points), np.nan)
        owners = np.where(self.contains(points), self.slab_at(points), -1)
        for number, slab in enumerate(self):
            if (own := owners == number).any():
                array = slab.array.astype(np.float32) if slab.array.dtype == np.float16 else slab.array
                index = slab.to_index(points[own]).T
                values[own] = ndimage.map_coordinates(array, index, float, order=1, mode="nearest")
        return np.where(np.isfinite(values), values, np.nan)

    def _slices_near(self, points: Floats) -> tuple[Floats, Floats]:
        """(slabs, n) the distance to each slab's nearest slice, and its index."""
        gaps, slices = [], []
        for slab in self:
            index, axis = slab.to_index(points), 2 - slab.slice_axis
            nearest = index.clip(0, np.array(slab.array.shape) - 1)
            nearest[:, axis] = nearest[:, axis].round()
            gaps.append(np.linalg.norm(slab.to_ras(nearest) - points, axis=1))
            slices.append(nearest[:, axis])
        return np.array(gaps), np.array(slices)

    def _inside_faces(self, points: ArrayLike) -> tuple[Floats, Floats]:
        """(..., slabs, 3) mm to the nearer face along i, j and k, and from the slab's centre."""
        to_centre, halves = self._faces
        offsets = np.asarray(points, float) @ to_centre[:, :3].T + to_centre[:, 3]
        offsets = offsets.reshape(*offsets.shape[:-1], len(self), 3)
        return halves - np.abs(offsets), offsets

    @cached_property
    def _faces(self) -> tuple[Floats, Floats]:
        to_cubes = np.concatenate([slab.box.ras_to_cube[:3] for slab in self])
        halves = 1 / np.linalg.norm(to_cubes[:, :3], axis=1)
        return to_cubes * halves[:, None], halves.reshape(-1, 3)
