"""Scans, clicks and segmentations to and from files, with Slicer's own readers and writers."""

import gzip
import math
import os
import re
import zlib
from functools import cache
from pathlib import Path

import slicer
from vtkmodules.vtkCommonCore import vtkCommand
from vtkmodules.vtkIOImage import vtkNIFTIImageReader

from ..errors import InputError, NerveTrackerError
from .nodes import Node, Scene, nodes_of


def new_scene() -> Scene:
    """A scene without the application, which can also read the files of markups."""
    scene = slicer.vtkMRMLScene()
    for name in ("vtkMRMLMarkupsJsonStorageNode", "vtkMRMLMarkupsROIJsonStorageNode", "vtkMRMLColorLegendDisplayNode"):
        scene.RegisterNodeClass(getattr(slicer, name)())
    _register_labelmaps()
    scene.AddNewNodeByClass("vtkMRMLSelectionNode").SetSaveWithScene(False)  # curves look up their units in it
    return scene


def load_volume(scene: Scene, path: Path) -> Node:
    """Read a scalar volume: NRRD, NIfTI or MetaImage."""
    _require_whole_file(path)
    storage = scene.AddNewNodeByClass("vtkMRMLVolumeArchetypeStorageNode")
    storage.SetSingleFile(True)
    node = scene.AddNewNodeByClass("vtkMRMLScalarVolumeNode", storage.GetFileNameWithoutExtension(path.name))
    _read(storage, node, path, "a 3D scan with one value a voxel. Give a NRRD, NIfTI or MetaImage file")
    node.CreateDefaultDisplayNodes()
    return node


def load_markups(scene: Scene, path: Path) -> Node:
    """Read the first markup of a .mrk.json file, or a .fcsv point list."""
    _require_whole_file(path)
    advice = "markups. Give a .mrk.json or .fcsv file as Slicer saves it"
    if path.suffix.lower() == ".fcsv":
        node = scene.AddNewNodeByClass("vtkMRMLMarkupsFiducialNode")
        _read(scene.AddNewNodeByClass("vtkMRMLMarkupsFiducialStorageNode"), node, path, advice)
        return node
    storage = scene.AddNewNodeByClass("vtkMRMLMarkupsJsonStorageNode")
    node = storage.AddNewMarkupsNodeFromFile(str(path.resolve()), path.stem)
    if node is None or storage.GetUserMessages().GetNumberOfMessagesOfType(vtkCommand.ErrorEvent):
        raise InputError(f"Cannot read {path} as {advice}.")
    node.SetAndObserveStorageNodeID(storage.GetID())
    return node


def load_region(scene: Scene, path: Path) -> Node:
    """Read an ROI from a .mrk.json file."""
    _require_whole_file(path)
    node, storage = (scene.AddNewNodeByClass(f"vtkMRMLMarkupsROI{part}Node") for part in ("", "JsonStorage"))
    node.SetName("Region")
    _read(storage, node, path, "a region. Give the .mrk.json file of an ROI")
    if min(node.GetSize()) <= 0:
        raise InputError(f"{path} holds no placed ROI. Place one in Slicer's Markups module, and save that.")
    return node


def load_segmentation(scene: Scene, path: Path) -> Node:
    """Read a .seg.nrrd file, or a label map, whose labels become segments."""
    _require_whole_file(path)
    node = scene.AddNewNodeByClass("vtkMRMLSegmentationNode", path.name)
    storage = scene.AddNewNodeByClass("vtkMRMLSegmentationStorageNode")
    _read(storage, node, path, "a segmentation. Give a .seg.nrrd file, or a label map as NRRD or NIfTI")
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


def save_scene(scene: Scene, path: Path) -> None:
    """Write the whole scene as one .mrb file."""
    for node in nodes_of(scene, "vtkMRMLDisplayableNode"):
        if node.GetSaveWithScene() and node.AddDefaultStorageNode() and (storage := node.GetStorageNode()):
            # Slicer would keep characters of a name, such as <, that stop Windows from unpacking the bundle.
            storage.SetFileName(re.sub(r"[^A-Za-z0-9]+", "_", node.GetName()))
            storage.SetUseCompression(not node.IsA("vtkMRMLVolumeNode"))  # the bundle is compressed as a whole
    if not scene.WriteToMRB(str(path.resolve())):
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


def _require_whole_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"{path} is a folder. Give a file." if path.is_dir() else f"There is no file {path}.")
    if path.name.lower().endswith((".nii", ".nii.gz")) and _is_cut_nifti(path):
        raise InputError(f"{path} is cut short or damaged. Copy or export it again.")


def _is_cut_nifti(path: Path) -> bool:
    """Slicer reads a truncated NIfTI file without complaint, and leaves the rest of the scan blank."""
    reader = vtkNIFTIImageReader()
    reader.SetFileName(str(path))
    reader.UpdateInformation()
    header = reader.GetNIFTIHeader()
    voxels = math.prod(header.GetDim(axis + 1) for axis in range(min(header.GetDim(0), 7)))
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            return bool(stream.seek(0, os.SEEK_END) < header.GetVoxOffset() + voxels * header.GetBitPix() // 8)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        return True


def _write_failure(path: Path) -> NerveTrackerError:
    return NerveTrackerError(f"Could not write {path.name}. Is the disk full?")
