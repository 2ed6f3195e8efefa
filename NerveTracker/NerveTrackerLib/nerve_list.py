"""The list of the scene's nerves."""

from collections.abc import Callable
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from nerve_tracker import NerveTrackerError
from nerve_tracker.scene import SceneNerve, Workflow, views
from nerve_tracker.scene.studies import study_of
from nerve_tracker.scene.study_views import StudyViews

from . import messages

_EYE, _NAME, _LENGTH, _NOTE = range(4)


class NerveList:
    """Shows, hides, renames, jumps to, edits and deletes nerves. `action` makes a function into a safe slot."""

    def __init__(self, ui: Any, workflow: Workflow, action: Callable[..., Callable[..., None]]) -> None:
        self._ui, self._workflow, self._table = ui, workflow, ui.nerveTable
        self._nerves: list[SceneNerve] = []
        self._rows: list[tuple] = []
        self._lengths: dict[tuple, str] = {}
        header = self._table.horizontalHeader()
        header.setSectionResizeMode(qt.QHeaderView.ResizeToContents)
        header.setSectionResizeMode(_NAME, qt.QHeaderView.Stretch)
        self._table.connect("cellClicked(int,int)", action(self._on_click, arguments=2))
        self._table.connect("cellChanged(int,int)", action(self._on_change, arguments=2))
        self._table.connect("itemSelectionChanged()", self._enable_buttons)
        ui.jumpButton.connect("clicked()", action(lambda: self._jump_to(self._selected)))
        ui.editButton.connect("clicked()", action(self._edit))
        ui.renameButton.connect("clicked()", lambda: self._table.editItem(self._table.item(self._row, _NAME)))
        ui.deleteButton.connect("clicked()", action(lambda: workflow.delete(self._selected)))
        self._enable_buttons()

    def refresh(self) -> None:
        """Rewrite the rows that changed, whichever module changed them."""
        nerves, active = self._workflow.nerves, self._workflow.active
        self._lengths = {key: self._lengths.get(key) or _length(key[0]) for key in map(_shape_key, nerves)}
        rows = [
            (nerve.visible, nerve.name, nerve.color, length, messages.note(nerve, nerve == active))
            for nerve, length in zip(nerves, self._lengths.values(), strict=True)
        ]
        if (nerves, rows) == (self._nerves, self._rows):
            return
        blocked = self._table.blockSignals(True)
        if nerves[: len(self._nerves)] != self._nerves:
            self._table.clearSelection()  # or the selection would pass to another nerve
        self._table.rowCount = len(rows)
        for n, row in enumerate(rows):
            if self._rows[n : n + 1] != [row]:
                self._write_row(n, *row)
        self._table.blockSignals(blocked)
        self._nerves, self._rows = nerves, rows
        self._enable_buttons()

    @property
    def _row(self) -> int:
        chosen = self._table.selectionModel().selectedRows()
        return int(chosen[0].row()) if chosen else -1

    @property
    def _selected(self) -> SceneNerve:
        return self._nerves[self._row]

    def _enable_buttons(self) -> None:
        for button in (self._ui.jumpButton, self._ui.editButton, self._ui.renameButton, self._ui.deleteButton):
            button.enabled = self._row >= 0

    def _write_row(self, row: int, visible: bool, name: str, color: tuple, length: str, note: str) -> None:
        eye, label, size, remark = (qt.QTableWidgetItem(text) for text in ("", name, length, note))
        eye.setIcon(qt.QIcon(":/Icons/Small/SlicerVisible.png" if visible else ":/Icons/Small/SlicerInvisible.png"))
        eye.setToolTip(_("Hide this nerve") if visible else _("Show this nerve"))
        label.setData(qt.Qt.DecorationRole, qt.QColor.fromRgbF(*color))
        size.setTextAlignment(qt.Qt.AlignRight | qt.Qt.AlignVCenter)
        for column, item in enumerate((eye, label, size, remark)):
            if column != _NAME:
                item.setFlags(qt.Qt.ItemIsEnabled | qt.Qt.ItemIsSelectable)
            self._table.setItem(row, column, item)

    def _on_click(self, row: int, column: int) -> None:
        if column == _EYE:
            self._workflow.set_visible(self._nerves[row], not self._nerves[row].visible)

    def _on_change(self, row: int, column: int) -> None:
        name, self._rows[row] = self._table.item(row, _NAME).text(), ()  # the row shows the name as it is stored
        if name.strip():
            self._workflow.rename(self._nerves[row], name)

    def _edit(self) -> None:
        nerve = self._selected
        self._workflow.edit(nerve)
        self._jump_to(nerve)

    def _jump_to(self, nerve: SceneNerve) -> None:
        result, clicks = nerve.result, nerve.clicks
        show_in_slices(nerve.node("volume"))
        if result:
            views.frame(slicer.mrmlScene, result.nerve.centerline)
        for point in (result.nerve.centerline if result and not len(clicks) else clicks)[:1]:
            views.jump_slices(slicer.mrmlScene, point)


def show_in_slices(volume_node: Any) -> None:
    """Put a scan behind the slice views, unless one shows it already: clicks must be made on what is tracked."""
    composites = slicer.util.getNodesByClass("vtkMRMLSliceCompositeNode")
    layers = [layer for c in composites for layer in (c.GetBackgroundVolumeID(), c.GetForegroundVolumeID())]
    if study := study_of(volume_node):
        if study.in_use and not any(slab.GetID() in layers for slab in study.in_use[0].slabs):
            StudyViews(slicer.mrmlScene).show(study)
    elif volume_node and volume_node.GetID() not in layers:
        slicer.util.setSliceViewerLayers(background=volume_node, fit=True)


def _shape_key(nerve: SceneNerve) -> tuple:
    tube = nerve.node("tube")
    surface, parent = tube and tube.GetPolyData(), tube and tube.GetParentTransformNode()
    return nerve, surface and surface.GetMTime(), parent and parent.GetTransformToWorldMTime()


def _length(nerve: SceneNerve) -> str:
    try:
        shape = nerve.shape
    except NerveTrackerError:  # from a newer release
        shape = None
    return messages.length(shape.arc_mm[-1]) if shape else "–"
