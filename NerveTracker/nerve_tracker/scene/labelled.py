"""Scans with a segment each, as exemplars to train on."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import slicer
from numpy.typing import NDArray
from vtkmodules.vtkCommonTransforms import vtkGeneralTransform

from ..errors import InputError
from ..exemplars import Exemplar
from . import segments
from .nodes import Node, Scene, add_node, is_alive, nodes_of
from .scan import Scan, add_volume, as_volume

if TYPE_CHECKING:  # the phantoms import scipy, which is slow
    from ..phantoms import Phantom

_MARK = "NerveTracker.Exemplar"
_LABEL_COLOR = (1.0, 1.0, 1.0)


class Labelled(NamedTuple):
    """A scan, and the segment that labels the structure in it."""

    volume_node: Node
    segmentation_node: Node
    segment_id: str

    @classmethod
    def of(cls, triple: object) -> "Labelled":
        """What a script gave as an exemplar."""
        match triple:
            case (slicer.vtkMRMLVolumeNode() as scan, slicer.vtkMRMLSegmentationNode() as label, str(segment_id)):
                return cls(scan, label, segment_id)
        raise InputError("Give each exemplar as (volumeNode, segmentationNode, segmentId).")

    @property
    def exists(self) -> bool:
        return is_alive(self.volume_node) and is_alive(self.segmentation_node) and self._segment is not None

    @property
    def name(self) -> str:
        return f"{self.volume_node.GetName()}: {self._segment.GetName()}"

    def require(self) -> None:
        if not self.exists:
            raise InputError("An exemplar's scan or segment is not in the scene. Choose both again.")

    def exemplar(self) -> Exemplar:
        self.require()
        scan = Scan(self.volume_node)
        return Exemplar(scan.grid, self.mask(scan), name=self.name)

    def mask(self, scan: Scan) -> NDArray[np.bool_]:
        node, image = self.segmentation_node, slicer.vtkOrientedImageData()
        if not (
            node.CreateBinaryLabelmapRepresentation() and node.GetBinaryLabelmapRepresentation(self.segment_id, image)
        ):
            raise InputError(f"{self.name} cannot be turned into voxels. Convert it in the Segmentations module.")
        return mask_on(scan, image, node.GetParentTransformNode())

    @property
    def _segment(self) -> Node:
        return self.segmentation_node.GetSegmentation().GetSegment(self.segment_id)


def mask_on(scan: Scan, image: Node, transform_node: Node | None = None) -> NDArray[np.bool_]:
    """A label map, on any grid and under any transform, as a mask of the scan's array."""
    if image.IsEmpty() or image.GetPointData().GetScalars() is None:
        return np.zeros(scan.local.array.shape, bool)
    grid, resampled, between = segments.blank_image(scan.local), slicer.vtkOrientedImageData(), None
    if transform_node is not scan.node.GetParentTransformNode():
        between = vtkGeneralTransform()
        slicer.vtkMRMLTransformNode.GetTransformBetweenNodes(
            transform_node, scan.node.GetParentTransformNode(), between
        )
    slicer.vtkOrientedImageDataResample.ResampleOrientedImageToReferenceOrientedImage(
        image, grid, resampled, False, False, between
    )
    return as_volume(resampled, np.eye(4)).array != 0


def segments_in(scene: Scene) -> list[tuple[str, tuple[Node, str]]]:
    """Every segment to choose from: a name that tells it apart, its segmentation and its ID."""
    return [
        (f"{node.GetName()}: {node.GetSegmentation().GetSegment(key).GetName()}", (node, key))
        for node in nodes_of(scene, "vtkMRMLSegmentationNode")
        for key in node.GetSegmentation().GetSegmentIDs()
    ]


def listed_in(scene: Scene) -> list[Labelled]:
    """The exemplars that the scene lists for training, without those whose scan or segment was deleted."""
    return [one for one in map(_read, _records(scene)) if one.exists]


def enlist(labelled: Labelled) -> None:
    """Add an exemplar to its scene's list, which is saved with the scene."""
    labelled.require()
    scene = labelled.volume_node.GetScene()
    if labelled in listed_in(scene):
        raise InputError(f"{labelled.name} is in the list already. Choose another scan and segment.")
    record = slicer.vtkMRMLScriptedModuleNode()
    record.SetName("NerveTracker exemplar")
    record.SetAttribute(_MARK, "1")
    record.SetParameter("segment", labelled.segment_id)
    scene.AddNode(record)
    record.SetNodeReferenceID("volume", labelled.volume_node.GetID())
    record.SetNodeReferenceID("segmentation", labelled.segmentation_node.GetID())


def delist(scene: Scene, labelled: Labelled) -> None:
    """Take an exemplar off the list. Its scan and segment stay."""
    for record in _records(scene):
        if _read(record) == labelled:
            scene.RemoveNode(record)


def add_phantom(scene: Scene, phantom: "Phantom", name: str) -> Labelled:
    """Add a simulated scan, and its true mask as a hidden segmentation."""
    scan, truth = Scan(add_volume(scene, phantom.volume, name)), phantom.nerves[0]
    node = add_node(scene, "vtkMRMLSegmentationNode", f"{scan.node.GetName()} label")
    node.SetDisplayVisibility(False)  # the subjects lie on top of each other
    node.GetDisplayNode().SetVisibility2DFill(False)
    segments.lay_on(node, scan)
    segment_id = segments.add_segment(node, truth.name, _LABEL_COLOR)
    segments.write_voxels(node, segment_id, truth.nerve.voxels(scan.local), scan)
    return Labelled(scan.node, node, segment_id)


def _records(scene: Scene) -> list[Node]:
    return [node for node in nodes_of(scene, "vtkMRMLScriptedModuleNode") if node.GetAttribute(_MARK)]


def _read(record: Node) -> Labelled:
    volume_node, segmentation_node = map(record.GetNodeReference, ("volume", "segmentation"))
    return Labelled(volume_node, segmentation_node, record.GetParameter("segment"))
