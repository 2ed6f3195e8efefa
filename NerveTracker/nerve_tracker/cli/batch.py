"""`nerve-tracker batch`."""

import os
import shutil
import sys
import time
from argparse import Namespace
from collections.abc import Generator
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from ..errors import InputError, NerveTrackerError
from ..report.cohort import DONE, DOUBTFUL, FAILED, index_page
from ..report.files import PAGE
from ..report.tables import Row, as_csv
from ..worker import Job, Worker
from .arguments import settings_from
from .batch_record import case_key, finished_rows, folder_name, was_retouched
from .batch_table import Case, read_table
from .output import OutputFolder

TABLE, INDEX, SCANS = "cohort.csv", "index.html", "scans"

Scans = dict[Path, list[tuple[str, Case]]]
"""For each scan's folder, its cases with their keys."""


def run(options: Namespace) -> None:
    if options.jobs < 0:
        raise InputError("Give --jobs as a number of processes, or 0 for one on each core.")
    cases, settings = read_table(options.table), settings_from(options)
    resuming = (options.out / SCANS).is_dir()
    output = OutputFolder(options.out, (TABLE, INDEX), options.overwrite or resuming, [options.table])
    scans: Scans = {}
    for case in cases:
        if not case.fault:
            folder = options.out / SCANS / folder_name(case.files["scan"], options.table)
            scans.setdefault(folder, []).append((case_key(case, settings, options.identify), case))
    pending = _pending(scans, options.overwrite)
    (options.out / SCANS).mkdir(parents=True, exist_ok=True)
    if len(pending) < len(scans):
        print(f"{len(scans) - len(pending)} of {len(scans)} scans are done already.", file=sys.stderr)

    reasons, start = {case.row: case.fault for case in cases if case.fault}, time.monotonic()
    with closing(_finishing(pending, options)) as jobs:
        for count, (folder, job) in enumerate(jobs, start=1):
            failures = {key: str(job.error) for key, _ in pending[folder]} if job.error else job.result()
            reasons |= {case.row: failures[key] for key, case in pending[folder] if key in failures}
            left = (time.monotonic() - start) / count * (len(pending) - count)
            print(f"Scan {count} of {len(pending)}, about {left:.0f} s left", end=_line_end(), file=sys.stderr)
    for leftover in [*options.out.glob(f"{SCANS}/.nerve-tracker-*"), *options.out.glob(f"{SCANS}/*/.nerve-tracker-*")]:
        shutil.rmtree(leftover, ignore_errors=True)  # of a run that was killed

    rows = _combined(cases, scans, reasons, options.identify)
    headings = dict.fromkeys(heading for row in sorted(rows, key=len, reverse=True) for heading in row)
    with output.writing() as staging:
        (staging / TABLE).write_bytes(as_csv(rows, headings).encode(errors="replace"))
        (staging / INDEX).write_bytes(index_page(rows, TABLE).encode(errors="replace"))
    doubtful = sum(row["Status"] == DOUBTFUL for row in rows)
    print(f"{len(rows) - len(reasons)} nerves measured, {doubtful} of them in doubt. Open {options.out / INDEX}.")
    for row, reason in sorted(reasons.items()):
        print(f"Row {row}: {reason}", file=sys.stderr)
    if reasons:
        raise NerveTrackerError(f"{len(reasons)} of {len(rows)} rows failed. Mend them and run the same command again.")


def _pending(scans: Scans, overwrite: bool) -> Scans:
    """The scans still to do. Refuses before any work if that would change an earlier result."""
    pending = {}
    for folder, cases in scans.items():
        wanted, finished = {key for key, _ in cases}, finished_rows(folder).keys()
        if wanted == finished:
            continue
        if not overwrite and (finished - wanted or was_retouched(folder)):
            raise InputError(
                f"The scan of row {cases[0][1].row} has results in {folder}, but its rows, files, settings or "
                "segmentation have changed since. Add --overwrite to redo what changed, or choose another --out."
            )
        pending[folder] = cases
    return pending


def _finishing(pending: Scans, options: Namespace) -> Generator[tuple[Path, Job], None, None]:
    """Run each scan in one of several workers, and give its job when it ends. A crash costs only that scan."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    count = min(options.jobs or cores, len(pending))
    settings = replace(settings_from(options), threads=int(count > 1))
    waiting = list(pending)[::-1]
    running: dict[Worker, tuple[Path, Job]] = {}
    with ExitStack() as stack:
        idle = [stack.enter_context(Worker()) for _ in range(count)]
        while waiting or running:
            while waiting and idle:
                worker, folder = idle.pop(), waiting.pop()
                arguments = pending[folder], folder.resolve(), settings, options.identify
                running[worker] = folder, worker.submit("nerve_tracker.cli.batch_scan:run_scan", *arguments)
            time.sleep(0.005)
            for worker in [worker for worker, (_, job) in running.items() if job.wait(0)]:
                idle.append(worker)
                yield running.pop(worker)


def _combined(cases: list[Case], scans: Scans, reasons: dict[int, str], identify: bool) -> list[Row]:
    results: dict[int, Row] = {}
    for folder, keyed in scans.items():
        finished, link = finished_rows(folder), f"{SCANS}/{folder.name}/{PAGE}"
        results |= {case.row: finished[key] | {"Report": link} for key, case in keyed if case.row not in reasons}
    rows = []
    for case in cases:
        result, reason = results.get(case.row, {}), reasons.get(case.row, "")
        row: Row = {"Row": case.row, "Case": case.label}
        if identify:
            row["Scan"] = str(case.files.get("scan", ""))
        else:
            reason = _without_paths(reason, case)
        status = FAILED if not result else DOUBTFUL if result["Needs pick"] else DONE
        rows.append(row | {"Nerve": case.name, "Status": status, "Reason": reason} | result)
    return rows


def _without_paths(reason: str, case: Case) -> str:
    """Files are often named after the patient. A message's later lines list those inside a DICOM folder."""
    reason = reason.partition("\n")[0]
    roles = {text: role for role, path in case.files.items() for text in (str(path), path.name) if "." in text}
    roles |= {str(path): role for role, path in case.files.items()}
    for text in sorted(roles, key=len, reverse=True):
        reason = reason.replace(text, f"[the {roles[text]}]")
    return reason


def _line_end() -> str:
    return "   \r" if sys.stderr.isatty() else "\n"
