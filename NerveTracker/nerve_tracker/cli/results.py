"""What a command writes and says about a nerve."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from .. import __version__, curves
from ..measures import Mark, measure
from ..report import Entry, write_report
from ..scene import TrackOutput, files, views
from ..scene.studies import scan_of, study_of
from ..scene.study_views import StudyViews
from ..tracking import Settings
from .contacts import NAME, Contacts
from .preview import save_preview


def write(
    output: TrackOutput, folder: Path, identifiers: dict[str, str] | None = None, contacts: Contacts | None = None
) -> dict[str, Any]:
    """Write every file of `track.RESULT_FILES`. Returns the summary."""
    scan = scan_of(output.sceneNerve.node("volume"))
    scene = scan.node.GetScene()
    files.save_node(output.segmentationNode, folder / "nerves.seg.nrrd")
    files.save_node(output.modelNode, folder / "tube.vtk")
    output.curveNode.SetDisplayVisibility(True)  # on its own, no tube covers it
    files.save_node(output.curveNode, folder / "centerline.mrk.json")
    output.curveNode.SetDisplayVisibility(False)
    views.add_views(scene, scan.node, output.result.nerve.centerline)
    if study := study_of(scan.node):
        StudyViews(scene).show(study, output.sceneNerve.clicks[-1])
    files.save_scene(scene, folder / "scene.mrb")
    save_preview(folder / "preview.png", scan, output.result, output.sceneNerve)
    measures = measure(output.result.nerve, scan.volume, to_scan=scan.from_world)
    near, name, doubts = contacts(measures) if contacts else {}, output.sceneNerve.name, output.result.doubts
    entry = Entry(name, measures, scan.volume, doubts, _settings(output), near, scan.from_world)
    write_report([entry], folder, identifiers)
    facts = _summary(output, entry)
    (folder / "summary.json").write_text(json.dumps(facts, indent=2) + "\n", "utf-8")
    return facts


def _summary(output: TrackOutput, entry: Entry) -> dict[str, Any]:
    """The figures and doubts of a nerve, as plain values. Places are RAS mm, and mm along the nerve."""
    result, nerve = output.result, output.result.nerve
    measures, study = entry.measures, study_of(output.sceneNerve.node("volume"))
    return {
        "version": __version__,
        "name": output.sceneNerve.name,
        "length_mm": round(float(nerve.arc_mm[-1]), 1),
        "median_diameter_mm": round(measures.median_diameter_mm, 1),
        "weak_mm": round(measures.profile.marked_mm(Mark.WEAK), 1),
        "not_seen_mm": round(measures.profile.marked_mm(Mark.NOT_SEEN), 1),
        "between_slabs_mm": round(measures.profile.marked_mm(Mark.NOT_SCANNED), 1),
        "narrowing": measures.narrowing_text,
        "assessed_mm": round(measures.assessed_mm, 1),
        "narrowings": [
            {
                "percent": round(found.percent),
                "percent_range": [round(value) for value in found.percent_range],
                "along_mm": round(found.at_mm, 1),
                "ras": found.position.round(1).tolist(),
                "place": str(found.place),
            }
            for found in measures.narrowings
        ],
        "least_free_wall": measures.spaces_text,
        "ganglion": measures.ganglion_text,
        "contact": (near := entry.contacts.get(NAME))
        and {
            "distance_mm": round(near.nearest_mm, 1),
            "length_mm": round(near.length_mm),
            "place": str(measures.profile.places(near.at_mm)),
        },
        "stop_reasons": [str(reason) for reason in nerve.stop_reasons],
        "needs_pick": result.needs_pick,
        "doubts": [
            {
                "kind": doubt.kind.name.lower(),
                "reason": str(doubt.kind),
                "along_mm": round(float(curves.nearest(nerve.centerline, doubt.position)[1][0]), 1),
                "ras": doubt.position.round(1).tolist(),
            }
            for doubt in result.doubts
        ],
        "series": {one.name: one.note for one in study.series} if study else {},
        "settings": (settings := _settings(output)) and asdict(settings),
    }


def describe(facts: dict[str, Any], folder: Path) -> str:
    """A few lines for the terminal, from the summary."""
    lines = [
        "{name}: {length_mm:.0f} mm long, {median_diameter_mm:.1f} mm in median diameter.".format(**facts),
        "First end: {}. Last end: {}.".format(*facts["stop_reasons"]),
        "Narrowing: {narrowing}.\nLeast free wall: {least_free_wall}.\nGanglion: {ganglion}.".format(**facts),
    ]
    if near := facts["contact"]:
        lines.append("Contact over {length_mm} mm; nearest, at {distance_mm:g} mm, {place}.".format(**near))
    if facts["weak_mm"] or facts["not_seen_mm"]:
        lines.append("Weak over {weak_mm:g} mm; not seen over {not_seen_mm:g} mm.".format(**facts))
    if facts["needs_pick"]:
        lines.append("IN DOUBT. Check it, and give a point on the nerve beyond the doubt with --picks.")
        lines += ["  At {along_mm:.0f} mm, RAS {ras}: {reason}.".format(**doubt) for doubt in facts["doubts"]]
    return "\n".join([*lines, f"Results are in {folder}. Open scene.mrb in 3D Slicer, or read report.html."])


def _settings(output: TrackOutput) -> Settings | None:
    """A trained model uses none."""
    return None if output.sceneNerve.node("model") else output.sceneNerve.settings
