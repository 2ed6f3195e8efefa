"""Points to and from markups nodes, and how each kind of them looks."""

import numpy as np
import slicer

from .. import curves
from ..errors import InputError
from ..tracking import Doubt, DoubtKind
from ..volume import Floats
from .nodes import Color, Node, modifying, to_vtk_points
from .scan import to_world

CURVE_STEP_MM = 2.0
BOX_MARGIN_MM = 10.0
DOUBT_COLOR = (1.0, 0.45, 0.2)
DOUBT_LABELS = {
    DoubtKind.RIVAL: "which way?",
    DoubtKind.WEAK: "faint",
    DoubtKind.GAP: "not seen",
    DoubtKind.LOST: "lost",
}


def placed_indices(node: Node) -> list[int]:
    """The control points that have a position: not those skipped, still to be placed, or following the mouse."""
    placed = slicer.vtkMRMLMarkupsNode.PositionDefined
    return [n for n in range(node.GetNumberOfControlPoints()) if node.GetNthControlPointPositionStatus(n) == placed]


def read_points(node: Node | None) -> Floats:
    """The (n, 3) world positions of the placed points of a point list, line or curve."""
    if node is None:
        return np.empty((0, 3))
    if not (isinstance(node, slicer.vtkMRMLNode) and node.IsA("vtkMRMLMarkupsNode")):
        raise InputError("Give the clicks as a markups node: a point list, a line or a curve.")
    return to_world(
        node, np.reshape([tuple(node.GetNthControlPointPosition(n)) for n in placed_indices(node)], (-1, 3))
    )


def write_points(node: Node, points: Floats, labels: list[str] | None = None) -> None:
    """Make (n, 3) world points the node's control points."""
    with modifying(node):
        node.SetControlPointPositionsWorld(to_vtk_points(points))
        for n, label in enumerate(labels or ()):
            node.SetNthControlPointLabel(n, label)


def write_clicks(node: Node, clicks: Floats) -> None:
    """Store the two seeds and then the picks, numbered in that order."""
    write_points(node, clicks, [str(n + 1) for n in range(len(clicks))])


def write_centerline(node: Node, centerline: Floats) -> None:
    """Pass a curve through a world centerline. A control point for every sample would make the views slow."""
    write_points(node, curves.resample(centerline, CURVE_STEP_MM)[0])


def write_doubts(node: Node, doubts: tuple[Doubt, ...]) -> None:
    """Store each doubt as a labelled point whose description names its kind."""
    write_points(node, np.array([doubt.position for doubt in doubts]), [DOUBT_LABELS[d.kind] for d in doubts])
    with modifying(node):
        for n, doubt in enumerate(doubts):
            node.SetNthControlPointDescription(n, doubt.kind.name)


def read_doubts(node: Node | None) -> tuple[Doubt, ...]:
    """What `write_doubts` stored."""
    if node is None:
        return ()
    kinds = [node.GetNthControlPointDescription(n) for n in placed_indices(node)]
    places = zip(kinds, read_points(node), strict=True)
    return tuple(Doubt(DoubtKind[kind], point) for kind, point in places if kind in DoubtKind.__members__)


def write_box(roi_node: Node, points: Floats) -> None:
    """Fit a markups ROI around world points, with room to spare, and make it see-through."""
    roi_node.CreateDefaultDisplayNodes()
    roi_node.GetDisplayNode().SetFillVisibility(False)
    with modifying(roi_node):
        roi_node.SetCenterWorld((points.min(axis=0) + points.max(axis=0)) / 2)
        roi_node.SetSizeWorld(np.ptp(points, axis=0) + 2 * BOX_MARGIN_MM)


def style_clicks(node: Node) -> None:
    """Small dots that leave a thin root visible, and that keep their depth when dragged in 3D."""
    display = _style(node, (0.15, 0.85, 1.0), "Sphere3D", 2.2)
    display.SetSnapMode(display.SnapModeUnconstrained)


def style_doubts(node: Node, prominent: bool = True) -> None:
    """Stars that the mouse passes through: large and labelled, or small."""
    node.SetLocked(True)
    _style(node, DOUBT_COLOR, "StarBurst2D", 4.0 if prominent else 2.2, labels=prominent)


def style_centerline(node: Node) -> None:
    """A thin line, hidden at first since the tube covers it."""
    node.SetLocked(True)
    node.SetDisplayVisibility(False)
    _style(node, (1.0, 1.0, 1.0), "Sphere3D", 1.0, labels=False)


def _style(node: Node, color: Color, glyph: str, scale: float, labels: bool = True) -> Node:
    display = node.GetDisplayNode()
    with modifying(display):
        display.SetColor(color)
        display.SetSelectedColor(color)
        display.SetGlyphTypeFromString(glyph)
        display.SetGlyphScale(scale)
        display.SetTextScale(2.6)
        display.SetPointLabelsVisibility(labels)
        display.SetPropertiesLabelVisibility(False)
        display.SetOccludedVisibility(True)
        display.SetOccludedOpacity(0.8)
    return display
