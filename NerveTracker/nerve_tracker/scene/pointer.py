"""Mouse clicks in the views, gathered with Slicer's own point placement."""

from typing import NamedTuple

import numpy as np
import slicer

from ..volume import Floats, apply_affine
from . import markups
from .nodes import Node, Scene, add_node, is_alive, read_matrix, remove_node
from .studies import aligned_points

_PLACE, _VIEW = slicer.vtkMRMLInteractionNode.Place, slicer.vtkMRMLInteractionNode.ViewTransform
_REACH_PIXELS = 7


class Click(NamedTuple):
    point: Floats
    in_3d: bool


class Pointer:
    """Places points in a scratch list, which is never saved and is removed when tracing ends.

    So a nerve's own nodes never hold a point that follows the mouse, and exist only from its first click.
    """

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._node: Node = None
        self._taken = 0
        self._persistence: int | None = None  # the user's own choice, while this places
        self._mode = _VIEW

    @property
    def placing(self) -> bool:
        """False also after the user ended placing in Slicer's own ways, such as a right click."""
        return (
            self._persistence is not None
            and is_alive(self._node)
            and self._interaction.GetCurrentInteractionMode() == self._mode
            and self._selection.GetActivePlaceNodeID() == self._node.GetID()
        )

    def start(self) -> None:
        if self.placing:
            return
        self.stop()
        if not is_alive(self._node):
            self._node = add_node(self._scene, "vtkMRMLMarkupsFiducialNode", "NerveTracker pointer", saved=False)
            markups.style_clicks(self._node)
            self._node.GetDisplayNode().SetPointLabelsVisibility(False)
        self._node.RemoveAllControlPoints()
        self._taken, self._persistence = 0, self._interaction.GetPlaceModePersistence()
        if self._selection.GetActivePlaceNodeID() != self._node.GetID():
            self._selection.SetReferenceActivePlaceNodeClassName(self._node.GetClassName())
            self._selection.SetActivePlaceNodeID(self._node.GetID())
        self._interaction.SetPlaceModePersistence(1)
        self._set_mode(_PLACE)

    def give_way_to(self, clicks_node: Node) -> None:
        """While the mouse is on one of these points in a slice view, a press drags it instead of placing another."""
        crosshair = self._scene.GetSingletonNode("default", "vtkMRMLCrosshairNode")
        if not (self.placing and crosshair):
            return
        pixel = [0.0, 0.0, 0.0]
        view = crosshair.GetCursorPositionXYZ(pixel)
        held = self._mode != _PLACE and clicks_node.GetDisplayNode().HasActiveComponent()
        if view and not held:
            to_pixels = np.linalg.inv(read_matrix(lambda matrix: matrix.DeepCopy(view.GetXYToRAS()))).astype(float)
            offsets = apply_affine(to_pixels, markups.read_points(clicks_node)) - pixel
            held = bool(((np.hypot(*offsets.T[:2]) < _REACH_PIXELS) & (abs(offsets[:, 2]) <= 0.5)).any())
        self._set_mode(_VIEW if held else _PLACE)

    def stop(self) -> None:
        """End placing. The list stays for the next click, since the desktop is slow to make one."""
        if self._persistence is None:
            return
        if self.placing:
            self._set_mode(_VIEW)
        self._interaction.SetPlaceModePersistence(self._persistence)
        self._persistence = None

    def remove(self) -> None:
        self.stop()
        remove_node(self._node)
        self._node = None

    def take(self, volume_node: Node | None = None) -> list[Click]:
        """The clicks on a scan since the last call. They are hidden, not removed, which would upset the placement."""
        if not is_alive(self._node):
            return []
        placed = list(zip(markups.placed_indices(self._node), aligned_points(self._node, volume_node), strict=True))
        new, self._taken = placed[self._taken :], len(placed)
        for n, _ in new:
            self._node.SetNthControlPointVisibility(n, False)
        # Slicer ties a point to the volume under it in slice views only.
        return [Click(point, not self._node.GetNthControlPointAssociatedNodeID(n)) for n, point in new]

    def _set_mode(self, mode: int) -> None:
        self._mode = mode
        self._interaction.SetCurrentInteractionMode(mode)

    @property
    def _interaction(self) -> Node:
        return self._singleton("vtkMRMLInteractionNode")

    @property
    def _selection(self) -> Node:
        return self._singleton("vtkMRMLSelectionNode")

    def _singleton(self, class_name: str) -> Node:
        return self._scene.GetSingletonNode("Singleton", class_name) or self._scene.AddNewNodeByClass(class_name)
