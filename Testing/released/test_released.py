"""What a release stored opens whole. The files are never written again: see write_fixtures.py."""

import csv
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import nerve_tracker as nt
from nerve_tracker import cli, measures, phantoms
from nerve_tracker.scene import Tracker, Workflow, labelled, models, nerves_in, segments
from nerve_tracker.scene.colouring import Colouring
from nerve_tracker.scene.review import Review

STORED = Path(__file__).with_name("ccebaa1")
CONTENTS = json.loads((STORED / "contents.json").read_text("utf-8"))


@pytest.fixture
def scene(reopen):
    return reopen(STORED / "scene.mrb")


@pytest.fixture
def workflow(scene, worker):
    return Workflow(scene, Tracker(worker))


def test_every_nerve_is_as_it_was_stored(scene):
    for nerve, stored in zip(nerves_in(scene), CONTENTS["nerves"], strict=True):
        tracked, shown = nerve.result.nerve, nerve.shape
        assert (nerve.name, nerve.node("volume").GetName(), nerve.kept) == (stored["name"], stored["scan"], True)
        assert [reason.name for reason in tracked.stop_reasons] == stored["stops"]
        assert [doubt.kind.name for doubt in nerve.result.doubts] == stored["doubts"]
        assert len(segments.read_voxels(nerve.node("segmentation"), nerve.segment_id)[0]) == stored["voxels"]
        for key, value in {
            "color": nerve.color,
            "clicks": nerve.clicks,
            "tracked_mm": tracked.arc_mm[-1],
            "shown_mm": shown.arc_mm[-1],
            "mean_point": shown.centerline.mean(axis=0),
            "mean_radius": shown.radii.mean(),
            "mean_confidence": shown.confidence.mean(),
        }.items():
            np.testing.assert_allclose(value, stored[key], atol=1e-3, err_msg=key)


def test_each_nerve_remembers_how_it_was_made(scene):
    _tracked, picked, _retouched, _canal = nerves = nerves_in(scene)
    assert (len(picked.clicks), picked.settings.max_gap_mm, picked.settings.particles) == (3, 9, 3000)
    assert [nerve.retouched for nerve in nerves] == [False, False, True, False]
    assert [nerve.node("model") is not None for nerve in nerves] == [False, False, False, True]


@pytest.mark.parametrize("place", [1, 3])
def test_a_stored_nerve_can_be_edited(workflow, place):
    nerve = workflow.nerves[place]
    before = nerve.result.nerve
    workflow.edit(nerve)
    nerve.set_clicks(nerve.clicks + 0.05)
    workflow.wait()
    assert workflow.error is None and workflow.editing.whole
    assert measures.compare_centerlines(nerve.result.nerve, before).followed > 0.9


def test_the_review_has_its_choices_and_nodes(workflow):
    review, (reviewed, _, retouched, _) = Review(workflow), workflow.nerves
    assert (review.colours.colouring, review.measuring.other.name) == (Colouring.NARROWING, "L5 right ganglion")
    assert reviewed.extra("profile").GetNumberOfRows() == len(reviewed.shape.centerline)
    assert reviewed.extra("straightened").GetImageData().GetScalarRange()[1] > 0
    assert reviewed.extra("plot").GetNumberOfPlotSeriesNodes() == 2
    assert reviewed.extra("outline").GetPolyData().GetNumberOfPolys()
    assert review.measuring.wait(reviewed).contacts["L5 right ganglion"].nearest_mm > 5
    edited = review.measuring.wait(retouched).measures
    assert edited.edited and edited.length_mm == pytest.approx(CONTENTS["nerves"][2]["shown_mm"], abs=1e-3)


def test_the_exemplars_are_listed_with_their_masks(scene):
    assert {one.name: one.exemplar().mask.sum() for one in labelled.listed_in(scene)} == CONTENTS["exemplars"]


def test_the_model_segments_from_its_file_and_from_the_scene(scene):
    new = phantoms.canal(3, spacing=(0.5, 0.5, 0.5))
    truth = new.nerves[0]
    for model in (nt.load_model(STORED / "canal.ntmodel"), *map(models.model_of, models.models_in(scene))):
        assert model.exemplar_count == 3
        np.testing.assert_allclose(model.locality_lengths_mm, CONTENTS["locality_lengths_mm"])
        mask = model.segment(new.volume, *truth.seeds).mask(new.volume)
        assert measures.compare(mask, truth.nerve.mask(new.volume), new.volume).dice > 0.8


def test_a_half_finished_batch_resumes_and_keeps_what_was_done(tmp_path):
    folder = shutil.copytree(STORED / "batch", tmp_path / "batch")
    for path in folder.glob("*.*"):
        os.utime(path, ns=(CONTENTS["modified_ns"],) * 2)
    done = {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.glob("results/scans/*/*")}
    ((stored,),) = [json.loads(done[path][0])["rows"].values() for path in done if path.name == "record.json"]

    assert cli.main(["batch", str(folder / "table.csv"), "--out", str(folder / "results")]) == 0
    assert done == {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in done}
    first, second = csv.DictReader((folder / "results/cohort.csv").read_text("utf-8-sig").splitlines())
    assert float(first["Length (mm)"]) == pytest.approx(float(stored["Length (mm)"]), abs=0.1)
    assert second["Nerve"] == "L5 right" and float(second["Length (mm)"]) > 30
