"""The list of exemplars with their leave-one-out figures, and what the panel says of a model."""

from typing import Any

import numpy as np
import qt
from slicer.i18n import tr as _

from nerve_tracker import Model, Trial
from nerve_tracker.scene.labelled import Labelled
from nerve_tracker.scene.localities import locality_color
from nerve_tracker.scene.training import Training

_MOST_ROWS = 8  # in sight at once


class ExemplarList:
    def __init__(self, table: Any, training: Training) -> None:
        self._table, self._training = table, training
        self._exemplars: list[Labelled] = []
        self._rows: list[tuple[str, str, str, str]] | None = None
        table.horizontalHeader().setSectionResizeMode(qt.QHeaderView.ResizeToContents)
        table.horizontalHeader().setSectionResizeMode(0, qt.QHeaderView.Stretch)
        table.verticalHeader().minimumSectionSize = table.verticalHeader().defaultSectionSize = (
            table.fontMetrics().height() + 4
        )

    @property
    def selected(self) -> Any:
        chosen = self._table.selectionModel().selectedRows()
        return self._exemplars[chosen[0].row()] if chosen else None

    def refresh(self) -> None:
        table, exemplars, trials = self._table, self._training.exemplars, self._training.trials
        rows = [(one.name, *_figures(trials.get(one))) for one in exemplars]
        if (exemplars, rows) == (self._exemplars, self._rows):
            return
        table.clearSelection()
        self._exemplars, self._rows, table.rowCount, table.visible = exemplars, rows, len(rows), bool(rows)
        for row, cells in enumerate(rows):
            for column, text in enumerate(cells):
                item = qt.QTableWidgetItem(text)
                item.setTextAlignment((qt.Qt.AlignRight if column else qt.Qt.AlignLeft) | qt.Qt.AlignVCenter)
                table.setItem(row, column, item)
        heights = table.horizontalHeader().sizeHint.height(), table.verticalHeader().defaultSectionSize
        table.setFixedHeight(heights[0] + min(len(rows), _MOST_ROWS) * heights[1] + 2 * table.frameWidth)


def summary(model: Model, training: Training) -> str:
    """A bar of the localities in their colours, what the model holds, and its mean leave-one-out figures."""
    lengths = model.locality_lengths_mm.mean(axis=0)
    colors = [qt.QColor.fromRgbF(*locality_color(n, len(lengths))).name() for n in range(len(lengths))]
    cells = [
        f'<td width="{share:.0%}" bgcolor="{color}"></td>'
        for share, color in zip(lengths / lengths.sum(), colors, strict=True)
    ]
    text = _("{length:.0f} mm in {localities} localities, from {exemplars} exemplars.").format(
        length=lengths.sum(), localities=len(lengths), exemplars=model.exemplar_count
    )
    trials = training.trials.values()
    if scores := [trial.comparison for trial in trials if trial.comparison]:
        text += " " + _("Leave-one-out: Dice {:.2f}, mean error {:.2f} mm.").format(
            *np.mean([(score.dice, score.mm.mean) for score in scores], axis=0)
        )
    if len(scores) < len(trials):
        text += " <b>" + _("No path was found in {} of {}.").format(len(trials) - len(scores), len(trials)) + "</b>"
    if scores:
        text += " " + _("Click on a row to see its localities.")
    return f'<table width="100%" cellspacing="1" style="font-size: 6px"><tr>{"".join(cells)}</tr></table>{text}'


def _figures(trial: Trial | None) -> tuple[str, str, str]:
    score = trial.comparison if trial else None
    if score is None:
        return _("no path") if trial else "", "", ""
    return f"{score.dice:.2f}", f"{score.mm.mean:.2f}", f"{score.mm.max:.2f}"
