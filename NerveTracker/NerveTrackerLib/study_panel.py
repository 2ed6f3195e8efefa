"""Opening a study, the list of its series, and keeping the slice views on its slabs."""

from collections.abc import Callable
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from nerve_tracker.dicom import OpenChoiceError
from nerve_tracker.scene import Workflow
from nerve_tracker.scene.studies import studies_in

_FOLLOW_MS = 40


class StudyPanel:
    """`action` makes a function into a safe slot. The views also follow the slabs while other modules are open."""

    def __init__(self, ui: Any, workflow: Workflow, action: Callable[..., Callable[..., None]]) -> None:
        self._ui, self._workflow, self._list = ui, workflow, ui.seriesList
        self._rows: list[tuple] | None = None
        self._folder = ""
        ui.openButton.connect("clicked()", action(self._browse))
        self._list.connect("itemChanged(QListWidgetItem*)", action(self._on_tick, arguments=1))
        self._timer = qt.QTimer(self._list)
        self._timer.connect("timeout()", self._follow)
        self._timer.start(_FOLLOW_MS)

    def cleanup(self) -> None:
        self._timer.stop()

    def open(self, folder: str) -> None:
        self._folder = folder
        self._workflow.open_study(folder)

    def settle(self, error: OpenChoiceError) -> None:
        """Ask which series of the folder to trace, and open that."""
        dialog = qt.QInputDialog(slicer.util.mainWindow())
        dialog.windowTitle = _("Open study")
        dialog.setLabelText(_("No series is plainly the best. Choose the one to trace in:"))
        dialog.setComboBoxItems([" ".join(line.split()) for line in error.choices])
        chosen = dialog.exec_() and dialog.textValue()
        dialog.deleteLater()
        if chosen:
            self._workflow.open_study(self._folder, chosen.split()[:1])

    def refresh(self) -> None:
        study = self._workflow.study
        series, in_use = (study.series, study.in_use) if study else ([], [])
        rows = [(one.name, one.note, len(one.slabs), one in in_use, one in in_use[:1]) for one in series]
        if rows == self._rows:
            return
        blocked, self._rows = self._list.blockSignals(True), rows
        while self._list.count < len(rows):  # items stay, since one may be in the middle of its own signal
            self._list.addItem("")
        for n in range(self._list.count):
            self._list.item(n).setHidden(n >= len(rows))
        for n, (name, note, slabs, used, traced) in enumerate(rows):
            facts = [_("traced")] * traced + [_("{count} slabs").format(count=slabs)] * (slabs > 1) + [note]
            item = self._list.item(n)
            item.setText(f"{name}: {', '.join(facts)}")
            item.setToolTip(item.text())
            item.setFlags(qt.Qt.ItemIsUserCheckable | qt.Qt.ItemIsEnabled if slabs else qt.Qt.NoItemFlags)
            item.setCheckState(qt.Qt.Checked if used else qt.Qt.Unchecked)
        self._list.blockSignals(blocked)
        self._list.visible = bool(rows)
        self._list.setFixedHeight(len(rows) * self._list.sizeHintForRow(0) + 6 if rows else 0)

    def _browse(self) -> None:
        title = _("Choose the folder of a patient's DICOM files")
        if folder := qt.QFileDialog.getExistingDirectory(slicer.util.mainWindow(), title, self._folder):
            self.open(folder)

    def _on_tick(self, item: Any) -> None:
        rows, self._rows = self._rows or [], None  # a tick that is refused is written back
        self._workflow.use_series(rows[self._list.row(item)][0], item.checkState() == qt.Qt.Checked)

    def _follow(self) -> None:
        if slicer.mrmlScene.IsBatchProcessing() or not studies_in(slicer.mrmlScene):
            return
        if self._ui.openButton.isVisible() and (study := self._workflow.study):
            self._workflow.study_views.replace_sources(study)
        self._workflow.study_views.follow()
