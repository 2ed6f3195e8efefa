"""What `train` and `validate` share: reading a table of labelled scans, and working on them with progress."""

import sys
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..exemplars import Exemplar
from ..exemplars.model import MOST_EXEMPLARS
from ..worker import Job
from . import track
from .batch_table import Case, read_table
from .output import quiet

WARM_UP = "nerve_tracker.exemplars:warm_up"


def read_cases(table: Path) -> tuple[list[Case], list[Path]]:
    """The table's rows, and every file that they depend on."""
    cases = read_table(table, ("scan", "mask", "start"))
    for case in cases:
        if case.fault:
            raise InputError(f"Row {case.row} of {table}: {case.fault}")
    if len(cases) > MOST_EXEMPLARS:
        raise InputError(f"{table} has {len(cases)} exemplars. Give at most {MOST_EXEMPLARS}; about seven work well.")
    return cases, [table, *(path for case in cases for path in case.files.values())]


def name_of(case: Case) -> str:
    """No file name, which may be a patient's."""
    return case.label or f"row {case.row}"


def work_on(cases: list[Case], function: str, localities: int | None, doing: str) -> Any:
    """Call the library's `train` or `validate` on the rows."""
    with track.warming_worker(WARM_UP) as (worker, warm_up):
        exemplars = list(map(_read, cases))
        track.wait_for(warm_up)
        return _with_progress(worker.submit(f"nerve_tracker:{function}", exemplars, localities, progress=True), doing)


def _read(case: Case) -> Exemplar:
    from ..scene import files, markups, masks
    from ..scene.labelled import mask_on
    from ..scene.scan import Scan

    scene, start = files.new_scene(), None
    try:
        with quiet():
            scan = Scan(files.load_volume(scene, case.files["scan"]))
            labels = files.load_segmentation(scene, case.files["mask"])
            if not case.segment and labels.GetSegmentation().GetNumberOfSegments() > 1:
                raise InputError(f'{labels.GetName()} has several segments. Name one in the column "segment".')
            mask = mask_on(scan, masks.merged(labels, case.segment or None))
            if "start" in case.files:
                start = markups.read_points(files.load_markups(scene, case.files["start"]))[:1]
    except InputError as error:
        raise InputError(f"Row {case.row}: {error}") from error
    return Exemplar(scan.grid, mask, start, name_of(case))


def _with_progress(job: Job, doing: str) -> Any:
    """One line that counts up on a terminal, and a line for each tenth in a log."""
    terminal, said = sys.stderr.isatty(), None
    while True:
        percent = int(100 * job.progress) // (1 if terminal else 10) * (1 if terminal else 10)
        if percent != said:
            print(f"{doing}: {percent}%", end="\r" if terminal else "\n", file=sys.stderr)
        said = percent
        if job.wait(0.2):
            break
    if terminal:
        print(" " * (len(doing) + 6), end="\r", file=sys.stderr)
    return job.result()
