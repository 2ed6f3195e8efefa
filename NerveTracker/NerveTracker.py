"""The 3D Slicer module. Its panel is in NerveTrackerLib, and its methods and rules are in nerve_tracker."""

import sys
from typing import Any

import slicer
from slicer.i18n import tr as _
from slicer.i18n import translate
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleLogic,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)
from slicer.util import VTKObservationMixin

from nerve_tracker import Settings
from nerve_tracker.scene import SceneNerve, Tracker, TrackOutput, Workflow
from nerve_tracker.worker import MissingPackageError
from NerveTrackerLib.engine import Engine
from NerveTrackerLib.sample import load_sample, register_sample


class NerveTracker(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = _("Nerve Tracker")
        parent.categories = [translate("qSlicerAbstractCoreModule", "Segmentation")]
        parent.dependencies = ["Markups", "Models", "Segmentations", "SampleData"]
        parent.contributors = ["The NerveTracker contributors"]
        parent.helpText = _(
            "<p>Segments a spinal nerve root and its ganglion in MRI from two clicks.</p>"
            "<ol><li>Press <b>New nerve</b> (N) and click twice on a nerve, about 1 cm apart.</li>"
            "<li>If the tracker is in doubt, click on the correct tract. Drag any point to correct it.</li>"
            "<li>Name the nerve and press <b>Keep</b> (K). The next two clicks trace the next one.</li></ol>"
            "<p>A adds a point, Backspace removes the last, Ctrl+Z undoes, and Esc stops placing.</p>"
            "<p>This is research software, not a medical device.</p>"
        )
        parent.acknowledgementText = _(
            "The tracker follows Adrian Dalca's thesis on segmenting nerve bundles (MIT, 2012)."
        )
        if not slicer.app.commandOptions().noMainWindow:
            slicer.app.connect("startupCompleted()", register_sample)


class NerveTrackerWidget(ScriptedLoadableModuleWidget, VTKObservationMixin):
    def __init__(self, parent: Any = None) -> None:
        VTKObservationMixin.__init__(self)
        ScriptedLoadableModuleWidget.__init__(self, parent)

    def setup(self) -> None:
        """Never prompts and starts nothing, since `getModuleLogic` calls it too."""
        from NerveTrackerLib.panel import Panel  # its parameters need node classes that load after this file

        super().setup()
        self.logic = NerveTrackerLogic()
        self.panel = Panel(self.logic.workflow, self.logic.engine, self.logic.getParameterNode)
        self.layout.addWidget(self.panel.widget)
        scene = slicer.mrmlScene
        self.addObserver(scene, scene.StartCloseEvent, self.onSceneClosing)
        self.addObserver(scene, scene.EndCloseEvent, self.onSceneReplaced)
        self.addObserver(scene, scene.EndImportEvent, self.onSceneReplaced)
        if self.parent.isEntered:  # after Reload
            self.enter()

    def enter(self) -> None:
        self.panel.enter()

    def exit(self) -> None:
        self.panel.exit()

    def cleanup(self) -> None:
        self.removeObservers()
        self.panel.cleanup()
        self.logic.engine.stop()

    def onSceneClosing(self, *event: Any) -> None:
        self.panel.detach()
        self.logic.workflow.set_volume(None)

    def onSceneReplaced(self, *event: Any) -> None:
        self.panel.attach()

    def onReload(self) -> None:
        """Slicer reloads this file only, so the packages behind it are forgotten first."""
        self.cleanup()
        for name in [name for name in sys.modules if name.split(".")[0] in ("nerve_tracker", "NerveTrackerLib")]:
            del sys.modules[name]
        super().onReload()


class NerveTrackerLogic(ScriptedLoadableModuleLogic):
    """For scripts. Calls block until they are done, and never open a dialog. See docs/scripting.md."""

    def __init__(self) -> None:
        super().__init__()
        self.engine = Engine()
        self.workflow = Workflow(slicer.mrmlScene, Tracker(self.engine.worker))
        """Each step that the panel offers."""

    def track(
        self,
        volumeNode: Any,
        seedsNode: Any,
        picksNode: Any = None,
        name: str = "",
        settings: Settings | None = None,
        regionNode: Any = None,
    ) -> TrackOutput:
        """Segment the nerve through two seeds and any picks, and add it to the scene."""
        if not self.engine.installed:
            raise MissingPackageError(
                'numba is not installed. Call slicer.util.getModuleLogic("NerveTracker").installDependencies() once.'
            )
        return self.workflow.tracker.track(volumeNode, seedsNode, picksNode, name, settings, regionNode)

    def nerves(self) -> list[SceneNerve]:
        """Every nerve in the scene, oldest first."""
        return self.workflow.nerves

    def installDependencies(self) -> None:
        """Download numba into a private folder, unless it is there. Slicer's own packages stay as they are."""
        if not self.engine.installed:
            job = self.engine.install()
            job.wait()
            self.engine.poll()
            job.result()

    def loadSample(self) -> Any:
        """Add the simulated lumbar scan to the scene, and return its volume node."""
        return load_sample()


class NerveTrackerTest(ScriptedLoadableModuleTest):
    def setUp(self) -> None:
        slicer.mrmlScene.Clear()

    def test_panel_traces_keeps_undoes_saves_and_reopens(self) -> None:
        from NerveTrackerLib.self_test import trace_a_fork

        trace_a_fork(self)
