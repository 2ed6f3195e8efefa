import numpy as np
import pytest

import nerve_tracker as nt
import trials
import tune
from nerve_tracker import fitted
from nerve_tracker.nerve import Part
from simulator import examples, no_spine, random_spine, tissues
from simulator.canvas import LOW_MM, SHAPE, STEP_MM


@pytest.fixture(scope="module")
def spine():
    return random_spine(np.random.default_rng(0))


@pytest.fixture(scope="module")
def clicked():
    """Roots of fascicles, in a routine study and a 3D scan that no tuning has seen."""
    return trials.study_trials(3000)


def test_the_true_roots_run_where_nerve_was_painted(spine):
    index = np.rint((spine.joined.line - LOW_MM) / STEP_MM).astype(int)[:, ::-1]
    inside = ((index >= 0) & (index < SHAPE)).all(axis=1)
    under, parts = spine.labels[tuple(index[inside].T)], spine.joined.parts[inside]
    assert np.isin(under[parts == Part.SAC], (tissues.FASCICLE, tissues.FLUID, tissues.FLOWING_FLUID)).mean() > 0.93
    assert (under[parts == Part.GANGLION] == tissues.GANGLION).mean() > 0.8


def test_a_seed_fixes_the_examples_and_every_part_is_among_them(spine):
    stacks = [examples(spine, 2, 64, np.random.default_rng(seed)) for seed in (0, *range(60))]
    assert all(np.array_equal(*pair) for pair in zip(*stacks[:2], strict=True))
    assert all(np.isfinite(part).all() for stack in stacks for part in stack)
    assert set(np.concatenate([one.part[one.centre[:, 1:2] > 0.5] for one in stacks])) == set(Part) - {Part.UNKNOWN}


def test_a_neck_has_a_cord_at_every_height_and_no_spine_has_neither_cord_nor_root():
    rng = np.random.default_rng(1)
    assert (random_spine(rng, neck=True).labels == tissues.WHITE_MATTER).any(axis=(1, 2)).all()
    stack = examples(no_spine(rng), 2, 64, rng)
    assert not stack.centre.any() and not stack.regions[:, :2].any()


@pytest.mark.parametrize("kind", ["Routine, ends", "3D, ends"])
def test_the_tube_holds_all_fascicles_of_a_root(clicked, kind):
    own = [trial for trial in clicked if trial.kind == kind]
    assert len(own) > 3 and np.median([np.nanmean(trial.on_nerve(trial.track().nerve)) for trial in own]) > 0.7


def test_the_tuner_gives_weights_that_the_tracker_can_take_and_mends_a_bad_setting(clicked, monkeypatch):
    routine = [trial for trial in clicked if trial.kind == "Routine, near"]
    weights = tune.fit_confidence(routine, by_network=True)
    assert len(weights) == len(fitted.ROOT_CONFIDENCE) and weights[1] >= 0 >= max(weights[2:])
    monkeypatch.setattr(fitted, "SETTINGS", fitted.SETTINGS | {"bend_sigma": 0.04})
    tune.fit_settings(routine, ("bend_sigma",))
    assert nt.Settings(**fitted.SETTINGS).bend_sigma > 0.04
