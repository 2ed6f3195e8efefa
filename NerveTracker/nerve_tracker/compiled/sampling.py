"""Trilinear sampling of a tile, a batch at a time. Beyond its edge a tile repeats.

Finding the cells, fetching their corners and mixing them are three loops, so that LLVM vectorises the first and last.
That halves the cost of a sample.
"""

from typing import Any

import numpy as np
from numpy import float32, int32, uint64

from .jit import helper, inlined
from .vectors import Vector, mix

BATCH = 128

# k, j and i are filled with array indices. `sample` leaves the fractions within each cell there.
PROBES = np.dtype(
    [
        *((name, "f4", BATCH) for name in ("k", "j", "i", "value")),
        ("slopes", "f4", (3, BATCH)),
        ("cell", "u4", BATCH),
        ("edges", "f4", (4, 2 * BATCH)),
    ],
    align=True,
)


@helper
def sample(voxels: Any, probes: Any) -> None:
    """Fill `probes.value`, and `probes.slopes` with the derivatives along k, j and i."""
    row, plane = voxels.shape[2], voxels.shape[1] * voxels.shape[2]
    for n in range(BATCH):
        k, probes.k[n] = _split(probes.k[n], voxels.shape[0])
        j, probes.j[n] = _split(probes.j[n], voxels.shape[1])
        i, probes.i[n] = _split(probes.i[n], voxels.shape[2])
        probes.cell[n] = int32(k * plane + j * row + i)
    flat, plane = voxels.flat, plane if voxels.shape[0] > 1 else 0  # a lone slice is its own neighbour
    for n in range(BATCH):
        for edge, offset in enumerate((0, row, plane, plane + row)):
            first = probes.cell[n] + offset  # unsigned below: numba then adds no test for negative indices
            probes.edges[edge, 2 * n], probes.edges[edge, 2 * n + 1] = flat[uint64(first)], flat[uint64(first + 1)]
    for n in range(BATCH):
        dk, dj, di = probes.k[n], probes.j[n], probes.i[n]
        (a, a_rise), (b, b_rise) = _on_edge(probes, 0, n, di), _on_edge(probes, 1, n, di)
        (c, c_rise), (d, d_rise) = _on_edge(probes, 2, n, di), _on_edge(probes, 3, n, di)
        near, far = mix(a, b, dj), mix(c, d, dj)
        probes.value[n] = mix(near, far, dk)
        probes.slopes[0, n] = far - near
        probes.slopes[1, n] = mix(b - a, d - c, dk)
        probes.slopes[2, n] = mix(mix(a_rise, b_rise, dj), mix(c_rise, d_rise, dj), dk)


@inlined
def nearest_value(voxels: Any, index: Vector) -> float:
    """The voxel at fractional array indices."""
    k, j, i = index
    return voxels[_nearest(k, voxels.shape[0]), _nearest(j, voxels.shape[1]), _nearest(i, voxels.shape[2])]


@helper
def _nearest(index: float, size: int) -> Any:
    return uint64(min(max(int(index + 0.5), 0), size - 1))


@inlined
def _on_edge(probes: Any, edge: int, n: int, share: Any) -> tuple[Any, Any]:
    start, end = probes.edges[edge, 2 * n], probes.edges[edge, 2 * n + 1]
    return mix(start, end, share), end - start


@helper
def _split(index: Any, size: int) -> tuple[Any, Any]:
    inside = min(max(float32(0), index), float32(size) - float32(1.001))
    cell = int32(inside)
    return cell, inside - float32(cell)
