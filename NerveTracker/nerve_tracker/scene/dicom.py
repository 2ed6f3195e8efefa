"""A DICOM series as a scan. pydicom finds and places the slices, and Slicer's reader decodes them."""

import os
import warnings
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from numpy.typing import NDArray
from pydicom.misc import is_dicom
from pydicom.pixels.utils import get_expected_length

from ..errors import InputError
from ..volume import Floats, Volume, require_size

MOST_FILES = 50_000
_STRAY = 0.05  # how far a slice may lie from its place on an even grid, in slice spacings
_LPS_TO_RAS = np.diag([-1.0, -1, 1, 1])


@dataclass(frozen=True, eq=False)
class _Slice:
    """One frame of a file, in LPS. `steps` lead to the next column and the next row."""

    path: Path
    frame: int
    series: tuple[int, str, str]  # number, description, UID
    shape: tuple[int, int]
    corner: Floats
    steps: Floats
    contrast: tuple  # orders the images of one place: echoes, phases, water and fat

    def is_parallel(self, other: "_Slice") -> bool:
        return self.shape == other.shape and np.abs(self.steps - other.steps).max() < 1e-3 * np.abs(self.steps).max()


def read_series(path: Path, choice: str | None, decode: Callable[[Path], NDArray]) -> Volume:
    """Read a series from a folder and its subfolders, or the series that a file belongs to.

    `choice` is a series' number or description. `decode` gives the (frames, rows, columns) values of one file.
    """
    with warnings.catch_warnings(action="ignore"):  # pydicom warns of every value that bends the standard
        stacks = _stacks([piece for file in _files(path) for piece in _slices(file)])
        stack = _chosen(stacks, path, choice)
        require_size((len(stack), *stack[0].shape))
        ijk_to_ras, images = _placement(stack, path), {}
        for file in dict.fromkeys(piece.path for piece in stack):
            _require_pixels(file)
            images[file] = decode(file)
    return Volume(np.stack([images[piece.path][piece.frame] for piece in stack]), ijk_to_ras)


def _files(path: Path) -> list[Path]:
    walk = (Path(folder, name) for folder, _, names in os.walk(path) for name in names)
    found = list(islice(walk if path.is_dir() else path.parent.iterdir(), MOST_FILES + 1))
    if len(found) > MOST_FILES:
        raise InputError(f"{path} is among over {MOST_FILES:,} files. Give a folder that holds one study.")
    return sorted(file for file in found if file.is_file() and is_dicom(file))


def _slices(file: Path) -> list[_Slice]:
    """There are none in a report, a screenshot or a DICOMDIR."""
    try:
        header = pydicom.dcmread(file, stop_before_pixels=True)
        frames = header.get("PerFrameFunctionalGroupsSequence") or [None]
        return [piece for n, frame in enumerate(frames) if (piece := _slice(file, header, n, frame))]
    except Exception as error:  # a damaged header raises nearly anything
        raise _damaged(file) from error


def _slice(file: Path, header: Any, index: int, frame: Any) -> _Slice | None:
    groups = [*filter(None, [frame]), *header.get("SharedFunctionalGroupsSequence", ())]
    items = [element.value[0] for group in groups for element in group if element.VR == "SQ" and element.value]

    def value(*keywords: str) -> Any:
        return next((item.get(key) for item in (*items, header) for key in keywords if item.get(key)), None)

    corner, axes, spacing = value("ImagePositionPatient"), value("ImageOrientationPatient"), value("PixelSpacing")
    if not (corner and axes and spacing and header.get("SamplesPerPixel") == 1):
        return None
    if frame is None and int(header.get("NumberOfFrames") or 1) > 1:  # such frames have no places of their own
        return None
    series = int(value("SeriesNumber") or 0), str(value("SeriesDescription") or ""), str(value("SeriesInstanceUID"))
    steps = np.reshape(np.array(axes, float), (2, 3)) * np.array(spacing, float)[::-1, None]
    contrast = (
        str(value("FrameType", "ImageType")),
        float(value("EffectiveEchoTime", "EchoTime") or 0),
        float(value("TemporalPositionIndex", "TemporalPositionIdentifier") or 0),
        float(value("AcquisitionNumber") or 0),
        float(value("InstanceNumber") or 0),
        index,
        str(value("SOPInstanceUID")),
    )
    return _Slice(file, index, series, (header.Rows, header.Columns), np.array(corner, float), steps, contrast)


