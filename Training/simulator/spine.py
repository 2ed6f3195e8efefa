"""One random spine, with its roots."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from nerve_tracker import curves
from nerve_tracker.volume import Floats

from . import tissues as t
from .canvas import HEIGHTS, SHAPE, mark_nearest, paint_tube, wave
from .column import Column, paint_column, random_column
from .roots import paint_roots

_NEAR_MM = 3.6
_NOWHERE = np.full((1, 3), 1e4)


@dataclass(frozen=True)
class Spine:
    """`labels` holds each voxel's tissue, and `nearest` the index of the nearest root point, or 0 if far."""

    labels: NDArray[np.uint8]
    nearest: NDArray[np.uint16]
    points: Floats
    tangents: Floats
    radii: Floats
    parts: NDArray[np.int64]


def random_spine(rng: Generator) -> Spine:
    column = random_column(rng)
    labels = paint_column(column, rng)
    _paint_vessels(labels, column, rng)
    roots = paint_roots(labels, column, rng)
    points, nearest = np.concatenate([_NOWHERE, *(root.line for root in roots)]), np.zeros(SHAPE, np.uint16)
    mark_nearest(nearest, points, _NEAR_MM)
    return Spine(
        labels,
        nearest,
        points,
        np.concatenate([np.eye(3)[2:], *(curves.unit(np.gradient(root.line, axis=0)) for root in roots)]),
        np.concatenate([[1.0], *(root.radii for root in roots)]),
        np.concatenate([[0], *(root.parts for root in roots)]),
    )


def _paint_vessels(labels: NDArray[np.uint8], column: Column, rng: Generator) -> None:
    """The epidural plexus, and vessels of every size outside the spine."""
    soft = (t.FAT, t.STRANDED_FAT, t.MUSCLE)
    for _ in range(rng.integers(2, 8)):
        x = rng.choice([-1, 1]) * rng.uniform(2, 10) + 1.5 * wave(rng, 5)
        line = np.c_[x, column.sections["wall_y"] - 0.5 + 0.5 * wave(rng, 4), HEIGHTS]
        radii = (rng.uniform(0.4, 1.2) + 0.4 * wave(rng, 5)).clip(0)
        paint_tube(labels, line, radii, rng.choice([t.SLOW_VEIN, t.FLOW_VOID, t.LIGAMENT]), soft)
    for _ in range(30):
        x, y = rng.choice([-1, 1]) * rng.uniform(4, 52), rng.choice([rng.uniform(-58, -14), rng.uniform(22, 48)])
        line = np.c_[x + 4 * wave(rng, 12), y + 3 * wave(rng, 12), HEIGHTS][rng.integers(200) :][
            : rng.integers(20, 120)
        ]
        radius = rng.uniform(0.5, 3)
        paint_tube(labels, line, radius + rng.uniform(0, 2), t.FAT, soft)
        paint_tube(labels, line, radius, rng.choice([t.SLOW_VEIN, t.FLOW_VOID, t.MUSCLE]), soft)
