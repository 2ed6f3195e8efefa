"""The 3D Slicer module. Its panel is in NerveTrackerLib, and its methods and rules are in nerve_tracker."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import qt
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

from nerve_tracker import Model, Settings, Trial
from nerve_tracker.measures import Measures
from nerve_tracker.scene import SceneNerve, Tracker, TrackOutput, Workflow
from nerve_tracker.scene.labelled import Labelled
from nerve_tracker.scene.merging import merge
from nerve_tracker.scene.review import Review
from nerve_tracker.scene.training import Training
from nerve_tracker.scene.views import restore_view_names
from nerve_tracker.worker import MissingPackageError
from NerveTrackerLib.canals import load_canals
from NerveTrackerLib.engine import Engine, new_worker
from NerveTrackerLib.review_panel import ReviewPanel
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
            "The tracker follows Adrian Dalca's thesis on segmenting nerve bundles (MIT, 2012). "
            "Trained models follow Noble and Dawant (2011)."
        )
        if not slicer.app.commandOptions().noMainWindow:
            slicer.app.connect("startupCompleted()", register_sample)


class NerveTrackerWidget(ScriptedLoadableModuleWidget, VTKObservationMixin):
    def __init__(self, parent: Any = None) -> None:
        VTKObservationMixin.__init__(self)
        ScriptedLoadableModuleWidget.__init__(self, parent)

    def setup(self) -> None:
        """Never prompts and starts nothing, since `getModuleLogic` calls it too."""
        from NerveTrackerLib.model_panel import ModelPanel
        from NerveTrackerLib.panel import Panel  # its parameters need node classes that load after this file

        super().setup()
        self.logic = NerveTrackerLogic()
        self.panel = Panel(self.logic.workflow, self.logic.engine, self.logic.getParameterNode)
        self.modelPanel = ModelPanel(self.panel, self.logic.training)
        self.reviewPanel = ReviewPanel(self.logic.review, self.parent)
        self.tabs = qt.QTabWidget()
        self.tabs.addTab(self.panel.widget, _("Trace"))
        self.tabs.addTab(self.reviewPanel.widget, _("Review"))
        self.tabs.connect("currentChanged(int)", self.onTabChanged)
        self.layout.addWidget(self.tabs)
        scene = slicer.mrmlScene
        self.addObserver(scene, scene.StartCloseEvent, self.onSceneClosing)
        self.addObserver(scene, scene.EndCloseEvent, self.onSceneReplaced)
        self.addObserver(scene, scene.EndImportEvent, self.onSceneReplaced)
        if self.parent.isEntered:  # after Reload
            self.enter()

    def enter(self) -> None:
        self.panel.enter()
        self.modelPanel.enter()

    def exit(self) -> None:
        self.panel.exit()
        self.modelPanel.exit()

    def cleanup(self) -> None:
        self.removeObservers()
        self.reviewPanel.cleanup()
        self.panel.cleanup()
        self.modelPanel.cleanup()
        self.logic.engine.stop()

    def onTabChanged(self, index: int) -> None:
        for n in range(self.tabs.count):  # or the taller tab would give both a scroll bar
            height = qt.QSizePolicy.Preferred if n == index else qt.QSizePolicy.Ignored
            self.tabs.widget(n).setSizePolicy(qt.QSizePolicy.Preferred, height)
        self.logic.workflow.pointer.stop()
        self.logic.review.measuring.retry()
        if self.tabs.widget(index) != self.reviewPanel.widget:
            self.logic.review.close()

    def onSceneClosing(self, *event: Any) -> None:
        self.logic.review.close()
        self.panel.detach()
        self.modelPanel.detach()
        self.logic.workflow.set_volume(None)

    def onSceneReplaced(self, *event: Any) -> None:
        restore_view_names(slicer.mrmlScene)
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
        self.workflow = Workflow(slicer.mrmlScene, Tracker(self.engine.worker, _dicom_file))
        """Each step that the panel offers."""
        self.review = Review(self.workflow)
        self.training = Training(slicer.mrmlScene, new_worker(self.engine.folder))

    def openStudy(self, source: Any, series: Sequence[str] = ()) -> Any:
        """Open a DICOM folder, or the study of a volume that the DICOM module loaded. Returns the node to track in."""
        if isinstance(source, str | Path):
            self.workflow.open_study(source, series)
        else:
            self.workflow.choose(source)
        self.workflow.wait()
        return self.workflow.volume_node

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
        self._requireNumba()
        with slicer.util.RenderBlocker():
            return self.workflow.tracker.track(volumeNode, seedsNode, picksNode, name, settings, regionNode)

    def train(self, exemplars: Iterable[tuple] | None = None, localities: int | None = None) -> Model:
        """Learn from (volumeNode, segmentationNode, segmentId) triples, or from the panel's list."""
        self._requireNumba()
        return self.training.train(exemplars, localities)

    def validate(self, exemplars: Iterable[tuple] | None = None, localities: int | None = None) -> list[Trial]:
        """Train, then segment each exemplar with a model of the others, and score that."""
        self._requireNumba()
        return self.training.validate(exemplars, localities)

    def segment(self, volumeNode: Any, endsNode: Any, model: Model | None = None, name: str = "") -> TrackOutput:
        """Segment a model's structure between two points, and add it to the scene. By default, the panel's model."""
        self._requireNumba()
        with slicer.util.RenderBlocker():
            return self.workflow.tracker.track(volumeNode, endsNode, name=name, model=self.training.required(model))

    def merge(self, nerves: Iterable[SceneNerve], name: str = "") -> Labelled:
        """Add a segmentation that holds the nerves as one segment."""
        return merge(list(nerves), name)

    def measure(self, nerve: SceneNerve | TrackOutput) -> Measures:
        """The figures of a nerve as it is now, with any retouching of its segment, in world millimetres."""
        self.workflow.wait()
        return self.review.measuring.wait(nerve.sceneNerve if isinstance(nerve, TrackOutput) else nerve).measures

    def saveReport(self, volumeNode: Any, folder: str | Path, identify: bool = False, overwrite: bool = False) -> Path:
        """Write the page and the tables on all nerves of a scan into a folder, and return the page's path."""
        self.workflow.wait()
        job = self.review.measuring.save_report(volumeNode, folder, identify=identify, overwrite=overwrite)
        return Path(job.result())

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

    def loadCanals(self) -> tuple[Any, Any]:
        """List seven simulated canals as exemplars. Returns the volume node of a new one, and a node with its ends."""
        return load_canals()

    def _requireNumba(self) -> None:
        if not self.engine.installed:
            raise MissingPackageError(
                'numba is not installed. Call slicer.util.getModuleLogic("NerveTracker").installDependencies() once.'
            )


def _dicom_file(instance_uid: str) -> str:
    database = getattr(slicer, "dicomDatabase", None)
    return str(database.fileForInstance(instance_uid)) if database and database.isOpen else ""


class NerveTrackerTest(ScriptedLoadableModuleTest):
    def setUp(self) -> None:
        slicer.mrmlScene.Clear()

    def test_panel_traces_keeps_undoes_saves_and_reopens(self) -> None:
        from NerveTrackerLib.self_test import trace_a_fork

        trace_a_fork(self)
