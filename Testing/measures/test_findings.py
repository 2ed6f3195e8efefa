"""A narrowing is reported where the scan shows one, and nowhere else."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy import ndimage

import nerve_tracker as nt
from nerve_tracker import phantoms, resolution
from nerve_tracker.measures import Mark, displacements, figures, left_against_right, pair_sides
from nerve_tracker.nerve import Part
from nerve_tracker.phantoms.shapes import bump

LOST = (nt.StopReason.SCAN_EDGE, nt.StopReason.LOST)


@pytest.mark.parametrize("start_mm", [0, 45, 52])
def test_the_taper_beside_a_ganglion_is_no_narrowing(root, tube, measured, start_mm):
    found = measured(replace(tube(root()).trimmed(start_mm, 90), stop_reasons=LOST[1:] * 2))
    assert found.narrowing is None and found.profile.assessed.mean() > 0.7
    assert found.ganglion.center == approx([0, 0, -61], abs=0.6)  # the thicker nerve beyond shifts the top


@pytest.mark.parametrize(("lost", "pinch_mm"), [(0.35, 30), (0.6, 12), (0.7, 44), (0.5, 78)])
def test_a_narrowing_is_measured_against_the_lesser_side(root, tube, measured, lost, pinch_mm):
    (found,) = (m := measured(tube(root(lost, pinch_mm)))).narrowings
    assert found.percent == approx(100 * lost, abs=3) and found.percent_range[0] < 100 * lost < found.percent_range[1]
    assert found.position == approx([0, 0, -pinch_mm], abs=0.5) and found.length_mm == approx(6, abs=0.7)
    assert np.nanmax(m.area_lost_percent) == approx(found.percent, abs=1)


def test_every_narrowing_is_listed_with_the_worst_first(tube, measured):
    m = measured(tube(lambda at: 2 * np.sqrt(1 - 0.4 * bump(at - 28, 6) - 0.6 * bump(at - 62, 6))))
    assert [(round(one.at_mm), round(one.percent, -1)) for one in m.narrowings] == [(62, 60), (28, 40)]
    assert m.narrowing is m.narrowings[0] and m.narrowing_text.count("of the area lost") == 2


def test_the_nerve_between_two_bulges_is_not_narrowed(root, tube, measured):
    assert not measured(tube(lambda at: root()(at) + 0.4 * bump(at - 78, 5), length=100)).narrowings
    assert not measured(tube(lambda at: 1.5 + 0.25 * (bump(at - 25, 11) + bump(at - 60, 11)))).narrowings


def test_a_dip_in_a_wall_that_the_scan_does_not_show_is_not_assessed(root, tube, showing):
    nerve = tube(root(0.5))
    m = nt.measure(nerve, showing(nerve, noise=90))
    assert not m.narrowings and not m.profile.assessed[np.abs(nerve.arc_mm - 30) < 3].any()
    assert np.isnan(m.area_lost_percent[~m.profile.assessed]).all() and "not assessed" in m.narrowing_text


@pytest.mark.parametrize("points", [1, 10])
def test_a_bridged_gap_is_no_loss_and_hides_no_narrowing_elsewhere(tube, measured, points):
    confidence = np.ones(181)
    confidence[40 : 40 + points] = 0
    m = measured(tube(lambda at: 2 * np.sqrt(1 - 0.5 * bump(at - 60, 6)), confidence=confidence))
    assert np.isnan(m.profile.area_mm2).sum() == points and not m.profile.assessed[40 : 40 + points].any()
    assert [round(one.at_mm) for one in m.narrowings] == [60] and "not seen for" in m.narrowing_text


def test_a_root_that_is_lost_or_weak_never_reads_as_healthy_there(root, tube, measured):
    m = measured(tube(root(0.9), length=29, stop_reasons=LOST))
    assert not m.narrowings and not m.profile.assessed[-4:].any() and "not assessed beyond" in m.narrowing_text
    weak = np.abs(tube().arc_mm - 40) < 3
    m = measured(tube(confidence=np.where(weak, 0.1, 1.0)))
    assert not m.profile.assessed[weak].any() and Mark.WEAK in m.narrowing_text


@pytest.fixture(scope="module")
def healthy():
    return [phantoms.spinal_root(seed, spacing=(0.5, 0.5, 1.2), oblique=False) for seed in range(3)]


def denoised(voxels):
    return ndimage.gaussian_filter(voxels, (0.6, 1.5, 1.5))


def stitched(voxels):
    return np.concatenate([1.3 * np.roll(voxels[:40], 3, axis=2), voxels[40:]])


def interleaved(voxels):
    return np.stack([np.roll(one, 2 * (k % 2), axis=1) for k, one in enumerate(voxels)])


def padded(voxels):
    return np.where(np.arange(len(voxels))[:, None, None] < 38, 0, voxels)


@pytest.mark.parametrize("change", [denoised, stitched, interleaved, padded])
def test_degraded_scans_of_healthy_roots_give_no_narrowing_and_are_still_assessed(change, healthy):
    scans = [nt.Volume(change(one.volume.array.astype(np.float32)), one.volume.ijk_to_ras) for one in healthy]
    found = [
        nt.measure(nt.track(scan, one.nerves[0].seeds).nerve, scan) for one, scan in zip(healthy, scans, strict=True)
    ]
    assert not any(m.narrowings for m in found) and np.median([m.profile.assessed.mean() for m in found]) > 0.4


def test_a_narrowing_is_found_through_denoising():
    phantom = phantoms.spinal_root(2, area_lost=0.6, spacing=(0.5, 0.5, 1.2))
    scan, truth = nt.Volume(denoised(phantom.volume.array * 1.0), phantom.volume.ijk_to_ras), phantom.nerves[0]
    (found,) = nt.measure(nt.track(scan, truth.seeds).nerve, scan).narrowings
    assert np.linalg.norm(found.position - truth.narrowing.position) < 4


def test_the_true_voxel_is_read_from_the_scan(spine):
    line, voxels = spine.nerves[0].nerve.trimmed(70, 150).centerline, spine.volume.array.astype(float)

    def sizes(array):
        return np.linalg.norm(resolution.true_edges(nt.Volume(array, spine.volume.ijk_to_ras), line), axis=0)

    assert sizes(voxels)[:2] == approx([0.6, 0.6])
    assert sizes(ndimage.gaussian_filter(voxels, (0, 1.4, 1.4)))[:2] == approx([1.7, 1.7], rel=0.3)
    thick = ndimage.uniform_filter1d(voxels, 7, axis=2)[..., ::7]
    resampled = sizes(ndimage.affine_transform(thick, [1, 1, 1 / 7], 0, voxels.shape, order=1, mode="nearest"))
    assert resampled[0] > resolution.PAST_SHARPENING_MM and resampled[1] < 1


def test_the_diameter_has_little_bias_on_thick_slices():
    biases = []
    for seed in range(5):
        phantom = phantoms.spinal_root(seed, spacing=(0.8, 0.8, 3))
        truth, nerve = phantom.nerves[0], nt.track(phantom.volume, phantom.nerves[0].seeds).nerve
        biases.append(nt.measures.compare_centerlines(nerve, truth.nerve, truth.scored_mm).diameter_bias_mm)
    assert np.median(biases) == approx(0, abs=0.15)


def test_the_median_diameter_does_not_depend_on_how_the_points_are_spaced(tube, measured):
    nerve = tube(lambda at: 1.5 + at / 90)
    uneven = nerve.taken(np.r_[0:60, 60:181:8], nerve.stop_reasons)
    assert measured(uneven).median_diameter_mm == approx(measured(nerve).median_diameter_mm, abs=0.1)


def test_a_root_runs_outwards_and_a_finding_keeps_its_place_whichever_end_is_clicked_first(spine):
    truth = spine.nerves[0]
    down, up = (nt.measure(nt.track(spine.volume, truth.seeds[::way]).nerve, spine.volume) for way in (1, -1))
    assert up.narrowing.at_mm == approx(down.narrowing.at_mm, abs=1.5) and up.profile.parts[0] == Part.SAC
    turned = nt.measure(down.nerve.reversed(), spine.volume).narrowing.place
    assert turned.from_dura_mm == approx(down.narrowing.place.from_dura_mm, abs=0.5)
    number = len(spine.volume.array) - round(spine.volume.to_index(down.narrowing.position)[0])
    assert abs(int(down.narrowing.place.slice.split()[1]) - number) <= 1 and "from the top" in turned.slice


def test_a_dicom_slice_is_named_as_its_file_names_it(tube, ramp, showing, write_dicom, tmp_path):
    import pydicom

    from nerve_tracker.dicom import read_study

    files = write_dicom(showing(tube()), tmp_path, 7)
    place = nt.measure(tube(), read_study(tmp_path).study).profile.places(30.0)
    number = pydicom.dcmread(files[round(ramp.to_index([0, 0, -30])[0])]).InstanceNumber
    assert place.slice.endswith(f"series 7, image {number}")


@pytest.mark.parametrize(
    ("inside", "behind", "expected"), [(30, 100, 1), (30, 50, 1), (30, 20, 0.5), (200, 20, np.nan)]
)
def test_the_free_share_of_the_wall_is_what_fluid_or_fat_touches(tube, ramp, inside, behind, expected):
    points, nerve = ramp.to_ras(np.moveaxis(np.indices(ramp.array.shape), 0, -1)), tube(parts=np.int8(Part.RECESS))
    ground = np.where(points[..., 1] > 0, 100, behind)
    m = nt.measure(nerve, nt.Volume(np.where(np.hypot(*points.T[:2]).T < 1.5, inside, ground), ramp.ijk_to_ras))
    assert m.profile.free == approx(np.full(181, expected), abs=0.07, nan_ok=True)
    assert [one.pressed for one in m.spaces.values()] == {1: [None], 0.5: ["back"]}.get(expected, [])


def test_left_is_set_against_right_only_over_what_both_have(root, tube, measured):
    def widening(at):
        return root()(at) * (1 + (at < 26) * (26 - at) / 30)

    left, right = measured(tube(widening)), measured(tube(lambda at: 0.9 * widening(at), length=80).trimmed(26, 80))
    rows = {row.left.label: row for row in left_against_right(left, right)}
    assert rows["Ganglion width"].left_minus_right == approx(0.7, abs=0.02)
    assert rows["Diameter in the sac"].percent_of_mean == approx(100 * 0.1 / 0.95, abs=1)
    assert next(one.value for one in figures(left) if one.label == "Diameter in the sac") > 2.45
    assert rows["Length"].left_minus_right is rows["Area lost"].left_minus_right is None
    assert pair_sides(["Right L5", "L4 left", "l5_LEFT", "S1 L", "S1 R", "L4", "L3 right"]) == [(2, 0), (3, 4)]


@pytest.mark.parametrize("turn_deg", [0, 12])
def test_a_displaced_root_is_told_from_a_turned_patient(root, tube, ramp, turn_deg):
    cos, sin = np.cos(np.radians(turn_deg)), np.sin(np.radians(turn_deg))

    def side(x, back_mm):
        def move(points):
            pushed = points + np.outer(bump(points[:, 2] + 44, 8), [0, -back_mm, 0]) + np.array([x, 0, 0])
            return pushed @ [[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]

        return nt.measure(tube(root()).transformed(move), ramp)

    found = displacements(side(-6, 3), side(6, 0))
    assert found[Part.RECESS] == approx((3, 0), abs=0.5) and np.hypot(*found[Part.FORAMEN]) < 1
