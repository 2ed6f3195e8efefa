"""The points in a markups file.

Slicer's own reader passes over a row that it cannot parse, and mirrors the points of a .fcsv file that an editor has
given a byte order mark. Either would track the wrong nerve.
"""

import csv
import io
import json
import re
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..volume import Floats, as_points

MOST_BYTES = 20_000_000
_TO_RAS = {"RAS": (1, 1, 1), "LPS": (-1, -1, 1), "0": (1, 1, 1), "1": (-1, -1, 1)}  # Slicer 4.10 wrote numbers
_UNIT_MM = {"mm": 1.0, "um": 1e-3}
_IS_PLACED = {"defined": True, "undefined": False, "preview": False, "missing": False}
_STATUS_COLUMN, _PLACED = 14, 2


def read_point_file(path: Path) -> Floats:
    """The (n, 3) RAS positions of the placed points of a .mrk.json or .fcsv file."""
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path} is over {MOST_BYTES // 10**6} MB, too large for markups. Is it the right file?")
    data = path.read_bytes()
    text = data.decode(json.detect_encoding(data), errors="replace")  # only labels can be other than ASCII
    try:
        return _from_fcsv(text, path) if path.suffix.lower() == ".fcsv" else _from_json(text, path)
    except json.JSONDecodeError as error:
        raise InputError(
            f"Cannot read line {error.lineno} of {path} as JSON. Give a .mrk.json or .fcsv file."
        ) from error
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, csv.Error) as error:
        raise InputError(
            f"Cannot read {path} as markups. Give a .mrk.json or .fcsv file as Slicer saves it."
        ) from error


def _from_json(text: str, path: Path) -> Floats:
    markups = [markup for markup in json.loads(text)["markups"] if markup.get("controlPoints")]
    if not markups:
        return np.empty((0, 3))
    if len(markups) > 1:
        raise InputError(f"{path} holds {len(markups)} markups. Save the one that you mean to a file of its own.")
    (markup,) = markups
    if markup.get("type") in ("ROI", "Plane"):
        raise InputError(f"{path} holds a markup of the type {markup['type']}. Give a point list, a line or a curve.")
    placed = [
        point["position"]
        for point in markup["controlPoints"]
        if _IS_PLACED[point.get("positionStatus", "defined").strip().lower()]
    ]
    unit = markup.get("coordinateUnits") or "mm"
    scale = _UNIT_MM[unit if isinstance(unit, str) else unit[0]]
    return _in_ras(placed, markup.get("coordinateSystem", "LPS"), path) * scale


def _from_fcsv(text: str, path: Path) -> Floats:
    system = re.search(r"CoordinateSystem\s*=\s*(\w+)", text, re.IGNORECASE)
    if not system:
        raise InputError(
            f'{path} does not say if it is in LPS or RAS. Add a first line, as "# CoordinateSystem = LPS".'
        )
    last_line = text.strip().splitlines()[-1]
    separator = max(";\t,", key=lambda mark: len(next(csv.reader([last_line], delimiter=mark))))
    separator = ";" if last_line.count(";") >= 3 else separator  # decimal commas may outnumber these
    reader, placed, widths = csv.reader(io.StringIO(text, newline=""), delimiter=separator), [], set()
    for record in reader:
        cells = [cell.strip() for cell in record]
        if not any(cells) or cells[0].startswith("#") or [cell.lower() for cell in cells[1:4]] == ["x", "y", "z"]:
            continue
        widths.add(min(len(cells), 5))
        try:
            status = "".join(cells[_STATUS_COLUMN : _STATUS_COLUMN + 1])
            if float(status.replace(",", ".") or _PLACED) == _PLACED:
                x, y, z = (float(cell.replace(",", ".")) for cell in cells[1:4])
                placed.append((x, y, z))
        except ValueError as error:
            raise InputError(f"Line {reader.line_num} of {path} is not a point, as id,x,y,z. Mend it.") from error
    if len(widths) > 1:  # a row that ends at z may end inside it
        raise InputError(f"A line of {path} is cut short. Save the points again.")
    return _in_ras(placed, system[1], path)


def _in_ras(points: list, system: str, path: Path) -> Floats:
    signs = _TO_RAS.get(system.strip().upper())
    if signs is None:
        raise InputError(f"{path} is in the coordinate system {system!r}. Save it in LPS or RAS.")
    return as_points(points, f"markups in {path}") * signs
