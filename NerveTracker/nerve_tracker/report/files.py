"""A report's files."""

import tempfile
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

from ..errors import InputError
from .entry import Entry, segments_of
from .page import report_page
from .tables import as_csv, measures_row, profile_rows, sides_rows

PAGE, MEASURES, PROFILES, SIDES = "report.html", "measures.csv", "profiles.csv", "left-right.csv"


def report_files(
    entries: Sequence[Entry], identifiers: Mapping[str, str] | None = None, left_out: Mapping[str, str] | None = None
) -> dict[str, bytes]:
    """Each file's contents, by its name. `identifiers`, such as {"Patient": ...}, are shown only if given.

    `left_out` says, by name, why other nerves have no figures.
    """
    texts = {PAGE: report_page(entries, identifiers, left_out)}
    unmeasured = [{"Nerve": name, "Narrowing": f"not measured. {why}"} for name, why in (left_out or {}).items()]
    tables = {
        MEASURES: [measures_row(entry, segments_of(entries)) for entry in entries] + unmeasured,
        PROFILES: list(profile_rows(entries)),
        SIDES: list(sides_rows(entries)),
    }
    texts |= {name: as_csv({**(identifiers or {}), **row} for row in rows) for name, rows in tables.items() if rows}
    return {name: text.encode(errors="replace") for name, text in texts.items()}


def holds_report(folder: str | PathLike[str]) -> bool:
    return any(Path(folder, name).exists() for name in (PAGE, MEASURES, PROFILES, SIDES))


def write_report(
    entries: Sequence[Entry],
    folder: str | PathLike[str],
    identifiers: Mapping[str, str] | None = None,
    *,
    overwrite: bool = False,
    left_out: Mapping[str, str] | None = None,
) -> Path:
    """Write the files into a folder, each whole or not at all. Returns the page's path."""
    folder, contents = Path(folder), report_files(entries, identifiers, left_out)
    if not overwrite and holds_report(folder):
        raise InputError(f"{folder} already holds a report. Choose another folder, or allow overwriting.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".nerve-tracker-", dir=folder) as staging:
            for name, content in contents.items():
                Path(staging, name).write_bytes(content)
            (folder / SIDES).unlink(missing_ok=True)  # this report may have no pair
            for name in contents:
                Path(staging, name).replace(folder / name)
    except OSError as error:
        raise InputError(f"Cannot write the report to {folder} ({error.strerror}). Choose another folder.") from error
    return folder / PAGE
