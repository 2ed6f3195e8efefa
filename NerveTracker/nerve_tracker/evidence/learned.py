"""The learned term of the likelihood: reading the network's maps of several slabs, each in its own grid."""

import math
from typing import Any

import numpy as np

from ..compiled.jit import helper, kernel
from ..compiled.vectors import Vector, dot, load, map_point, mix
from .particle import Particle, axis_at

EVEN_ODDS = 0.1
"""Where the network gives a root this probability, it speaks neither for nor against a particle."""
LEAST_PROBABILITY = 0.01
"""Added to each probability, since the network misses a root about this often."""
NEUTRAL = math.log(EVEN_ODDS + LEAST_PROBABILITY)

CELL = np.dtype(
    [
        ("log_centre", "f4", 3),  # at each depth of the slice
        *((name, "f4") for name in ("sac", "cord", "free", "radius")),
        ("direction", "f4", 3),
        ("part", "f4", 4),
    ]
)
"""One pixel of one slice: the network's outputs as probabilities, millimetres and RAS."""

SLAB = np.dtype([("to_index", "f8", (4, 4)), ("shape", "i8", 3), ("first_cell", "i8"), ("weight", "f8")])

_CHANNELS = CELL.itemsize // 4
_DIRECTION = CELL.fields["direction"][1] // 4  # type: ignore[index]
_UNSCANNED_WEIGHT = 0.02  # of the neutral value, which is all that is left between slabs
_TAUS = (0.15, 0.35, 0.55, 0.75, 0.95)
_MOST_ASKEW = 0.25  # one minus a cosine


@helper
def learned_terms(particle: Particle, cells: Any, slabs: Any) -> tuple[float, float]:
    """Along the axis: the mean log odds of a root against `EVEN_ODDS`, and how askew to that root the particle is."""
    log_odds = askew = 0.0
    for tau in _TAUS:
        point, tangent = axis_at(particle, tau)
        total, weights, across = 0.0, _UNSCANNED_WEIGHT, 0.0
        for slab in slabs:
            weight, log_centre, cell = _look_up(cells, slab, point)
            if weight > 0:
                way = cells[cell, _DIRECTION], cells[cell, _DIRECTION + 1], cells[cell, _DIRECTION + 2]
                total, weights = total + weight * (log_centre - NEUTRAL), weights + weight
                across += weight * min(1 - abs(dot(way, tangent)), _MOST_ASKEW)
        log_odds, askew = log_odds + total / weights, askew + across / weights
    return log_odds / len(_TAUS), askew / len(_TAUS)


@kernel
def read_cells(cells: Any, slabs: Any, points: Any, out: Any) -> None:
    """The mean cell at each point, to which a slab adds as far as it sees a root. Its depths all hold the same."""
    for n in range(len(points)):
        total, weights, shares = 0.0, _UNSCANNED_WEIGHT, 1e-9
        for slab in slabs:
            weight, log_centre, cell = _look_up(cells, slab, load(points[n]))
            if weight > 0:
                total, weights = total + weight * (log_centre - NEUTRAL), weights + weight
                shares += weight * math.exp(log_centre)
                for channel in range(_CHANNELS):
                    out[n, channel] += weight * math.exp(log_centre) * cells[cell, channel]
        for channel in range(_CHANNELS):
            out[n, channel] = out[n, channel] / shares if channel >= 3 else NEUTRAL + total / weights


@helper
def _look_up(cells: Any, slab: Any, point: Vector) -> tuple[float, float, int]:
    """The slab's weight at a point, the log probability of a root's axis there, and the nearest cell."""
    k, j, i = map_point(slab.to_index, point)
    count, rows, columns = slab.shape[0], slab.shape[1], slab.shape[2]
    inside = min(k + 0.75, count - 0.25 - k)  # a slice's signal reaches a little past its faces
    if not (inside > 0 and -1 < j < rows and -1 < i < columns):
        return 0.0, 0.0, 0
    j, i = min(max(j, 0.0), rows - 1.001), min(max(i, 0.0), columns - 1.001)
    layer = min(max(3 * k + 1, 0.0), 3 * count - 1.001)
    below, corner = int(layer), slab.first_cell + int(j) * columns + int(i)
    near = _in_layer(cells, corner + below // 3 * rows * columns, below % 3, columns, j % 1, i % 1)
    far = _in_layer(cells, corner + (below + 1) // 3 * rows * columns, (below + 1) % 3, columns, j % 1, i % 1)
    cell = slab.first_cell + (int(layer + 0.5) // 3 * rows + int(j + 0.5)) * columns + int(i + 0.5)
    return slab.weight * min(2 * inside, 1.0), mix(near, far, layer - below), cell


@helper
def _in_layer(cells: Any, cell: int, depth: int, columns: int, down: float, along: float) -> float:
    upper = mix(cells[cell, depth], cells[cell + 1, depth], along)
    return mix(upper, mix(cells[cell + columns, depth], cells[cell + columns + 1, depth], along), down)
