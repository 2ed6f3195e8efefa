"""Single slices: where each lies, what its header says of it, and its pixels."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..volume import Floats

MOST_FILES = 50_000
_LPS_TO_RAS = np.array([-1.0, -1, 1])


class Tags(NamedTuple):
    """What tells series apart. Anonymisers strip any of it."""

    number: int = 0
    description: str = ""
    uid: str = ""
    patient: str = ""
    study: str = ""
    modality: str = ""


class Contrast(NamedTuple):
    """What tells the images of one place apart: echoes, phases, water and fat. Times are in ms."""

    image_type: str = ""
    echo: float = 0
    phase: float = 0
    repetition: float = 0
    inversion: float = 0


@dataclass(frozen=True, eq=False)
class Slice:
    """`corner` is the first pixel's centre in RAS, and `steps` lead to the next column and the next row."""

    tags: Tags
    shape: tuple[int, int]
    corner: Floats
    steps: Floats
    identity: tuple  # the same for a file's copy. It orders the repeats of one place
    pixels: tuple[Path, int] | NDArray  # a file and its frame, or the values
    contrast: Contrast = Contrast()  # noqa: RUF009 (immutable)
    thickness_mm: float | None = None
    origin: str = ""  # the caller's name for where it came from

    @property
    def normal(self) -> Floats:
        normal = np.cross(*self.steps)
        return np.asarray(normal / np.linalg.norm(normal))


def files_near(path: Path) -> list[Path]:
    """The DICOM files of a folder and its subfolders, or those beside a file."""
    from pydicom.misc import is_dicom

    if not path.exists():
        raise InputError(f"There is no folder {path}.")
    walk = (Path(folder, name) for folder, _, names in os.walk(path) for name in names)
    found = list(islice(walk if path.is_dir() else path.parent.iterdir(), MOST_FILES + 1))
    if len(found) > MOST_FILES:
        raise InputError(f"{path} is among over {MOST_FILES:,} files. Give a folder that holds one study.")
    return sorted(file for file in found if file.is_file() and is_dicom(file))


def slices_of(files: Iterable[Path]) -> list[Slice]:
    """There are none in a report, a screenshot or a DICOMDIR."""
    import pydicom

    found = []
    for file in files:
        try:
            header = pydicom.dcmread(file, stop_before_pixels=True)
            frames = header.get("PerFrameFunctionalGroupsSequence") or [None]
            found += [piece for n, frame in enumerate(frames) if (piece := _slice(file, header, n, frame))]
        except Exception as error:  # a damaged header raises nearly anything
            raise _damaged(file) from error
    return found


def decoded(slices: Sequence[Slice], images: dict[Path, NDArray]) -> NDArray:
    """The (slices, rows, columns) values, rescaled as the files say. `images` keeps files of several frames."""
    planes = []
    for piece in slices:
        if isinstance(piece.pixels, tuple):
            file, frame = piece.pixels
            if len(image := images[file] if file in images else _decode(file)) > 1:
                images[file] = image
            planes.append(image[frame])
        else:
            planes.append(piece.pixels)
    return np.stack(planes)


def whole_file(file: Path) -> Any:
    """The data set of an image, which is refused if it is cut short."""
    import pydicom
    from pydicom.pixels.utils import get_expected_length

    try:
        image = pydicom.dcmread(file)
        least = 1 if image.file_meta.TransferSyntaxUID.is_compressed else get_expected_length(image)
        whole = len(image.PixelData) >= least
    except Exception as error:
        raise _damaged(file) from error
    if not whole:
        raise _damaged(file)
    return image


def _slice(file: Path, header: Any, index: int, frame: Any) -> Slice | None:
    groups = [*filter(None, [frame]), *header.get("SharedFunctionalGroupsSequence", ())]
    items = [element.value[0] for group in groups for element in group if element.VR == "SQ" and element.value]

    def value(*keywords: str) -> Any:
        return next((item.get(key) for item in (*items, header) for key in keywords if item.get(key)), None)

    def number(*keywords: str) -> float:
        return float(np.ravel(value(*keywords) or 0)[0])

    def text(*keywords: str) -> str:
        return " ".join(str(value(key) or "") for key in keywords).strip()

    corner, axes, spacing = value("ImagePositionPatient"), value("ImageOrientationPatient"), value("PixelSpacing")
    if not (corner and axes and spacing and header.get("SamplesPerPixel") == 1) or "SegmentSequence" in header:
        return None
    if frame is None and int(header.get("NumberOfFrames") or 1) > 1:  # such frames have no places of their own
        return None
    steps = np.reshape(np.array(axes, float), (2, 3)) * np.array(spacing, float)[::-1, None]
    if not np.cross(*steps).any():
        return None
    return Slice(
        Tags(
            int(number("SeriesNumber")),
            " ".join(text("SeriesDescription").split()),
            text("SeriesInstanceUID"),
            text("PatientName", "PatientID"),
            text("StudyDate", "StudyInstanceUID"),
            text("Modality"),
        ),
        (header.Rows, header.Columns),
        np.array(corner, float) * _LPS_TO_RAS,
        steps * _LPS_TO_RAS,
        (number("AcquisitionNumber"), number("InstanceNumber"), index, text("SOPInstanceUID")),
        (file, index),
        Contrast(
            str(value("FrameType", "ImageType")),
            number("EffectiveEchoTime", "EchoTime"),
            number("TemporalPositionIndex", "TemporalPositionIdentifier"),
            number("RepetitionTime"),
            number("InversionTimes", "InversionTime"),
        ),
        max(number("SliceThickness"), 0) or None,
    )


def _decode(file: Path) -> NDArray:
    """pydicom is several times quicker, but has no JPEG decoders of its own. Those are GDCM's, in SimpleITK."""
    import SimpleITK as sitk
    from pydicom import uid

    image = whole_file(file)
    plain = image.file_meta.TransferSyntaxUID in (*uid.UncompressedTransferSyntaxes, uid.RLELossless)
    as_stored = image.get("PhotometricInterpretation") == "MONOCHROME2" and "NumberOfFrames" not in image
    try:
        if plain and as_stored and (image.get("RescaleSlope", 1), image.get("RescaleIntercept", 0)) == (1, 0):
            return np.asarray(image.pixel_array[None])
        return np.asarray(sitk.GetArrayFromImage(sitk.ReadImage(file, imageIO="GDCMImageIO")))
    except (RuntimeError, ValueError, AttributeError) as error:
        advice = f"The pixels of a DICOM file cannot be decoded. Export the series uncompressed:\n{file}"
        raise InputError(advice) from error


def _damaged(file: Path) -> InputError:
    return InputError(f"A DICOM file is cut short, damaged or not an image. Copy or export it again:\n{file}")
