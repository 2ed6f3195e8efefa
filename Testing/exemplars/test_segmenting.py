import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import nerve_tracker as nt
from nerve_tracker import curves, measures, phantoms
from nerve_tracker.exemplars.acceptance import confidence_of


def assert_found(nerve, truth, volume, dice=0.88):
    assert measures.compare_centerlines(nerve, truth).whole
    assert measures.compare(nerve.mask(volume), truth.mask(volume), volume).dice > dice


def test_a_new_canal_is_found_with_its_localities(canal_model, new_canal):
    volume, truth = new_canal
    match = canal_model.match(volume, *truth.seeds)
    assert_found(match.nerve, truth.nerve, volume)
    assert len(match.localities) == len(match.exemplars) == len(match.nerve.confidence) == len(match.nerve.centerline)
    assert np.unique(match.localities).tolist() == list(range(canal_model.locality_count))
    assert (np.diff(match.localities) >= 0).all()
    assert match.nerve.confidence.min() > 0.5
    assert not match.mirrored


def test_a_canal_two_voxels_wide_is_found():
    *known, (volume, truth) = [(one.volume, one.nerves[0]) for one in (phantoms.canal(n, thin=True) for n in range(6))]
    model = nt.train(nt.Exemplar(scan, one.nerve.mask(scan)) for scan, one in known)
    assert_found(model.segment(volume, *truth.seeds), truth.nerve, volume, dice=0.7)


def test_the_clicks_may_come_in_either_order(canal_model, new_canal):
    volume, truth = new_canal
    nerve = canal_model.segment(volume, *truth.seeds[::-1])
    assert_found(nerve, truth.nerve, volume)
    assert np.linalg.norm(nerve.centerline[0] - truth.seeds[1]) < 1


def test_a_model_of_one_side_serves_the_other(canal_model):
    phantom = phantoms.canal(105, left=True)
    truth = phantom.nerves[0]
    match = canal_model.match(phantom.volume, *truth.seeds)
    assert match.mirrored
    assert_found(match.nerve, truth.nerve, phantom.volume)
    with pytest.raises(nt.NoNerveError):
        canal_model.segment(phantom.volume, *truth.seeds, mirror=False)


def test_another_spacing_scale_and_missing_voxels_are_tolerated(canal_model):
    phantom = phantoms.canal(105, spacing=[0.42, 0.42, 0.55])
    array = phantom.volume.array * 0.01 + 40
    array[::7, ::9, ::5] = np.nan
    volume, truth = nt.Volume(array, phantom.volume.ijk_to_ras), phantom.nerves[0]
    assert_found(canal_model.segment(volume, *truth.seeds), truth.nerve, volume, dice=0.85)


@pytest.mark.parametrize("degrees", [-30, 30])
def test_a_roll_that_the_clicks_cannot_tell_is_found(canal_model, new_canal, degrees):
    (volume, truth), motion = new_canal, np.eye(4)
    axis = curves.unit(truth.seeds[1] - truth.seeds[0])
    motion[:3, :3] = turn = Rotation.from_rotvec(degrees * axis, degrees=True).as_matrix()
    volume = nt.Volume(volume.array, motion @ volume.ijk_to_ras)
    assert_found(
        canal_model.segment(volume, *truth.seeds @ turn.T), truth.nerve.transformed(lambda p: p @ turn.T), volume
    )


@pytest.mark.parametrize("stretch", [(0.15, 1), (0, 0.8)])
def test_the_clicks_may_leave_out_an_end(canal_model, new_canal, stretch):
    volume, truth = new_canal
    part = truth.nerve.trimmed(*np.multiply(stretch, truth.nerve.arc_mm[-1]))
    assert_found(canal_model.segment(volume, *part.centerline[[0, -1]]), part, volume)


def test_untidy_exemplars_make_a_good_model(new_canal):
    rng, exemplars = np.random.default_rng(0), []
    for seed in range(6):
        phantom = phantoms.canal(seed, left=seed % 3 == 0, spacing=rng.uniform(0.27, 0.45, 3))
        volume = nt.Volume((phantom.volume.array + 1024.0) * rng.uniform(0.3, 3), phantom.volume.ijk_to_ras)
        nerve = phantom.nerves[0].nerve
        label = nerve.trimmed(rng.uniform(0, 4), nerve.arc_mm[-1] - rng.uniform(0, 6)).mask(volume)
        exemplars.append(nt.Exemplar(volume, label))
    volume, truth = new_canal
    match = nt.train(exemplars).match(volume, *truth.seeds)
    assert_found(match.nerve, truth.nerve, volume, dice=0.85)
    assert not match.mirrored  # most of the exemplars lie on its side


