"""Binds the review's controls to `scene.Review`. It holds no rule of its own."""

import time
from collections.abc import Callable
from html import escape
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from nerve_tracker import NerveTrackerError
from nerve_tracker.report.files import holds_report
from nerve_tracker.scene.colouring import Colouring
from nerve_tracker.scene.measuring import segments_in
from nerve_tracker.scene.review import Review
from nerve_tracker.worker import Job

from . import RESOURCES, review_text

_BUSY_TICK_MS, _IDLE_TICK_MS = 10, 150
_WAIT_SECONDS = 0.005  # each tick of a wait lets the worker's threads have the GIL
_REFRESH_SECONDS = 0.1


class ReviewPanel:
    """Its timer runs in other modules too, so that a tube follows its segment in Segment Editor."""

    def __init__(self, review: Review, module_widget: Any) -> None:
        self.review, self._module_widget = review, module_widget
        self.widget = slicer.util.loadUI(str(RESOURCES / "UI" / "Review.ui"))
        self.ui = slicer.util.childWidgetVariables(self.widget)
        self._saving: Job | None = None
        self._status, self._folder = "", slicer.app.defaultScenePath
        self._items: dict[str, list[tuple[str, Any]]] = {}
        self._hidden: list[str] = []
        self._ticking, self._refreshed_at = False, 0.0
        self._timer = qt.QTimer(self.widget)
        self._timer.connect("timeout()", self.tick)
        self._timer.start(_IDLE_TICK_MS)
        self._connect()

    def cleanup(self) -> None:
        self._timer.stop()
        self.review.close()

    def tick(self) -> None:
        """Let the review catch up, and show its state."""
        if self._ticking or slicer.mrmlScene.IsBatchProcessing():
            return
        self._ticking = True
        try:
            busy = self.review.poll(_WAIT_SECONDS)
            if self._saving and self._saving.wait(_WAIT_SECONDS):
                self._end_saving(self._saving)
            self._hide_straightened_volumes()
            if self.widget.visible and not (busy and time.monotonic() - self._refreshed_at < _REFRESH_SECONDS):
                self._refresh()
        finally:
            self._ticking = False
        self._timer.interval = _BUSY_TICK_MS if busy or self._saving else _IDLE_TICK_MS

    def save_report(self, folder: str) -> None:
        """Start writing the report, after asking if the folder holds one."""
        nerve, question = self.review.nerve, _("This folder already holds a report. Replace it?")
        replace = holds_report(folder)
        if nerve and (not replace or slicer.util.confirmYesNoDisplay(question, "NerveTracker")):
            self._saving = self.review.measuring.save_report(
                nerve.node("volume"), folder, identify=self.ui.identifyBox.checked, overwrite=replace
            )
            self._folder, self._status = folder, _("Writing the report…")

    def _action(self, function: Callable[..., object], arguments: int = 0) -> Callable[..., None]:
        """A slot that shows a user's error in the panel, and the new state at once."""

        def slot(*values: Any) -> None:
            self._status, self._refreshed_at = "", 0.0
            self.review.measuring.retry()
            try:
                function(*values[:arguments])
            except NerveTrackerError as error:
                self._status = f"<b>{escape(str(error))}</b>"
            self.tick()

        return slot

    def _connect(self) -> None:
        ui, review = self.ui, self.review
        for combo, choose in (
            (ui.nerveCombo, review.choose),
            (ui.colouringCombo, lambda colouring: setattr(review.colours, "colouring", colouring)),
            (ui.otherCombo, lambda segment: review.measuring.set_other(*segment or [None])),
        ):
            chosen = lambda n, name=combo.objectName, choose=choose: choose(self._items[name][n][1])  # noqa: E731
            combo.connect("activated(int)", self._action(chosen, arguments=1))
        for button, function in (
            (ui.reviewButton, lambda: review.close() if review.is_open else review.open()),
            (ui.narrowingButton, lambda: self._jump("narrowing")),
            (ui.ganglionButton, lambda: self._jump("ganglion")),
            (ui.nearestButton, lambda: self._jump("nearest")),
            (ui.segmentButton, self._add_ganglion),
            (ui.saveButton, self._ask_for_folder),
        ):
            button.connect("clicked()", self._action(function))
        ui.placeSlider.connect("valueChanged(double)", self._action(review.go_to, arguments=1))
        ui.turnSlider.connect("valueChanged(double)", self._action(lambda to: setattr(review, "turn_deg", to), 1))
        ui.placeSlider.synchronizeSiblings = ui.turnSlider.synchronizeSiblings = ui.placeSlider.SynchronizeWidth
        ui.statusLabel.textInteractionFlags = qt.Qt.TextBrowserInteraction
        ui.statusLabel.openExternalLinks = True

    def _jump(self, place: str) -> None:
        self.review.go_to(self.review.places.get(place, self.review.at_mm))

    def _add_ganglion(self) -> None:
        if nerve := self.review.nerve:
            name = escape(self.review.measuring.add_ganglion(nerve).name)
            self._status = _("The segment {name} holds the ganglion.").format(name=f"<b>{name}</b>")

    def _ask_for_folder(self) -> None:
        if folder := qt.QFileDialog.getExistingDirectory(self.widget, _("Folder for the report"), self._folder):
            self.save_report(folder)

    def _end_saving(self, job: Job) -> None:
        self._saving = None
        if job.error:
            self._status = f"<b>{escape(str(job.error))}</b>"
        else:
            link = f'<a href="{escape(job.result().absolute().as_uri())}">{job.result().name}</a>'
            self._status = _("Saved {page} and its CSV tables.").format(page=link)

    def _hide_straightened_volumes(self) -> None:
        hidden = [node.GetID() for node in self.review.straightened_volumes]
        if hidden != self._hidden:
            self._hidden = hidden
            for selector in slicer.util.findChildren(self._module_widget, className="qMRMLNodeComboBox"):
                selector.sortFilterProxyModel().hiddenNodeIDs = hidden

    def _refresh(self) -> None:
        ui, review, self._refreshed_at = self.ui, self.review, time.monotonic()
        nerve, entry, other, places = review.nerve, review.entry, review.measuring.other, review.places
        self._fill(ui.nerveCombo, [(each.name, each) for each in review.measuring.nerves], nerve)
        segments = [(f"{each.name} ({each.node.GetName()})", each) for each in segments_in(review.scene)]
        self._fill(ui.otherCombo, [(_("Nothing"), None), *segments], other)
        colourings = {
            _("Nerve"): Colouring.OWN,
            _("Diameter"): Colouring.DIAMETER,
            _("Narrowing"): Colouring.NARROWING,
            _("Confidence"): Colouring.CONFIDENCE,
            _("Distance to the segment below"): Colouring.DISTANCE,
        }
        self._fill(ui.colouringCombo, list(colourings.items()), review.colours.colouring)

        walking = bool(review.is_open and entry)
        ui.reviewButton.checked = review.is_open
        ui.reviewButton.text = _("Back to my layout") if review.is_open else _("Open the review layout")
        for control in (ui.nerveCombo, ui.colouringCombo, ui.otherCombo):
            control.enabled = nerve is not None
        ui.reviewButton.enabled = nerve is not None and not review.workflow.busy
        ui.placeSlider.enabled = ui.turnSlider.enabled = walking
        for place in ("narrowing", "ganglion", "nearest"):
            getattr(ui, f"{place}Button").enabled = walking and place in places
        ui.segmentButton.enabled = "ganglion" in places
        measured = review.measuring.measured(nerve.node("volume")) if nerve else ([], {})
        ui.saveButton.enabled = bool(measured[0]) and not (self._saving or review.measuring.busy)
        ui.statusLabel.text, ui.statusLabel.visible = self._status, bool(self._status)
        ui.hereLabel.text = review_text.here(entry, review.at_mm) if entry and walking else "–"
        if entry:
            _set_slider(ui.placeSlider, review.at_mm, entry.measures.length_mm)
            _set_slider(ui.turnSlider, review.turn_deg, 180)
        shown = review.sides or ([entry] if entry else [])
        ui.figuresLabel.text = review_text.figures(shown) if shown else ""
        ui.levelsLabel.text = review_text.levels(*measured)
        if error := review.error:
            ui.findingsLabel.text = f"<b>{escape(str(error))}</b>"
        elif entry:
            ui.findingsLabel.text = review_text.findings(entry)
        else:
            ui.findingsLabel.text = _("Measuring…") if nerve else _("Trace a nerve first. Its measures appear here.")

    def _fill(self, combo: Any, items: list[tuple[str, Any]], chosen: object) -> None:
        if items != self._items.get(combo.objectName):
            self._items[combo.objectName] = items
            combo.clear()
            combo.addItems([text for text, _value in items])
        combo.currentIndex = next((n for n, (_text, value) in enumerate(items) if value == chosen), -1)


def _set_slider(slider: Any, value: float, maximum: float) -> None:
    blocked = slider.blockSignals(True)
    if abs(slider.maximum - maximum) + abs(slider.value - value) > 0.11:  # or a number being typed would be rewritten
        slider.maximum, slider.value = maximum, value
    slider.blockSignals(blocked)
