import itertools
from dataclasses import replace

import numpy as np
import pytest

import nerve_tracker as nt
from nerve_tracker import curves, measures, phantoms
from nerve_tracker.exemplars.correspondence import match
from nerve_tracker.exemplars.localities import boundaries
from nerve_tracker.exemplars.tracing import trace


def rod(radius=3.0):
    k, j, i = np.indices((60, 40, 40))
    return (np.hypot(j - 20, i - 20) < radius) & (k >= 5) & (k < 55)


def exemplar_of(mask, **options):
    return nt.Exemplar(nt.Volume(rod(), np.eye(4)), mask, **options)


def edited(*box, value):
    mask = rod()
    mask[box] = value
    return mask


@pytest.mark.parametrize("thin", [False, True])
def test_a_mask_gives_its_centerline_and_widths(thin):
    phantom = phantoms.canal(3, thin=thin)
    truth = phantom.nerves[0].nerve
    course = trace(nt.Exemplar(phantom.volume, truth.mask(phantom.volume), truth.centerline[0]), "it").course
    gaps, at = curves.nearest(truth.centerline, course.line)
    assert gaps.mean() < 0.08
    assert at[[0, -1]] == pytest.approx([0, truth.arc_mm[-1]], abs=0.4)
    assert np.abs(course.radii - np.interp(at, truth.arc_mm, truth.radii)).mean() < 0.04


def test_a_flat_section_keeps_its_shape():
    k, j, i = np.indices((60, 40, 40))
    one = exemplar_of((np.hypot((j - 20) / 6, (i - 20) / 3) < 1) & (k >= 5) & (k < 55))
    assert measures.compare(trace(one, "it").course.as_nerve().mask(one.volume), one.mask, one.volume).dice > 0.93


def test_a_ganglion_is_no_branch():
    k, j, i = np.indices((80, 40, 40))
    one = nt.Volume(np.hypot(j - 20, i - 20) < 2.5 + 5 * np.exp(-(((k - 40) / 8) ** 2)), np.eye(4))
    course = trace(nt.Exemplar(one, one.array), "it").course
    assert course.length == pytest.approx(80, abs=1.5)
    assert course.radii.max() == pytest.approx(7.5, abs=1)


def test_stray_voxels_and_a_missing_slice_do_no_harm():
    mask = edited(30, value=False)
    mask[2, 2, 2:5] = mask[50, 38, 1] = mask[20, 20, 23] = True
    course = trace(exemplar_of(mask), "it").course
    assert np.abs(course.line[:, :2] - 20).max() < 0.5
    assert course.length == pytest.approx(50, abs=1)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (exemplar_of(np.zeros_like(rod())), "empty"),
        (exemplar_of(edited(slice(25, 32), value=False)), "2 pieces"),
        (exemplar_of(edited(slice(28, 33), slice(18, 23), slice(20, 38), value=True)), "branches"),
        (exemplar_of(edited(slice(12, None), value=False)), "too short"),
        (exemplar_of(np.arange(rod().size).reshape(rod().shape) == 7), "too short"),
        (exemplar_of(rod()[1:]), "shape"),
        (exemplar_of(rod(), start=[-20, -20, 5]), "start"),
        (nt.Exemplar(nt.Volume(np.ones(rod().shape), np.eye(4)), rod()), "constant"),
        (nt.Exemplar(nt.Volume(rod(), np.diag([10, 10, 10, 1])), rod()), "spacing"),
    ],
)
def test_a_bad_exemplar_is_named(bad, cause):
    with pytest.raises(nt.InputError, match=cause) as caught:
        nt.train([exemplar_of(rod()), replace(bad, name="case B"), exemplar_of(rod())])
    assert "exemplar 2 (case B)" in str(caught.value)


def test_too_few_exemplars_are_refused():
    with pytest.raises(nt.InputError, match=r"at least 2 exemplars, and got only exemplar 1 \(A\)"):
        nt.train([exemplar_of(rod(), name="A")])
    with pytest.raises(nt.InputError, match="at least 3"):
        nt.validate([exemplar_of(rod())] * 2)


@pytest.mark.parametrize("count", [0, 2.5, 21, 19, "4"])
def test_an_impossible_number_of_localities_is_refused(count):
    with pytest.raises(nt.InputError, match="localities"):
        nt.train([exemplar_of(rod())] * 2, count)


def test_localities_part_where_the_features_change():
    features = np.repeat([[0.0], [3], [0], [5], [1], [4], [0]], [10, 14, 8, 12, 9, 15, 12], axis=0)
    assert boundaries(features, None).tolist() == [0, 10, 24, 32, 44, 53, 68, 80]
    assert boundaries(np.zeros((30, 1)), 3).tolist() == [0, 10, 20, 30]


def test_correspondence_follows_the_features_of_a_label_that_stops_short():
    reference = np.arange(40.0)
    _, matches = match(np.minimum((reference[:, None] - reference[8:]) ** 2 * 10, 12))
    assert matches.tolist() == [0] * 8 + list(range(32))


def test_validation_scores_each_exemplar_and_reports_progress(canals):
    shares = []
    trials = nt.validate(
        [replace(one, name=name) for one, name in zip(canals, "ABCDE", strict=False)], progress=shares.append
    )
    assert [trial.name for trial in trials] == [f"exemplar {n} ({name})" for n, name in enumerate("ABCDE", 1)]
    assert min(trial.comparison.dice for trial in trials) > 0.85
    assert all(a < b for a, b in itertools.pairwise(shares))
    assert shares[-1] == 1


def test_validation_reports_an_exemplar_that_fits_no_path(canals):
    wrong = replace(canals[0], volume=nt.Volume(canals[0].volume.array[::-1], canals[0].volume.ijk_to_ras))
    trial = nt.validate([wrong, *canals[1:4]])[0]
    assert trial.comparison is None
    assert "No path" in trial.failure
