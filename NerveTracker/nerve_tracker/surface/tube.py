"""A tube as a Fourier series in each section: the form in which a wall is fitted."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy import ndimage

from .. import curves
from ..nerve import SIDES, Nerve
from ..volume import Floats

STEP_MM = 0.75
HARMONICS = 5
THINNEST_MM = 0.08

ORDERS = np.array([0, *np.repeat(np.arange(1, HARMONICS + 1), 2)])
"""The harmonic of each coefficient: the mean radius, then cosine and sine in turn. The first pair shifts the centre."""

_ANGLES = np.linspace(0, 2 * np.pi, SIDES, endpoint=False)
BASIS: Floats = np.cos(ORDERS[:, None] * _ANGLES - np.array([0, *[0, np.pi / 2] * HARMONICS])[:, None])


@dataclass(frozen=True, eq=False)
class Tube:
    """Evenly spaced sections. `shape` (n, coefficients) gives the wall's distance from the axis, in `frames`."""

    axis: Floats
    frames: Floats  # (n, 3, 3): tangent, normal, binormal
    shape: Floats

    @classmethod
    def from_wall(cls, wall: Floats) -> "Tube":
        """The tube through (n, SIDES, 3) rings, with its axis through their centres."""
        axis, wall = curves.resample(_centroids(wall), STEP_MM, wall)
        frames = np.stack(curves.frames(axis), axis=1)
        u, v = np.moveaxis((wall - axis[:, None]) @ frames[:, 1:].transpose(0, 2, 1), -1, 0)
        points = u + 1j * v
        reach = np.abs(points)
        turn = points / np.maximum(reach, 1e-9)
        # The points are not evenly spread in angle, so each counts for the angle that it spans.
        spans = np.abs(np.angle(np.roll(turn, -1, axis=1) * np.roll(turn, 1, axis=1).conj()))
        term = reach * spans / np.maximum(spans.sum(axis=1, keepdims=True), 1e-9)
        mean = term.sum(axis=1)
        term = (reach - mean[:, None]) * spans / (2 * np.pi) + 0j
        waves = np.stack([(term := term * turn).sum(axis=1) for _ in range(HARMONICS)], axis=1)
        return cls(axis, frames, np.column_stack([mean, waves.view(float)]))

    @cached_property
    def reach(self) -> Floats:
        """(n, SIDES) distance from the axis to the wall."""
        return np.maximum(self.shape @ BASIS, THINNEST_MM)

    @property
    def wall(self) -> Floats:
        """(n, SIDES, 3) points on the wall."""
        return self.axis[:, None] + self.reach[..., None] * (BASIS[1:3].T @ self.frames[:, 1:])

    def as_nerve(self) -> Nerve:
        return Nerve.around(self.axis, self.reach)


def smooth(values: Floats, width_mm: float) -> Floats:
    """A Gaussian average along a tube, of values for each section."""
    return np.asarray(ndimage.correlate1d(values, _bell(width_mm / STEP_MM), axis=0, mode="nearest"))


@cache
def _bell(width: float) -> Floats:
    reach = int(2.5 * width + 0.5)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
    return weights / weights.sum()


def _centroids(wall: Floats) -> Floats:
    """Weighing by the length of each side keeps the centre still when the points crowd on one side."""
    sides = np.linalg.norm(np.roll(wall, -1, axis=1) - np.roll(wall, 1, axis=1), axis=-1, keepdims=True) + 1e-12
    return (wall * sides).sum(axis=1) / sides.sum(axis=1)
