"""The table of a cohort, as a spreadsheet saves it."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer

from ..errors import InputError

MOST_BYTES = 20_000_000
_HEADINGS = {
    "scan": ("scan", "scans", "image"),
    "seeds": ("seeds", "markups"),
    "name": ("name", "nerve", "nervename"),
    "picks": ("picks",),
    "region": ("region",),
    "reference": ("reference",),
    "segment": ("segment", "referencesegment"),
    "contact": ("contact",),
    "contact_segment": ("contactsegment",),
    "case": ("case",),
    "mask": ("mask", "masks", "label", "labels", "labelmap", "segmentation"),
    "start": ("start",),
}
_COLUMN_OF = {heading: column for column, headings in _HEADINGS.items() for heading in headings}
_FILES = ("scan", "seeds", "picks", "region", "reference", "contact")
_TEXTS = ("case", "name", "segment", "contact_segment")


@dataclass(frozen=True)
class Case:
    """One row, numbered as the spreadsheet numbers it. `files` has those of its file columns that are filled in."""

    row: int
    label: str
    name: str
    segment: str
    files: dict[str, Path]
    fault: str = ""
    contact_segment: str = ""


def read_table(path: Path, file_columns: tuple[str, ...] = _FILES) -> list[Case]:
    """A table that cannot be understood raises an error. A row that cannot gets a `fault`.

    The first two of `file_columns` are required.
    """
    (top, columns), records = _records(path, file_columns)
    known = [column for column in columns if column]
    if twice := [column for column in known if known.count(column) > 1]:
        raise InputError(f'{path} has two columns for "{twice[0]}". Remove or rename one.')
    cases = []
    for number, record in enumerate(records[top + 1 :], start=top + 2):
        cells = [cell.strip() for cell in record]
        values = {column: cell for column, cell in zip(columns, cells, strict=False) if column and cell}
        comment = sum(map(bool, cells)) == 1 and cells[0].startswith("#")
        if not any(cells) or comment or _is_header(_columns(cells, file_columns), file_columns):
            continue
        files = {key: (path.parent / _path(values[key])).resolve() for key in file_columns if key in values}
        fault = "".join(f"The row has no {column} file. " for column in file_columns[:2] if column not in files)
        if any(cells[len(columns) :]):
            fault = "The row has more cells than the header. Put quotes around a cell that holds the separator."
        label, name, segment, touched = (" ".join(values.get(column, "").split()) for column in _TEXTS)
        cases.append(Case(number, label, name, segment, files, fault.strip(), touched))
    if not cases:
        raise InputError(f"{path} has no rows below its header. Add one for each nerve.")
    return cases


def _records(path: Path, files: tuple[str, ...]) -> tuple[tuple[int, list[str | None]], list[list[str]]]:
    """The header's place and columns, and all records, under the separator that makes a header of some row."""
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path} is over {MOST_BYTES // 10**6} MB. Split the table.")
    text = charset_normalizer.from_path(path, threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if text is None or "\0" in str(text) or path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise InputError(f'{path} is not a text table. Save it as "CSV UTF-8".')
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(str(text), newline=""), delimiter=separator, skipinitialspace=True)
        try:
            records = list(reader)
        except csv.Error as error:
            raise InputError(f"Cannot read line {reader.line_num} of {path}. Is a quote left open?") from error
        for top, columns in enumerate(_columns(record, files) for record in records):
            if _is_header(columns, files):
                used = _used(columns, records[top + 1 :])
                if any(len(cell.strip().splitlines()) > 1 and separator in cell for cell in used):
                    raise InputError(f"A cell of {path} runs over several rows. Close its quote.")
                return (top, columns), records
    raise InputError(f'{path} has no header with the columns "scan" and "{files[1]}". Add one, as: scan,{files[1]}')


def _used(columns: list[str | None], records: list[list[str]]) -> list[str]:
    """The cells of known columns."""
    return [cell for record in records for column, cell in zip(columns, record, strict=False) if column]


def _columns(cells: list[str], files: tuple[str, ...]) -> list[str | None]:
    columns = [_COLUMN_OF.get(re.sub(r"[\W_]|(file|path)\W*$", "", cell.casefold())) for cell in cells]
    return [column if column in files or column in _TEXTS else None for column in columns]


def _is_header(columns: list[str | None], files: tuple[str, ...]) -> bool:
    return files[0] in columns and files[1] in columns


def _path(cell: str) -> str:
    """Windows writes backslashes, and its "Copy as path" adds quotes."""
    return cell.strip('"').replace("\\", "/")
