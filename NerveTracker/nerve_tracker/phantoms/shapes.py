"""Random smooth curves, cross-sections and textures."""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray
from scipy.interpolate import CubicSpline

from .. import curves
from ..nerve import SIDES
from ..volume import Floats

Image = NDArray[np.floating]

STEP_MM = 0.4
"""The spacing of a true centerline's points."""

ANGLES = np.linspace(0, 2 * np.pi, SIDES, endpoint=False)


def spline(knots: ArrayLike) -> Floats:
    """An evenly sampled smooth curve through (n, 3) points."""
    points = np.asarray(knots, float)
    arc = curves.arc_lengths(points)
    dense = CubicSpline(arc, points, bc_type="natural")(np.linspace(0, arc[-1], int(4 * arc[-1])))
    return curves.resample(dense, STEP_MM)[0]


def texture(shape: tuple[int, ...], grain: ArrayLike, rng: Generator) -> Image:
    """Gaussian noise of unit variance, drawn every `grain` samples (one number, or one an axis) and interpolated."""
    knots = np.ceil(np.divide(shape, grain)).astype(int) + 2
    field = rng.standard_normal(tuple(knots), np.float32)
    for size, count, step in zip(shape, knots, np.broadcast_to(grain, len(shape)), strict=True):
        weights = CubicSpline(np.arange(count), np.eye(count), bc_type="natural")(np.arange(size) / step + rng.random())
        weights /= np.linalg.norm(weights, axis=1, keepdims=True)
        weights[np.abs(weights) < 1e-5] = 0  # subnormal floats are slow
        field = np.tensordot(field, weights.astype(np.float32), (0, 1))
    return field


def wobble(count: int, over_mm: float, rng: Generator) -> Floats:
    """A smooth random value between -1 and 1 for each point of a centerline."""
    return np.tanh(texture((count,), over_mm / STEP_MM, rng)).astype(float)


def bump(offsets: Floats, half_width: float) -> Floats:
    """A raised cosine: 1 at offset 0, and 0 from `half_width` on."""
    return np.cos(np.pi / 2 * (offsets / half_width).clip(-1, 1)) ** 2


def sections(radii: Floats, aspect: ArrayLike, short_axis: ArrayLike, lumps: ArrayLike, rng: Generator) -> Floats:
    """The (n, SIDES) reach of lumpy ovals whose areas are those of circles with the given radii.

    Each of the rest is one number or (n,): long over short width, the short axis's angle, the lumps' relative height.
    """
    stretch, turn = np.reshape(aspect, (-1, 1)), ANGLES - np.reshape(short_axis, (-1, 1))
    oval = 1 / np.sqrt(np.cos(turn) ** 2 * stretch + np.sin(turn) ** 2 / stretch)
    waves = np.array([wave(lobes * ANGLES) for lobes in (2, 3, 4) for wave in (np.cos, np.sin)])
    heights = np.stack([wobble(len(radii), 5, rng) for _ in waves], axis=1)
    outline = oval * np.exp(np.reshape(lumps, (-1, 1)) * heights @ waves)
    return outline * (radii / np.sqrt((outline**2).mean(axis=1)))[:, None]
