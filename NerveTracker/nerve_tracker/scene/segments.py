"""Voxels to and from the segments of a segmentation on the scan's own grid."""

import hashlib
import uuid

import numpy as np
import slicer
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy

from ..mesh import Indices
from ..volume import apply_affine
from .nodes import Color, Node, add_node, modifying, nodes_of, read_matrix, to_vtk_matrix
from .scan import Scan

Voxels = tuple[Indices, ...]
"""Array indices (k, j, i)."""

_MARK = "NerveTracker.Nerves"
_LABELMAP = "Binary labelmap"
_NERVE_TERMINOLOGY = (
    "Segmentation category and type - 3D Slicer General Anatomy list"
    "~SCT^85756007^Tissue~SCT^119410002^Nerve~^^~Anatomic codes - DICOM master list~^^~^^"
)


def segmentation_for(scan: Scan) -> Node:
    """The segmentation that holds this scan's nerves. It is made if there is none, or if the scan has moved off it."""
    scene = scan.node.GetScene()
    for node in nodes_of(scene, "vtkMRMLSegmentationNode"):
        if node.GetAttribute(_MARK) and _lies_on(node, scan):
            return node
    node = add_node(scene, "vtkMRMLSegmentationNode", scene.GenerateUniqueName("Nerves"))
    node.SetAttribute(_MARK, "1")
    node.SetReferenceImageGeometryParameterFromVolumeNode(scan.node)
    node.SetAndObserveTransformNodeID(scan.node.GetTransformNodeID())
    # The tube draws the outline, finer than voxels can.
    node.GetDisplayNode().SetVisibility2DOutline(False)
    node.GetDisplayNode().SetOpacity2DFill(0.3)
    return node


def add_segment(node: Node, name: str, color: Color) -> str:
    """Add an empty nerve segment, and return its ID."""
    segment = slicer.vtkSegment()
    segment.SetName(name)
    segment.SetColor(color)
    segment.SetTerminology(_NERVE_TERMINOLOGY)
    segment_id = f"Nerve_{uuid.uuid4().hex}"
    node.GetSegmentation().AddSegment(segment, segment_id)
    return segment_id


def write_voxels(node: Node, segment_id: str, voxels: Voxels, scan: Scan) -> None:
    """Replace a segment's voxels. It gets a layer of its own, no larger than it, so that it overwrites no other."""
    corner, mask = _cropped(voxels)
    image = slicer.vtkOrientedImageData()
    image.SetExtent(*np.c_[corner, corner + mask.shape - 1][::-1].ravel().tolist())
    image.SetImageToWorldMatrix(to_vtk_matrix(scan.local.ijk_to_ras))
    image.GetPointData().SetScalars(numpy_to_vtk(mask.ravel(), deep=True))
    with modifying(node):
        node.GetSegmentation().SeparateSegmentLabelmap(segment_id)
        slicer.vtkSlicerSegmentationsModuleLogic.SetBinaryLabelmapToSegment(image, node, segment_id)


def read_voxels(node: Node, segment_id: str, scan: Scan | None = None) -> Voxels:
    """A segment's voxels in its own grid or, given a scan whose grid it shares, in that scan's array."""
    segment = node.GetSegmentation().GetSegment(segment_id)
    image = segment.GetRepresentation(_LABELMAP)
    if image is None or image.IsEmpty() or image.GetPointData().GetScalars() is None:
        return tuple(np.empty((3, 0), np.int64))
    labels = vtk_to_numpy(image.GetPointData().GetScalars())
    found = np.unravel_index(np.flatnonzero(labels == segment.GetLabelValue()), image.GetDimensions()[::-1])
    kji = np.transpose(found) + image.GetExtent()[4::-2]
    if scan:
        matrix = read_matrix(image.GetImageToWorldMatrix)
        kji = np.rint(scan.local.to_index(apply_affine(matrix, kji[:, ::-1]))).astype(np.int64)
    return tuple(kji.T)


def fingerprint(voxels: Voxels) -> str:
    """A digest of the voxels' shape, wherever the grid starts. It changes when a segment is retouched."""
    mask = _cropped(voxels)[1]
    return hashlib.sha256(repr(mask.shape).encode() + np.packbits(mask).tobytes()).hexdigest()[:32]


def _cropped(voxels: Voxels) -> tuple[Indices, np.ndarray]:
    kji = np.array(voxels)
    if not kji.size:
        return np.zeros(3, np.int64), np.zeros((1, 1, 1), np.uint8)
    corner = kji.min(axis=1)
    mask = np.zeros(kji.max(axis=1) - corner + 1, np.uint8)
    mask[tuple(kji - corner[:, None])] = 1
    return corner, mask


def _lies_on(node: Node, scan: Scan) -> bool:
    segmentation, converter = node.GetSegmentation(), slicer.vtkSegmentationConverter
    grid = slicer.vtkOrientedImageData()
    geometry = segmentation.GetConversionParameter(converter.GetReferenceImageGeometryParameterName())
    return bool(
        node.GetNodeReference(node.GetReferenceImageGeometryReferenceRole()) is scan.node
        and node.GetParentTransformNode() is scan.node.GetParentTransformNode()
        and segmentation.GetSourceRepresentationName() == _LABELMAP
        and converter.DeserializeImageGeometry(geometry, grid, False)
        and _same_voxels(read_matrix(grid.GetImageToWorldMatrix), scan)
    )


def _same_voxels(ijk_to_ras: np.ndarray, scan: Scan) -> bool:
    """Axes may be reversed or shifted by whole voxels: Slicer does that to a mirrored scan when it reopens it."""
    steps = scan.local.ras_to_ijk @ ijk_to_ras
    return bool(np.allclose(abs(steps[:3, :3]), np.eye(3), atol=1e-4) and np.allclose(steps, steps.round(), atol=1e-2))
