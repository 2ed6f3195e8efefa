"""Checks that run inside desktop Slicer, in this order. One fails if it raises, or if an error is logged."""

import json
import os
import re
import sys
import tempfile
import traceback
from pathlib import Path

import numpy as np
import qt
import SampleData
import slicer
from DICOMLib import DICOMUtils

from nerve_tracker import Settings, phantoms
from nerve_tracker.scene import Step
from nerve_tracker.scene.scan import add_volume
from NerveTrackerLib.self_test import click_in_slice, wait_until

DOCS = Path(__file__).parents[2] / "docs"
RELEASED = Path(__file__).parents[1] / "released" / "ccebaa1"
INPUTS = Path(os.environ["INPUTS"])
SAMPLE = phantoms.lumbar_scan()
ROOTS = SAMPLE.nerves


def open_on_the_sample():
    slicer.util.selectModule("NerveTracker")
    panel = slicer.util.getModuleWidget("NerveTracker").panel
    panel.ui.volumeSelector.setCurrentNode(add_volume(slicer.mrmlScene, SAMPLE.volume, "sample"))
    wait_until(lambda: panel.workflow.volume_node is panel.ui.volumeSelector.currentNode(), 10)
    return panel.ui, panel.workflow


def trace(ui, workflow, root, wait=True):
    ui.newButton.click()
    for seed in root.seeds:
        click_in_slice(seed)
    wait_until(lambda: workflow.active and len(workflow.active.clicks) == 2, 10)
    if wait:
        wait_until(lambda: not workflow.busy)
        assert workflow.result


def check_the_documented_examples_run_and_leave_slicers_packages_alone():
    names = {"slicer": slicer}
    for example in re.findall(r"```python\n(.*?)```", (DOCS / "scripting.md").read_text("utf-8"), re.S):
        exec(example, names)
    assert [nerve.name for nerve in names["logic"].nerves()] == ["L5 left", "L5 right"]
    assert names["out"].result.nerve.arc_mm[-1] > 80
    assert "numba" not in sys.modules


def check_the_self_test_passes():
    slicer.selfTests["NerveTracker"]()


def check_the_sample_is_registered():
    source = SampleData.SampleDataLogic().sourceForSampleName("NerveTrackerLumbar")
    assert source.customDownloader(source).GetImageData().GetNumberOfPoints() > 1e6


def check_settings_retrack_are_saved_and_reset():
    ui, workflow = open_on_the_sample()
    trace(ui, workflow, ROOTS[1])
    ui.maxLengthBox.value = 20
    wait_until(lambda: workflow.result.nerve.arc_mm[-1] < 40, 20)
    ui.minDiameterBox.value = ui.maxDiameterBox.value + 1
    wait_until(lambda: ui.maxDiameterBox.value == ui.minDiameterBox.value, 5)
    ui.undoButton.click()
    ui.resetButton.click()
    assert workflow.search == (Settings(), None)
    ui.maxLengthBox.value = 30
    wait_until(lambda: workflow.search[0].max_length_mm == 30 and not workflow.busy, 20)
    with tempfile.TemporaryDirectory() as folder:
        assert slicer.util.saveScene(f"{folder}/draft.mrb")
        slicer.mrmlScene.Clear()
        ui.resetButton.click()
        slicer.util.loadScene(f"{folder}/draft.mrb")
    wait_until(lambda: workflow.active and not workflow.busy, 20)
    assert (ui.maxLengthBox.value, workflow.active.kept, workflow.step) == (30, False, Step.KEEP)
    ui.resetButton.click()


def check_leaving_in_mid_run_is_harmless():
    for mishap in (
        lambda workflow: slicer.mrmlScene.Clear(),
        lambda workflow: slicer.util.selectModule("Data"),
        lambda workflow: slicer.mrmlScene.RemoveNode(workflow.volume_node),
        lambda workflow: slicer.mrmlScene.RemoveNode(workflow.active.node("clicks")),
    ):
        ui, workflow = open_on_the_sample()
        workflow.tracker.worker.submit("time:sleep", 1.5)
        trace(ui, workflow, ROOTS[1], wait=False)
        assert workflow.busy
        mishap(workflow)
        wait_until(lambda workflow=workflow: not workflow.busy, 20)
    assert not slicer.mrmlScene.GetFirstNodeByName("NerveTracker pointer")


