import pickle

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation

import nerve_tracker as nt
from nerve_tracker import measures, phantoms, report
from nerve_tracker.measures import Mark
from nerve_tracker.series import Series
from nerve_tracker.volume import apply_affine


def rigid(turn=(0, 0, 0), shift=(0, 0, 0)):
    matrix = np.eye(4)
    matrix[:3] = np.c_[Rotation.from_rotvec(turn, degrees=True).as_matrix(), shift]
    return matrix


def slab(value, top, count=4, tilt=0, step=4.0, thickness=None):
    """Over 60 × 60 mm, with `value` a function of RAS points."""
    matrix = rigid((tilt, 0, 0), (0, 0, top)) @ rigid(shift=(-30, -30, 0)) @ np.diag([0.5, 0.5, -step, 1])
    points = apply_affine(matrix, np.moveaxis(np.indices((count, 120, 120))[::-1], 0, -1))
    return nt.Volume(value(points), matrix, thickness)


def rod(points):
    noise = np.random.default_rng(0).normal(0, 0.03, points.shape[:-1])
    return np.clip(np.hypot(points[..., 0] - 0.1 * points[..., 2], points[..., 1]) * 2 - 3.5, 0, 1) + noise


def axial(phantom):
    return nt.Study({"axial": phantom.series["axial T2"]})


def test_thickness_is_the_spacing_unless_given():
    array = np.zeros((4, 4, 4))
    assert nt.Volume(array, np.diag([0.5, 0.5, 4.4, 1])).thickness_mm == 4.4
    assert nt.Volume(array, np.diag([4.4, 0.5, 0.5, 1]), 4).voxel_edges == pytest.approx(np.diag([4, 0.5, 0.5]))
    for wrong in (0, -1, np.nan, np.inf, "4"):
        with pytest.raises(nt.InputError, match="thickness_mm"):
            nt.Volume(array, np.eye(4), wrong)


@pytest.mark.parametrize("series", [{}, [], {"a": []}, {"a": [np.zeros((3, 3, 3))]}, {"a": None}])
def test_what_is_no_study_is_refused(series):
    with pytest.raises(nt.InputError, match="Give"):
        nt.Study(series)


@pytest.mark.parametrize("seed", range(5))
def test_each_slab_is_sampled_in_its_own_grid(seed):
    rng = np.random.default_rng(seed)
    slabs = Series(slab(lambda at: at @ [1, 2, 3], top, tilt=rng.uniform(-20, 20)) for top in (0, -14, -40))
    for one in slabs:
        points = one.to_ras(rng.uniform(0.1, [2.9, 118, 118], (200, 3)))
        assert slabs.contains(points).all()
        deep = slabs.depths(points).max(axis=1) >= 2  # elsewhere the outer half of a slice may be the nearest
        assert deep.sum() > 100 and slabs.sample(points)[deep] == pytest.approx(points[deep] @ [1, 2, 3])


def test_a_gap_is_between_slabs_and_has_no_values():
    slabs = Series([slab(rod, 0), slab(rod, -30, tilt=5), slab(rod, -120)])
    points = np.array([(0, 0, 9), (0, 0, -6), (0, 0, -21), (45, 0, -21), (0, 0, -80)], float)
    assert slabs.between(points).tolist() == [False, False, True, False, False]
    assert np.isfinite(slabs.sample(points)).tolist() == [False, True, False, False, False]


@pytest.mark.parametrize(
    "layout",
    [
        [(0, 6, 0), (-20, 6, 0)],  # overlapping
        [(0, 5, 12), (-20, 5, -12)],  # crossing
        [(0, 3, 0), (-13, 1, 0), (-18, 6, 0)],  # unevenly spaced
        [(0, 4, 0), (-24, 5, 6)],  # with a gap
    ],
)
def test_a_nerve_runs_through_every_slab_with_one_wall(layout):
    study = nt.Study({"any name": [slab(rod, top, count, tilt, thickness=4) for top, count, tilt in layout]})
    nerve = nt.track(study, [(0, 0, -1), (-0.7, 0, -7)]).nerve
    line = nerve.centerline
    assert np.ptp(line[:, 2]) > 36 and np.hypot(line[:, 0] - 0.1 * line[:, 2], line[:, 1]).max() < 1
    assert np.median(nerve.radii) == pytest.approx(2, abs=0.15)
    mask = nerve.mask(study)
    assert mask.sum() * 0.5**3 == pytest.approx(np.pi * np.trapezoid(nerve.radii**2, nerve.arc_mm), rel=0.05)
    assert mask.shape == study.grid.array.shape and study.grid.contains(study.first.corners).all()


