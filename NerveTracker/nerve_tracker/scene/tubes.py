"""Nerves as model nodes. A nerve's tube is also where a saved scene keeps its shape."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from vtkmodules.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkFiltersCore import vtkPolyDataNormals

from .. import curves
from ..mesh import Indices
from ..nerve import SIDES, WEAK_CONFIDENCE, Nerve, StopReason
from ..volume import Floats
from .nodes import Color, Node, modifying, to_vtk_points
from .scan import from_world, to_world

MARK_COLOR = (0.2, 0.2, 0.2)
_BAND_MM = 1.5
_SLEEVE_MM = 0.04  # clear of the tube, so that the two surfaces do not flicker
_CONFIDENCE = "Confidence"
# The first release stored only the first.
_ARRAYS = {_CONFIDENCE: ("confidence", float), "Part": ("parts", np.int8), "Interpolated": ("interpolated", bool)}


def write_tube(node: Node, nerve: Nerve) -> None:
    """Show a world nerve as a closed surface.

    The centerline follows the mesh's vertices, as points of no triangle, so that every transform moves it too.
    """
    local = nerve.transformed(partial(from_world, node))
    vertices, triangles = local.mesh()
    surface = _surface(np.concatenate([vertices, local.centerline]), triangles)
    for name, (field, _) in _ARRAYS.items():
        values = getattr(nerve, field).astype(float)
        array = numpy_to_vtk(np.concatenate([values.repeat(SIDES), values[[0, -1]], values]), deep=True)
        array.SetName(name)
        surface.GetPointData().AddArray(array)
    node.SetAndObservePolyData(surface)


def read_tube(node: Node | None, stop_reasons: tuple[StopReason, StopReason]) -> Nerve | None:
    """The world nerve that `write_tube` stored, or None if another tool has remeshed the model."""
    surface = node and node.GetPolyData()
    if node is None or not surface or not surface.GetPointData().HasArray(_CONFIDENCE):
        return None
    count, spare = divmod(surface.GetNumberOfPoints() - 2, SIDES + 1)
    if spare or surface.GetNumberOfPolys() != 2 * SIDES * count:
        return None
    points = to_world(node, np.array(vtk_to_numpy(surface.GetPoints().GetData()), float))
    along = {
        field: np.array(vtk_to_numpy(array)[-count:], kind)
        for name, (field, kind) in _ARRAYS.items()
        if (array := surface.GetPointData().GetArray(name))
    }
    nerve = Nerve(points[-count:], points[: count * SIDES].reshape(count, SIDES, 3), stop_reasons=stop_reasons, **along)
    return nerve.transformed(lambda same: same)  # rewinds the rings if a transform mirrors them


def marked(nerve: Nerve) -> NDArray[np.bool_]:
    """(n - 1,) which legs of a nerve are drawn dark: in bands where it is weak, and all where it was not seen."""
    confidence = np.minimum(nerve.confidence[:-1], nerve.confidence[1:])
    weak = confidence < WEAK_CONFIDENCE
    into_stretch = nerve.arc_mm[:-1] - np.maximum.accumulate(np.where(weak, 0, nerve.arc_mm[1:]))
    return (confidence == 0) | (weak & (into_stretch // _BAND_MM % 2 == 0))


def write_marks(node: Node, nerve: Nerve) -> None:
    """Show the `marked` legs of a world nerve as sleeves over its tube."""
    wall = nerve.wall + _SLEEVE_MM * curves.unit(nerve.wall - nerve.centerline[:, None])
    vertices, triangles = replace(nerve, wall=wall).transformed(partial(from_world, node)).mesh()
    sides = triangles[triangles.max(axis=1) < len(wall) * SIDES]
    used, corners = np.unique(sides[marked(nerve)[sides.min(axis=1) // SIDES]], return_inverse=True)
    node.SetAndObservePolyData(_surface(vertices[used], corners))


def style_tube(node: Node, color: Color = MARK_COLOR, opacity: float = 1.0) -> None:
    """A lit surface in 3D, and its outline in the slice views."""
    display = node.GetDisplayNode()
    with modifying(display):
        display.SetVisibility2D(True)
        display.SetSliceIntersectionThickness(2)
        display.SetColor(color)
        display.SetOpacity(opacity)
        display.SetAmbient(0.15)
        display.SetDiffuse(0.85)
        display.SetSpecular(0.15)
        display.SetPower(15)


def _surface(vertices: Floats, triangles: Indices) -> vtkPolyData:
    cells = vtkCellArray()
    cells.SetData(3, numpy_to_vtkIdTypeArray(triangles.astype(np.int64).ravel(), deep=True))
    surface = vtkPolyData()
    surface.SetPoints(to_vtk_points(vertices))
    surface.SetPolys(cells)
    normals = vtkPolyDataNormals()
    normals.SetInputData(surface)
    normals.SplittingOff()
    normals.ConsistencyOff()
    normals.Update()
    surface.GetPointData().SetNormals(normals.GetOutput().GetPointData().GetNormals())
    return surface
