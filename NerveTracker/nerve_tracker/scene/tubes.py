"""Nerves as model nodes. A nerve's tube is also where a saved scene keeps its shape."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkFiltersCore import vtkAppendPolyData, vtkPolyDataNormals

from ..nerve import SIDES, WEAK_CONFIDENCE, Nerve, StopReason
from ..volume import Floats
from .nodes import Color, Node, modifying, to_vtk_points
from .scan import from_world, to_world

UNSEEN_COLOR = (0.45, 0.45, 0.45)
_STRIPE_MM = 1.0
_CONFIDENCE, _COLORS = "Confidence", "Colors"


def write_tube(node: Node, nerve: Nerve, color: Color) -> None:
    """Show a world nerve as a closed surface in its colour: striped where it is weak, grey where it was not seen."""
    surface = _surface(nerve.transformed(partial(from_world, node)))
    _add_array(surface, _CONFIDENCE, _at_vertices(nerve.confidence))
    _add_array(surface, _COLORS, _bytes(_at_vertices(ring_colors(nerve, color))))
    with modifying(node.GetDisplayNode()):
        node.SetAndObservePolyData(surface)
        node.GetDisplayNode().SetColor(color)
        _show_colors(node, bool((nerve.confidence < WEAK_CONFIDENCE).any()))


def read_tube(node: Node | None, stop_reasons: tuple[StopReason, StopReason]) -> Nerve | None:
    """The world nerve that `write_tube` stored, or None if another tool has remeshed the model."""
    surface = node and node.GetPolyData()
    if node is None or not surface or not surface.GetPointData().HasArray(_CONFIDENCE):
        return None
    count, spare = divmod(surface.GetNumberOfPoints() - 2, SIDES + 1)
    if spare or surface.GetNumberOfPolys() != 2 * SIDES * count:
        return None
    points = to_world(node, np.array(vtk_to_numpy(surface.GetPoints().GetData()), float))
    confidence = np.array(vtk_to_numpy(surface.GetPointData().GetArray(_CONFIDENCE))[-count:], float)
    nerve = Nerve(points[-count:], points[: count * SIDES].reshape(count, SIDES, 3), confidence, stop_reasons)
    return nerve.transformed(lambda same: same)  # rewinds the rings if a transform mirrors them


def write_plain_tubes(node: Node, nerves: Sequence[Nerve], colors: Sequence[Color]) -> None:
    """Show several world nerves in one model, each in a colour."""
    joined = vtkAppendPolyData()
    for nerve, color in zip(nerves, colors, strict=True):
        surface = _surface(nerve)
        _add_array(surface, _COLORS, _bytes(np.tile(color, (surface.GetNumberOfPoints(), 1))))
        joined.AddInputData(surface)
    joined.Update()
    node.SetAndObservePolyData(joined.GetOutput())
    _show_colors(node, True)


def ring_colors(nerve: Nerve, color: Color) -> Floats:
    """(n, 3) colours along a nerve."""
    colors = np.tile(color, (len(nerve.centerline), 1))
    colors[(nerve.confidence < WEAK_CONFIDENCE) & (nerve.arc_mm // _STRIPE_MM % 2 == 0)] *= 0.35
    colors[~nerve.seen] = UNSEEN_COLOR
    return colors


def style_tube(node: Node, opacity: float = 1.0) -> None:
    """A lit surface in 3D, and its outline in the slice views."""
    display = node.GetDisplayNode()
    with modifying(display):
        display.SetVisibility2D(True)
        display.SetSliceIntersectionThickness(2)
        display.SetOpacity(opacity)
        display.SetAmbient(0.15)
        display.SetDiffuse(0.85)
        display.SetSpecular(0.15)
        display.SetPower(15)


def _surface(nerve: Nerve) -> vtkPolyData:
    """The centerline follows the mesh's vertices, as points of no triangle, so that every transform moves it too."""
    vertices, triangles = nerve.mesh()
    cells = vtkCellArray()
    cells.SetData(3, numpy_to_vtkIdTypeArray(triangles.astype(np.int64).ravel(), deep=True))
    surface = vtkPolyData()
    surface.SetPoints(to_vtk_points(np.concatenate([vertices, nerve.centerline])))
    surface.SetPolys(cells)
    normals = vtkPolyDataNormals()
    normals.SetInputData(surface)
    normals.SplittingOff()
    normals.ConsistencyOff()
    normals.Update()
    surface.GetPointData().SetNormals(normals.GetOutput().GetPointData().GetNormals())
    return surface


def _at_vertices(values: Floats) -> Floats:
    return np.concatenate([np.repeat(values, SIDES, axis=0), values[[0, -1]], values])


def _bytes(colors: Floats) -> np.ndarray:
    return np.round(colors * 255).astype(np.uint8)


def _add_array(surface: vtkPolyData, name: str, values: np.ndarray) -> None:
    array = numpy_to_vtk(values, deep=True)
    array.SetName(name)
    surface.GetPointData().AddArray(array)


def _show_colors(node: Node, shown: bool) -> None:
    display = node.GetDisplayNode()
    display.SetActiveScalarName(_COLORS if shown else None)
    display.SetScalarRangeFlag(display.UseDirectMapping if shown else display.UseDataScalarRange)
    display.SetScalarVisibility(shown)
