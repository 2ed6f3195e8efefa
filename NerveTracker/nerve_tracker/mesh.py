"""Closed triangle meshes of tubes, and the voxels inside them. Plain numpy, since results are read without numba."""

import numpy as np
from numpy.typing import NDArray

from .volume import Floats

Indices = NDArray[np.int64]

# An odd shift, far below a voxel, keeps scan lines off the edges and corners of a mesh that is aligned with the grid.
_OFF_GRID = np.array([1.37e-7, 2.91e-7, 0.0])


def tube_mesh(rings: Floats) -> tuple[Floats, Indices]:
    """Join (n, m, 3) rings and cap both ends. Returns vertices, ring by ring and then the caps' centres, and triangles.

    The triangles face outwards when the rings wind anticlockwise about the direction in which they follow each other.
    """
    count, sides = rings.shape[:2]
    here = np.arange(count * sides).reshape(count, sides)
    beside = np.roll(here, -1, axis=1)
    first_cap, last_cap = np.full(sides, here.size), np.full(sides, here.size + 1)
    triangles = [
        (here[:-1], beside[:-1], beside[1:]),
        (here[:-1], beside[1:], here[1:]),
        (first_cap, beside[0], here[0]),
        (last_cap, here[-1], beside[-1]),
    ]
    vertices = np.concatenate([rings.reshape(-1, 3), rings[[0, -1]].mean(axis=1)])
    return vertices, np.concatenate([np.stack(corners, axis=-1).reshape(-1, 3) for corners in triangles])


def enclosed_voxels(vertices: Floats, triangles: Indices, shape: tuple[int, ...]) -> tuple[Indices, ...]:
    """The array indices of the voxel centres inside a closed mesh, whose vertices are given as array indices too.

    Winding numbers are counted along the last axis, so a tube that overlaps itself in a sharp bend has no hole.
    """
    corners = (vertices + _OFF_GRID).T[:, triangles.T]  # coordinate, corner, triangle
    first = np.ceil(corners[:2].min(axis=1)).clip(min=0).astype(int)
    spans = (np.minimum(np.floor(corners[:2].max(axis=1)).astype(int) + 1, np.c_[list(shape[:2])]) - first).clip(min=0)
    owner, nth = _expand(spans[0] * spans[1])
    k, j = first[:, owner] + np.divmod(nth, spans[1, owner])

    dk, dj, depth = corners[0][:, owner] - k, corners[1][:, owner] - j, corners[2][:, owner]
    weights = dk[[1, 2, 0]] * dj[[2, 0, 1]] - dk[[2, 0, 1]] * dj[[1, 2, 0]]  # barycentric, times twice the area
    hit = (weights > 0).all(axis=0) | (weights < 0).all(axis=0)
    area = weights[:, hit].sum(axis=0)
    crossing = np.ceil((weights[:, hit] * depth[:, hit]).sum(axis=0) / area).clip(0, shape[2]).astype(int)
    crossing += (k[hit] * shape[1] + j[hit]) * shape[2]

    order = np.argsort(crossing)
    crossing, inside = crossing[order], np.cumsum(np.sign(area[order]))[:-1] != 0
    run, nth = _expand(np.diff(crossing)[inside])
    return np.unravel_index(crossing[:-1][inside][run] + nth, shape)


def _expand(counts: Indices) -> tuple[Indices, Indices]:
    """For groups of the given sizes: each member's group, and its place in that group."""
    group = np.repeat(np.arange(len(counts)), counts)
    return group, np.arange(len(group)) - (np.cumsum(counts) - counts)[group]
