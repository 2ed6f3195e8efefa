"""The desktop half of interfaces.py: the delay from click to picture, and the longest stalls of the event loop."""

import tempfile
import time

import numpy as np
import qt
import slicer

from nerve_tracker import Volume, phantoms
from nerve_tracker.scene import markups, views
from nerve_tracker.scene.scan import add_volume
from NerveTrackerLib.engine import EngineState
from NerveTrackerLib.self_test import click_in_slice


class Clock:
    """Notes each turn of the event loop, and the time that the views spend rendering."""

    def __init__(self):
        layout = slicer.app.layoutManager()
        self.views = [layout.threeDWidget(0).threeDView()]
        self.views += [layout.sliceWidget(name).sliceView() for name in layout.sliceViewNames()]
        self.rendering, self.turns = 0.0, []
        for view in self.views:
            view.renderWindow().AddObserver("StartEvent", lambda *event: self._count(-1))
            view.renderWindow().AddObserver("EndEvent", lambda *event: self._count(1))

    def _count(self, sign):
        self.rendering += sign * time.perf_counter()

    def now(self):
        """The time, and the time without rendering."""
        return time.perf_counter() - np.array([0, self.rendering])

    def run_until(self, condition):
        loop, timer = qt.QEventLoop(), qt.QTimer()
        self.turns.append([self.now()])
        timer.connect("timeout()", lambda: (self.turns[-1].append(self.now()), condition() and loop.quit()))
        timer.start(2)
        loop.exec_()
        timer.stop()

    def rest(self, seconds):
        end = time.perf_counter() + seconds
        self.run_until(lambda: time.perf_counter() > end)

    def report_stall(self, what):
        report(f"longest stall, {what}", np.concatenate([np.diff(run, axis=0) for run in self.turns]), np.max)
        self.turns = []


def report(what, times, summary=np.median):
    print("{:<52} {:.3f} s; {:.3f} s without rendering".format(what, *summary(times, axis=0)), flush=True)


def run():
    logic, roots, clock = slicer.util.getModuleLogic("NerveTracker"), phantoms.lumbar_scan().nerves, Clock()
    logic.installDependencies()
    panel, workflow, scan = slicer.util.getModuleWidget("NerveTracker").panel, logic.workflow, logic.loadSample()
    slicer.util.selectModule("NerveTracker")
    clock.rest(1)
    clock.turns = []
    clock.run_until(lambda: logic.engine.state is EngineState.READY)
    clock.report_stall("first compilation")

    panel.ui.newButton.click()
    report("second click to picture, median", [trace(panel, root, clock) for root in roots * 2])
    clock.report_stall("tracing and keeping")

    workflow.finish()
    seeds, times = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLMarkupsFiducialNode"), []
    for root in roots:
        markups.write_points(seeds, root.seeds)
        clock.rest(0.5)
        start = clock.now()
        logic.track(scan, seeds)
        times.append(clock.now() - start)
    report("logic.track, median", times)
    time_review(logic, scan, clock)
    time_models(logic, clock)
    time_large_scan(panel, clock)


def trace(panel, root, clock):
    """Click twice and keep the nerve. Returns the delay from the second click to the picture."""
    click_in_slice(root.seeds[0])
    views.jump_slices(slicer.mrmlScene, root.seeds[1])
    clock.rest(1)
    start = clock.now()
    click_in_slice(root.seeds[1])
    clock.run_until(lambda: panel.workflow.result or panel.workflow.error)
    for view in clock.views:
        view.forceRender()
    delay = clock.now() - start
    clock.rest(0.5)
    qt.QTimer.singleShot(10, panel.ui.keepButton.click)
    clock.rest(0.5)
    return delay


def time_large_scan(panel, clock):
    slicer.mrmlScene.Clear()
    sample = phantoms.lumbar_scan()
    array = sample.volume.array
    array = np.pad(array, [(0, size - now) for size, now in zip((300, 512, 512), array.shape, strict=True)])
    scan = add_volume(slicer.mrmlScene, Volume(array, sample.volume.ijk_to_ras), "large")
    slicer.util.setSliceViewerLayers(background=scan, fit=True)
    panel.ui.volumeSelector.setCurrentNode(scan)
    clock.rest(1)
    panel.ui.newButton.click()
    clock.rest(1)
    report("click to picture, first nerve in 512×512×300", [trace(panel, sample.nerves[0], clock)])


def time_call(what, clock, call, *arguments):
    start = clock.now()
    answer = call(*arguments)
    report(what, [clock.now() - start])
    return answer


def time_review(logic, scan, clock):
    widget = slicer.util.getModuleWidget("NerveTracker")
    ui = widget.reviewPanel.ui
    widget.tabs.setCurrentWidget(widget.reviewPanel.widget)
    clock.rest(3)
    for what, step in (
        ("opening the review", ui.reviewButton.click),
        ("moving along the nerve", lambda: setattr(ui.placeSlider, "value", 20)),
    ):
        clock.turns = []
        qt.QTimer.singleShot(10, step)
        clock.rest(3)
        clock.report_stall(what)
    widget.tabs.setCurrentWidget(widget.panel.widget)
    with tempfile.TemporaryDirectory() as folder:
        time_call(f"logic.saveReport, {len(logic.nerves())} nerves", clock, logic.saveReport, scan, folder)


def time_models(logic, clock):
    slicer.mrmlScene.Clear()
    scan, ends = logic.loadCanals()
    logic.segment(scan, ends, logic.train())  # compiles
    model = time_call("logic.train, 7 canals", clock, logic.train)
    time_call("logic.segment", clock, logic.segment, scan, ends, model)


try:
    run()
finally:
    slicer.util.exit()
