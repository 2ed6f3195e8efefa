"""The shipped network, on the library's phantoms, which it was not trained on."""

import numpy as np
import pytest

import nerve_tracker as nt
from nerve_tracker import measures
from nerve_tracker.evidence import network, root_maps
from nerve_tracker.series import Series
from nerve_tracker.tracking.likelihood import EVEN_ODDS


@pytest.fixture(scope="module")
def slabs(routine):
    return routine.series["axial T2"]


def on_roots(routine):
    return np.concatenate([root.nerve.trimmed(*root.scored_mm).centerline for root in routine.nerves])


def test_roots_are_seen_and_what_lies_around_the_canal_is_not(routine, slabs):
    points = on_roots(routine)
    maps = root_maps(slabs, points.mean(axis=0))
    assert np.nanmedian(maps.centres.sample(points)) > 0.4
    for shift in ([0, 22, 0], [0, -20, 0]):
        assert np.nanpercentile(maps.centres.sample(points + shift), 95) < 0.05


@pytest.mark.parametrize("order", [(0, 2, 1), (2, 1, 0), (1, 0, 2)])
def test_the_maps_do_not_depend_on_how_a_slab_is_stored_or_scaled(slabs, order):
    slab = slabs[1]
    middle = slab.corners.mean(axis=0)
    matrix = slab.ijk_to_ras[:, [*(2 - axis for axis in order[::-1]), 3]]
    stored = nt.Volume(slab.array.transpose(order) * 0.01, matrix, slab.thickness_mm)
    (first,), (second,) = (root_maps(Series([one]), middle).centres for one in (slab, stored))
    assert first.ijk_to_ras == pytest.approx(second.ijk_to_ras) and first.array.max() > 0.5
    assert np.abs(first.array - second.array).max() < 0.01


def test_one_window_serves_all_roots(routine, slabs):
    first, second = (root_maps(slabs, root.seeds[0]) for root in routine.nerves[:2])
    assert all(one is other for one, other in zip(first.centres, second.centres, strict=True))


@pytest.mark.parametrize("value", [0, 7, np.nan])
def test_a_blank_slab_shows_no_root(value):
    blank = nt.Volume(np.full((3, 200, 200), value), np.diag([0.5, 0.5, 4, 1]))
    assert root_maps(Series([blank]), np.array([50, 50, 4])).centres[0].array.max() < EVEN_ODDS


def test_roots_on_thick_slices_are_followed_and_get_no_finding_of_width(routine, slabs):
    study, followed = nt.Study({"axial": slabs}), []
    for root in routine.nerves:
        nerve = nt.track(study, root.seeds, [root.pick]).nerve
        followed.append(measures.compare_centerlines(nerve, root.nerve, root.scored_mm).followed)
        m = nt.measure(nerve, study)
        assert np.linalg.norm(m.ganglion.center - root.ganglion.center) < 5
        assert not m.narrowings and not m.profile.assessed.any() and np.isnan(m.area_lost_percent).all()
        assert m.narrowing_text.startswith("not assessed (slices too thick)") and "none found" not in m.narrowing_text
    assert np.median(followed) > 0.9


def test_the_weights_are_small_and_name_no_folder():
    content = network.WEIGHTS.read_bytes()
    assert len(content) < 5e6 and b".py" not in content
