"""A patient's folder: its slabs, and the choice among its series."""

from itertools import chain

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import nerve_tracker as nt
from nerve_tracker.dicom import OpenChoiceError, read_study
from nerve_tracker.dicom.choice import Candidate, automatic
from nerve_tracker.dicom.slabs import by_series, by_slab, placement
from nerve_tracker.dicom.slices import Contrast, Slice, Tags

AXIAL, SAGITTAL, CORONAL = np.eye(3)[[0, 1]], np.eye(3)[[1, 2]], np.eye(3)[[0, 2]]


def stack(number, places, plane=AXIAL, pixel=0.5, thickness=4.0, about="", tilt=0, aside=0, **contrast):
    turn, tags = Rotation.from_rotvec([tilt, 0, 0], degrees=True), Tags(number, about, str(number))
    steps, normal = turn.apply(plane * pixel), turn.apply(np.cross(*plane))
    return [
        Slice(tags, (200, 200), at * normal + (aside - 100) * steps.sum(axis=0), steps, (tilt, aside, at), None,
              Contrast(**contrast), thickness)
        for at in places
    ]  # fmt: skip


def chosen(*stacks):
    return [one.key for one in automatic([Candidate(*item) for item in by_series(chain(*stacks)).items()], "It")]


@pytest.mark.parametrize("seed", range(40))
def test_any_slabs_keep_every_slice_in_its_place_whatever_the_order(seed):
    rng, slices = np.random.default_rng(seed), []
    for n in range(rng.integers(1, 8)):
        places = 25 * n + rng.uniform(-8, 8) + rng.choice([3.5, 4.4]) * np.arange(rng.integers(1, 10))
        places = places[rng.random(len(places)) > 0.1] + rng.normal(0, 0.002)
        slices += stack(1, places, tilt=rng.choice([0, 0, rng.uniform(-20, 20)]), aside=rng.choice([0, n]))
    slabs = by_slab(slices)
    assert sorted(map(id, chain(*slabs))) == sorted(map(id, slices))
    for slab in slabs:
        matrix = placement(slab)
        strays = [np.linalg.norm(matrix[:3] @ [0, 0, k, 1] - piece.corner) for k, piece in enumerate(slab)]
        assert np.linalg.det(matrix) > 0 and max(strays) < 0.25
    assert by_slab([slices[n] for n in rng.permutation(len(slices))]) == slabs


@pytest.mark.parametrize(
    ("places", "sizes"),
    [
        ([0, 4, 8, 30, 34, 38, 62, 66, 70], [3, 3, 3]),
        ([0, 4, 8, 12, 10, 14, 18, 22], [4, 4]),
        ([0, 8, 12, 16, 20], [1, 4]),
        ([0, 4, 8, 30, 35, 40], [3, 3]),
    ],
)
def test_parallel_slices_form_the_slabs_that_were_planned(places, sizes):
    assert [len(slab) for slab in by_slab(stack(1, places))] == sizes


def test_slabs_that_share_a_place_are_one_series():
    slices = stack(1, [0, 4, 8]) + [
        Slice(**vars(s) | {"identity": (1, n)}) for n, s in enumerate(stack(1, [8, 12, 16]))
    ]
    ((key, series),) = by_series(slices).items()
    assert key == "1" and len(series) == 6


T2, T1 = {"echo": 110, "repetition": 3000}, {"echo": 10, "repetition": 500}
WHOLE, ACROSS = np.arange(-60, 60, 4.4), np.arange(-30, 30, 4.4)
ROUTINE = [
    stack(1, ACROSS, about="3-pl Loc") + stack(1, ACROSS, SAGITTAL, about="3-pl Loc"),
    stack(2, ACROSS, SAGITTAL, **T2),
    stack(3, ACROSS, SAGITTAL, **T1),
    stack(4, WHOLE, pixel=0.4, thickness=3.5, **T1),
    stack(5, WHOLE, **T2),
    stack(6, ACROSS, CORONAL, pixel=1.9, thickness=8),
]


def test_the_axial_t2_leads_and_localisers_are_passed_over():
    assert chosen(*ROUTINE) == ["5", "2", "4", "3"]


def test_a_3d_series_leads_but_no_map_that_was_computed_from_one():
    fine = {"pixel": 0.6, "thickness": 0.8, "about": "t2_space"}
    assert chosen(*ROUTINE, stack(7, np.arange(0, 40, 0.8), SAGITTAL, **fine))[0] == "7"
    assert chosen(*ROUTINE, stack(7, np.arange(0, 40, 0.8), image_type="['DERIVED', 'MPR']", **fine))[0] == "5"


def test_slabs_stored_as_series_of_their_own_are_joined():
    assert chosen(ROUTINE[1], stack(7, WHOLE[:8], tilt=9, **T2), stack(8, WHOLE[9:], **T2)) == ["7+8", "2"]


def test_a_repeated_series_leaves_the_choice_open():
    with pytest.raises(OpenChoiceError, match=r"(?s)--series.* 5 .* 9 "):
        chosen(*ROUTINE, stack(9, WHOLE + 1, **T2))


def test_a_folder_gives_its_slabs_aligned_and_says_what_it_chose(routine, write_study, write_dicom, tmp_path):
    write_dicom(routine.series["sagittal T1"][0], write_study(tmp_path), 1, ImageType=["DERIVED", "", "LOCALIZER"])
    reading = read_study(tmp_path)
    assert list(reading.study.aligned) == ["axial T2", "sagittal T1"]
    for read, written in zip(reading.study.first, routine.series["axial T2"], strict=True):
        assert np.array_equal(read.array, written.array) and read.thickness_mm == 3
        assert read.ijk_to_ras == pytest.approx(written.ijk_to_ras, abs=1e-3)
    for line, words in zip(reading.lines, ("in 3 slabs  axial T2", "aligned by 4.", "a localiser"), strict=True):
        assert words in line
    assert list(read_study(tmp_path, ["t1", "Axial T2"]).study.series) == ["sagittal T1", "axial T2"]
    assert list(read_study(next(tmp_path.glob("3-0/*"))).study.series) == ["sagittal T1"]


@pytest.mark.parametrize(
    ("tags", "message"),
    [
        ({"PatientName": "Roe^Richard"}, r"(?s)2 patients[^^]*\n.*Doe\^Jane.*Roe\^Richard"),
        ({"StudyInstanceUID": "1.8", "StudyDate": "20240102"}, r"(?s)2 studies.*\n.*1\.9.*20240102"),
    ],
)
def test_two_patients_or_studies_are_refused_by_name(write_study, tmp_path, tags, message):
    write_study(tmp_path / "a")
    write_study(tmp_path / "b", **tags)
    for series in ([], ["2"]):
        with pytest.raises(nt.InputError, match=message):
            read_study(tmp_path, series)
