"""Two segmentations as masks on one grid, for scoring one against the other."""

import numpy as np
import slicer
from numpy.typing import NDArray
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkStringArray

from ..errors import InputError
from ..volume import Floats, Volume
from .nodes import Node, read_matrix, to_vtk_matrix
from .scan import as_volume


def merged(node: Node, name: str | None = None) -> Node:
    """A label map of the segments with that name or label value, or of all, on the grid that they were drawn on."""
    segmentation, chosen = node.GetSegmentation(), vtkStringArray()
    segments = {key: segmentation.GetSegment(key) for key in segmentation.GetSegmentIDs()}
    for key, segment in segments.items():
        if name is None or name.casefold() in (segment.GetName().casefold(), str(segment.GetLabelValue())):
            chosen.InsertNextValue(key)
    if not segments:
        raise InputError(f"{node.GetName()} is empty.")
    if not chosen.GetNumberOfValues():
        names = ", ".join(repr(segment.GetName()) for segment in segments.values())
        raise InputError(f"{node.GetName()} has no segment {name!r}. Choose one of: {names}.")
    image, extent = (
        slicer.vtkOrientedImageData(),
        segmentation.EXTENT_UNION_OF_EFFECTIVE_SEGMENTS_AND_REFERENCE_GEOMETRY,
    )
    node.GenerateMergedLabelmapForAllSegments(image, extent, None, chosen)
    if image.IsEmpty():
        raise InputError(f"{node.GetName()} is empty.")
    return image


def voxels_of(image: Node) -> tuple[NDArray[np.bool_], Floats]:
    """A label map's mask, which may be one voxel thick, and its IJK-to-RAS matrix."""
    mask, shift = vtk_to_numpy(image.GetPointData().GetScalars()).reshape(image.GetDimensions()[::-1]) != 0, np.eye(4)
    shift[:3, 3] = image.GetExtent()[::2]
    return mask, read_matrix(image.GetImageToWorldMatrix) @ shift


def on_common_grid(image: Node, reference: Node) -> tuple[NDArray[np.bool_], NDArray[np.bool_], Volume]:
    """Both label maps on the reference's grid, widened so that nothing of either is cut off."""
    drawn, grid = _volume(image), _volume(reference)
    reached = np.rint(grid.to_index(drawn.to_ras(np.argwhere(drawn.array)))).astype(int)
    corners = np.concatenate([reached, [(0, 0, 0), np.array(grid.array.shape) - 1]])[:, ::-1]
    wide = slicer.vtkOrientedImageData()
    wide.SetImageToWorldMatrix(to_vtk_matrix(grid.ijk_to_ras))
    wide.SetExtent(*np.c_[corners.min(axis=0), corners.max(axis=0)].ravel().tolist())
    ours, theirs = slicer.vtkOrientedImageData(), slicer.vtkOrientedImageData()
    for source, target in ((image, ours), (reference, theirs)):
        slicer.vtkOrientedImageDataResample.ResampleOrientedImageToReferenceOrientedImage(source, wide, target)
    return _volume(ours).array != 0, _volume(theirs).array != 0, _volume(theirs)


def _volume(image: Node) -> Volume:
    return as_volume(image, read_matrix(image.GetImageToWorldMatrix))
