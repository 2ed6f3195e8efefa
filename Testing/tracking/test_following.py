"""The tracker finds the whole nerve, from any two clicks on it."""

import numpy as np
import pytest

import nerve_tracker as nt
from nerve_tracker import curves, measures, phantoms

KINDS = {
    "dark root": lambda: phantoms.spinal_root(1),
    "bright root": lambda: phantoms.spinal_root(2, bright=True),
    "herniated root": lambda: phantoms.spinal_root(3, area_lost=0.5),
    "smooth on blank": lambda: phantoms.thesis_nerve(4),
    "smooth on Gaussian": lambda: phantoms.thesis_nerve(5, ground="gaussian"),
    "irregular on Perlin": lambda: phantoms.thesis_nerve(6, irregular=True, ground="perlin"),
    "ending": lambda: phantoms.ending(7),
}


@pytest.fixture(scope="module")
def root():
    phantom = phantoms.spinal_root(1)
    return phantom.volume, phantom.nerves[0], nt.track(phantom.volume, phantom.nerves[0].seeds).nerve


def on(truth, *distances):
    return curves.interpolate(np.array(distances), truth.nerve.arc_mm, truth.nerve.centerline)


@pytest.mark.parametrize("kind", KINDS)
def test_two_clicks_give_the_whole_nerve_at_its_true_width(kind):
    phantom = KINDS[kind]()
    truth = phantom.nerves[0]
    nerve = nt.track(phantom.volume, truth.seeds).nerve
    score = measures.compare_centerlines(nerve, truth.nerve, truth.scored_mm)
    assert score.whole
    assert score.diameter_error_mm < 0.3
    assert measures.compare(nerve.mask(phantom.volume), truth.nerve.mask(phantom.volume), phantom.volume).dice > 0.9


@pytest.mark.parametrize(("first", "second"), [(20, 22), (30, 25), (0, 55), (55, 0), (58, 52)])
def test_seeds_anywhere_give_the_same_centerline_from_the_sac_outwards(root, first, second):
    volume, truth, usual = root
    seeds = on(truth, truth.scored_mm[0] + first, truth.scored_mm[0] + second) + np.array([[0.3, 0.3, 0], [-0.3, 0, 0]])
    nerve = nt.track(volume, seeds).nerve
    places = curves.nearest(nerve.centerline, seeds)[1]
    assert (places[0] < places[1]) == (first < second)
    assert curves.nearest(nerve.centerline, usual.centerline[8:-8])[0].max() < volume.spacing.min() / 2


@pytest.mark.parametrize("diameter", [1.5, 4, 15])
@pytest.mark.parametrize("polarity", [-1, 1])
def test_neither_width_nor_polarity_has_to_be_given(diameter, polarity):
    _, j, i = np.indices((70, 64, 64)) * 0.5 - 16.1
    rod = np.clip((diameter / 2 - np.hypot(j, i)) / 0.5 + 0.5, 0, 1)
    volume = nt.Volume(
        polarity * rod + np.random.default_rng(0).normal(0, 0.05, rod.shape), np.diag([0.5, 0.5, 0.5, 1])
    )
    nerve = nt.track(volume, [[16.1 + diameter / 4, 16.1, 15], [16.1, 16.1 - diameter / 4, 18]]).nerve
    assert nerve.arc_mm[-1] > 32
    assert 2 * np.median(nerve.radii) == pytest.approx(diameter, abs=0.15)


def test_each_end_says_why_it_is_there(root):
    volume, truth, usual = root
    assert usual.stop_reasons == (nt.StopReason.SCAN_EDGE, nt.StopReason.SCAN_EDGE)
    assert volume.contains(usual.centerline).all()

    seeds = on(truth, truth.scored_mm[0] + 20, truth.scored_mm[0] + 24)
    region = nt.Region(seeds[0], [24, 24, 24])
    bounded = nt.track(volume, seeds, region=region).nerve
    assert bounded.stop_reasons == (nt.StopReason.REGION_EDGE, nt.StopReason.REGION_EDGE)
    assert region.contains(bounded.centerline).all()
    assert bounded.arc_mm[-1] > 21

    short = nt.track(volume, seeds, settings=nt.Settings(max_length_mm=10)).nerve
    assert short.stop_reasons == (nt.StopReason.MAX_LENGTH, nt.StopReason.MAX_LENGTH)
    assert short.arc_mm[-1] == pytest.approx(24, abs=2)


@pytest.mark.parametrize("seed", range(3))
def test_a_nerve_that_ends_is_not_drawn_any_further(seed):
    phantom = phantoms.ending(seed)
    truth = phantom.nerves[0]
    nerve = nt.track(phantom.volume, truth.seeds).nerve
    assert nerve.stop_reasons[1] == nt.StopReason.LOST
    assert np.linalg.norm(nerve.centerline[-1] - truth.nerve.centerline[-1]) < 2.5


def test_a_root_ends_where_it_joins_the_cord_unless_a_pick_says_otherwise():
    s, a, r = np.indices((200, 48, 48)) * 0.5
    cover = np.clip((np.interp(s, [30, 48], [1, 4]) - np.hypot(r - 12, a - 12)) / 0.5 + 0.5, 0, 1)
    volume = nt.Volume(np.random.default_rng(0).normal(1 - cover, 0.05), np.diag([0.5, 0.5, 0.5, 1]))
    seeds = [[12, 12, 5], [12, 12, 10]]
    root = nt.track(volume, seeds).nerve
    assert root.stop_reasons[1] == nt.StopReason.JOINS
    assert 28 < root.centerline[-1, 2] < 38
    assert nt.track(volume, seeds, picks=[[12, 12, 80]]).nerve.centerline[-1, 2] > 97


@pytest.mark.parametrize("seed", range(3))
def test_a_tract_does_not_turn_round_in_a_blunt_swelling(seed):
    s, a, r = np.indices((70, 60, 60), float)
    inside = (np.hypot(r - 30, a - 30) < 4) & (s < 45) | (np.sqrt((r - 30) ** 2 + (a - 30) ** 2 + (s - 45) ** 2) < 11)
    volume = nt.Volume(np.random.default_rng(seed).normal(inside, 0.2), np.eye(4))
    assert np.diff(nt.track(volume, [[30, 30, 10], [30, 30, 18]]).nerve.centerline[:, 2]).min() > 0


def test_a_nerve_is_followed_round_a_half_circle():
    s, a, r = np.indices((70, 30, 110)) * 0.5
    inside = np.clip((1.5 - np.hypot(np.hypot(r - 27, s) - 18, a - 7)) / 0.5 + 0.5, 0, 1)
    volume = nt.Volume(np.random.default_rng(0).normal(inside, 0.05), np.diag([0.5, 0.5, 0.5, 1]))
    assert nt.track(volume, [[9, 7, 2], [10, 7, 6]]).nerve.arc_mm[-1] == pytest.approx(18 * np.pi, abs=2)


def test_the_thesis_is_a_setting_of_the_same_tracker():
    phantom = phantoms.thesis_nerve(4)
    truth = phantom.nerves[0]
    nerve = nt.track(phantom.volume, truth.seeds, settings=nt.Settings.thesis(particles=5000)).nerve
    assert measures.compare_centerlines(nerve, truth.nerve, truth.scored_mm).followed > 0.5
