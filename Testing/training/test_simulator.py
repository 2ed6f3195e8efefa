import numpy as np
import pytest

from simulator import PARTS, random_spine, scan, tissues
from simulator.canvas import LOW_MM, SHAPE, STEP_MM


@pytest.fixture(scope="module")
def spine():
    return random_spine(np.random.default_rng(0))


def test_the_true_roots_run_where_nerve_was_painted(spine):
    index = np.rint((spine.points - LOW_MM) / STEP_MM).astype(int)[:, ::-1]
    inside = ((index >= 0) & (index < SHAPE)).all(axis=1)
    under, parts = spine.labels[tuple(index[inside].T)], spine.parts[inside]
    in_sac = (tissues.FASCICLE, tissues.FLUID, tissues.FLOWING_FLUID)
    assert np.isin(under[parts == PARTS.index("sac")], in_sac).mean() > 0.95
    assert (under[parts == PARTS.index("ganglion")] == tissues.GANGLION).mean() > 0.8


def test_a_seed_fixes_an_example_and_every_part_is_among_them(spine):
    examples = [scan(spine, 64, np.random.default_rng(seed)) for seed in (0, *range(60))]
    assert all(np.array_equal(*pair) for pair in zip(*examples[:2], strict=True))
    assert all(np.isfinite(part).all() for example in examples for part in example)
    assert set(np.concatenate([one.part[one.centre > 0.5] for one in examples])) == set(range(len(PARTS)))
