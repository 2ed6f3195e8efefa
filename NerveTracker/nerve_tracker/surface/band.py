"""The voxels near a tube's wall, in the tube's own coordinates."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..compiled.jit import helper, kernel
from ..compiled.tiles import Tile
from ..compiled.vectors import Vector, between, blend, dot, load, map_direction, map_point, minus, moved
from ..nerve import SIDES
from ..volume import Floats, Volume
from .tube import Tube

VOXEL = np.dtype(
    [
        ("value", "f4"),
        ("section", "u4"),  # the one before it
        ("along", "f4"),  # the share of the way to the next
        ("nearest", "u4"),  # section
        ("side", "u4"),  # the point of the ring before it
        ("sector", "u4"),  # of two sides
        ("around", "f4"),  # the share of the way to the next
        ("distance", "f4"),  # from the axis, mm
        ("steepness", "f4"),  # voxels across the wall for each mm from the axis
        ("roundness", "f4"),  # voxels of radius for each mm, as far as the blur around the tube feels it
        # For the current wall:
        ("plain", "f4"),  # the value, less the rim
        ("touching", "f4"),  # how far it counts as what lies just outside
        ("depth", "f4"),  # outside the wall, in widths of the blur
        ("cover", "f4"),  # the share of the voxel's signal that comes from the nerve
        ("cover_by_reach", "f4"),  # its derivative
        ("cover_by_blur", "f4"),  # and by the logarithm of the blur
    ],
    align=True,
)


def voxels_near_wall(tube: Tube, tiles: list[tuple[Volume, Tile, Floats]]) -> NDArray[np.void]:
    """The voxels of some slabs that the wall could reach in a few steps, and those that show what lies beside it.

    Each slab comes with a tile of it, and the edges of its true voxel.
    """
    flare = np.gradient(tube.shape[:, 0]) / np.linalg.norm(tube.axis[1] - tube.axis[0])
    room = 0.0
    for slab, _, edges in tiles:
        widest = tube.reach.max(axis=1) + 3 * max(*slab.spacing, *np.linalg.norm(edges, axis=0))
        room += 4 * (widest**2).sum() / abs(np.linalg.det(slab.ijk_to_ras))
    band, count = np.empty(int(room) + 1000, VOXEL), 0
    for _, tile, edges in tiles:
        grid = tile.voxels, tile.to_index, np.linalg.inv(tile.to_index), edges
        count += _collect(*grid, tube.axis, tube.frames, tube.reach, flare, band[count:])
    return band[:count]


@kernel
def _collect(
    voxels: Any, to_index: Any, to_ras: Any, edges: Any, axis: Any, frames: Any, reach: Any, flare: Any, band: Any
) -> int:
    count = 0
    step = (to_ras[0, 2], to_ras[1, 2], to_ras[2, 2])
    for section in range(len(axis) - 1):
        start, end = load(axis[section]), load(axis[section + 1])
        first, second = load(frames[section, 0]), load(frames[section + 1, 0])
        normal, binormal = load(frames[section, 1]), load(frames[section, 2])
        widest = 0.0
        for side in range(SIDES):
            widest = max(widest, reach[section, side])
        widest += _margin(max(_size(edges, normal), _size(edges, binormal)), widest)
        centre = map_point(to_index, between(start, end, 0.5))
        u, v, t = map_direction(to_index, normal), map_direction(to_index, binormal), map_direction(to_index, first)
        k0, k1 = _span(centre[0], u[0], v[0], t[0], widest, voxels.shape[0])
        j0, j1 = _span(centre[1], u[1], v[1], t[1], widest, voxels.shape[1])
        i0, i1 = _span(centre[2], u[2], v[2], t[2], widest, voxels.shape[2])
        for k in range(k0, k1):
            for j in range(j0, j1):
                row = map_point(to_ras, (float(k), float(j), 0.0))
                past, short = dot(minus(row, start), first), dot(minus(end, row), second)
                for i in range(i0, i1):
                    after, before = past + i * dot(step, first), short - i * dot(step, second)
                    if after < 0 or before <= 0 or count == len(band):
                        continue
                    along = after / (after + before)
                    offset = minus(moved(row, step, float(i)), between(start, end, along))
                    if dot(offset, offset) < widest * widest:
                        band[count].value, band[count].section, band[count].along = voxels[k, j, i], section, along
                        band[count].nearest = section + (along > 0.5)
                        count += _place(band[count], offset, frames[section], reach[section], flare[section], edges)
    return count


@helper
def _place(voxel: Any, offset: Vector, frame: Any, reach: Any, flare: float, edges: Any) -> bool:
    """Fill in where a voxel lies in its section. Tells whether it is near the wall."""
    tangent, normal, binormal = load(frame[0]), load(frame[1]), load(frame[2])
    x, y = dot(offset, normal) + 1e-9, dot(offset, binormal)
    distance = math.sqrt(x * x + y * y)
    side = (math.atan2(y, x) / (2 * math.pi) + 1) * SIDES
    voxel.distance, voxel.side, voxel.around = distance, int(side) % SIDES, side - int(side)
    voxel.sector = voxel.side // 2
    facing = 1 / math.sqrt(1 + flare * flare)
    outwards = blend(normal, x / distance, binormal, y / distance)
    across = _size(edges, blend(outwards, facing, tangent, -flare * facing))
    around = _size(edges, blend(normal, -y / distance, binormal, x / distance))
    voxel.steepness, voxel.roundness = facing / across, across / (around * around)
    return abs(distance - reach[voxel.side]) < _margin(across, reach[voxel.side])


@helper
def _margin(voxel_size: float, reach: float) -> float:
    return 2.2 * voxel_size + 0.2 * reach


@helper
def _size(edges: Any, direction: Vector) -> float:
    squared = 0.0
    for axis in range(3):
        extent = dot((edges[0, axis], edges[1, axis], edges[2, axis]), direction)
        squared += extent * extent
    return math.sqrt(squared)


@helper
def _span(centre: float, u: float, v: float, t: float, radius: float, size: int) -> tuple[int, int]:
    """The indices along one axis of the grid that a slice of the tube can touch."""
    half = radius * math.sqrt(u * u + v * v) + abs(t) * (0.5 + 0.1 * radius)
    return max(math.ceil(centre - half), 0), min(math.floor(centre + half) + 1, size)
