"""Tubes coloured by a figure, on one scale, with a legend."""

from collections.abc import Mapping
from enum import StrEnum

import numpy as np
import slicer
from vtkmodules.util.numpy_support import numpy_to_vtk

from ..nerve import SIDES
from ..report import Entry
from ..volume import Floats
from .measuring import choices
from .nodes import Node, Scene, add_node, is_alive, modifying, remove_node
from .scene_nerve import SceneNerve

_ARRAY = "Colouring"
_RAMP = (0.25, 0.45, 0.85), (0.55, 0.82, 0.88), (1.0, 0.95, 0.6), (0.98, 0.6, 0.25), (0.85, 0.13, 0.13)
_UNASSESSED, _GREY = -20.0, (0.55, 0.55, 0.55)  # Slicer has no colour of its own for NaN


class Colouring(StrEnum):
    """Each value is its legend's title."""

    OWN = ""
    DIAMETER = "Diameter (mm)"
    NARROWING = "Area lost (%)\ngrey: not assessed"
    CONFIDENCE = "Confidence"
    DISTANCE = "Distance (mm)"


# From blue to red, which is where to look.
_SCALES = {Colouring.NARROWING: (_UNASSESSED, 80.0), Colouring.CONFIDENCE: (1.0, 0.0), Colouring.DISTANCE: (8.0, 0.0)}


class Colours:
    """The choice is kept in the scene, since the tubes are saved as they look."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._scale: tuple | None = None
        self._painted: dict[SceneNerve, tuple] = {}

    @property
    def colouring(self) -> Colouring:
        stored = choices(self._scene)
        return Colouring.__members__.get(stored.GetParameter("colouring") if stored else "", Colouring.OWN)

    @colouring.setter
    def colouring(self, colouring: Colouring) -> None:
        if colouring != self.colouring:
            choices(self._scene, create=True).SetParameter("colouring", Colouring(colouring).name)

    def update(self, entries: Mapping[SceneNerve, Entry | None]) -> bool:
        """Redo the legend or one tube, and tell whether that was needed. A tube with no figure has its own colour."""
        colouring, stored = self.colouring, choices(self._scene)
        if stored is None:
            self._scale, self._painted = None, {}
            return False
        widest = max((2 * entry.measures.nerve.radii.max() for entry in entries.values() if entry), default=8)
        scale = colouring, _SCALES.get(colouring, (0.0, 2 * float(np.ceil(widest / 2))))
        legend, ramp = stored.GetNodeReference("legend"), stored.GetNodeReference("ramp")
        if colouring and (scale != self._scale or not (is_alive(legend) and is_alive(ramp))):
            self._scale = scale
            _write_legend(stored, *scale)
            return True
        self._painted = {nerve: key for nerve, key in self._painted.items() if nerve in entries}
        for nerve, entry in entries.items():
            key = (scale, ramp, entry.measures) if colouring and entry else ()
            if self._painted.get(nerve) != key:
                self._painted[nerve] = key
                _paint(nerve.node("tube"), _values(entry, colouring) if entry else None, ramp, scale[1])
                return True
        if not colouring and is_alive(legend):
            remove_node(legend.GetNthDisplayNode(1))
            remove_node(legend)
            remove_node(ramp)
        return False


def _values(entry: Entry, colouring: Colouring) -> Floats | None:
    """One for each ring of the wall, or for each of its points."""
    measures, near = entry.measures, next(iter(entry.contacts.values()), None)
    return {
        Colouring.DIAMETER: measures.profile.diameter_mm,
        Colouring.NARROWING: np.nan_to_num(measures.area_lost_percent, nan=_UNASSESSED),
        Colouring.CONFIDENCE: measures.profile.confidence,
        Colouring.DISTANCE: near.distances_mm if near else None,
    }.get(colouring)


def _paint(tube: Node, values: Floats | None, ramp: Node, ends: tuple[float, float]) -> None:
    surface, display = tube.GetPolyData(), tube.GetDisplayNode()
    if values is None:
        if display.GetActiveScalarName() == _ARRAY:  # and not what the user chose in the Models module
            with modifying(display):
                display.SetScalarVisibility(False)
                display.SetActiveScalarName("")
                display.SetAndObserveColorNodeID("")
        if surface:
            surface.GetPointData().RemoveArray(_ARRAY)
        return
    wall = np.broadcast_to(np.nan_to_num(values).reshape(len(values), -1), (len(values), SIDES))
    rings = wall.mean(axis=1)
    array = numpy_to_vtk(np.concatenate([wall.ravel(), rings[[0, -1]], rings]), deep=True)
    array.SetName(_ARRAY)
    surface.GetPointData().AddArray(array)
    surface.Modified()
    _use_scale(display, ramp, ends)


def _use_scale(display: Node, ramp: Node, ends: tuple[float, float]) -> None:
    with modifying(display):
        display.SetScalarRangeFlag(display.UseManualScalarRange)
        display.SetScalarRange(*sorted(ends))
        display.SetAndObserveColorNodeID(ramp.GetID())
        display.SetActiveScalarName(_ARRAY)
        display.SetScalarVisibility(True)


def _write_legend(stored: Node, colouring: Colouring, ends: tuple[float, float]) -> None:
    """The legend hangs on an empty model of its own, so that it outlives any one nerve."""
    scene, ramp, model = stored.GetScene(), stored.GetNodeReference("ramp"), stored.GetNodeReference("legend")
    if not is_alive(ramp):
        ramp = scene.AddNewNodeByClass("vtkMRMLProceduralColorNode", "Nerve colours")
        stored.SetNodeReferenceID("ramp", ramp.GetID())
    with modifying(ramp):
        ramp.GetColorTransferFunction().RemoveAllPoints()
        stops = [(_UNASSESSED, _GREY), (-1.0, _GREY)] * (ends[0] == _UNASSESSED)
        for value, color in (*stops, *zip(np.linspace(max(ends[0], 0), ends[1], len(_RAMP)), _RAMP, strict=True)):
            ramp.GetColorTransferFunction().AddRGBPoint(value, *color)
    if not is_alive(model):
        model = add_node(scene, "vtkMRMLModelNode", "Nerve legend")
        stored.SetNodeReferenceID("legend", model.GetID())
    _use_scale(model.GetDisplayNode(), ramp, ends)
    legend = model.GetNthDisplayNode(1)
    if legend is None:
        legend = slicer.vtkMRMLColorLegendDisplayNode()
        legend.SetVisibility2D(False)
        legend.SetSize(0.09, 0.6)  # Slicer fits the text to this width
        scene.AddNode(legend)
        legend.SetAndObservePrimaryDisplayNode(model.GetDisplayNode())
        model.AddAndObserveDisplayNodeID(legend.GetID())
    with modifying(legend):
        legend.SetTitleText(colouring.value)
        legend.SetNumberOfLabels(6 if colouring is Colouring.NARROWING else 5)
        legend.SetLabelFormat("%.2f" if colouring is Colouring.CONFIDENCE else "%4.1f")
