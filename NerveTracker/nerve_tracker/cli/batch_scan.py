"""All nerves of one scan of a cohort. This runs in a worker."""

import json
import zlib
from functools import cache, partial
from pathlib import Path

from .. import curves
from ..errors import InputError, NerveTrackerError
from ..measures import compare, compare_centerlines, measure
from ..nerve import Nerve
from ..report import Entry, measures_row, report_files
from ..report.cohort import SCORES
from ..report.files import SIDES
from ..report.tables import Row
from ..scene import files, markups, masks, segments
from ..scene.naming import unique_name, unused_color
from ..scene.nodes import Color, Node, Scene
from ..scene.scan import Scan
from ..scene.studies import scan_of, study_of
from ..tracking import Settings, track
from .batch_record import FORMAT, RECORD, SEGMENTATION
from .batch_table import Case
from .contacts import load_contacts
from .output import OutputFolder

_REFERENCE_RADIUS_MM = 1.5  # a centerline has no width of its own; this is a root's


def run_scan(cases: list[tuple[str, Case]], folder: Path, settings: Settings, identify: bool) -> dict[str, str]:
    """Track, measure and score each case, and write the scan's folder. Returns why cases failed, by their keys."""
    scene = files.new_scene()
    try:
        return _run(scene, cases, folder, settings, identify)
    finally:
        scene.Clear(True)


def _run(scene: Scene, cases: list[tuple[str, Case]], folder: Path, settings: Settings, identify: bool) -> dict:
    path = cases[0][1].files["scan"]
    scan = scan_of(files.load_scan(scene, path)[0])
    segmentation, load_reference = segments.segmentation_for(scan), cache(partial(files.load_segmentation, scene))
    entries: list[Entry] = []
    colors: list[Color] = []
    rows, failures = {}, {}
    for key, case in cases:
        try:
            entry = _tracked(scene, scan, case, unique_name(case.name, {entry.name for entry in entries}), settings)
            nerve = entry.measures.nerve
            colors.append(unused_color(colors))
            segment = segments.add_segment(segmentation, entry.name, colors[-1])
            segments.write_voxels(segmentation, segment, nerve.voxels(scan.grid), scan)
            entries.append(entry)
            row = measures_row(entry, list(entry.contacts))
            if study := study_of(scan.node):
                row["Series"] = "; ".join(f"{one.name}: {one.note}" for one in study.series)
            if reference := case.files.get("reference"):
                if reference.suffix.lower() in (".json", ".fcsv"):
                    row |= _against_centerline(nerve, files.load_markups(scene, reference))
                else:
                    ours = segmentation.GetBinaryLabelmapInternalRepresentation(segment)
                    row |= _against_mask(ours, load_reference(reference), case)
            rows[key] = row
        except NerveTrackerError as error:
            failures[key] = str(error)
    if entries:
        left_out = {case.name: "It could not be traced." for key, case in cases if key not in rows and case.name}
        left_out = {name: why for name, why in left_out.items() if name not in [entry.name for entry in entries]}
        contents = report_files(entries, {"Scan": str(path)} if identify else None, left_out)
        with OutputFolder(folder, (*contents, SEGMENTATION, RECORD), overwrite=True).writing() as staging:
            files.save_node(segmentation, staging / SEGMENTATION)
            checksum = zlib.crc32((staging / SEGMENTATION).read_bytes())
            contents[RECORD] = json.dumps({"format": FORMAT, "checksum": checksum, "rows": rows}).encode()
            for name, content in contents.items():
                (staging / name).write_bytes(content)
            for stale in (RECORD, SIDES):  # the record comes last, and vouches for the rest
                (folder / stale).unlink(missing_ok=True)
    return failures


def _tracked(scene: Scene, scan: Scan, case: Case, name: str, settings: Settings) -> Entry:
    seeds, picks = (
        markups.read_points(files.load_markups(scene, case.files[key]) if key in case.files else None)
        for key in ("seeds", "picks")
    )
    region = scan.region(files.load_region(scene, case.files["region"])) if "region" in case.files else None
    contacts = load_contacts(scene, case.files.get("contact"), case.contact_segment)
    result = track(scan.volume, seeds[:2], [*seeds[2:], *picks], settings=settings, region=region)
    measures = measure(result.nerve, scan.volume)
    return Entry(name, measures, scan.volume, result.doubts, settings, contacts(measures))


def _against_mask(ours: Node, reference: Node, case: Case) -> Row:
    several = reference.GetSegmentation().GetNumberOfSegments() > 1
    theirs = masks.merged(reference, case.segment or (case.name if several else None))
    score = compare(*masks.on_common_grid(ours, theirs))
    return dict(zip(SCORES[:3], (score.dice, score.mm.mean, score.mm.p90), strict=True))


def _against_centerline(nerve: Nerve, reference: Node) -> Row:
    """Tracking on past the reference's ends is not straying."""
    line = markups.read_points(reference)
    if len(line) < 2 or not curves.arc_lengths(line)[-1]:
        raise InputError("The reference centerline has fewer than two distinct points. Place them along the nerve.")
    line = curves.resample(line, 1.0)[0]
    beside = curves.nearest(nerve.centerline, line)[1]
    score = compare_centerlines(
        nerve.trimmed(beside.min() - 2, beside.max() + 2), Nerve.around(line, [_REFERENCE_RADIUS_MM] * len(line))
    )
    return dict(zip(SCORES[3:], (score.followed, score.stray_mm), strict=True))
