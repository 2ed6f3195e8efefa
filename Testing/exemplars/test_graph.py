import numpy as np
import pytest

from nerve_tracker.compiled.threads import Team
from nerve_tracker.exemplars.features import MIXTURES, fill_costs, misfits, probe_offsets
from nerve_tracker.exemplars.graph import MOVE_LENGTHS, MOVES, Stage, optimal_path
from nerve_tracker.exemplars.poses import poses
from nerve_tracker.exemplars.stages import view_of

START = np.zeros(3, int)


def tiny_stages(rng):
    stages = []
    for _ in range(rng.integers(1, 4)):
        costs = rng.normal(0.3, 1, (2, *rng.integers(2, 4, 3))).astype("f4")
        turns = rng.random((2, len(MOVES))).astype("f4")
        costs[rng.random(costs.shape) < 0.1], turns[rng.random(turns.shape) < 0.7] = np.inf, np.inf
        fewest = int(rng.integers(3))
        stages.append(Stage(rng.integers(-1, 2, 3), costs, turns, fewest, int(rng.integers(max(fewest, 1), 3))))
    return stages


def edge_cost(stage, sample, move, point):
    place = point - stage.low
    if (place < 0).any() or (place >= stage.costs.shape[1:]).any():
        return np.inf
    return MOVE_LENGTHS[move] * stage.costs[(sample, *place)] + stage.turns[sample, move]


def every_path(stages, point, cost=0.0):
    """The end and the cost of each path that the bounds allow."""
    if not stages:
        yield tuple(point), cost
        return
    stage = stages[0]

    def walk(point, cost, sample, steps):
        if steps >= stage.fewest and (steps or not sample):
            yield from every_path(stages[1:], point, cost)
        for move in np.flatnonzero(np.isfinite(stage.turns[sample])) if steps < stage.most else ():
            if np.isfinite(edge := edge_cost(stage, sample, move, point + MOVES[move])):
                yield from walk(point + MOVES[move], cost + edge, sample, steps + 1)

    for sample in range(len(stage.costs)):
        yield from walk(point, cost, sample, 0)


def test_the_path_is_the_cheapest_of_all_that_keep_the_bounds():
    joined = apart = 0
    with Team(2) as team:
        for seed in range(40):
            rng = np.random.default_rng(seed)
            stages, cheapest = tiny_stages(rng), {}
            for end, cost in every_path(stages, START):
                cheapest[end] = min(cost, cheapest.get(end, np.inf))
            for end in [*cheapest, *map(tuple, rng.integers(-2, 4, (4, 3)))]:
                path = optimal_path(stages, START, np.array(end), team)
                if end not in cheapest:
                    assert path is None
                    apart += 1
                    continue
                joined += 1
                assert path.cost == pytest.approx(cheapest[end], abs=1e-4)
                points = np.vstack([START, path.points])
                assert tuple(points[-1]) == end
                moves = [MOVES.tolist().index(step) for step in np.diff(points, axis=0).tolist()]
                edges = map(edge_cost, [stages[n] for n in path.stages], path.samples, moves, path.points)
                assert sum(edges) == pytest.approx(cheapest[end], abs=1e-4)
                assert (np.diff(path.stages) >= 0).all()
                for n, stage in enumerate(stages):
                    assert stage.fewest <= np.count_nonzero(path.stages == n) <= stage.most
                    assert len(set(path.samples[path.stages == n])) <= 1
    assert min(joined, apart) > 50


@pytest.mark.parametrize(("fewest", "steps"), [(0, 4), (7, 7)])
def test_a_lower_bound_forbids_the_shortcut(fewest, steps):
    stage = Stage(START, np.ones((1, 5, 3, 3), "f4"), np.zeros((1, len(MOVES)), "f4"), fewest, 9)
    with Team(1) as team:
        assert len(optimal_path([stage], START, np.array([4, 0, 0]), team).points) == steps


def test_the_lattice_costs_are_those_of_equation_1(canal_model, new_canal):
    model, (volume, truth), which, pad = canal_model, new_canal, (1, 2), 9
    low, high = np.array([-3, 0, 2]), np.array([4, 12, 7])
    view = view_of(volume, poses(model, truth.seeds, None)[0])
    lattice, _ = view.on_lattice(low - pad, high + pad, model.pitch)
    offsets = probe_offsets(model.frames[2], model.shapes[which], model.pitch)
    costs = np.empty(high - low, "f4")
    fill_costs(lattice.tile.voxels, pad, offsets / model.pitch, model, which, costs)
    points = (np.moveaxis(np.indices(costs.shape), 0, -1) + low) * model.pitch
    features = lattice.at(points[..., None, :] + offsets) @ MIXTURES.T
    expected = misfits(features, model.means[which], model.variances[which]) @ model.weights[which]
    assert costs == pytest.approx(expected, abs=1e-3)