def check_the_click_after_a_crash_or_a_cancel_works():
    ui, workflow = open_on_the_sample()
    workflow.tracker.worker.submit("os:_exit", 1).wait()
    trace(ui, workflow, ROOTS[0])
    workflow.tracker.worker.submit("time:sleep", 100)
    trace(ui, workflow, ROOTS[1], wait=False)
    wait_until(lambda: ui.cancelButton.visible, 10)
    ui.cancelButton.click()
    wait_until(lambda: ui.retryButton.visible, 10)
    ui.retryButton.click()
    wait_until(lambda: workflow.result, 60)


def check_segment_editors_work_survives():
    ui, workflow = open_on_the_sample()
    trace(ui, workflow, ROOTS[1])
    nerve = workflow.keep("root")
    node, first_id = nerve.node("segmentation"), nerve.segment_id
    slicer.util.selectModule("SegmentEditor")
    editor = slicer.util.getModuleWidget("SegmentEditor").editor
    editor.setSegmentationNode(node)
    editor.setSourceVolumeNode(nerve.node("volume"))
    editor.setCurrentSegmentID(first_id)
    editor.setActiveEffectByName("Margin")
    editor.activeEffect().setParameter("MarginSizeMm", 1.3)
    editor.activeEffect().self().onApply()
    editor.setActiveEffectByName("")
    grown = slicer.util.arrayFromSegmentBinaryLabelmap(node, first_id, nerve.node("volume"))
    assert nerve.retouched

    slicer.util.selectModule("NerveTracker")
    workflow.edit(nerve)
    workflow.wait()
    workflow.trim(0, 40)
    workflow.delete(nerve)
    assert np.array_equal(slicer.util.arrayFromSegmentBinaryLabelmap(node, first_id, workflow.volume_node), grown)


def remove_the_labels():
    """Slicer itself logs errors when it closes a scene with several segmentations."""
    for node in slicer.util.getNodesByClass("vtkMRMLSegmentationNode"):
        slicer.mrmlScene.RemoveNode(node)


def check_a_model_is_trained_in_the_panel_and_segments_from_two_clicks():
    slicer.util.selectModule("NerveTracker")
    widget = slicer.util.getModuleWidget("NerveTracker")
    ui, training, workflow = widget.modelPanel.ui, widget.logic.training, widget.logic.workflow
    ui.modelsSection.collapsed = False
    ui.canalsButton.click()
    for one in training.exemplars[4:]:
        slicer.mrmlScene.RemoveNode(one.volume_node)
    wait_until(lambda: ui.exemplarTable.rowCount == 4, 10)
    ui.trainButton.click()
    ui.stopButton.click()
    assert not training.busy and training.model is None
    ui.trainButton.click()
    wait_until(lambda: not training.busy, 300)
    assert float(ui.exemplarTable.item(0, 1).text()) > 0.8
    ui.exemplarTable.selectRow(0)
    ui.exemplarTable.cellClicked(0, 0)
    assert training.view.tube

    ui.segmentButton.click()
    assert not training.view.tube
    for end in phantoms.canal(7).nerves[0].seeds:
        click_in_slice(end)
    wait_until(lambda: workflow.step is Step.KEEP and not workflow.busy, 60)
    assert 35 < workflow.result.nerve.arc_mm[-1] < 45 and workflow.active.node("model")
    ui.modelsSection.collapsed = True
    workflow.finish()
    remove_the_labels()


def check_the_documented_training_runs():
    names = {"slicer": slicer}
    examples = re.findall(r"```python\n(.*?)```", (DOCS / "trained-models.md").read_text("utf-8"), re.S)
    exec(next(example for example in examples if "getModuleLogic" in example), names)
    assert 35 < names["out"].result.nerve.arc_mm[-1] < 45
    assert "numba" not in sys.modules
    remove_the_labels()


def open_the_review():
    ui, workflow = open_on_the_sample()
    for root in ROOTS[1::-1]:
        workflow.finish()
        trace(ui, workflow, root)
        workflow.keep(root.name)
    widget = slicer.util.getModuleWidget("NerveTracker")
    panel = widget.reviewPanel
    widget.tabs.setCurrentWidget(panel.widget)
    wait_until(lambda: "L5 right" in panel.ui.figuresLabel.text, 60)
    panel.ui.reviewButton.click()
    wait_until(lambda: panel.review.scene.GetFirstNodeByName("Review cursor"), 60)
    return widget, panel.ui, panel.review


