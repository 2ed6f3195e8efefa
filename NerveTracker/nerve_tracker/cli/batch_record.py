"""What a batch remembers of each finished scan, so that it can resume and never redoes one unasked."""

import hashlib
import json
import os
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from .. import __version__
from ..errors import InputError
from ..tracking import Settings
from .batch_table import Case

FORMAT = 1
RECORD, SEGMENTATION = "record.json", "nerves.seg.nrrd"
# Stored keys are digests of this text. The command can set only the values that are left open.
_FORMAT_1_SETTINGS = (
    "Settings(min_diameter_mm={min_diameter_mm}, max_diameter_mm={max_diameter_mm}, max_length_mm={max_length_mm}, "
    "max_gap_mm={max_gap_mm}, threads=0, particles={particles}, kept={kept}, leg_mm=2.4, bend_sigma=0.22, "
    "radius_sigma=0.24, intensity_sigma=0.1, angle_midpoint=0.46, angle_width=0.11, intensity_weight=58.0, "
    "leg_growth=0.6, leg_evenness=1.0, bend_persistence=0.67, oval_sigma=0.034, edge_weight=0.57, texture_weight=0.8, "
    "variance_weight=0.27, fusion_weight=0.12, refined_share=0.68, branch_spacing=0.72, ganglion_weight=40.0, "
    "fit_wall=True)"
)


def folder_name(scan: Path, table: Path) -> str:
    """The same for a scan wherever it stands in the table. It gives nothing of the file's name away."""
    with suppress(ValueError):  # on Windows there is no relative path to another drive
        scan = Path(os.path.relpath(scan, table.resolve().parent))
    return _digest(scan.as_posix())


def case_key(case: Case, settings: Settings, identify: bool) -> str:
    """Changes whenever the case's result could."""
    stamps = {}
    for role, path in case.files.items():
        with suppress(OSError):  # the case will fail, and say why
            parts = sorted(path.rglob("*")) if path.is_dir() else [path]
            stamps[role] = [(part.name, part.stat().st_size, part.stat().st_mtime_ns) for part in parts]
    chosen = _Verbatim(_FORMAT_1_SETTINGS.format_map(vars(settings)))
    return _digest(
        (__version__, chosen, identify, case.name, case.segment, stamps, *filter(None, [case.contact_segment]))
    )


class _Verbatim(str):
    __repr__ = str.__str__


def finished_rows(folder: Path) -> dict[str, dict[str, Any]]:
    """The rows of the combined table that a scan's folder holds, by their cases' keys."""
    return dict(_record(folder).get("rows", {}))


def was_retouched(folder: Path) -> bool:
    path, record = folder / SEGMENTATION, _record(folder)
    return bool(record) and path.is_file() and zlib.crc32(path.read_bytes()) != record["checksum"]


def _record(folder: Path) -> dict[str, Any]:
    try:
        record = json.loads((folder / RECORD).read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    if record["format"] > FORMAT:
        raise InputError(f"{folder} was written by a newer NerveTracker. Update it, or choose another --out.")
    return dict(record)


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:12]
