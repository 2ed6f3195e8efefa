"""The optimal path through nodes of lattice point, sample, locality and steps taken in that locality (section 2.2).

Each edge adds a step, so the graph has no cycle. Sweeping it a step at a time finds the path that Dijkstra's algorithm
would, with no queue, and allows negative costs.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..compiled.jit import helper, kernel
from ..compiled.threads import Team
from ..compiled.vectors import load
from ..mesh import Indices

Costs = NDArray[np.float32]

MOVES = np.array([move for move in itertools.product((-1, 0, 1), repeat=3) if any(move)])
MOVE_LENGTHS = np.linalg.norm(MOVES, axis=1).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Stage:
    """A locality's part of the graph. A path takes from `fewest` to `most` steps in it, all with one sample.

    The move `m` onto the point `low + p` costs `MOVE_LENGTHS[m] * costs[s][p] + turns[s, m]`. Either may be infinite.
    """

    low: Indices
    costs: Costs  # (samples, x, y, z)
    turns: Costs  # (samples, moves)
    fewest: int
    most: int


class Path(NamedTuple):
    """The total cost, and for each step: the point that it reaches, its stage, and its sample in that stage."""

    cost: float
    points: Indices
    stages: Indices
    samples: Indices


class _Field(NamedTuple):
    """The least cost of reaching each point of a box."""

    low: Indices
    values: Costs

    def within(self, low: Indices, shape: Sequence[int] | Indices) -> Costs:
        values = np.full(shape, np.inf, np.float32)
        first, last = np.maximum(low, self.low), np.minimum(low + shape, self.low + self.values.shape)
        if (first < last).all():
            ours = tuple(map(slice, first - self.low, last - self.low))
            values[tuple(map(slice, first - low, last - low))] = self.values[ours]
        return values


def optimal_path(stages: Sequence[Stage], start: Indices, end: Indices, team: Team) -> Path | None:
    """The cheapest path between two lattice points, or None if the bounds allow none."""
    fields, winners = [_Field(start, np.zeros((1, 1, 1), np.float32))], []
    for stage in stages:
        entry = _entry(stage, fields[-1])
        exits = np.full((len(stage.costs), *entry.shape), np.inf, np.float32)
        team.share(_cross, len(exits), stage, entry, exits)
        field = _Field(stage.low - 2, exits.min(axis=0))
        if stage.fewest == 0:  # a path that skips the stage may lie outside its box
            low = np.minimum(field.low, fields[-1].low)
            shape = np.maximum(field.low + entry.shape, fields[-1].low + fields[-1].values.shape) - low
            field = _Field(low, np.minimum(field.within(low, shape), fields[-1].within(low, shape)))
        fields.append(field)
        winners.append(exits)

    def reached(field: _Field, point: Indices) -> float:
        return field.within(point, (1, 1, 1)).item()

    if reached(fields[-1], end) == np.inf:
        return None
    steps, point = [], end
    for n, stage in reversed(list(enumerate(stages))):
        if stage.fewest > 0 or reached(fields[n + 1], point) < reached(fields[n], point):
            sample = int(winners[n][(slice(None), *(point - stage.low + 2))].argmin())
            *visited, point = _retrace(stage, sample, _entry(stage, fields[n]), point)
            steps += [(*place, n, sample) for place in visited]
    table = np.array(steps[::-1], int).reshape(-1, 5)
    return Path(reached(fields[-1], end), table[:, :3], table[:, 3], table[:, 4])


def _entry(stage: Stage, field: _Field) -> Costs:
    """A path may enter from one point outside the box. A second border lets the kernel read past that."""
    return field.within(stage.low - 2, [size + 4 for size in stage.costs.shape[1:]])


def _cross(first: int, stride: int, stage: Stage, entry: Costs, exits: Costs) -> None:
    for sample in range(first, len(exits), stride):
        _layers(stage, sample, entry, 2, exits[sample])


def _layers(stage: Stage, sample: int, entry: Costs, kept: int, exits: Costs) -> Costs:
    """Sweep one sample. Returns the last `kept` layers: the least costs after exactly 0, 1, 2... steps."""
    layers, costs = np.empty((kept, entry.size), np.float32), np.full_like(entry, np.inf)
    layers[0], costs[2:-2, 2:-2, 2:-2] = entry.ravel(), stage.costs[sample]
    allowed = np.flatnonzero(np.isfinite(stage.turns[sample]))
    allowed = np.resize(allowed, -(-len(allowed) // 3) * 3)  # the kernel takes three at a time; a repeat does no harm
    shifts = MOVES[allowed] @ (np.array(entry.strides) // entry.itemsize)
    moves = shifts, MOVE_LENGTHS[allowed], stage.turns[sample, allowed]
    _sweep(costs.ravel(), moves, entry[0].size, stage.fewest, stage.most, layers, exits.ravel())
    return layers.reshape(kept, *entry.shape)


def _retrace(stage: Stage, sample: int, entry: Costs, last: Indices) -> list[Indices]:
    """The points of the best crossing that ends at `last`, backwards. Sweeping again spares storing every choice."""
    layers = _layers(stage, sample, entry, stage.most + 1, np.full_like(entry, np.inf))
    places, fewest = [last - stage.low + 2], max(stage.fewest, 1)
    for step in range(fewest + int(layers[(slice(fewest, None), *places[0])].argmin()), 0, -1):
        before = places[-1] - MOVES
        edges = MOVE_LENGTHS * stage.costs[(sample, *(places[-1] - 2))] + stage.turns[sample]
        places.append(before[(layers[(step - 1, *before.T)] + edges).argmin()])
    return [place + stage.low - 2 for place in places]


@kernel
def _sweep(costs: Any, moves: Any, plane: int, fewest: int, most: int, layers: Any, exits: Any) -> None:
    shifts, lengths, turns = moves
    for step in range(1, most + 1):
        before, after = layers[(step - 1) % len(layers)], layers[step % len(layers)]
        after[: 2 * plane] = after[-2 * plane :] = np.inf
        for first in range(2 * plane, len(costs) - 2 * plane, plane):
            reached = after[first : first + plane]
            reached[:] = np.inf
            for move in range(0, len(shifts), 3):
                _relax(reached, before, first, costs[first:], shifts[move:], lengths[move:], turns[move:])
            if step >= fewest:
                best = exits[first : first + plane]
                for n in range(plane):
                    best[n] = _least(reached[n], best[n])


@helper
def _relax(reached: Any, before: Any, first: int, costs: Any, shifts: Any, lengths: Any, turns: Any) -> None:
    a, b, c = before[first - shifts[0] :], before[first - shifts[1] :], before[first - shifts[2] :]
    (length_a, length_b, length_c), (turn_a, turn_b, turn_c) = load(lengths), load(turns)
    for n in range(len(reached)):
        least = _least(a[n] + length_a * costs[n] + turn_a, b[n] + length_b * costs[n] + turn_b)
        reached[n] = _least(least, _least(c[n] + length_c * costs[n] + turn_c, reached[n]))


@helper
def _least(a: float, b: float) -> float:
    return a if a < b else b  # numba's min() minds NaN, and so does not vectorise