def check_a_nerve_is_reviewed_retouched_reported_and_reopened():
    layouts = slicer.app.layoutManager()
    layouts.setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutConventionalView)
    widget, ui, review = open_the_review()
    nerve, scan = review.nerve, review.workflow.volume_node
    assert "Narrowed: about" in ui.levelsLabel.text and "L5 left" in ui.findingsLabel.text
    ui.ganglionButton.click()
    review.wait()
    across = slicer.util.arrayFromVTKMatrix(layouts.sliceWidget("NerveAcross").mrmlSliceNode().GetSliceToRAS())
    assert np.linalg.norm(across[:3, 3] - ROOTS[0].ganglion.center) < 3
    assert widget.panel.ui.volumeSelector.nodeCount() == 1 and review.workflow.volume_node is scan

    voxels = slicer.util.arrayFromSegmentBinaryLabelmap(nerve.node("segmentation"), nerve.segment_id, scan)
    voxels[-15:] = 0
    slicer.util.updateSegmentBinaryLabelmapFromArray(voxels, nerve.node("segmentation"), nerve.segment_id, scan)
    wait_until(lambda: "Retouched by hand" in ui.levelsLabel.text and ui.saveButton.enabled, 60)
    review.wait()
    length = review.entry.measures.length_mm
    assert length < nerve.result.nerve.arc_mm[-1] - 10
    with tempfile.TemporaryDirectory() as folder:
        widget.reviewPanel.save_report(folder)
        wait_until(lambda: "Saved" in ui.statusLabel.text, 60)
        page = Path(folder, "report.html").read_text("utf-8")
        assert "Edited" in page and scan.GetName() not in page
        assert slicer.util.saveScene(f"{folder}/review.mrb")
        slicer.mrmlScene.Clear()
        slicer.util.loadScene(f"{folder}/review.mrb")
    assert layouts.layout == slicer.vtkMRMLLayoutNode.SlicerLayoutConventionalView
    assert review.nerve.extra("plot").GetNumberOfPlotSeriesNodes() == 2
    measures = widget.logic.measure(review.nerve)
    assert measures.edited and abs(measures.length_mm - length) < 0.01
    review.open()
    review.wait()
    assert widget.panel.ui.volumeSelector.nodeCount() == 1
    widget.tabs.setCurrentWidget(widget.panel.widget)
    assert layouts.layout == slicer.vtkMRMLLayoutNode.SlicerLayoutConventionalView
    layouts.setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView)


def check_deleting_nodes_during_a_review_is_harmless():
    widget, ui, review = open_the_review()
    nerve = review.nerve
    for node in (*map(nerve.extra, ("profile", "straightened", "plot")), nerve.node("tube"), nerve.node("volume")):
        slicer.mrmlScene.RemoveNode(node)
        ui.placeSlider.value += 5
        review.wait()
        slicer.util.forceRenderAllViews()
    wait_until(lambda: "deleted" in ui.findingsLabel.text, 10)
    slicer.mrmlScene.Clear()
    assert not review.is_open and not review.views.shown
    widget.tabs.setCurrentWidget(widget.panel.widget)


def open_the_module():
    slicer.util.selectModule("NerveTracker")
    return slicer.util.getModuleWidget("NerveTracker").panel, slicer.util.getModuleLogic("NerveTracker")


def check_a_released_scene_opens_whole():
    _panel, logic = open_the_module()
    stored = json.loads((RELEASED / "contents.json").read_text("utf-8"))["nerves"]
    slicer.util.loadScene(str(RELEASED / "scene.mrb"))
    for nerve, expected in zip(logic.nerves(), stored, strict=True):
        assert nerve.name == expected["name"] and abs(logic.measure(nerve).length_mm - expected["shown_mm"]) < 0.01
    assert slicer.app.layoutManager().sliceWidget("Red")
    remove_the_labels()


