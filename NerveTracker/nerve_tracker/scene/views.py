"""Pointing the slice views and the 3D cameras at a nerve."""

import re

import numpy as np
import slicer

from .. import curves
from ..volume import Floats
from .nodes import Node, Scene, nodes_of


def add_views(scene: Scene, volume_node: Node, points: Floats) -> None:
    """Give a scene without the application Slicer's four views, on a scan and on world points in it."""
    slicer.vtkMRMLSliceNode.AddDefaultSliceOrientationPresets(scene)
    for name, orientation in (("Red", "Axial"), ("Green", "Coronal"), ("Yellow", "Sagittal")):
        view = _add_singleton(scene, "vtkMRMLSliceNode", name)
        view.SetName(name)
        view.SetLayoutLabel(name[0])
        view.SetLayoutColor(getattr(view, f"Get{name}Color")())
        view.SetOrientation(orientation)
        view.SetFieldOfView(2 * _radius(points), 2 * _radius(points), 1)
        _add_singleton(scene, "vtkMRMLSliceCompositeNode", name).SetBackgroundVolumeID(volume_node.GetID())
    view = _add_singleton(scene, "vtkMRMLViewNode", "1")
    view.SetLayoutLabel("1")
    view.SetBoxVisible(False)
    view.SetAxisLabelsVisible(False)
    view.SetOrientationMarkerType(view.OrientationMarkerTypeAxes)
    camera = _add_singleton(scene, "vtkMRMLCameraNode", "1")
    camera.SetPosition(0, 500, 0)
    camera.SetViewUp(0, 0, 1)
    jump_slices(scene, points[len(points) // 2])
    frame(scene, points)


def restore_view_names(scene: Scene) -> None:
    """The desktop finds its slice views by name, and scenes that the first release's command wrote rename them."""
    for view in nodes_of(scene, "vtkMRMLSliceNode"):
        if re.fullmatch(r"Slice(_\d+)?", view.GetName() or ""):
            view.SetName(view.GetLayoutName())


def jump_slices(scene: Scene, point: Floats) -> None:
    """Centre the slice views on a world point: those of the first view group, as Slicer's own jumps do."""
    for node in nodes_of(scene, "vtkMRMLSliceNode"):
        if node.GetViewGroup() == 0:
            node.JumpSliceByCentering(*point)


def frame(scene: Scene, points: Floats) -> None:
    """Fit world points into every 3D view, from the direction it has now."""
    for camera_node in nodes_of(scene, "vtkMRMLCameraNode"):
        _frame(camera_node, points)


def bring_into_view(scene: Scene, points: Floats) -> None:
    """Like `frame`, but only in the 3D views that show the points badly: in part, or very small."""
    for camera_node in nodes_of(scene, "vtkMRMLCameraNode"):
        camera = camera_node.GetCamera()
        offsets, ahead = points - camera.GetPosition(), np.array(camera.GetDirectionOfProjection())
        depth = offsets @ ahead
        aside = np.linalg.norm(offsets - depth[:, None] * ahead, axis=1)
        parallel = camera.GetParallelProjection()
        reach = np.full(len(points), camera.GetParallelScale()) if parallel else depth * _slope(camera)
        if (aside > reach).any() or _radius(points) < 0.4 * reach.mean():
            _frame(camera_node, points)
        camera_node.ResetClippingRange()


def turn_to_part(scene: Scene, line: Floats, rival: Floats) -> None:
    """Turn each 3D view in which one line hides the other, so that either can be clicked."""
    gaps, along = curves.nearest(line, rival)
    apart = curves.unit(rival[gaps.argmax()] - curves.interpolate(along[gaps.argmax()], curves.arc_lengths(line), line))
    for camera_node in nodes_of(scene, "vtkMRMLCameraNode"):
        if abs(apart @ camera_node.GetCamera().GetDirectionOfProjection()) > 0.85:
            camera_node.GetCamera().Azimuth(70)
            camera_node.ResetClippingRange()


def _add_singleton(scene: Scene, class_name: str, layout_name: str) -> Node:
    node = scene.CreateNodeByClass(class_name)  # unlike the constructor, this applies the orientation presets
    node.UnRegister(None)
    node.SetLayoutName(layout_name)
    return scene.AddNode(node)


def _frame(camera_node: Node, points: Floats) -> None:
    camera = camera_node.GetCamera()
    center, reach = (points.min(axis=0) + points.max(axis=0)) / 2, 1.4 * _radius(points)
    backwards = curves.unit(np.subtract(camera.GetPosition(), camera.GetFocalPoint()))
    camera_node.SetFocalPoint(center)
    camera_node.SetPosition(center + backwards * reach / _slope(camera))
    camera_node.SetParallelScale(reach)
    camera_node.ResetClippingRange()


def _radius(points: Floats) -> float:
    return max(float(np.linalg.norm(np.ptp(points, axis=0))) / 2, 15.0)


def _slope(camera: Node) -> float:
    return float(np.tan(np.radians(camera.GetViewAngle()) / 2))
