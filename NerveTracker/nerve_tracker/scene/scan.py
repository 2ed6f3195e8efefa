"""A volume node as the library sees it, under whatever transforms it has."""

import json
from dataclasses import replace

import numpy as np
import slicer
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkCommonTransforms import vtkGeneralTransform

from ..errors import InputError
from ..series import Series
from ..study import AnyScan, traced_series
from ..tracking import TrackResult
from ..volume import Floats, Region, Volume, apply_affine
from .nodes import Node, Scene, add_node, is_alive, read_matrix, to_vtk_matrix, transform_points

THICKNESS = "NerveTracker.Thickness"
"""The attribute of a study's slab that holds its slices' thickness in mm."""

_SLICE_NAMES = "NerveTracker.SliceNames"


class Scan:
    """A volume node's voxels, not copied, and the way between the world and the space that they are tracked in.

    The library takes a straight grid. So `volume` is placed by the affine map that best fits the node's parent
    transforms: that is the world itself if they are linear, and keeps millimetres nearly true if they are not.
    """

    def __init__(self, node: Node) -> None:
        if not (is_alive(node) and node.IsA("vtkMRMLVolumeNode")):
            raise InputError("Choose a scan: a volume node that is in the scene.")
        image = node.GetImageData()
        if image is None or image.GetPointData().GetScalars() is None:
            raise InputError(f"The volume {node.GetName()} is empty. Load a scan and choose it.")
        self.node = node
        self._stamp = stamp(node)
        thickness = node.GetAttribute(THICKNESS)
        self.local = as_volume(image, read_matrix(node.GetIJKToRASMatrix), float(thickness) if thickness else None)
        """The grid of the scan's segments, before its parent transforms."""

        if len(names := json.loads(node.GetAttribute(_SLICE_NAMES) or "[]")) == len(self.local.array):
            self.local = Volume(self.local.array, self.local.ijk_to_ras, self.local.thickness_mm, names)

        self._fit = np.eye(4)
        if node.GetParentTransformNode():
            shares = np.stack(np.meshgrid(*[np.linspace(0, 1, 4)] * 3), axis=-1).reshape(-1, 3)
            probes = self.local.to_ras(shares * (np.array(self.local.array.shape) - 1).clip(1))
            self._fit[:3] = np.linalg.lstsq(np.c_[probes, np.ones(len(probes))], to_world(node, probes))[0].T
        self.volume: AnyScan = self.grid

    @property
    def grid(self) -> Volume:
        """`local`, in the space of `volume`."""
        return self.local.moved(self._fit)

    @property
    def slabs(self) -> Series:
        """What is traced of `volume`."""
        return traced_series(self.volume)

    def shows(self, node: Node) -> bool:
        """Tell whether this is still that node, with the same voxels in the same place."""
        return node is self.node and is_alive(node) and stamp(node) == self._stamp

    def from_world(self, points: Floats) -> Floats:
        """Map (n, 3) world points into the space of `volume`."""
        return apply_affine(self._fit, from_world(self.node, points))

    def to_world(self, points: Floats) -> Floats:
        """Map (n, 3) points from the space of `volume` into the world."""
        return to_world(self.node, apply_affine(np.linalg.inv(self._fit).astype(float), points))

    def region(self, roi_node: Node | None) -> Region | None:
        """The box of a markups ROI in the space of `volume`."""
        faces = self.from_world(roi_faces(roi_node))
        return Region(faces.mean(axis=0), np.ones(3), (faces[:3] - faces[3:]).T) if len(faces) else None

    def result_in_world(self, result: TrackResult) -> TrackResult:
        """Map what was tracked in `volume` into the world."""
        if self.node.GetParentTransformNode() is None:
            return result
        return replace(
            result,
            candidates=tuple(nerve.transformed(self.to_world) for nerve in result.candidates),
            doubts=tuple(replace(doubt, position=self.to_world(doubt.position[None])[0]) for doubt in result.doubts),
        )


def as_volume(image: vtkImageData, ijk_to_ras: Floats, thickness_mm: float | None = None) -> Volume:
    """A view of an image's voxels, whose extent need not start at 0."""
    values, corner = vtk_to_numpy(image.GetPointData().GetScalars()), np.eye(4)
    corner[:3, 3] = image.GetExtent()[::2]
    return Volume(values.reshape(image.GetDimensions()[::-1] + values.shape[1:]), ijk_to_ras @ corner, thickness_mm)


def to_world(node: Node, points: Floats) -> Floats:
    """Map (n, 3) points from a node's own coordinates into the world."""
    return _between(node.GetParentTransformNode(), None, points)


def from_world(node: Node, points: Floats) -> Floats:
    """Map (n, 3) world points into a node's own coordinates."""
    return _between(None, node.GetParentTransformNode(), points)


def roi_faces(roi_node: Node | None) -> Floats:
    """The world centres of a markups ROI's six faces. One that is not placed yet has none, and bounds nothing."""
    if roi_node is not None and not roi_node.IsA("vtkMRMLMarkupsROINode"):
        raise InputError("Give the region of interest as a markups ROI.")
    if roi_node is None or min(roi_node.GetSize()) <= 0:
        return np.empty((0, 3))
    box_to_node = read_matrix(lambda matrix: matrix.DeepCopy(roi_node.GetObjectToNodeMatrix()))
    half = np.diag(roi_node.GetSize()) / 2
    return to_world(roi_node, apply_affine(box_to_node, np.concatenate([half, -half])))


def placement(volume_node: Node) -> tuple:
    """A value that changes whenever the volume moves in the world."""
    parent = volume_node.GetParentTransformNode()
    own = read_matrix(volume_node.GetIJKToRASMatrix).tobytes()
    return own, parent and (parent.GetID(), parent.GetTransformToWorldMTime())


def add_volume(scene: Scene, volume: Volume, name: str) -> Node:
    """Copy a scan into a new volume node."""
    image = vtkImageData()
    image.SetDimensions(*volume.array.shape[::-1])
    image.GetPointData().SetScalars(numpy_to_vtk(volume.array.ravel(), deep=True))
    node = add_node(scene, "vtkMRMLScalarVolumeNode", scene.GenerateUniqueName(name))
    node.SetIJKToRASMatrix(to_vtk_matrix(volume.ijk_to_ras))
    node.SetAndObserveImageData(image)
    node.SetAttribute(_SLICE_NAMES, json.dumps(volume.slice_names) if volume.slice_names else None)
    return node


def _between(source: Node | None, target: Node | None, points: Floats) -> Floats:
    if source is target:
        return points
    transform = vtkGeneralTransform()
    slicer.vtkMRMLTransformNode.GetTransformBetweenNodes(source, target, transform)
    return transform_points(transform, points)


def stamp(node: Node) -> tuple:
    """A value that changes with a volume's voxels and with its place."""
    return node.GetImageData() and node.GetImageData().GetMTime(), placement(node)
