"""Scans, clicks and segmentations to and from files, with Slicer's own readers and writers."""

import os
import re
import zipfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import slicer

from .. import dicom
from ..errors import InputError, NerveTrackerError
from . import image_checks
from .markups import write_points
from .nodes import Node, Scene, nodes_of
from .point_files import read_point_file
from .scan import add_volume
from .studies import SceneStudy


def new_scene() -> Scene:
    """A scene without the application, which can also read the files of markups."""
    scene = slicer.vtkMRMLScene()
    for name in ("vtkMRMLMarkupsJsonStorageNode", "vtkMRMLMarkupsROIJsonStorageNode", "vtkMRMLColorLegendDisplayNode"):
        scene.RegisterNodeClass(getattr(slicer, name)())
    _register_labelmaps()
    scene.AddNewNodeByClass("vtkMRMLSelectionNode").SetSaveWithScene(False)  # curves look up their units in it
    return scene


def load_scan(scene: Scene, path: Path, series: Sequence[str] = ()) -> tuple[Node, list[str]]:
    """As `load_volume`, but DICOM may give a whole study. Also returns a line on each of its series."""
    if not _is_dicom(path):
        return load_volume(scene, path, " ".join(series)), []
    return add_reading(scene, dicom.read_study(path, series))


def add_reading(scene: Scene, reading: dicom.Reading) -> tuple[Node, list[str]]:
    """What `load_scan` returns, for DICOM files that were read elsewhere."""
    if reading.is_one_volume:
        return add_volume(scene, reading.study.first[0], "Scan"), reading.lines
    return SceneStudy.add(scene, reading).node, reading.lines


def load_volume(scene: Scene, path: Path, series: str | None = None) -> Node:
    """Read a scan: NRRD, NIfTI, MetaImage, or DICOM as a folder or one file of it. `series` picks among several."""
    if _is_dicom(path):
        return add_volume(scene, dicom.read_series(path, [series] if series else []), "Scan")
    _require_file(path)
    if series:
        raise InputError(f"{path} is not DICOM, so it has no series to choose. Leave out --series.")
    return _read_scan(scene, path)


def load_markups(scene: Scene, path: Path) -> Node:
    """Read the placed points of a point list, line or curve, as .mrk.json or .fcsv, into a point list."""
    _require_file(path)
    points, node = read_point_file(path), scene.AddNewNodeByClass("vtkMRMLMarkupsFiducialNode")
    write_points(node, points)
    return node


def load_region(scene: Scene, path: Path) -> Node:
    """Read an ROI from a .mrk.json file."""
    _require_file(path)
    node, storage = (scene.AddNewNodeByClass(f"vtkMRMLMarkupsROI{part}Node") for part in ("", "JsonStorage"))
    node.SetName("Region")
    _read(storage, node, path, "a region. Give the .mrk.json file of an ROI")
    if min(node.GetSize()) <= 0:
        raise InputError(f"{path} holds no placed ROI. Place one in Slicer's Markups module, and save that.")
    return node


def load_segmentation(scene: Scene, path: Path) -> Node:
    """Read a .seg.nrrd file, or a label map, whose labels become segments."""
    _require_file(path)
    advice = "a segmentation. Give a whole .seg.nrrd file, or a label map as NRRD, NIfTI or MetaImage"
    image_checks.require_sound(path, advice)
    if not image_checks.reads_to_the_end(path) or image_checks.dropped_axes(path) is not None:
        raise InputError(f"Cannot read {path} as {advice}, in 3D.")
    node = scene.AddNewNodeByClass("vtkMRMLSegmentationNode", path.name)
    storage = scene.AddNewNodeByClass("vtkMRMLSegmentationStorageNode")
    _read(storage, node, path, advice)
    return node


def save_node(node: Node, path: Path) -> None:
    """Write a node in the format of the file's extension. The node does not remember the path."""
    scene = node.GetScene()
    storage = node.CreateDefaultStorageNode()
    storage.UnRegister(None)
    storage.SetScene(scene)
    storage.SetFileName(str(path.resolve()))
    if not storage.WriteData(node):
        raise _write_failure(path)
    _require_room(path)


def save_scene(scene: Scene, path: Path) -> None:
    """Write the whole scene as one .mrb file."""
    for node in nodes_of(scene, "vtkMRMLDisplayableNode"):
        if node.GetSaveWithScene() and node.AddDefaultStorageNode() and (storage := node.GetStorageNode()):
            # Slicer would keep characters of a name, such as <, that stop Windows from unpacking the bundle.
            storage.SetFileName(re.sub(r"[^A-Za-z0-9]+", "_", node.GetName()))
            if node.IsA("vtkMRMLSegmentationNode"):
                storage.SetCropToMinimumExtent(True)  # a study's grid has tens of millions of voxels
            storage.SetUseCompression(not node.IsA("vtkMRMLVolumeNode"))  # the bundle is compressed as a whole
    if not (scene.WriteToMRB(str(path.resolve())) and zipfile.is_zipfile(path)):
        raise _write_failure(path)


@cache
def _register_labelmaps() -> None:
    """Segments can hold only the representations that some conversion rule knows."""
    rule = slicer.vtkBinaryLabelmapToClosedSurfaceConversionRule()
    slicer.vtkSegmentationConverterFactory.GetInstance().RegisterConverterRule(rule)


def _read(storage: Node, node: Node, path: Path, advice: str) -> None:
    storage.SetFileName(str(path.resolve()))
    node.SetAndObserveStorageNodeID(storage.GetID())
    if not storage.ReadData(node):
        raise InputError(f"Cannot read {path} as {advice}.")


def _read_scan(scene: Scene, path: Path) -> Node:
    advice = "a 3D scan with one value a voxel. Give a whole NRRD, NIfTI or MetaImage file, or a DICOM folder"
    image_checks.require_sound(path, advice)
    storage = scene.AddNewNodeByClass("vtkMRMLVolumeArchetypeStorageNode")
    storage.SetSingleFile(True)
    node = scene.AddNewNodeByClass("vtkMRMLScalarVolumeNode", storage.GetFileNameWithoutExtension(path.name))
    _read(storage, node, path, advice)
    if (axes := image_checks.dropped_axes(path)) is not None:
        node.SetIJKToRASDirections(axes.tolist())
    node.CreateDefaultDisplayNodes()
    return node


def _is_dicom(path: Path) -> bool:
    if not path.is_file() or image_checks.is_image(path):
        return path.is_dir()
    from pydicom.misc import is_dicom

    return is_dicom(path)


def _require_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"{path} is a folder. Give a file." if path.is_dir() else f"There is no file {path}.")


def _require_room(path: Path) -> None:
    """Some of Slicer's writers report success on a full disk. A file that was cut short there cannot grow."""
    size = path.stat().st_size
    try:
        with path.open("ab") as stream:
            stream.write(b" ")
    except OSError as error:
        raise _write_failure(path) from error
    os.truncate(path, size)


def _write_failure(path: Path) -> NerveTrackerError:
    return NerveTrackerError(f"Could not write {path.name}. Is the disk full?")
