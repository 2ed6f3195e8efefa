"""Tracking by the learned evidence, in a routine study that the network was not trained on."""

import numpy as np
import pytest

import nerve_tracker as nt
from nerve_tracker import curves, measures, phantoms
from nerve_tracker.nerve import Part


@pytest.fixture(scope="module")
def study(routine):
    return nt.Study(routine.series, routine.to_reference)


def ends(root):
    return np.array([root.seeds[0], root.ganglion.center])


@pytest.mark.parametrize("number", range(4))
def test_a_root_is_whole_from_its_ends_with_its_parts_in_order_and_no_finding_of_width(routine, study, number):
    root = routine.nerves[number]
    nerve = nt.track(study, ends(root)).nerve
    assert measures.compare_centerlines(nerve, root.nerve, root.scored_mm).followed > 0.85
    assert nerve.parts[0] == Part.SAC and (np.diff(nerve.parts[: nerve.parts.argmax()]) >= 0).all()
    m = nt.measure(nerve, study)
    assert np.linalg.norm(m.ganglion.center - root.ganglion.center) < 5
    assert not m.narrowings and not m.profile.assessed.any() and np.isnan(m.area_lost_percent).all()
    assert m.narrowing_text.startswith("not assessed (wall not resolved)") and "none found" not in m.narrowing_text


def test_the_order_of_the_seeds_does_not_turn_the_root(routine, study):
    down, up = (nt.track(study, ends(routine.nerves[0])[::way]).nerve for way in (1, -1))
    assert down.centerline[0, 2] > down.centerline[-1, 2] and up.centerline[0, 2] > up.centerline[-1, 2]
    centres = [nt.measure(nerve, study).ganglion.center for nerve in (down, up)]
    assert np.linalg.norm(centres[0] - centres[1]) < 2


def test_the_wall_is_known_to_be_interpolated_between_slices_and_slabs(routine, study):
    nerve = nt.track(study, ends(routine.nerves[0])).nerve
    assert nerve.interpolated[study.first.between(nerve.centerline)].all() and 0.3 < nerve.interpolated.mean() < 0.7
    piece = nerve.trimmed(10, 30)
    assert piece.interpolated.tolist() == nerve.interpolated[(nerve.arc_mm >= 10) & (nerve.arc_mm <= 30)].tolist()
    fine = phantoms.spinal_root(0)
    assert not nt.track(fine.volume, fine.nerves[0].seeds).nerve.interpolated.any()


def test_the_seed_changes_the_draws_and_not_the_root(routine, study):
    seeds = ends(routine.nerves[1])
    first, again, other = (nt.track(study, seeds, settings=nt.Settings(seed=seed)).nerve for seed in (1, 1, 2))
    assert np.array_equal(first.centerline, again.centerline) and not np.array_equal(first.centerline, other.centerline)
    assert np.median(curves.nearest(first.centerline, other.centerline)[0]) < 0.5


@pytest.mark.parametrize("place", [(0, 22, 5), (14, -20, 5), (-6, 28, -20)], ids=["bone", "muscle", "disc"])
def test_clicks_on_no_root_are_refused(study, place):
    with pytest.raises(nt.NoNerveError):
        nt.track(study, [place, np.add(place, [0, 0, 6])])


def test_seeds_on_the_roots_of_two_sides_give_no_nerve_without_doubt(routine, study):
    left, right = routine.nerves[:2]
    try:
        assert nt.track(study, [left.seeds[0], right.ganglion.center]).needs_pick
    except nt.NoNerveError as error:
        assert "same nerve" in str(error)


def test_a_refusal_names_slices_that_run_along_the_roots(routine):
    (slab,) = routine.series["sagittal T1"]
    with pytest.raises(nt.NoNerveError, match=r"sagittal slices are 4\.4 mm apart"):
        nt.track(slab, [[0, 22, 5], [0, 22, 11]])


def test_a_refusal_names_a_root_under_the_least_diameter():
    phantom = phantoms.spinal_root(0)
    shrink = np.diag([0.27, 0.27, 0.27, 1])
    with pytest.raises(nt.NoNerveError, match=r"under the least diameter of 1\.5 mm"):
        nt.track(phantom.volume.moved(shrink), 0.27 * phantom.nerves[0].seeds)
