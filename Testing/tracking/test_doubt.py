"""The tracker says when it is unsure, and a pick settles it."""

import numpy as np
import pytest

import nerve_tracker as nt
from nerve_tracker import curves, measures, phantoms
from nerve_tracker.nerve import WEAK_CONFIDENCE


def whole(nerve, truth):
    return measures.compare_centerlines(nerve, truth.nerve, truth.scored_mm).whole


@pytest.mark.parametrize("seed", range(3))
def test_an_easy_root_asks_for_nothing(seed):
    phantom = phantoms.spinal_root(seed)
    result = nt.track(phantom.volume, phantom.nerves[0].seeds)
    assert not result.needs_pick
    assert np.median(result.nerve.confidence) > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_a_fork_offers_both_branches_and_a_pick_chooses(seed):
    phantom = phantoms.fork(seed)
    result = nt.track(phantom.volume, phantom.nerves[0].seeds)
    assert result.needs_pick
    (doubt,) = [doubt for doubt in result.doubts if doubt.kind == nt.DoubtKind.RIVAL]
    assert result.nerve.confidence[-10] < 0.97
    for truth in phantom.nerves:
        assert curves.nearest(truth.nerve.centerline, doubt.position)[0] < 4  # two radii
        assert sum(whole(candidate, truth) for candidate in result.candidates) == 1
        picked = nt.track(phantom.volume, truth.seeds, picks=[truth.pick])
        assert whole(picked.nerve, truth)
        assert len(picked.candidates) == 1
        assert not picked.needs_pick


def test_few_forks_go_unnoticed():
    forks = map(phantoms.fork, range(20))
    assert sum(nt.track(fork.volume, fork.nerves[0].seeds).needs_pick for fork in forks) >= 19


def test_most_roots_are_followed_through_a_bundle_and_the_rest_are_in_doubt():
    found = 0
    for seed in range(12):
        phantom = phantoms.spinal_root(seed, crowded=True, area_lost=0.45 * (seed % 2))
        result = nt.track(phantom.volume, phantom.nerves[0].seeds)
        found += (right := whole(result.nerve, phantom.nerves[0]))
        assert right or result.needs_pick
    assert found >= 10


@pytest.mark.parametrize("pinch_at", ["canal", "ganglion"])
@pytest.mark.parametrize("area_lost", [0.7, 0.85, 1.0])
def test_a_pinched_root_is_whole_or_in_doubt_and_a_pick_makes_it_whole(area_lost, pinch_at):
    phantom = phantoms.spinal_root(11, area_lost=area_lost, pinch_at=pinch_at)
    truth = phantom.nerves[0]
    result = nt.track(phantom.volume, truth.seeds)
    assert whole(result.nerve, truth) or result.needs_pick
    assert whole(nt.track(phantom.volume, truth.seeds, picks=[truth.pick]).nerve, truth)


def test_a_root_that_is_traced_inwards_and_lost_beside_its_ganglion_is_in_doubt():
    s, a, r = np.indices((160, 40, 40)) * 0.5
    radius = np.interp(s, [30, 40, 50, 56], [1.7, 3.9, 1.7, 1.0])
    cover = np.clip((radius - np.hypot(r - 10, a - 10)) / 0.5 + 0.5, 0, 1) * (s < 58)
    volume = nt.Volume(np.random.default_rng(0).normal(1 - cover, 0.05), np.diag([0.5, 0.5, 0.5, 1]))
    assert [doubt.kind for doubt in nt.track(volume, [[10, 10, 38], [10, 10, 43]]).doubts] == [nt.DoubtKind.LOST]


def rods(*spans):
    """Bright rods along S, each given as (R of its axis, first S, last S)."""
    s, a, r = np.indices((160, 40, 60)) * 0.5
    cover = sum(
        np.clip((1.5 - np.hypot(r - x, a - 10.2)) / 0.5 + 0.5, 0, 1) * (s >= lo) * (s <= hi) for x, lo, hi in spans
    )
    return nt.Volume(cover + np.random.default_rng(0).normal(0, 0.05, s.shape), np.diag([0.5, 0.5, 0.5, 1]))


SEEDS = [[10, 10, 5], [10, 10, 10]]


