"""Paint tissues on a fine grid, and scan them as an MR scanner would."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from .. import curves
from ..mesh import Indices
from ..nerve import SIDES, Nerve
from ..volume import Floats, Volume
from .shapes import Image, texture

FINE_MM = 0.65
"""Slices are painted in layers at most this thick, which gives them their partial volume."""


@dataclass(frozen=True)
class Footprint:
    """The voxels near a tube (flat indices), and for each its place beside the tube, in mm."""

    voxels: Indices
    ring: Indices  # the nearest centerline point
    from_axis: Floats
    reach: Floats  # from the axis to the wall, in this voxel's direction
    past_end: Floats
    edge: float

    def cover(self, margin: ArrayLike = 0.0) -> Floats:
        """The share of each voxel that the tube fills, when widened by a margin."""
        square, blur = (self.reach + np.asarray(margin)) ** 2, self.edge**2
        # A soft edge adds area. Take it back, and fade a thread that is thinner than the edge.
        reach, fade = np.sqrt(np.maximum(square - blur / 12, blur / 4)), np.minimum(3 * square / blur, 1)
        return fade * _ramp(reach - self.from_axis, self.edge) * _ramp(-self.past_end, self.edge)


class Canvas:
    """An image between two corners, along R, A and S. `x`, `y` and `z` are its coordinates, ready to broadcast."""

    def __init__(self, low: ArrayLike, high: ArrayLike, spacing: ArrayLike) -> None:
        self.low, self.spacing = np.asarray(low, float), np.asarray(spacing, float)
        self.layers = np.ceil(self.spacing / FINE_MM).astype(int)
        self.step = self.spacing / self.layers
        self.edge = float(self.step.mean())
        counts = np.round((np.asarray(high) - self.low) / self.spacing).astype(int) * self.layers
        axes = [(self.low[a] + (np.arange(counts[a]) + 0.5) * self.step[a]).astype(np.float32) for a in (2, 1, 0)]
        self.z, self.y, self.x = np.ix_(*axes)
        self.image: Image = np.zeros(counts[::-1], np.float32)

    def texture(self, grain_mm: ArrayLike, rng: Generator) -> Image:
        """Smooth noise of unit variance. The grain is one size, or one along each of R, A and S."""
        return texture(self.image.shape, (np.asarray(grain_mm) / self.step)[::-1], rng)

    def fill(self, depth: Image, value: float | Image) -> None:
        """Paint where `depth`, the distance in mm inside a shape, is positive."""
        near = np.broadcast_to(depth > -self.edge / 2, self.image.shape)
        box = tuple(_span(near.any(axis=others)) for others in ((1, 2), (0, 2), (0, 1)))
        cover = _ramp(np.broadcast_to(depth, near.shape)[box], self.edge)
        self.image[box] += cover * (np.broadcast_to(np.float32(value), near.shape)[box] - self.image[box])

    def footprint(self, tube: Nerve, margin: float | Floats = 0.0) -> Footprint:
        """Find the voxels within a margin (one, or one a ring) of a tube that `Nerve.around` made."""
        axis, reach = tube.centerline, np.linalg.norm(tube.wall - tube.centerline[:, None], axis=-1)
        reach *= np.sqrt(np.sinc(2 / SIDES))  # from the polygon's corners to the smooth outline of the same area
        near = np.zeros(self.image.shape, bool)
        pad = (reach.max(axis=1) + margin + self.edge / 2)[:, None]
        corners = [np.round((axis + side * pad - self.low) / self.step).astype(int).clip(min=0) for side in (-1, 1)]
        for (i, j, k), (i_end, j_end, k_end) in zip(corners[0].tolist(), corners[1].tolist(), strict=True):
            near[k:k_end, j:j_end, i:i_end] = True
        voxels = np.flatnonzero(near)
        points = self.low + (np.stack(np.unravel_index(voxels, near.shape)[::-1], axis=1) + 0.5) * self.step
        ring = KDTree(axis).query(points)[1]
        offsets = points - axis[ring]
        along, u, v = (np.einsum("ij,ij->i", offsets, frame[ring]) for frame in curves.frames(axis))
        arc = tube.arc_mm[ring] + along
        place = [np.interp(arc, tube.arc_mm, np.arange(len(axis))), np.arctan2(v, u) * SIDES / (2 * np.pi) % SIDES]
        wall = ndimage.map_coordinates(np.c_[reach, reach[:, 0]], place, order=1, mode="nearest")
        return Footprint(voxels, ring, np.hypot(u, v), wall, np.maximum(-arc, arc - tube.arc_mm[-1]), self.edge)

    def draw(self, footprint: Footprint, value: float | Floats, margin: float | Floats = 0.0) -> None:
        """Paint a tube. The value and the margin are one number, or one for each voxel of the footprint."""
        flat = self.image.reshape(-1)
        flat[footprint.voxels] += footprint.cover(margin) * (value - flat[footprint.voxels])

    def averaged(self) -> Volume:
        """The painting's mean in each voxel of the scan."""
        array = self.image
        for axis, layers in enumerate(self.layers[::-1]):
            array = array.reshape(*array.shape[:axis], -1, layers, *array.shape[axis + 1 :]).mean(axis=axis + 1)
        ijk_to_ras = np.diag([*self.spacing, 1.0])
        ijk_to_ras[:3, 3] = self.low + self.spacing / 2
        return Volume(array, ijk_to_ras)

    def scan(self, noise: float, rng: Generator) -> Volume:
        """Acquire a 16-bit magnitude image, with blur, a bias field and Rician noise. A painted 1 is about 1000."""
        ideal = self.averaged()
        shape = ideal.array.shape
        signal = ndimage.gaussian_filter(ideal.array, rng.uniform(0.35, 0.6) * self.spacing.min() / self.spacing[::-1])
        signal *= 1 + 0.15 * np.tanh(texture(shape, 60 / self.spacing[::-1], rng))
        real, imaginary = float(noise) * rng.standard_normal((2, *shape), np.float32)
        return Volume((1000 * np.hypot(signal + real, imaginary)).astype(np.int16), ideal.ijk_to_ras)


def reposition(volume: Volume, rng: Generator) -> tuple[Volume, Floats]:
    """Tilt and shift a scan with its patient, and store its axes either way round. Also returns the 4×4 motion."""
    motion, flip = np.eye(4), np.eye(4)
    motion[:3, :3] = Rotation.from_rotvec(rng.uniform(-15, 15, 3), degrees=True).as_matrix()
    motion[:3, 3] = rng.uniform(-40, 40, 3)
    flipped = np.flatnonzero(rng.random(3) < 0.5)
    flip[flipped, flipped], flip[flipped, 3] = -1, np.array(volume.array.shape)[2 - flipped] - 1
    return Volume(np.flip(volume.array, tuple(2 - flipped)).copy(), motion @ volume.ijk_to_ras @ flip), motion


def _ramp(depth: np.ndarray, width: float) -> np.ndarray:
    return (0.5 + depth / width).clip(0, 1)


def _span(flags: ArrayLike) -> slice:
    where = np.flatnonzero(flags)
    return slice(where[0], where[-1] + 1) if len(where) else slice(0, 0)
