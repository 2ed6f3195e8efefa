"""One random spine, with its roots."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from nerve_tracker import curves
from nerve_tracker.volume import Floats

from . import tissues as t
from .canvas import HEIGHTS, SHAPE, grain, mark_nearest, paint_tube, wave
from .column import Column, paint_column, random_column
from .roots import Root, paint_roots

_NEAR_MM = 3.6
_NOWHERE = Root(np.full((1, 3), 1e4), np.ones(1), np.zeros(1, int))


@dataclass(frozen=True)
class Spine:
    """`labels` holds each voxel's tissue, and `nearest` the index in `joined` of the nearest root point, or 0 if far.

    squash: (3,) painted mm for each mm of the patient. A neck is painted with levels as tall as lumbar ones.
    """

    labels: NDArray[np.uint8]
    roots: list[Root]
    squash: Floats

    @cached_property
    def joined(self) -> Root:
        """All roots end to end, after a point that is nowhere."""
        return Root(*map(np.concatenate, zip(*(vars(root).values() for root in (_NOWHERE, *self.roots)), strict=True)))

    @cached_property
    def tangents(self) -> Floats:
        """At each point of `joined`, outwards."""
        return np.concatenate([np.eye(3)[2:], *(curves.unit(np.gradient(root.line, axis=0)) for root in self.roots)])

    @cached_property
    def nearest(self) -> NDArray[np.uint16]:
        nearest = np.zeros(SHAPE, np.uint16)
        mark_nearest(nearest, self.joined.line, _NEAR_MM)
        return nearest


def random_spine(rng: Generator, *, neck: bool = False) -> Spine:
    column = random_column(neck, rng)
    labels = paint_column(column, rng)
    _paint_vessels(labels, column, rng)
    squash = np.array([1, 1.1, 2]) ** rng.uniform(0.3, 1) * rng.uniform(1, 1.15) if neck else np.ones(3)
    return Spine(labels, paint_roots(labels, column, rng), squash)


def no_spine(rng: Generator) -> Spine:
    """Blobs and tubes of any tissue but those of the sac. A tube alone is not a root."""
    tissues, cube = rng.permutation([t.MUSCLE, t.FAT, t.MARROW, t.NUCLEUS, t.SLOW_VEIN, t.LIGAMENT]), grain(rng)
    grid = [np.linspace(0, 63 * rng.uniform(0.2, 1), size).astype(int) for size in SHAPE]
    levels = np.digitize(cube, np.sort(rng.normal(0, 1.5, len(tissues) - 1)))
    labels = tissues[levels].astype(np.uint8)[np.ix_(*grid)]
    for _ in range(rng.integers(3, 40)):
        line = np.c_[*(rng.uniform(-45, 45) + rng.uniform(1, 9) * wave(rng, 20) for _ in range(2)), HEIGHTS]
        paint_tube(labels, line, rng.uniform(0.7, 4) * np.exp(0.2 * wave(rng, 8)), rng.choice([t.NERVE, *tissues]))
    return Spine(labels, [], np.ones(3))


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
