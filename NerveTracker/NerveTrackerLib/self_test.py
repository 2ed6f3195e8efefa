"""The module's self-test: the real panel, worked with its buttons and with mouse events in a slice view."""

import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import slicer

from nerve_tracker import curves, phantoms
from nerve_tracker.scene import Step, views
from nerve_tracker.scene.scan import add_volume
from nerve_tracker.volume import Floats


def wait_until(condition: Callable[[], object], seconds: float = 180) -> None:
    """Run the application's event loop until a condition holds."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting after {seconds} s.")
        slicer.app.processEvents()
        time.sleep(0.002)


def click_in_slice(point: Floats) -> None:
    """Bring a world point to the middle of the red view, and click on it."""
    views.jump_slices(slicer.mrmlScene, point)
    slicer.app.processEvents()
    widget = slicer.app.layoutManager().sliceWidget("Red")
    middle = [size // 2 for size in widget.mrmlSliceNode().GetDimensions()[:2]]
    interactor = widget.sliceView().interactorStyle().GetInteractor()
    interactor.SetEventPosition(*middle)
    interactor.MouseMoveEvent()
    interactor.LeftButtonPressEvent()
    interactor.LeftButtonReleaseEvent()


def trace_a_fork(test: unittest.TestCase) -> None:
    """Seeds, a pick, keep, undo, save, reopen and edit."""
    slicer.util.selectModule("NerveTracker")
    panel: Any = slicer.util.getModuleWidget("NerveTracker").panel
    ui, workflow = panel.ui, panel.workflow
    test.assertTrue(panel.engine.installed, "Press Install numba in the panel first.")

    def click(point: Floats) -> None:
        count = len(workflow.active.clicks) if workflow.active else 0
        click_in_slice(point)
        wait_until(lambda: workflow.active and len(workflow.active.clicks) > count, 10)
        wait_until(lambda: not workflow.busy)

    def misses(point: Floats) -> float:
        return float(curves.nearest(workflow.result.nerve.centerline, point)[0][0])

    phantom = phantoms.fork(0)
    ui.volumeSelector.setCurrentNode(add_volume(slicer.mrmlScene, phantom.volume, "Fork"))
    wait_until(lambda: workflow.step is Step.START, 10)
    ui.newButton.click()
    for seed in phantom.nerves[0].seeds:
        click(seed)
    test.assertIs(workflow.step, Step.PICK)
    test.assertTrue(workflow.rivals.branches)

    other_branch = max((branch.pick for branch in phantom.nerves), key=misses)
    click(other_branch)
    test.assertLess(misses(other_branch), 2)

    for undo in (True, False):
        ui.levelCombo.setEditText("L5")
        ui.sideCombo.currentIndex = 1
        ui.keepButton.click()
        test.assertEqual([(nerve.name, nerve.kept) for nerve in workflow.nerves], [("L5 left", True)])
        test.assertIs(workflow.step, Step.FIRST_CLICK)
        if undo:
            ui.undoButton.click()
            wait_until(lambda: not workflow.busy)
            test.assertFalse(workflow.active.kept)

    saved = workflow.nerves[0].result.nerve.centerline
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "fork.mrb"))
        test.assertTrue(slicer.util.saveScene(path))
        slicer.mrmlScene.Clear()
        slicer.util.loadScene(path)
    wait_until(lambda: ui.nerveTable.rowCount == 1 and workflow.nerves, 10)
    np.testing.assert_allclose(workflow.nerves[0].result.nerve.centerline, saved, atol=1e-3)
    ui.nerveTable.selectRow(0)
    ui.editButton.click()
    wait_until(lambda: not workflow.busy)
    test.assertEqual((workflow.active.name, len(workflow.active.clicks)), ("L5 left", 3))
    test.assertLess(misses(other_branch), 2)
