"""What Slicer's image readers let through: a file that is cut short or too large, or that loses its orientation."""

import gzip
import math
import os
import re
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import slicer
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline
from vtkmodules.vtkIOImage import vtkNIFTIImageReader

from ..errors import InputError
from ..volume import Floats, require_size

_NRRD, _NIFTI, _META = (".nrrd", ".nhdr"), (".nii", ".nii.gz", ".hdr"), (".mha", ".mhd")


def is_image(path: Path) -> bool:
    """Tell whether the name is that of a NRRD, NIfTI or MetaImage file."""
    return _is(path, _NRRD + _NIFTI + _META)


def reader_for(path: Path) -> Any:
    """The reader that Slicer uses for one file of scalars."""
    reader = slicer.vtkITKArchetypeImageSeriesScalarReader()
    reader.SetArchetype(str(path.resolve()))
    reader.SetSingleFile(True)
    reader.SetOutputScalarTypeToNative()
    reader.SetDesiredCoordinateOrientationToNative()
    reader.SetUseNativeOriginOn()
    return reader


def require_sound(path: Path, advice: str) -> None:
    """Refuse a file before Slicer reads its voxels. `advice` ends the sentence "Cannot read it as"."""
    reader = reader_for(path)
    if is_image(path):
        reader.UpdateInformation()
    extent = reader.GetOutputInformation(0).Get(vtkStreamingDemandDrivenPipeline.WHOLE_EXTENT())
    if reader.GetErrorCode() or not extent:
        raise InputError(f"Cannot read {path} as {advice}.")
    require_size([last + 1 for last in extent[1::2]])
    if _is(path, _NIFTI) and _is_cut_nifti(path):
        raise InputError(f"{path} is cut short or damaged. Copy or export it again.")


def reads_to_the_end(path: Path) -> bool:
    """Slicer's reader of segmentations aborts the process on a truncated file. These readers do not."""
    if _is(path, _NRRD):  # overlapping segments are layers, which the reader of scalars refuses
        reader = slicer.vtkTeemNRRDReader()
        reader.SetFileName(str(path.resolve()))
    else:
        reader = reader_for(path)
    errors = []
    reader.AddObserver("ErrorEvent", lambda *event: errors.append(event))
    reader.Update()
    return not (errors or reader.GetErrorCode())


def dropped_axes(path: Path) -> Floats | None:
    """The RAS directions of i, j and k, as columns, of a 4D MetaImage file. Slicer reads one as if it were upright."""
    if not _is(path, _META):
        return None
    with path.open("rb") as stream:
        found = re.search(rb"^(?:TransformMatrix|Rotation|Orientation)\s*=(.*)", stream.read(16_384), re.MULTILINE)
    if not found or len(numbers := found[1].split()) != 16:
        return None
    return np.array(numbers, float).reshape(4, 4).T[:3, :3] * [[-1], [-1], [1]]


def _is(path: Path, endings: tuple[str, ...]) -> bool:
    return path.name.lower().endswith(endings)


def _is_cut_nifti(path: Path) -> bool:
    """Slicer reads a truncated NIfTI file without complaint, and leaves the rest of the scan blank."""
    reader = vtkNIFTIImageReader()
    reader.SetFileName(str(path))
    reader.UpdateInformation()
    header = reader.GetNIFTIHeader()
    voxels = math.prod(header.GetDim(axis + 1) for axis in range(min(header.GetDim(0), 7)))
    data = path.with_suffix(".img") if _is(path, (".hdr",)) else path
    try:
        with gzip.open(data) if _is(data, (".gz",)) else data.open("rb") as stream:
            return bool(stream.seek(0, os.SEEK_END) < header.GetVoxOffset() + voxels * header.GetBitPix() // 8)
    except (EOFError, gzip.BadGzipFile, zlib.error, FileNotFoundError):
        return True
