import numpy as np
import pytest
import slicer

import nerve_tracker as nt
from nerve_tracker import phantoms
from nerve_tracker.measures import compare
from nerve_tracker.scene import Step, Workflow, files, labelled, segments, views
from nerve_tracker.scene.merging import merge
from nerve_tracker.scene.models import models_in
from nerve_tracker.scene.nodes import nodes_of, remove_node, to_vtk_matrix
from nerve_tracker.scene.scan import add_volume
from nerve_tracker.scene.training import Stage, Training
from nerve_tracker.worker import Worker


@pytest.fixture(scope="module")
def subjects():
    return [phantoms.canal(seed) for seed in range(100, 106)]


@pytest.fixture(scope="module")
def model(subjects):
    return nt.train([nt.Exemplar(one.volume, one.nerves[0].nerve.mask(one.volume)) for one in subjects[:-1]])


@pytest.fixture
def training(scene, subjects):
    for subject in subjects[:3]:
        labelled.enlist(labelled.add_phantom(scene, subject, "subject"))
    with Worker() as worker:
        yield Training(scene, worker)


@pytest.fixture
def canal_node(scene, subjects):
    return add_volume(scene, subjects[-1].volume, "new")


def dice(nerve, subject):
    return compare(nerve.mask(subject.volume), subject.nerves[0].nerve.mask(subject.volume), subject.volume).dice


def test_training_gives_a_model_then_its_figures_and_shows_the_localities(scene, training, canal_node, census):
    training.start(localities=8)
    stages = []
    while training.busy:
        stages.append((training.stage, training.model is not None))
        training.poll(0.05)
    assert training.error is None and stages[0] == (Stage.READING, False) and stages[-1] == (Stage.VALIDATING, True)
    assert (training.model.exemplar_count, training.model.locality_count) == (3, 8)
    assert list(training.trials) == training.exemplars

    shown, trial = next((one, trial) for one, trial in training.trials.items() if trial.match)
    assert trial.comparison.dice > 0.8
    views.add_views(scene, canal_node, np.array([[1.0, 2, 3]]))
    layers, view = (nodes_of(scene, name)[0] for name in ("vtkMRMLSliceCompositeNode", "vtkMRMLSliceNode"))
    before = census(), layers.GetBackgroundVolumeID(), view.GetSliceOffset(), 0
    training.view.show(shown, trial.match)
    colors = training.view.tube.GetPolyData().GetPointData().GetArray("Locality")
    assert len({colors.GetTuple(n) for n in range(colors.GetNumberOfTuples())}) == len(set(trial.match.localities))
    assert layers.GetBackgroundVolumeID() == shown.volume_node.GetID()
    training.view.clear()
    visible = shown.segmentation_node.GetDisplayVisibility()
    assert (census(), layers.GetBackgroundVolumeID(), view.GetSliceOffset(), visible) == before


def test_cancelling_leaves_no_model_and_no_error(scene, training):
    training.start()
    while training.stage is Stage.READING:
        training.poll()
    assert training.worker.running
    training.cancel()
    assert not (training.worker.running or training.busy or training.error or models_in(scene))


def test_a_bad_exemplar_is_named_and_a_deleted_one_leaves_the_list(training, tracker):
    first, second, third = training.exemplars
    segments.write_voxels(*second[1:], tuple(np.empty((3, 0), int)), tracker.scan(second.volume_node))
    with pytest.raises(nt.InputError, match=r"subject_1: canal\) is empty"):
        training.train()
    for wrong, message in (([first, first], "twice"), ([first[:2]], "Give each"), ([(*first[:2], "x")], "not in")):
        with pytest.raises(nt.InputError, match=message):
            training.train(wrong)
    with pytest.raises(nt.InputError, match="already"):
        labelled.enlist(first)
    remove_node(second.volume_node)
    labelled.delist(training.scene, first)
    assert training.exemplars == [third] and training.model is None


def test_a_label_is_read_where_it_lies_in_the_world(scene, training, subjects):
    one, subject = training.exemplars[0], subjects[0]
    truth, shift = subject.nerves[0].nerve.mask(subject.volume), np.eye(4)
    assert np.array_equal(one.exemplar().mask, truth)
    shift[:3, 3] = 2 * subject.volume.ijk_to_ras[:3, 0]
    transform = scene.AddNode(slicer.vtkMRMLLinearTransformNode())
    transform.SetMatrixTransformToParent(to_vtk_matrix(shift))
    one.segmentation_node.SetAndObserveTransformNodeID(transform.GetID())
    assert np.array_equal(one.exemplar().mask, np.roll(truth, 2, axis=2))
    one.volume_node.SetAndObserveTransformNodeID(transform.GetID())
    assert np.array_equal(one.exemplar().mask, truth)


def test_two_clicks_give_a_nerve_that_its_model_still_edits_after_reopening(
    scene, training, tracker, model, canal_node, subjects, reopen, tmp_path
):
    truth, workflow = subjects[-1].nerves[0], Workflow(scene, tracker)
    training.use(model)
    workflow.set_volume(canal_node)
    workflow.start(training.model_node)
    for end in truth.seeds:
        workflow.click(end)
    workflow.wait()
    assert workflow.step is Step.KEEP and dice(workflow.result.nerve, subjects[-1]) > 0.85
    workflow.click(truth.pick)
    workflow.wait()
    assert "two points" in str(workflow.refused_pick) and len(workflow.active.clicks) == 2
    workflow.delete(workflow.keep("facial"))
    workflow.undo()
    workflow.finish()
    workflow.start()
    assert workflow.model_node is None
    workflow.finish()

    files.save_scene(scene, tmp_path / "scene.mrb")
    again = Workflow(reopen(tmp_path / "scene.mrb"), tracker)
    assert len(labelled.listed_in(again.scene)) == 3
    again.edit(again.nerves[0])
    again.wait()
    np.testing.assert_allclose(again.result.nerve.centerline, workflow.nerves[0].result.nerve.centerline, atol=0.05)


def test_clicks_that_fit_no_path_add_nothing(tracker, model, canal_node, subjects, points, census):
    ends = points(subjects[-1].nerves[0].nerve.centerline[[0, 10]])
    before = census()
    with pytest.raises(nt.NoNerveError, match="apart"):
        tracker.track(canal_node, ends, model=model)
    assert census() == before


def test_two_results_merge_into_one_segment(scene, tracker, model, canal_node, subjects, points, voxels, retouch):
    line = subjects[-1].nerves[0].nerve.centerline
    first, second = (tracker.track(canal_node, points(line[ends]), model=model) for ends in ([0, -10], [10, -1]))
    assert len(models_in(scene)) == 1
    retouch(first.sceneNerve)
    parts = [voxels(one.segmentationNode, one.segmentId, canal_node) for one in (first, second)]
    merged = merge([first.sceneNerve, second.sceneNerve])
    assert voxels(*merged[1:], canal_node) == parts[0] | parts[1] > parts[1]
    assert merged.name == "new: Nerve 1 + Nerve 2"

    elsewhere = tracker.track(add_volume(scene, subjects[-1].volume, "other"), points(line[[0, -1]]), model=model)
    for other, message in ((first, "two different"), (elsewhere, "different scans")):
        with pytest.raises(nt.InputError, match=message):
            merge([first.sceneNerve, other.sceneNerve])