def _stacks(slices: list[_Slice]) -> dict[str, list[_Slice]]:
    """Runs of parallel slices, by their series' number. Where several share it, they are 3.1, 3.2 and so on."""
    by_series: dict[tuple, list[list[_Slice]]] = defaultdict(list)
    for piece in slices:
        groups = by_series[piece.series]
        if group := next((group for group in groups if piece.is_parallel(group[0])), None):
            group.append(piece)
        else:
            groups.append([piece])
    by_number: dict[int, list[list[_Slice]]] = defaultdict(list)
    for series, groups in sorted(by_series.items()):
        groups.sort(key=lambda group: min(piece.contrast for piece in group))
        by_number[series[0]] += [stack for group in groups for stack in _by_contrast(group) if len(stack) > 1]
    return {
        f"{number}.{n}" if len(stacks) > 1 else str(number): stack
        for number, stacks in by_number.items()
        for n, stack in enumerate(stacks, start=1)
    }


def _by_contrast(group: list[_Slice]) -> list[list[_Slice]]:
    """Sort parallel slices through space. Several images at each place make as many stacks."""
    normal = np.cross(*group[0].steps)
    depths = np.array([piece.corner for piece in group]) @ normal / np.linalg.norm(normal)
    order = np.argsort(depths)
    places = [
        {group[n].contrast: group[n] for n in run}  # a file's copy counts once
        for run in np.split(order, np.flatnonzero(np.diff(depths[order]) > 0.01) + 1)
    ]
    images = [[place[key] for key in sorted(place)] for place in places]
    if len(set(map(len, images))) > 1:  # some are missing, and which is unknown: `_placement` refuses this
        return [[piece for place in images for piece in place]]
    return [list(stack) for stack in zip(*images, strict=True)]


def _chosen(stacks: dict[str, list[_Slice]], path: Path, choice: str | None) -> list[_Slice]:
    if path.is_file():
        _require_pixels(path)
        own = {(piece.series, piece.contrast) for piece in _slices(path)}
        stacks = {key: stack for key, stack in stacks.items() if own & {(p.series, p.contrast) for p in stack}}
    if not stacks:
        raise InputError(f"{path} holds no DICOM series of two or more slices. Give a whole series, or a scan's file.")
    wanted = (choice or "").strip().casefold()
    matches = [stack for key, stack in stacks.items() if wanted in ("", key, stack[0].series[1].casefold())]
    if len(matches) == 1:
        return matches[0]
    fault = f"has no single series {choice!r}" if wanted else f"holds {len(stacks)} series"
    lines = [f"{path} {fault}. Give one file of the series as the scan, or its number as --series."]
    for key, stack in stacks.items():
        (rows, columns), description = stack[0].shape, " ".join(stack[0].series[1].split())
        lines.append(f"{key:>7}  {description:<24}  {columns} x {rows} x {len(stack)}  {stack[0].path}")
    raise InputError("\n".join(lines))


def _placement(stack: list[_Slice], path: Path) -> Floats:
    """The step between slices need not be square to them, so a tilted gantry is exact."""
    corners = np.array([piece.corner for piece in stack])
    step = (corners[-1] - corners[0]) / (len(stack) - 1)
    strays = np.linalg.norm(corners - corners[0] - np.arange(len(stack))[:, None] * step, axis=1)
    if strays.max() > _STRAY * np.linalg.norm(step):
        gaps = np.linalg.norm(np.diff(corners, axis=0), axis=1)
        raise InputError(
            f"The slices of {path} are uneven or some are missing: they lie {gaps.min():.2f} to {gaps.max():.2f} mm "
            "apart. Export the whole series again, or load it with Slicer's DICOM module and track it there."
        )
    ijk_to_lps = np.eye(4)
    ijk_to_lps[:3] = np.column_stack([*stack[0].steps, step, corners[0]])
    return _LPS_TO_RAS @ ijk_to_lps


def _require_pixels(file: Path) -> None:
    """Slicer's reader would leave the rest of a truncated slice blank."""
    try:
        image = pydicom.dcmread(file)
        least = 1 if image.file_meta.TransferSyntaxUID.is_compressed else get_expected_length(image)
        whole = len(image.PixelData) >= least
    except Exception as error:
        raise _damaged(file) from error
    if not whole:
        raise _damaged(file)


def _damaged(file: Path) -> InputError:
    return InputError(f"A DICOM file is cut short, damaged or not an image. Copy or export it again:\n{file}")
