"""The grid that a spine is painted on, and the brushes."""

from collections.abc import Iterable
from typing import Any

import numba
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage

from nerve_tracker import curves
from nerve_tracker.volume import Floats

STEP_MM = (0.4, 0.4, 0.8)
LOW_MM = (-56.0, -62.0, -216.0)
SHAPE = (270, 280, 280)  # z, y, x
HEIGHTS: Floats = LOW_MM[2] + STEP_MM[2] * np.arange(SHAPE[0])

kernel = numba.njit(fastmath=True, nogil=True, error_model="numpy")


def wave(rng: Generator, length_mm: float, count: int = SHAPE[0]) -> Floats:
    """Smooth noise of about unit variance, at each height."""
    width = length_mm / STEP_MM[2]
    return ndimage.gaussian_filter1d(rng.normal(size=count), width) * np.sqrt(3.54 * width)


def grain(rng: Generator) -> NDArray[np.float32]:
    """A cube of smooth noise of unit variance, which `noise_at` repeats without seams."""
    cube = ndimage.gaussian_filter(rng.normal(size=(64, 64, 64)), 1.5, mode="wrap")
    return (cube / cube.std()).astype(np.float32)


@kernel
def noise_at(cube: Any, x: float, y: float, z: float) -> float:
    """Features are about four units wide."""
    x, y, z = x + 1024, y + 1024, z + 1024
    i, j, k, value = int(x), int(y), int(z), 0.0
    for dk in range(2):
        for dj in range(2):
            row = cube[(k + dk) & 63, (j + dj) & 63]
            along = row[i & 63] + (x - i) * (row[(i + 1) & 63] - row[i & 63])
            value += along * (1 - abs(z - k - dk)) * (1 - abs(y - j - dj))
    return value


@kernel
def voxel_at(x: float, y: float, z: float) -> tuple[int, int, int]:
    return (
        min(max(int((z - LOW_MM[2]) / STEP_MM[2] + 0.5), 0), SHAPE[0] - 1),
        min(max(int((y - LOW_MM[1]) / STEP_MM[1] + 0.5), 0), SHAPE[1] - 1),
        min(max(int((x - LOW_MM[0]) / STEP_MM[0] + 0.5), 0), SHAPE[2] - 1),
    )


def paint_tube(labels: NDArray, line: Floats, radii: ArrayLike, tissue: int, over: Iterable[int] = range(32)) -> None:
    """Paint a tube, but only where one of the tissues in `over` is."""
    line, radii = curves.resample(line, 0.5, np.broadcast_to(radii, len(line)).astype(float))
    _paint_balls(labels, line, radii, tissue, sum(1 << one for one in over))


@kernel
def _paint_balls(labels: Any, centres: Any, radii: Any, tissue: int, over: int) -> None:
    for n in range(len(centres)):
        for k in _reach(centres[n], radii[n], 2):
            for j in _reach(centres[n], radii[n], 1):
                for i in _reach(centres[n], radii[n], 0):
                    if _squared_distance(centres[n], i, j, k) < radii[n] ** 2 and over >> labels[k, j, i] & 1:
                        labels[k, j, i] = tissue


@kernel
def mark_nearest(nearest: Any, points: Any, reach_mm: float) -> None:
    """Give each voxel within reach of some points the index of the nearest. Point 0 stands for none."""
    for n in range(1, len(points)):
        for k in _reach(points[n], reach_mm, 2):
            for j in _reach(points[n], reach_mm, 1):
                for i in _reach(points[n], reach_mm, 0):
                    if _squared_distance(points[n], i, j, k) < _squared_distance(points[nearest[k, j, i]], i, j, k):
                        nearest[k, j, i] = n


@kernel
def _reach(centre: Any, radius: float, axis: int) -> range:
    middle, half = (centre[axis] - LOW_MM[axis]) / STEP_MM[axis], radius / STEP_MM[axis]
    return range(max(int(middle - half), 0), min(int(middle + half) + 2, SHAPE[2 - axis]))


@kernel
def _squared_distance(point: Any, i: int, j: int, k: int) -> float:
    x, y, z = LOW_MM[0] + i * STEP_MM[0], LOW_MM[1] + j * STEP_MM[1], LOW_MM[2] + k * STEP_MM[2]
    return (x - point[0]) ** 2 + (y - point[1]) ** 2 + (z - point[2]) ** 2
