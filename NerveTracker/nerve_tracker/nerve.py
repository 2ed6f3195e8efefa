"""A segmented nerve: one surface, from which its radii, mask and mesh all follow."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import IntEnum, StrEnum
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import curves
from .errors import InputError
from .mesh import Indices, enclosed_voxels, tube_mesh
from .study import AnyScan, grid_of
from .volume import Floats

SIDES = 32
"""Points around each cross-section of the wall."""

WEAK_CONFIDENCE = 0.5
"""A stretch below this confidence is shown as weak."""


class StopReason(StrEnum):
    """Why an end of a nerve is where it is."""

    SCAN_EDGE = "scan edge"
    REGION_EDGE = "region edge"
    LOST = "evidence ends"
    JOINS = "joins a larger structure"  # as a root does the cord
    MAX_LENGTH = "length limit"
    CHOSEN = "chosen end"  # trimmed, clicked or drawn there


class Part(IntEnum):
    """Of a root's course. That of the foramen lies on both sides of the ganglion, and runs on along the nerve."""

    UNKNOWN = -1
    SAC = 0
    RECESS = 1
    FORAMEN = 2
    GANGLION = 3


@dataclass(frozen=True, eq=False)
class Nerve:
    """A tube in RAS millimetres.

    centerline: (n, 3).
    wall: (n, SIDES, 3), a ring around each centerline point, anticlockwise about the centerline's direction.
    confidence: (n,) the probability that a point is on the nerve that was clicked. 0 where it was only bridged.
    stop_reasons: for the first and the last point.
    parts: (n,) each a `Part`. By default none is known.
    interpolated: (n,) True where the wall lies between slices, which do not show it. By default nowhere.
    """

    centerline: Floats
    wall: Floats
    confidence: Floats
    stop_reasons: tuple[StopReason, StopReason]
    parts: NDArray[np.int8] = field(default_factory=lambda: np.array(Part.UNKNOWN, np.int8))
    interpolated: NDArray[np.bool_] = field(default_factory=lambda: np.array(False))

    def __post_init__(self) -> None:
        for name in ("parts", "interpolated"):
            object.__setattr__(self, name, np.broadcast_to(getattr(self, name), len(self.centerline)))

    @classmethod
    def around(cls, centerline: Floats, reach: ArrayLike) -> "Nerve":
        """The tube whose wall is `reach` mm from the centerline: (n,) for a round one, or (n, SIDES)."""
        _, normal, binormal = curves.frames(centerline)
        angles = np.linspace(0, 2 * np.pi, SIDES, endpoint=False)[:, None]
        rays = np.cos(angles) * normal[:, None] + np.sin(angles) * binormal[:, None]
        keep_area = np.sqrt(2 * np.pi / SIDES / np.sin(2 * np.pi / SIDES))  # a polygon is smaller than its circle
        wall = centerline[:, None] + rays * np.reshape(reach, (len(centerline), -1, 1)) * keep_area
        return cls(centerline, wall, np.ones(len(centerline)), (StopReason.CHOSEN, StopReason.CHOSEN))

    @cached_property
    def arc_mm(self) -> Floats:
        """(n,) distance of each point along the centerline."""
        return curves.arc_lengths(self.centerline)

    @cached_property
    def radii(self) -> Floats:
        """(n,) radius of the circle with the area of each cross-section, square to the centerline."""
        spokes = self.wall - self.centerline[:, None]
        area_vectors = np.cross(spokes, np.roll(spokes, -1, axis=1)).sum(axis=1) / 2
        tangents = curves.unit(np.gradient(self.centerline, axis=0))
        return np.sqrt(np.abs((area_vectors * tangents).sum(axis=1)) / np.pi)

    @property
    def seen(self) -> NDArray[np.bool_]:
        """(n,) False along a gap that was bridged without seeing the nerve."""
        return self.confidence > 0

    @property
    def by_network(self) -> bool:
        """Whether it was traced by the learned evidence, which alone knows all its parts."""
        return bool((self.parts != Part.UNKNOWN).all())

    def mesh(self) -> tuple[Floats, Indices]:
        """The closed surface: vertices (the wall ring by ring, then the two caps' centres) and outward triangles."""
        return tube_mesh(self.wall)

    def voxels(self, volume: AnyScan) -> tuple[Indices, ...]:
        """The array indices (k, j, i) of `mask`, at a cost that does not grow with the scan. Some may repeat."""
        volume, (vertices, triangles) = grid_of(volume), self.mesh()
        inside = enclosed_voxels(volume.to_index(vertices), triangles, volume.array.shape)
        # A thread that is thinner than a voxel can pass between the voxel centres.
        axis, seen = curves.resample(self.centerline, volume.spacing.min() / 2, self.seen.astype(float))
        thread = np.ceil(volume.to_index(axis[(seen > 0.5) & volume.contains(axis)]) - 0.5).astype(int).clip(min=0)
        return tuple(np.concatenate(pair) for pair in zip(inside, thread.T, strict=True))

    def mask(self, volume: AnyScan) -> NDArray[np.bool_]:
        """True for the voxels whose centre is inside the wall, and those that the centerline is seen to cross.

        The voxels are a volume's own, or those of `study.grid`.
        """
        mask = np.zeros(grid_of(volume).array.shape, bool)
        mask[self.voxels(volume)] = True
        return mask

    def trimmed(self, start_mm: float, end_mm: float) -> "Nerve":
        """The stretch between two distances along the centerline."""
        kept = np.flatnonzero((self.arc_mm >= start_mm) & (self.arc_mm <= end_mm))
        if len(kept) < 2:
            raise InputError("Nothing of the nerve would be left. Trim less.")
        first = self.stop_reasons[0] if kept[0] == 0 else StopReason.CHOSEN
        last = self.stop_reasons[1] if kept[-1] == len(self.arc_mm) - 1 else StopReason.CHOSEN
        return self.taken(kept, (first, last))

    def taken(self, points: slice | NDArray[np.intp], stop_reasons: tuple[StopReason, StopReason]) -> "Nerve":
        """The nerve at some of its points."""
        shape = self.centerline[points], self.wall[points], self.confidence[points]
        return type(self)(*shape, stop_reasons, self.parts[points], self.interpolated[points])

    def reversed(self) -> "Nerve":
        """The same nerve, from its last point to its first."""
        turned = self.taken(slice(None, None, -1), self.stop_reasons[::-1])
        return replace(turned, wall=turned.wall[:, ::-1])

    def transformed(self, move: Callable[[Floats], Floats]) -> "Nerve":
        """The nerve in another space. `move` maps (m, 3) points, and may bend or mirror."""
        centerline, wall = move(self.centerline), move(self.wall.reshape(-1, 3)).reshape(self.wall.shape)
        spokes = wall - centerline[:, None]
        winding = np.cross(spokes[:, 0], spokes[:, SIDES // 4]) * np.gradient(centerline, axis=0)
        return replace(self, centerline=centerline, wall=wall if winding.sum() > 0 else wall[:, ::-1])
