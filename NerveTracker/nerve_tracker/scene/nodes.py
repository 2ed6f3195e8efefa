"""Small helpers for any MRML node."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonMath import vtkMatrix4x4

from ..volume import Floats

Node = Any
"""An MRML node. Slicer's classes have no type stubs."""
Scene = Any
Color = tuple[float, float, float]


def is_alive(node: Node | None) -> bool:
    """False for None, and for a node that was deleted or whose scene was closed."""
    return node is not None and node.GetScene() is not None and node.GetScene().GetNodeByID(node.GetID()) is node


def nodes_of(scene: Scene, class_name: str) -> list[Node]:
    """The scene's nodes of a class, oldest first."""
    found = scene.GetNodesByClass(class_name)
    found.UnRegister(None)  # the caller owns the collection, which would keep its nodes for ever
    return list(found)


def add_node(scene: Scene, class_name: str, name: str, *, saved: bool = True) -> Node:
    """Add a node that can be shown, with its display node. One that is not `saved` stays out of saved scenes."""
    with _same_place_node(scene):
        node = scene.AddNewNodeByClass(class_name, name)
    node.CreateDefaultDisplayNodes()
    for part in (node, node.GetDisplayNode()):
        part.SetSaveWithScene(saved)
    return node


def remove_node(node: Node | None) -> None:
    """Remove a node with its display and storage nodes, if it is still there."""
    if node is None or not is_alive(node):
        return
    scene = node.GetScene()
    parts = [node.GetNodeReference("display"), node.GetNodeReference("storage")]
    for part in (node, *parts):
        if is_alive(part):  # the desktop removes some parts by itself
            scene.RemoveNode(part)
    hierarchy = scene.GetSubjectHierarchyNode()
    if item := hierarchy.GetItemByDataNode(node):  # and this too
        hierarchy.RemoveItem(item, False)


@contextmanager
def modifying(node: Node) -> Iterator[None]:
    """Tell observers of several changes at once."""
    state = node.StartModify()
    try:
        yield
    finally:
        node.EndModify(state)


@contextmanager
def _same_place_node(scene: Scene) -> Iterator[None]:
    """The desktop makes each new markups node the one that the mouse places points in. Undo that."""
    selection = scene.GetSingletonNode("Singleton", "vtkMRMLSelectionNode")
    if selection is None:
        yield
        return
    class_name, node_id = selection.GetActivePlaceNodeClassName(), selection.GetActivePlaceNodeID()
    with modifying(selection):
        yield
        selection.SetActivePlaceNodeClassName(class_name)
        selection.SetActivePlaceNodeID(node_id)


def to_vtk_points(points: Floats) -> vtkPoints:
    """Copy (n, 3) points, keeping double precision."""
    result = vtkPoints()
    result.SetData(numpy_to_vtk(np.ascontiguousarray(points, float).reshape(-1, 3), deep=True))
    return result


def transform_points(transform: Any, points: Floats) -> Floats:
    """Map (n, 3) points through any VTK transform."""
    if not len(points):
        return points
    moved = to_vtk_points(np.empty((0, 3)))
    transform.TransformPoints(to_vtk_points(points), moved)
    return np.array(vtk_to_numpy(moved.GetData()))


def read_matrix(getter: Any) -> Floats:
    """The 4×4 array that a method such as `GetIJKToRASMatrix` fills in."""
    matrix = vtkMatrix4x4()
    getter(matrix)
    return np.array([[matrix.GetElement(row, column) for column in range(4)] for row in range(4)])


def to_vtk_matrix(array: Floats) -> vtkMatrix4x4:
    """Copy a 4×4 array."""
    matrix = vtkMatrix4x4()
    matrix.DeepCopy(np.ravel(array).tolist())
    return matrix