@pytest.mark.parametrize("count", [4, 14])
def test_the_user_may_set_the_number_of_localities(canals, new_canal, count):
    model, (volume, truth) = nt.train(canals[:-1], count), new_canal
    assert model.locality_count == count
    assert_found(model.segment(volume, *truth.seeds), truth.nerve, volume, dice=0.8)


@pytest.mark.parametrize("seed", [101, 103])
def test_a_hairpin_bend_is_not_cut(canal_model, seed):
    phantom = phantoms.canal(seed)
    nerve = replace(canal_model, wall_share=1).segment(phantom.volume, *phantom.nerves[0].seeds)
    assert curves.nearest(nerve.centerline, phantom.nerves[0].nerve.centerline)[0].max() < 0.5


def test_the_surface_step_moves_the_wall_as_far_as_the_model_trusts_it(canal_model, new_canal):
    volume, truth = new_canal
    none, half, whole = (replace(canal_model, wall_share=s).segment(volume, *truth.seeds) for s in (0, 0.5, 1))
    assert np.abs(whole.wall - none.wall).mean() > 0.005
    assert half.wall == pytest.approx((none.wall + whole.wall) / 2)
    assert_found(whole, truth.nerve, volume, dice=0.85)


@pytest.mark.parametrize("shift", [[[-3, 3, 0], [-3, 3, 0]], [[0, 0, 0], [-5, 5, 0]], [[0, -4, -2], [0, 0, 0]]])
def test_clicks_off_the_structure_get_an_error_and_no_tube(canal_model, new_canal, shift):
    volume, truth = new_canal
    with pytest.raises(nt.NoNerveError, match="No path"):
        canal_model.segment(volume, *(truth.seeds + shift))


@pytest.mark.parametrize("noise", [0, 1])
def test_a_scan_without_the_structure_gets_an_error(canal_model, new_canal, noise):
    volume, truth = new_canal
    empty = nt.Volume(np.random.default_rng(0).normal(0, noise, volume.array.shape), volume.ijk_to_ras)
    with pytest.raises(nt.NoNerveError):
        canal_model.segment(empty, *truth.seeds)


def test_unusable_clicks_are_explained(canal_model, new_canal):
    volume, (start, end) = new_canal[0], new_canal[1].seeds
    for last, cause in ((start, "0.0 mm apart"), (end + 500, "outside"), ([end, end], "one point"), ("x", "three")):
        with pytest.raises(nt.NerveTrackerError, match=cause):
            canal_model.segment(volume, start, last)


def test_two_results_merge_into_one_mask(new_canal):
    volume, truth = new_canal
    parts = truth.nerve.trimmed(0, 25), truth.nerve.trimmed(15, 99)
    assert np.array_equal(nt.merged_mask(parts, volume), truth.nerve.mask(volume))


def test_a_click_a_little_beside_an_end_is_never_joined_by_a_stub(canal_model, new_canal):
    volume, truth = new_canal
    said = []
    for end, offset in zip([0, 1] * 4, 2.5 * curves.unit(np.random.default_rng(0).normal(size=(8, 3))), strict=True):
        clicks = truth.seeds.copy()
        clicks[end] += offset
        try:
            nerve = canal_model.segment(volume, *clicks)
        except nt.NoNerveError as error:
            said.append((end, str(error)))
        else:
            assert curves.nearest(truth.nerve.centerline, nerve.centerline)[0].max() < 1.8
    named = [("first", "second")[end] in message for end, message in said if "beside" in message]
    assert named and all(named)


def test_a_mild_shortfall_over_a_long_stretch_is_weak_and_over_a_short_one_is_not():
    along = np.arange(120)
    assert confidence_of(np.where((along > 30) & (along < 70), 0.65, 1.0)).min() < 0.5
    assert confidence_of(np.where((along > 30) & (along < 40), 0.65, 1.0)).min() > 0.5


def test_importing_the_package_loads_neither_scipy_nor_numba():
    code = "import sys, nerve_tracker; sys.exit('scipy' in sys.modules or 'numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
