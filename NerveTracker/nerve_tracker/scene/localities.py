"""An exemplar in the views, with its leave-one-out result coloured by locality."""

import colorsys
from collections.abc import Callable
from functools import partial

import numpy as np
import slicer
from vtkmodules.util.numpy_support import numpy_to_vtk

from ..exemplars import Match
from ..nerve import SIDES
from . import tubes, views
from .labelled import Labelled
from .nodes import Color, Node, Scene, add_node, modifying, nodes_of, read_matrix, remove_node, to_vtk_matrix
from .scan import Scan

_LOCALITY = "Locality"


def locality_color(index: int, count: int) -> Color:
    """From blue at the model's start to red at its end. Every other one is paler, to tell neighbours apart."""
    return colorsys.hsv_to_rgb(0.66 * (1 - index / max(count - 1, 1)), 0.5 if index % 2 else 0.9, 0.95)


class LocalityView:
    """Borrows the views, and gives them back as they were. Its tube is a scratch node, which is never saved."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.shown: Labelled | None = None
        self.tube: Node = None
        self._undo: list[Callable[[], object]] = []

    def show(self, labelled: Labelled, match: Match | None) -> None:
        self.clear()
        labelled.require()
        scan, label = Scan(labelled.volume_node), labelled.segmentation_node
        self.shown = labelled
        self._undo.append(partial(label.SetDisplayVisibility, label.GetDisplayVisibility()))
        label.SetDisplayVisibility(True)
        scan.node.CreateDefaultDisplayNodes()
        for layers in nodes_of(self._scene, "vtkMRMLSliceCompositeNode"):
            self._undo.append(partial(layers.SetBackgroundVolumeID, layers.GetBackgroundVolumeID()))
            layers.SetBackgroundVolumeID(scan.node.GetID())
        for view in nodes_of(self._scene, "vtkMRMLSliceNode"):
            plane = read_matrix(lambda matrix, view=view: matrix.DeepCopy(view.GetSliceToRAS()))
            self._undo.append(partial(_set_plane, view, plane))
        for camera in nodes_of(self._scene, "vtkMRMLCameraNode"):
            self._undo.append(camera.ResetClippingRange)
            self._undo.append(partial(camera.SetPosition, camera.GetPosition()))
            self._undo.append(partial(camera.SetFocalPoint, camera.GetFocalPoint()))
        if match is None:
            views.jump_slices(self._scene, np.array(label.GetSegmentCenterRAS(labelled.segment_id) or (0, 0, 0)))
            return
        line = self._draw(match, scan)
        views.jump_slices(self._scene, (line.min(axis=0) + line.max(axis=0)) / 2)
        for view in nodes_of(self._scene, "vtkMRMLSliceNode"):
            view.JumpSliceByOffsetting(*line[len(line) // 2])
        views.frame(self._scene, line)

    def clear(self) -> None:
        remove_node(self.tube)
        while self._undo:
            self._undo.pop()()
        self.shown = self.tube = None

    def _draw(self, match: Match, scan: Scan) -> np.ndarray:
        nerve, count = match.nerve.transformed(scan.to_world), int(match.localities.max()) + 1
        self.tube = add_node(self._scene, "vtkMRMLModelNode", "Localities", saved=False)
        tubes.style_tube(self.tube, (1.0, 1.0, 1.0))
        tubes.write_tube(self.tube, nerve)
        places = match.localities.astype(float)
        array = numpy_to_vtk(np.concatenate([places.repeat(SIDES), places[[0, -1]], places]), deep=True)
        array.SetName(_LOCALITY)
        self.tube.GetPolyData().GetPointData().AddArray(array)
        table = slicer.vtkMRMLColorTableNode()
        table.SetTypeToUser()
        table.SetSaveWithScene(False)
        table.SetNumberOfColors(count)
        for n in range(count):
            table.SetColor(n, str(n + 1), *locality_color(n, count), 1.0)
        self._undo.append(partial(remove_node, self._scene.AddNode(table)))
        display = self.tube.GetDisplayNode()
        with modifying(display):
            display.SetAndObserveColorNodeID(table.GetID())
            display.SetActiveScalarName(_LOCALITY)
            display.SetScalarRangeFlag(display.UseManualScalarRange)
            display.SetScalarRange(-0.5, count - 0.5)
            display.SetScalarVisibility(True)
        return nerve.centerline


def _set_plane(view: Node, slice_to_ras: np.ndarray) -> None:
    view.GetSliceToRAS().DeepCopy(to_vtk_matrix(slice_to_ras))
    view.UpdateMatrices()