def check_a_study_that_the_command_wrote_opens_and_can_be_edited():
    panel, logic = open_the_module()
    slicer.util.loadScene(str(INPUTS / "out/scene.mrb"))
    (nerve,) = logic.nerves()
    length = json.loads((INPUTS / "out/summary.json").read_text("utf-8"))["length_mm"]
    logic.workflow.edit(nerve)
    logic.workflow.wait()
    assert not nerve.retouched and abs(logic.measure(nerve).length_mm - length) < 0.1
    wait_until(lambda: panel.ui.seriesList.count == 2, 10)


def check_a_study_is_opened_traced_and_unticked_in_the_panel():
    panel, logic = open_the_module()
    ui, workflow, root = panel.ui, logic.workflow, phantoms.lumbar_study(0, gap_mm=5).nerves[0]
    panel.study.open(str(INPUTS / "tilted"))
    wait_until(lambda: workflow.step is Step.START and ui.seriesList.isVisible(), 60)
    assert ui.seriesList.item(0).text().startswith("axial T2: traced, 3 slabs")
    trace(ui, workflow, root)
    assert np.abs(workflow.active.clicks - root.seeds).max() < 0.5 and workflow.result.nerve.arc_mm[-1] > 50
    for row, ticked in ((1, qt.Qt.Unchecked), (0, qt.Qt.Checked)):  # the last one stays
        ui.seriesList.item(row).setCheckState(qt.Qt.Unchecked)
        assert ui.seriesList.item(row).checkState() == ticked
    assert [one.name for one in workflow.study.in_use] == ["axial T2"]


def check_the_dicom_modules_volumes_give_the_folders_nerves():
    _panel, logic = open_the_module()
    roots = phantoms.lumbar_study(0, gap_mm=5).nerves[0], phantoms.spinal_root(0, oblique=False).nerves[0]

    def tracked(source, root):
        node, seeds = logic.openStudy(source), slicer.mrmlScene.AddNewNodeByClass("vtkMRMLMarkupsFiducialNode")
        slicer.util.updateMarkupsControlPointsFromArray(seeds, np.array([*root.seeds, root.pick]))
        wall = logic.track(node, seeds).result.nerve.wall
        slicer.mrmlScene.Clear()
        return wall

    for name, root in zip(("tilted", "parallel"), roots, strict=True):
        expected = tracked(INPUTS / name, root)
        with tempfile.TemporaryDirectory() as folder, DICOMUtils.TemporaryDICOMDatabase(folder) as database:
            DICOMUtils.importDicom(str(INPUTS / name), database)
            DICOMUtils.loadPatientByUID(database.patients()[0])
            assert np.array_equal(tracked(slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode")[-1], root), expected)


def check_reload_takes_up_new_code_and_keeps_the_nerves():
    ui, workflow = open_on_the_sample()
    trace(ui, workflow, ROOTS[1])
    slicer.util.getModuleWidget("NerveTracker").onReload()
    panel = slicer.util.getModuleWidget("NerveTracker").panel
    assert type(panel.workflow) is not type(workflow)
    assert not workflow.tracker.worker.running
    wait_until(lambda: panel.ui.nerveTable.rowCount == 1 and panel.ui.newButton.enabled, 10)
    trace(panel.ui, panel.workflow, ROOTS[0])


def log_lines():
    slicer.app.processEvents()
    return Path(slicer.app.errorLogModel().filePath).read_text("utf-8", "replace").splitlines()


def run():
    failures = {}
    for name, check in list(globals().items()):
        if name.startswith("check_"):
            raised, start = [], len(log_lines())
            try:
                check()
            except Exception:
                raised.append(traceback.format_exc())
            slicer.mrmlScene.Clear()
            errors = [line for line in log_lines()[start:] if line.startswith(("[ERROR]", "[CRITICAL]", "[FATAL]"))]
            # Slicer logs this for any view that was saved in an oblique plane, and restores the plane all the same.
            errors = [line for line in errors if "invalid orientation preset name: Reformat" not in line]
            if "released" in name:  # DataProbe's, while the views bear the names that those scenes give them
                errors = [line for line in errors if "already has observer" not in line and "warn(" not in line]
            failures[name.removeprefix("check_")] = "\n".join(raised + errors)
            Path(os.environ["REPORT"]).write_text(json.dumps(failures), "utf-8")


try:
    run()
finally:
    slicer.util.exit()
