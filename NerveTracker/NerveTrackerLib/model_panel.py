"""Binds the Trained model section to `Training` and to the workflow. It holds no rule of its own."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from nerve_tracker import NerveTrackerError, load_model
from nerve_tracker.exemplars.localities import MOST_LOCALITIES
from nerve_tracker.scene import Step, labelled, merging
from nerve_tracker.scene.models import models_in
from nerve_tracker.scene.training import Stage, Training

from . import RESOURCES
from .canals import load_canals
from .exemplar_list import ExemplarList, summary
from .nerve_list import show_in_slices
from .panel import Panel

_BUSY_TICK_MS, _IDLE_TICK_MS = 20, 250
_WAIT_SECONDS = 0.005  # each tick of a wait lets the worker's threads have the GIL


class ModelPanel:
    """A collapsed section of the panel. Its timer runs while it is open, or has work in hand."""

    def __init__(self, panel: Panel, training: Training) -> None:
        self._panel, self._workflow, self.training = panel, panel.workflow, training
        self.widget = slicer.util.loadUI(str(RESOURCES / "UI" / "TrainedModels.ui"))
        self.ui = ui = slicer.util.childWidgetVariables(self.widget)
        layout = panel.widget.layout()
        layout.insertWidget(layout.indexOf(panel.ui.advancedSection), self.widget)
        ui.scanSelector.setMRMLScene(slicer.mrmlScene)
        ui.localitiesBox.maximum = MOST_LOCALITIES
        self._list = ExemplarList(ui.exemplarTable, training)
        self._segments, self._models, self._first, self._second = map(
            _Choice, (ui.segmentCombo, ui.modelCombo, ui.firstCombo, ui.secondCombo)
        )
        self._problem: NerveTrackerError | None = None
        self._loading = False
        self._timer = qt.QTimer(self.widget)
        self._timer.connect("timeout()", self.tick)
        ui.modelsSection.connect("contentsCollapsed(bool)", self._action(training.view.clear))
        ui.exemplarTable.connect("cellClicked(int,int)", self._action(self._show_exemplar))
        ui.modelCombo.connect("activated(int)", self._action(lambda: training.choose(self._models.chosen)))
        for button, function in (
            (ui.canalsButton, self._load_canals),
            (ui.addPairButton, self._add),
            (ui.removePairButton, self._remove),
            (ui.trainButton, self._train),
            (ui.stopButton, training.cancel),
            (ui.loadButton, self._load),
            (ui.saveButton, self._save),
            (ui.segmentButton, self._toggle_placing),
            (ui.mergeButton, self._merge),
        ):
            button.connect("clicked()", lambda: self.widget.setFocus())  # a text box would swallow the shortcuts
            button.connect("clicked()", self._action(function))

    def enter(self) -> None:
        self._timer.start(_IDLE_TICK_MS)

    def exit(self) -> None:
        self.training.view.clear()

    def detach(self) -> None:
        """Drop what belongs to the scene that is closing."""
        self.training.cancel()
        self.training.view.clear()
        self._problem = self.training.error = None

    def cleanup(self) -> None:
        self._timer.stop()
        self.detach()

    def tick(self) -> None:
        training = self.training
        if self._loading or slicer.mrmlScene.IsBatchProcessing():
            return
        training.poll(_WAIT_SECONDS)
        shown = training.view.shown
        if shown and (self._workflow.pointer.placing or self._workflow.active or not shown.exists):
            training.view.clear()  # clicks must be made on the scan that is segmented
        if self.ui.trainButton.visible:
            self._refresh()
        elif not training.busy:
            self._timer.stop()
            return
        self._timer.start(_BUSY_TICK_MS if training.busy else _IDLE_TICK_MS)

    def _action(self, function: Callable[[], object]) -> Callable[..., None]:
        def slot(*values: Any) -> None:
            self._problem = self.training.error = None
            try:
                function()
            except NerveTrackerError as error:
                self._problem = error
            self.tick()
            self._timer.start()

        return slot

    def _load_canals(self) -> None:
        self.training.view.clear()
        label, self.ui.canalsButton.text = self.ui.canalsButton.text, _("Simulating…")
        self.ui.modelsSection.enabled, self._loading = False, True
        try:
            self._workflow.set_volume(load_canals()[0])
        finally:
            self.ui.modelsSection.enabled, self._loading, self.ui.canalsButton.text = True, False, label

    def _add(self) -> None:
        labelled.enlist(labelled.Labelled(self.ui.scanSelector.currentNode(), *self._segments.chosen))

    def _remove(self) -> None:
        self.training.view.clear()
        labelled.delist(slicer.mrmlScene, self._list.selected)

    def _show_exemplar(self) -> None:
        view, chosen = self.training.view, self._list.selected
        if chosen is None or chosen == view.shown:
            view.clear()
            self.ui.exemplarTable.clearSelection()
            return
        self._workflow.finish()
        trial = self.training.trials.get(chosen)
        view.show(chosen, trial.match if trial else None)

    def _train(self) -> None:
        if self._panel.may_track():
            self.training.start(localities=self.ui.localitiesBox.value or None)

    def _load(self) -> None:
        if path := qt.QFileDialog.getOpenFileName(self.widget, _("Load a model"), "", _filters()):
            self.training.use(load_model(path), Path(path).stem)

    def _save(self) -> None:
        node, model = self.training.model_node, self.training.model
        path = qt.QFileDialog.getSaveFileName(self.widget, _("Save the model"), "model.ntmodel", _filters())
        if path and node and model:
            model.save(path)
            node.SetName(Path(path).stem)

    @property
    def _placing(self) -> bool:
        workflow = self._workflow
        seeding = workflow.pointer.placing and workflow.step in (Step.FIRST_CLICK, Step.SECOND_CLICK)
        return seeding and workflow.model_node is not None

    def _toggle_placing(self) -> None:
        if self._placing:
            self._workflow.finish()
        elif self._panel.may_track():
            self.training.view.clear()
            self._workflow.start(self.training.model_node)
            show_in_slices(self._workflow.volume_node)
            _scroll_to(self._panel.ui.promptLabel)

    def _merge(self) -> None:
        nerves = [self._first.chosen, self._second.chosen]
        self._workflow.finish()
        merging.merge(nerves).segmentation_node.CreateClosedSurfaceRepresentation()
        for nerve in nerves:
            self._workflow.set_visible(nerve, False)

    def _refresh(self) -> None:
        ui, training, scene = self.ui, self.training, slicer.mrmlScene
        stages = {
            Stage.READING: _("Reading the exemplars"),
            Stage.COMPILING: _("Preparing: %p%"),
            Stage.TRAINING: _("Training: %p%"),
            Stage.VALIDATING: _("Leaving each out in turn: %p%"),
        }
        ui.trainingBar.visible = ui.stopButton.visible = training.busy
        ui.trainingBar.format, ui.trainingBar.value = stages.get(training.stage, ""), round(100 * training.progress)
        self._list.refresh()
        self._segments.offer(labelled.segments_in(scene))
        self._models.offer([(node.GetName(), node) for node in models_in(scene)])
        self._models.choose(training.model_node)
        nerves = [(nerve.name, nerve) for nerve in self._workflow.nerves]
        self._first.offer(nerves)
        self._second.offer([pair for pair in nerves if pair[1] != self._first.chosen])
        problem, model = self._problem or training.error, None
        try:
            model = training.model
        except NerveTrackerError as error:  # stored by a newer release
            problem = error
        ui.modelProblemLabel.text, ui.modelProblemLabel.visible = str(problem or ""), bool(problem)
        ui.summaryLabel.text, ui.summaryLabel.visible = summary(model, training) if model else "", bool(model)
        ui.addPairButton.enabled = bool(ui.scanSelector.currentNode() and self._segments.chosen)
        ui.removePairButton.enabled = self._list.selected is not None
        ui.trainButton.enabled = ui.exemplarTable.rowCount > 0 and not training.busy
        ui.saveButton.enabled = ui.modelCombo.enabled = bool(model)
        ui.segmentButton.enabled = bool(model) and self._workflow.step is not Step.CHOOSE_SCAN
        ui.segmentButton.checked = self._placing
        ui.mergeButton.enabled = ui.firstCombo.enabled = ui.secondCombo.enabled = len(nerves) > 1


class _Choice:
    """A combo box of named values, which keeps its choice while the list changes."""

    def __init__(self, combo: Any) -> None:
        self._combo = combo
        self._options: list[tuple[str, Any]] = []

    @property
    def chosen(self) -> Any:
        return self._options[self._combo.currentIndex][1] if self._options else None

    def offer(self, options: Sequence[tuple[str, Any]]) -> None:
        if options != self._options:
            chosen, self._options = self.chosen, list(options)
            self._combo.clear()
            self._combo.addItems([name for name, _value in options])
            self.choose(chosen)

    def choose(self, wanted: Any) -> None:
        for index, (_name, value) in enumerate(self._options):
            if value == wanted and index != self._combo.currentIndex:
                self._combo.currentIndex = index


def _filters() -> str:
    return _("NerveTracker models (*.ntmodel);;All files (*)")


def _scroll_to(widget: Any) -> None:
    area = widget
    while area and not isinstance(area, qt.QScrollArea):
        area = area.parent()
    if area:
        area.ensureWidgetVisible(widget)