def test_nothing_is_measured_or_trusted_between_slabs():
    study = nt.Study({"axial": [slab(rod, 1, 8, step=2), slab(rod, -23, 10, step=2)]})
    result = nt.track(study, [(0, 0, -1), (-0.7, 0, -7)])
    m = nt.measure(result.nerve, study)
    gap = np.abs(result.nerve.centerline[:, 2] + 18) < 3.4
    assert gap.any() and m.profile.marked[Mark.NOT_SCANNED][gap].all() and not m.profile.assessed[gap].any()
    assert np.isnan(m.profile.area_mm2[gap]).all() and (result.nerve.confidence[gap] < 0.5).all()
    assert m.narrowings == () and "between slabs" in m.narrowing_text and m.profile.assessed.mean() > 0.45
    assert "between slabs" in report.report_files([report.Entry("a", m, study, ())])["report.html"].decode()


def test_no_nerve_is_drawn_into_a_gap_that_it_does_not_leave():
    study = nt.Study({"axial": [slab(rod, 0, 8), slab(lambda at: rod(at + 50), -42)]})
    nerve = nt.track(study, [(0, 0, -1), (-0.7, 0, -7)]).nerve
    assert -31 < nerve.centerline[:, 2].min() < -26


def test_a_study_of_one_volume_gives_that_volumes_nerve(spine):
    seeds = spine.nerves[0].seeds
    alone, in_study = (nt.track(scan, seeds).nerve for scan in (spine.volume, nt.Study({"a": spine.volume})))
    assert np.array_equal(alone.wall, in_study.wall)


def test_roots_are_followed_across_tilted_slabs(routine):
    for root in routine.nerves[:2]:
        nerve = nt.track(axial(routine), root.seeds, [root.pick]).nerve
        assert measures.compare_centerlines(nerve, root.nerve, root.scored_mm).followed > 0.85


@pytest.mark.parametrize(("seed", "moved_mm"), [(1, 0), (2, 4.5), (3, 10)])
def test_a_movement_between_series_is_undone(seed, moved_mm):
    phantom = phantoms.lumbar_study(seed, gap_mm=3, moved_mm=moved_mm)
    study = nt.Study(phantom.series)
    found, roots = study.to_reference["sagittal T1"], np.concatenate([(n.seeds[0], n.pick) for n in phantom.nerves])
    error = found @ np.linalg.inv(phantom.to_reference["sagittal T1"])
    assert np.linalg.norm(apply_affine(error, roots) - roots, axis=1).max() < 0.7
    assert found[:3, :3] @ found[:3, :3].T == pytest.approx(np.eye(3), abs=1e-9)
    assert np.array_equal(study.to_reference["axial T2"], np.eye(4))
    assert study.aligned["sagittal T1"][0].array is phantom.series["sagittal T1"][0].array


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda one: one.moved(rigid(shift=(0, 0, 400))), "too little of the same part"),
        (lambda one: one.moved(rigid(shift=(0, 28, 0))), "does not match"),
        (lambda one: nt.Volume(np.random.default_rng(0).random(one.array.shape), one.ijk_to_ras), "does not match"),
        (lambda one: nt.Volume(np.full(one.array.shape, 7), one.ijk_to_ras), "blank"),
        (lambda one: nt.Volume(np.full(one.array.shape, np.nan), one.ijk_to_ras), "blank"),
    ],
)
def test_a_series_that_cannot_be_aligned_is_left_out_aloud(routine, harm, cause):
    with pytest.warns(nt.SeriesLeftOut, match=f"other is left out.*{cause}"):
        study = nt.Study({"first": routine.series["axial T2"], "other": harm(routine.series["sagittal T1"][0])})
    assert list(study.to_reference) == list(study.aligned) == ["first"] and cause in study.left_out["other"]


def test_a_known_place_is_taken_as_it_is_and_a_study_crosses_to_a_worker_at_its_own_size(routine):
    study = nt.Study(routine.series, {"sagittal T1": rigid(shift=(0, 0, 400))})
    assert study.to_reference["sagittal T1"][2, 3] == 400 and study.grid.array.size > 4e6
    assert len(pickle.dumps(study)) < 1.1 * sum(one.array.nbytes for slabs in routine.series.values() for one in slabs)
    with pytest.raises(nt.InputError, match="follow the first"):
        nt.Study(routine.series, {"axial T2": rigid(shift=(1, 0, 0))})


@pytest.mark.parametrize("seed", range(6))
def test_distant_clicks_find_no_nerve_in_noise_on_thick_slices(seed):
    rng = np.random.default_rng(seed)
    noise = ndimage.gaussian_filter(rng.normal(size=(28, 100, 100)), (0, 1.5, 1.5))
    with pytest.raises(nt.NoNerveError):
        nt.track(nt.Volume(noise, np.diag([0.5, 0.5, 3.5, 1])), [(22, 25, 24), (28, 25, 74)], [(25, 26, 49)])
