"""What the network learns from: a short stack of slices in a random pose, and the truth about each."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from nerve_tracker import curves
from nerve_tracker.evidence.network import DEPTHS, PIXEL_MM, REDUCTION, network_input
from nerve_tracker.series import PLANES
from nerve_tracker.volume import Floats

from . import tissues as t
from .canvas import kernel, voxel_at
from .scanner import Image, Stack, averaged, scan
from .spine import Spine

_PLANE_ODDS = {"axial": 0.76, "sagittal": 0.2, "coronal": 0.04}
_SEQUENCE_ODDS = {t.T2: 0.54, t.PD: 0.1, t.T1: 0.15, t.STIR: 0.08, t.NEUROGRAPHY: 0.08, t.T2_STAR: 0.05}
_REGIONS = np.c_[
    t.among(t.FLUID, t.FLOWING_FLUID, t.FASCICLE, t.WHITE_MATTER, t.GREY_MATTER),
    t.among(t.WHITE_MATTER, t.GREY_MATTER),
    t.among(t.FLUID, t.FLOWING_FLUID, t.FAT, t.STRANDED_FAT),
]


class Examples(NamedTuple):
    """Each is (examples, channels, rows, columns). All but `slices` are on the grid of the network's output."""

    slices: Image
    centre: Image  # at each of `DEPTHS`: from 1 on a root's axis to 0
    regions: Image  # the shares of sac, of cord, and of fluid or fat
    # Of the nearest root:
    radius_mm: Image
    direction: Image  # outwards: along a row, down a column and through the slices
    part: Image


def examples(spine: Spine, count: int, size: int, rng: Generator) -> Examples:
    plane = str(rng.choice(list(_PLANE_ODDS), p=list(_PLANE_ODDS.values())))
    thin = plane == "axial" and rng.random() < 0.2
    thickness = rng.uniform(0.8, 2.5) if thin else rng.uniform(2.5, 5.5)
    step = rng.uniform(max(thickness, 1.5), 2.6) if thin else thickness * rng.uniform(1, 1.3)
    turn = Rotation.from_rotvec(rng.normal(0, [13, 6, 7]), degrees=True).as_matrix()
    zoom = spine.squash * np.exp(rng.normal(0, 0.06, 3) + rng.normal(0, 0.07))
    axes = zoom[:, None] * turn @ PLANES[plane]

    # A curve of the spine, and movement between interleaved slices, shift each slice against its neighbours.
    numbers = np.arange(count + 2) - (count + 1) / 2
    shifts = np.outer(numbers * step, axes[:, 2]) + rng.normal(0, 0.05 if thin else 0.2, (count + 2, 3))
    stack = Stack(_places(_aim(plane, rng), axes, size, rng), shifts, thickness * axes[:, 2])
    sequence = rng.choice(list(_SEQUENCE_ODDS), p=list(_SEQUENCE_ODDS.values()))
    signals = t.random_signals(sequence, rng.uniform(0.4, 1.6) if rng.random() < 0.92 else 3.5, rng)
    slices = scan(spine, stack, signals, rng, noise=0.008 * 13 ** rng.random())
    trios = np.arange(count)[:, None] + np.arange(3)
    trios[:, ::2] = np.where(
        rng.random((count, 2)) < 0.1, trios[:, 1:2], trios[:, ::2]
    )  # a slab's end has no neighbour

    coarse = stack.places.reshape(size // REDUCTION, REDUCTION, -1, REDUCTION, 3).mean(axis=(1, 3))
    regions = np.moveaxis(averaged(spine, Stack(coarse, shifts[1:-1], stack.thickness), _REGIONS), -1, 1)
    roots, layers = spine.joined, shifts[1:-1, None] + np.outer(DEPTHS * step, axes[:, 2])
    centre = np.zeros((count, len(DEPTHS), *coarse.shape[:2]), np.float32)
    nearest = np.zeros((count, *coarse.shape[:2]), int)
    _mark_centres(spine.nearest, roots.line, roots.radii, coarse, layers, centre, nearest)
    directions = curves.unit(spine.tangents @ np.linalg.inv(axes).T)
    described = np.c_[roots.radii / zoom[:2].mean(), directions, roots.parts].astype(np.float16)
    about = np.split(np.moveaxis(described[nearest], -1, 1), [1, 4], axis=1)
    return Examples(network_input(slices, step, trios), centre, regions, *about)


def _aim(plane: str, rng: Generator) -> Floats:
    """Mostly at the canal, and sometimes at the muscles around it."""
    if plane != "axial":
        return np.array([rng.normal(0, 11), rng.normal(2, 6), rng.uniform(-185, -30)])
    if rng.random() < 0.12:
        return np.array([rng.uniform(-30, 30), rng.uniform(-36, 25), rng.uniform(-195, -20)])
    return np.array([rng.normal(0, 8), rng.normal(1, 6), rng.uniform(-195, -20)])


def _places(aim: Floats, axes: Floats, size: int, rng: Generator) -> Floats:
    """(n, n, 3) where each pixel lies in the straight spine, after a smooth random warp."""
    steps = (np.arange(size) - size / 2) * PIXEL_MM
    spread = np.exp(-0.5 * ((np.linspace(0, 5, size)[:, None] - np.arange(6)) / 0.7) ** 2)
    warp = np.moveaxis(spread @ rng.normal(0, rng.uniform(0.2, 1.2), (3, 6, 6)) @ spread.T, 0, -1)
    return aim + steps[:, None] * axes[:, 0] + steps[:, None, None] * axes[:, 1] + warp


@kernel
def _mark_centres(nearest: Any, points: Any, radii: Any, places: Any, layers: Any, centre: Any, chosen: Any) -> None:
    """A bell around each axis, and for each pixel the root point that is nearest at any depth."""
    for n, j, i in np.ndindex(chosen.shape):
        most = 0.0
        for depth in range(layers.shape[1]):
            place, shift = places[j, i], layers[n, depth]
            x, y, z = place[0] + shift[0], place[1] + shift[1], place[2] + shift[2]
            at = nearest[voxel_at(x, y, z)]
            if at:
                squared = (x - points[at, 0]) ** 2 + (y - points[at, 1]) ** 2 + (z - points[at, 2]) ** 2
                centre[n, depth, j, i] = np.exp(-max(squared - 0.1, 0.0) / (2 * (0.55 + 0.25 * radii[at]) ** 2))
                if centre[n, depth, j, i] > most:
                    most, chosen[n, j, i] = centre[n, depth, j, i], at
