"""A nerve's profile table, area plot and straightened volume: Slicer's own nodes, saved in the nerve's folder."""

import numpy as np
import slicer
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonDataModel import vtkImageData, vtkTable

from ..report import Entry
from ..report.tables import entry_columns
from ..volume import Floats
from ..worker import Worker
from . import tubes
from .nodes import Color, Node, modifying, to_vtk_matrix
from .scene_nerve import SceneNerve
from .tasks import Steps, in_worker

STRAIGHT_ORIGIN = np.array([0.0, 3000.0, 0.0])
"""Where a straightened nerve starts. It lies far from any patient, so that nothing of theirs crosses its view."""

ROLES = "profile", "area", "marked", "plot", "straightened", "outline"
ALONG, AREA, _UNSURE = "Along (mm)", "Area (mm²)", "Marked area (mm²)"


def writing(nerve: SceneNerve, entry: Entry, worker: Worker) -> Steps:
    """Write or rewrite the nodes, one at each step."""
    measures = entry.measures
    marked = ~measures.profile.assessed
    columns = entry_columns(entry, list(entry.contacts))
    columns |= {_UNSURE: np.where(marked, columns[AREA], np.nan), "Edited": np.full(len(marked), measures.edited)}
    table = _extra(nerve, "profile", "vtkMRMLTableNode")
    write_table(table, columns)
    yield None
    area, unsure = (_extra(nerve, role, "vtkMRMLPlotSeriesNode") for role in ("area", "marked"))
    write_series(area, table, AREA, (0.15, 0.35, 0.7))
    write_series(unsure, table, _UNSURE, (0.2, 0.2, 0.2), dots=True)
    yield None
    chart = _extra(nerve, "plot", "vtkMRMLPlotChartNode")
    with modifying(chart):
        for series in (area, unsure):
            if not chart.HasPlotSeriesNodeID(series.GetID()):
                chart.AddAndObservePlotSeriesNodeID(series.GetID())
        notes = ["edited"] * measures.edited + ["in doubt"] * bool(entry.doubts)
        chart.SetTitle(", ".join([entry.name, *notes]) + " (dots: not assessed)" * bool(marked.any()))
        chart.SetTitleFontSize(14)
        chart.SetAxisTitleFontSize(12)
        chart.SetXAxisTitle("Along the nerve (mm)")
        chart.SetYAxisTitle(AREA)
        chart.SetLegendVisibility(False)
        chart.SetXAxisRangeAuto(False)
        chart.SetYAxisRangeAuto(False)
        chart.SetXAxisRange(0, measures.length_mm)
        chart.SetYAxisRange(0, 1.1 * np.nanmax(columns[AREA]))

    call = "nerve_tracker.measures.remote:straighten"
    volume, straight = yield from in_worker(worker, call, measures.nerve, entry.volume, entry.to_scan)
    image, matrix = vtkImageData(), volume.ijk_to_ras.copy()
    image.SetDimensions(*volume.array.shape[::-1])
    image.GetPointData().SetScalars(numpy_to_vtk(volume.array[::-1].ravel(), deep=True))
    matrix[:3, 2] *= -1  # Slicer reorders a mirrored grid when it reopens it
    matrix[:3, 3] = volume.to_ras((len(volume.array) - 1, 0, 0)) + STRAIGHT_ORIGIN
    node = _extra(nerve, "straightened", "vtkMRMLScalarVolumeNode")
    yield None
    node.CreateDefaultDisplayNodes()
    node.GetDisplayNode().SetAutoWindowLevel(False)
    match_window(nerve)
    node.SetIJKToRASMatrix(to_vtk_matrix(matrix))
    node.SetAndObserveImageData(image)
    yield None
    outline = _extra(nerve, "outline", "vtkMRMLModelNode")
    outline.CreateDefaultDisplayNodes()
    outline.GetDisplayNode().SetVisibility3D(False)
    outline.SetDisplayVisibility(False)
    tubes.style_tube(outline, nerve.color)
    tubes.write_tube(outline, straight.transformed(lambda points: points + STRAIGHT_ORIGIN))


def match_window(nerve: SceneNerve) -> None:
    """Show the straightened volume with the scan's contrast."""
    scan, straight = (node and node.GetDisplayNode() for node in (nerve.node("volume"), nerve.extra("straightened")))
    if scan and straight:
        straight.SetWindowLevel(scan.GetWindow(), scan.GetLevel())


def write_table(node: Node, columns: dict[str, Floats]) -> None:
    table = vtkTable()
    for heading, values in columns.items():
        column = numpy_to_vtk(np.array(values, float), deep=True)
        column.SetName(heading)
        table.AddColumn(column)
    with modifying(node):
        node.SetUseColumnTitleAsColumnHeader(True)
        node.SetLocked(True)
        node.SetAndObserveTable(table)


def write_series(node: Node, table: Node, column: str, color: Color, *, dots: bool = False) -> None:
    with modifying(node):
        node.SetPlotType(node.PlotTypeScatter)
        node.SetXColumnName(ALONG)
        node.SetYColumnName(column)
        node.SetAndObserveTableNodeID(table.GetID())
        node.SetColor(color)
        node.SetLineStyle(node.LineStyleNone if dots else node.LineStyleSolid)
        node.SetMarkerStyle(node.MarkerStyleCircle if dots else node.MarkerStyleNone)
        node.SetMarkerSize(5)


def _extra(nerve: SceneNerve, role: str, class_name: str) -> Node:
    return nerve.extra(role) or nerve.add_extra(role, getattr(slicer, class_name)())
