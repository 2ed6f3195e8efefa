"""Opening a study, from a folder or from the volumes that Slicer's DICOM module made of one.

That module makes one volume of each orientation, or else one of the whole series. If its slices are then uneven, it
puts the volume under a grid transform with a point at each corner of each slice. It keeps no slice's thickness.
"""

from collections.abc import Callable, Sequence
from os import PathLike, fspath
from pathlib import Path

import numpy as np

from ..dicom.slabs import by_series, by_slab
from ..dicom.slices import Slice, Tags
from ..errors import InputError
from ..worker import Worker
from .nodes import Node, Scene, is_alive, nodes_of, read_matrix, transform_points
from .scan import as_volume
from .scene_nerve import nerves_in
from .studies import SceneStudy, studies_made_from
from .tasks import Steps, in_worker

type FileFinder = Callable[[str], str]
"""The path of the file with a DICOM instance UID, or an empty text."""

_UIDS = "DICOM.instanceUIDs"


def opening_folder(scene: Scene, worker: Worker, path: str | PathLike[str], series: Sequence[str]) -> Steps:
    """Returns the node that stands for the study, which is filed under its patient as the DICOM module would."""
    reading = yield from in_worker(worker, "nerve_tracker.dicom:read_study", fspath(path), list(series))
    hierarchy = scene.GetSubjectHierarchyNode()
    patient = reading.patient and hierarchy.CreateSubjectItem(hierarchy.GetSceneItemID(), reading.patient)
    return SceneStudy.add(scene, reading, item=patient or 0).node


def opening_loaded(node: Node, worker: Worker, file_of: FileFinder | None, *, leading: bool) -> Steps:
    """Returns the node that stands for a volume's study, or the volume itself if it is best traced alone.

    With `leading`, as for scripts, the study is the volume's own series, and is made only if that has several slabs.
    """
    if not from_dicom(node):
        return node
    scene, siblings = node.GetScene(), _siblings(node)
    for study in studies_made_from(node):
        if not leading or node in study.series[0].sources:
            return study.node
    if leading:
        siblings = [other for other in siblings if _tags(other).uid == _tags(node).uid]
    volumes = [_slices(other) for other in siblings]
    own = [piece for slices in volumes for piece in slices]
    if leading and all(len(by_slab(series)) == 1 for series in by_series(own).values()):
        return node
    pairs = [(slices, _files(other, file_of)) for slices, other in zip(volumes, siblings, strict=True)]
    reading = yield from in_worker(worker, "nerve_tracker.dicom.reading:read_loaded", pairs, node.GetID(), leading)
    if not is_alive(node):
        raise InputError("The scan was deleted while its study was being opened. Choose another.")
    if reading is None:
        return node
    lead = scene.GetNodeByID(min(next(iter(reading.origins.values())))) or node
    hierarchy, transform_id = (
        scene.GetSubjectHierarchyNode(),
        (_acquisition_transform(lead) or lead).GetTransformNodeID(),
    )
    item = hierarchy.GetItemByDataNode(lead)
    return SceneStudy.add(scene, reading, transform_id, item and hierarchy.GetItemParent(item)).node


def from_dicom(node: Node | None) -> bool:
    """Whether the DICOM module loaded this MRI, and no nerve was traced in it alone."""
    if node is None or not (is_alive(node) and _is_loaded_mri(node)):
        return False
    return all(nerve.node("volume") is not node for nerve in nerves_in(node.GetScene()))


def _is_loaded_mri(node: Node) -> bool:
    image = node.GetClassName() == "vtkMRMLScalarVolumeNode" and node.GetImageData()
    scalar = image and image.GetPointData().GetScalars() and image.GetNumberOfScalarComponents() == 1
    return bool(scalar and node.GetAttribute(_UIDS) and _tags(node).modality in ("MR", ""))


def _siblings(node: Node) -> list[Node]:
    """The volumes of the node's DICOM study, itself last: of two copies of a slice, the later counts."""
    hierarchy = node.GetScene().GetSubjectHierarchyNode()

    def study(volume: Node) -> str | int:
        """By its UID: where an anonymiser gave it the patient's ID, Slicer makes an item for each series."""
        item = hierarchy.GetItemByDataNode(volume)
        above = item and hierarchy.GetItemAncestorAtLevel(item, "Study")
        return above and (hierarchy.GetItemUID(above, "DICOM") or above)

    volumes = nodes_of(node.GetScene(), "vtkMRMLScalarVolumeNode") if study(node) else []
    return [
        *(other for other in volumes if other is not node and _is_loaded_mri(other) and study(other) == study(node)),
        node,
    ]


def _tags(node: Node) -> Tags:
    hierarchy = node.GetScene().GetSubjectHierarchyNode()
    if not (item := hierarchy.GetItemByDataNode(node)):
        return Tags(uid=node.GetID())
    number, description, modality = (
        hierarchy.GetItemAttribute(item, f"DICOM.{key}").strip()
        for key in ("SeriesNumber", "SeriesDescription", "Modality")
    )
    uid = hierarchy.GetItemUID(item, "DICOM") or node.GetID()
    return Tags(int(number) if number.isdecimal() else 0, description, uid, modality=modality)


def _acquisition_transform(node: Node) -> Node | None:
    parent = node.GetParentTransformNode()
    grid = (
        parent and parent.IsA("vtkMRMLGridTransformNode") and parent.GetTransformToParentAs("vtkGridTransform", False)
    )
    image = grid and grid.GetDisplacementGrid()
    return parent if image and image.GetDimensions() == (2, 2, node.GetImageData().GetDimensions()[2]) else None


def _slices(node: Node) -> list[Slice]:
    """Each slice where the scanner took it, before any transform of the user's."""
    volume = as_volume(node.GetImageData(), read_matrix(node.GetIJKToRASMatrix), 1.0)  # any thickness admits one slice
    warp, tags = _acquisition_transform(node), _tags(node)
    count, rows, columns = volume.array.shape
    corners = volume.to_ras([(k, *corner) for k in range(count) for corner in ((0, 0), (0, columns), (rows, 0))])
    if warp:
        corners = transform_points(warp.GetTransformToParent(), corners)
    uids, found = node.GetAttribute(_UIDS).split(), []
    for k, (corner, *ends) in enumerate(corners.reshape(count, 3, 3)):
        steps, identity = (np.array(ends) - corner) / [[columns], [rows]], (0, 0, 0, uids[min(k, len(uids) - 1)])
        found.append(Slice(tags, (rows, columns), corner, steps, identity, volume.array[k], origin=node.GetID()))
    return found


def _files(node: Node, file_of: FileFinder | None) -> list[Path]:
    paths = [Path(file_of(uid)) for uid in node.GetAttribute(_UIDS).split()] if file_of else []
    return paths if all(path.is_file() for path in paths) else []