def test_a_short_gap_is_looked_across_and_reported():
    result = nt.track(rods((10, 0, 30), (10, 37, 80)), SEEDS)
    assert result.nerve.centerline[-1, 2] > 77
    assert result.nerve.confidence[np.abs(result.nerve.centerline[:, 2] - 33.5) < 2].max() < WEAK_CONFIDENCE
    assert abs(result.doubts[0].position[2] - 32) < 4


def test_a_dark_root_does_not_go_on_as_a_bright_tube():
    rod = rods((10, 0, 80))
    volume = nt.Volume(np.concatenate([1 - 0.8 * rod.array[:80], 0.7 * rod.array[80:]]), rod.ijk_to_ras)
    assert nt.track(volume, SEEDS).nerve.centerline[-1, 2] == pytest.approx(40, abs=2)


def test_a_pick_bridges_a_long_gap_which_is_marked_and_not_filled_in():
    volume = rods((10, 0, 25), (10, 47, 80))
    alone = nt.track(volume, SEEDS)
    assert [doubt.kind for doubt in alone.doubts] == [nt.DoubtKind.LOST]
    assert alone.nerve.centerline[-1, 2] == pytest.approx(25, abs=1.5)

    nerve = nt.track(volume, SEEDS, picks=[[10, 10, 65]]).nerve
    height = nerve.centerline[:, 2]
    assert height[-1] > 77
    assert not nerve.seen[(height > 28) & (height < 44)].any()
    assert nerve.seen[(height < 23) | (height > 49)].all()
    assert not nerve.mask(volume)[58:86].any()


def test_a_gap_between_the_seeds_is_in_doubt_until_picks_beside_it_vouch_for_it():
    volume, seeds = rods((10, 0, 30), (10, 40, 80)), [[10, 10, 10], [10, 10, 60]]
    assert [doubt.kind for doubt in nt.track(volume, seeds).doubts] == [nt.DoubtKind.GAP]
    assert [doubt.kind for doubt in nt.track(volume, seeds, picks=[[10, 10, 52]]).doubts] == [nt.DoubtKind.GAP]
    assert not nt.track(volume, seeds, picks=[[10, 10, 28], [10, 10, 42]]).needs_pick


def test_a_tube_wider_than_the_limit_is_held_to_it_and_doubted():
    result = nt.track(rods((10, 0, 80)), SEEDS, settings=nt.Settings(max_diameter_mm=2.6))
    assert result.nerve.radii.max() < 1.32
    assert result.needs_pick


def test_a_pick_at_a_lost_end_confirms_it_and_a_seed_does_not():
    assert nt.track(rods((10, 0, 40)), [[10, 10, 31], [10, 10, 36]]).needs_pick
    assert not nt.track(rods((10, 0, 40)), SEEDS, picks=[[10, 10, 38]]).needs_pick


@pytest.mark.parametrize("pick", [[16, 10, 60], [24, 15, 40], [13, 10, 30]], ids=["neighbour", "nothing", "beside"])
def test_a_pick_that_no_nerve_leads_to_is_an_error(pick):
    with pytest.raises(nt.NoNerveError, match="pick 1"):
        nt.track(rods((10, 0, 80), (16, 0, 80)), SEEDS, picks=[pick])


@pytest.mark.parametrize("height", [22, 26, 31, 37, 45])
def test_a_pick_beside_a_nerve_draws_no_stub_out_of_it(height):
    try:
        assert nt.track(rods((10, 0, 80)), SEEDS, picks=[[12.7, 10, height]]).nerve.centerline[-1, 2] > 70
    except nt.NoNerveError as error:
        assert "pick 1" in str(error)


def test_seeds_on_two_nerves_are_an_error():
    with pytest.raises(nt.NoNerveError, match="same nerve"):
        nt.track(rods((10, 0, 80), (16, 0, 80)), [[10, 10, 10], [16, 10, 50]])


@pytest.mark.parametrize("seed", range(3))
def test_picks_may_come_in_any_order_and_lie_on_either_side(seed):
    picks = np.random.default_rng(seed).permutation([[10, 10, height] for height in (3, 20, 32, 32, 50, 70)])
    nerve = nt.track(rods((10, 0, 80)), [[10, 10, 35], [10, 10, 30]], picks=picks).nerve
    assert (np.diff(nerve.centerline[:, 2]) < 0).all()
    assert nerve.arc_mm[-1] > 77
