"""Binds the module's controls to the workflow. It holds no rule of its own."""

import logging
import time
from collections.abc import Callable
from html import escape
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from nerve_tracker import NerveTrackerError, Settings, TrackResult
from nerve_tracker.dicom import OpenChoiceError
from nerve_tracker.scene import Step, Workflow, views
from nerve_tracker.scene.naming import LEVELS
from nerve_tracker.worker import WorkerError

from . import RESOURCES, messages
from .engine import Engine, EngineState
from .nerve_list import NerveList, show_in_slices
from .parameters import ParameterLink
from .sample import load_sample
from .study_panel import StudyPanel

_BUSY_TICK_MS, _IDLE_TICK_MS = 10, 100
_WAIT_SECONDS = 0.005  # each tick of a wait lets the worker's threads have the GIL
_LIST_SECONDS = 0.3
_LONG_SECONDS = 0.7  # work that ends sooner shows no progress bar, which would only flicker


class Panel:
    """The module's controls. A timer polls the workflow while the module is open, or still has work in hand."""

    def __init__(self, workflow: Workflow, engine: Engine, parameter_node: Callable[[], Any]) -> None:
        self.workflow, self.engine, self._parameter_node = workflow, engine, parameter_node
        self.widget = slicer.util.loadUI(str(RESOURCES / "UI" / "NerveTracker.ui"))
        self.widget.setMRMLScene(slicer.mrmlScene)
        self.ui = slicer.util.childWidgetVariables(self.widget)
        self._list = NerveList(self.ui, workflow, self._action)
        self.study = StudyPanel(self.ui, workflow, self._action)
        self._link: ParameterLink | None = None
        self._entered = self._ticking = self._loading = False
        self._problem: Exception | None = None
        self._logged: Exception | None = None
        self._shown: TrackResult | None = None
        self._edited_name = ""
        self._trimmed: TrackResult | None = None
        self._listed_at = self._idle_at = 0.0
        self._timer = qt.QTimer(self.widget)
        self._timer.connect("timeout()", self.tick)
        self._shortcuts: list[Any] = []
        self._connect()

    def enter(self) -> None:
        self._entered = True
        self.engine.start()
        self.attach()
        self._timer.start(_BUSY_TICK_MS)
        for shortcut in self._shortcuts:
            shortcut.enabled = True

    def exit(self) -> None:
        self._entered = False
        self.workflow.pointer.stop()
        for shortcut in self._shortcuts:
            shortcut.enabled = False

    def attach(self) -> None:
        """Take up the choices, and any draft, of a scene that is new to the panel."""
        self.detach()
        if self._entered:
            self._link = ParameterLink(self._parameter_node(), self.ui, self.workflow)
            self._action(self._link.sync)()
            self._action(self.workflow.resume)()

    def detach(self) -> None:
        if self._link:
            self._link.close()
        self._link = self._problem = None

    def cleanup(self) -> None:
        self._timer.stop()
        self.study.cleanup()
        self.detach()
        self.workflow.finish()
        for shortcut in self._shortcuts:
            shortcut.enabled = False
            shortcut.deleteLater()
        self._shortcuts = []

    def tick(self) -> None:
        """Let the workflow catch up, and show its state."""
        if self._ticking or slicer.mrmlScene.IsBatchProcessing():
            return
        self._ticking = True
        try:
            with slicer.util.RenderBlocker():  # a view that has waited long renders at every change of a node
                self._poll()
        except OpenChoiceError as error:
            self.study.settle(error)
        except NerveTrackerError as error:
            self._problem = error
        finally:
            self._ticking = False
        self._refresh()

    def _poll(self) -> None:
        workflow, state = self.workflow, self.engine.state
        self.engine.poll(_WAIT_SECONDS)
        if self.engine.state is EngineState.STARTING and state is EngineState.INSTALLING:
            workflow.retry()
        if self._link and self._entered:
            self._link.sync()
            if workflow.volume_node is None and not workflow.busy:
                workflow.choose(_obvious_volume())
        workflow.poll(_WAIT_SECONDS)
        if not (self._entered or workflow.busy or self._working):
            workflow.finish()
            self._timer.stop()
        interval = _BUSY_TICK_MS if workflow.active or workflow.pointer.placing or self._working else _IDLE_TICK_MS
        if self._timer.interval != interval:
            self._timer.interval = interval

    @property
    def _working(self) -> bool:
        return self.engine.state in (EngineState.INSTALLING, EngineState.STARTING)

    def _action(self, function: Callable[..., object], arguments: int = 0) -> Callable[..., None]:
        """A slot that shows a user's error in the panel, and the new state at once."""

        def slot(*values: Any) -> None:
            self._problem, self._listed_at = None, 0.0
            try:
                function(*values[:arguments])
            except NerveTrackerError as error:
                self._problem = error
            self.tick()

        return slot

    def _connect(self) -> None:
        ui, workflow = self.ui, self.workflow
        ui.levelCombo.addItems(["", *LEVELS])
        ui.levelCombo.lineEdit().placeholderText = _("Level, or any name")
        ui.levelCombo.lineEdit().connect("returnPressed()", ui.keepButton.click)
        ui.levelCombo.completer().setCaseSensitivity(qt.Qt.CaseSensitive)
        ui.trimRange.connect("valuesChanged(double,double)", self._action(workflow.trim, arguments=2))
        ui.detailsLabel.connect("linkActivated(QString)", self._action(self._jump_to_place, arguments=1))
        ui.volumeSelector.connect("nodeActivated(vtkMRMLNode*)", show_in_slices)
        ui.regionSelector.connect("nodeAddedByUser(vtkMRMLNode*)", self._action(workflow.fit_region, arguments=1))
        for button, function, key in (
            (ui.newButton, self._toggle_placing, "N"),
            (ui.addButton, self._toggle_adding, "A"),
            (ui.removeButton, workflow.remove_click, "Backspace"),
            (ui.keepButton, self._keep, "K"),
            (ui.undoButton, workflow.undo, "Ctrl+Z"),
            (ui.sampleButton, self._load_sample, None),
            (ui.engineButton, self._start_engine, None),
            (ui.cancelButton, self.engine.stop, None),
            (ui.retryButton, self._retry, None),
            (ui.resetButton, lambda: workflow.set_search(Settings()), None),
        ):
            # Focus left in a text box, or passed to one by a button that is disabled, would swallow the shortcuts.
            button.connect("clicked()", lambda: self.widget.setFocus())
            button.connect("clicked()", self._action(function))
            if key:
                button.toolTip += f" ({qt.QKeySequence(key).toString(qt.QKeySequence.NativeText)})"
                self._add_shortcut(key, button.click)
        self._add_shortcut("Escape", self._action(workflow.pointer.stop))

    def _add_shortcut(self, key: str, slot: Callable[..., None]) -> None:
        shortcut = qt.QShortcut(qt.QKeySequence(key), self.widget)
        shortcut.enabled = shortcut.autoRepeat = False
        shortcut.connect("activated()", slot)
        self._shortcuts.append(shortcut)

    def _toggle_placing(self) -> None:
        if self.workflow.step in (Step.FIRST_CLICK, Step.SECOND_CLICK) and self.workflow.pointer.placing:
            self.workflow.finish()
        elif self.may_track():
            self.workflow.start()
            show_in_slices(self.workflow.volume_node)

    def _toggle_adding(self) -> None:
        pointer = self.workflow.pointer
        (pointer.stop if pointer.placing else pointer.start)()

    def may_track(self) -> bool:
        question = _("Download numba and OpenCV now? NerveTracker needs them, once: up to 170 MB.")
        if (
            not self.engine.installed
            and not self._working
            and slicer.util.confirmYesNoDisplay(question, "NerveTracker")
        ):
            self.engine.install()
        self.engine.start()
        return self.engine.installed

    def _keep(self) -> None:
        side = self.ui.sideCombo.currentText if self.ui.sideCombo.currentIndex > 0 else ""
        level = self.ui.levelCombo.currentText.strip() or (self.workflow.active.name if self.workflow.active else "")
        with slicer.util.RenderBlocker():
            self.workflow.keep(f"{level} {side}")
        self._show_name("")  # a name left standing would soon be given to the wrong root

    def _show_name(self, name: str) -> None:
        level, _space, side = name.rpartition(" ")
        index = max(self.ui.sideCombo.findText(side), 0) if level else 0
        self.ui.sideCombo.currentIndex = index
        self.ui.levelCombo.setEditText(level if index else name)

    def _load_sample(self) -> None:
        self.ui.sampleButton.enabled, self._loading = False, True
        try:
            self.workflow.set_volume(load_sample())
        finally:
            self.ui.sampleButton.enabled, self._loading = True, False

    def _start_engine(self) -> None:
        if self.engine.installed:
            self._retry()
        else:
            self.engine.install()

    def _retry(self) -> None:
        self.engine.start()
        self.workflow.retry()

    def _jump_to_place(self, link: str) -> None:
        if self._shown:
            views.jump_slices(slicer.mrmlScene, messages.places(self._shown)[int(link)][0])

    def _refresh(self) -> None:
        ui, workflow, now = self.ui, self.workflow, time.monotonic()
        step, placing = workflow.step, workflow.pointer.placing
        seeding = placing and step in (Step.FIRST_CLICK, Step.SECOND_CLICK)
        ui.promptLabel.text = (
            _("Simulating the sample scan…") if self._loading else messages.prompt(workflow, self.engine)
        )
        ui.newButton.enabled = (
            step not in (Step.CHOOSE_SCAN, Step.OPENING) and self.engine.state is not EngineState.INSTALLING
        )
        ui.newButton.checked, ui.addButton.checked = seeding, placing and not seeding
        ui.newButton.text = _("Stop placing") if seeding else _("New nerve")
        ui.addButton.enabled = workflow.active is not None and not seeding
        ui.removeButton.enabled = workflow.active is not None
        ui.undoButton.enabled = workflow.can_undo
        if not workflow.busy:
            self._idle_at = now
        slow = now - self._idle_at > _LONG_SECONDS
        ui.keepButton.enabled = workflow.result is not None and not slow
        self._refresh_progress(slow)
        self._refresh_problem()
        edited = workflow.active.name if workflow.active and workflow.active.kept else ""
        if edited != self._edited_name:
            self._edited_name = edited
            self._show_name(edited)
        if workflow.result is not self._shown:
            self._shown, self._listed_at = workflow.result, 0.0
            self._refresh_result()
        if now - self._listed_at > _LIST_SECONDS:
            self._listed_at = now
            self._list.refresh()
            self.study.refresh()

    def _refresh_progress(self, slow: bool) -> None:
        ui, engine = self.ui, self.engine
        ready = engine.state is EngineState.READY
        ui.engineFrame.visible = not ready or slow
        doing = _("Opening…") if self.workflow.step is Step.OPENING else _("Tracking…")
        ui.engineLabel.text = doing if ready else messages.engine_status(engine)
        ui.progressBar.visible = ui.cancelButton.visible = ready or self._working
        share = engine.progress if engine.state is EngineState.STARTING else 0
        ui.progressBar.maximum, ui.progressBar.value = (100 if share else 0), round(100 * share)
        ui.engineButton.visible = not (ready or self._working)
        ui.engineButton.text = _("Start the tracker") if engine.installed else _("Install numba")

    def _refresh_problem(self) -> None:
        problem = self._problem or self.workflow.error
        text = escape(str(problem or "")).replace("\n", "<br>")
        if problem and problem is self.workflow.refused_pick:
            text = _("That point was not added.") + " " + text
        self.ui.problemLabel.text, self.ui.problemLabel.visible = text, bool(problem)
        self.ui.retryButton.visible = isinstance(self.workflow.error, WorkerError) and not self.workflow.busy
        failure = self.engine.error or problem
        if failure is not self._logged and hasattr(failure, "__notes__"):
            logging.warning("NerveTracker: %s\n%s", failure, "\n".join(failure.__notes__))  # type: ignore[union-attr]
        self._logged = failure

    def _refresh_result(self) -> None:
        ui, editing = self.ui, self.workflow.editing
        ui.detailsLabel.text = messages.details(self._shown) if self._shown else ""
        whole = editing.whole if editing else None
        ui.trimRange.enabled = bool(whole)
        if whole is self._trimmed and ui.trimRange.findChild("QSlider").sliderDown:
            return  # the handle is in the user's hand
        self._trimmed = whole
        blocked = ui.trimRange.blockSignals(True)
        ui.trimRange.setRange(0, whole.nerve.arc_mm[-1] if whole else 100)
        ui.trimRange.setValues(*(editing.trim.stretch(whole.nerve) if editing and whole else (0, 100)))
        ui.trimRange.blockSignals(blocked)


def _obvious_volume() -> Any:
    """The scan behind the red slice view."""
    composite = slicer.mrmlScene.GetSingletonNode("Red", "vtkMRMLSliceCompositeNode")
    node = composite and slicer.mrmlScene.GetNodeByID(composite.GetBackgroundVolumeID() or "")
    return node if node and node.GetClassName() == "vtkMRMLScalarVolumeNode" else None
