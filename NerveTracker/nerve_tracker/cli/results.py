"""What a command writes and says about a nerve."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from .. import __version__, curves
from ..nerve import WEAK_CONFIDENCE
from ..scene import TrackOutput, files, views
from ..scene.scan import Scan
from .preview import save_preview


def write(output: TrackOutput, folder: Path) -> None:
    """Write every file of `track.RESULT_FILES`."""
    scan = Scan(output.sceneNerve.node("volume"))
    scene = scan.node.GetScene()
    files.save_node(output.segmentationNode, folder / "nerves.seg.nrrd")
    files.save_node(output.modelNode, folder / "tube.vtk")
    output.curveNode.SetDisplayVisibility(True)  # on its own, no tube covers it
    files.save_node(output.curveNode, folder / "centerline.mrk.json")
    output.curveNode.SetDisplayVisibility(False)
    views.add_views(scene, scan.node, output.result.nerve.centerline)
    files.save_scene(scene, folder / "scene.mrb")
    save_preview(folder / "preview.png", scan, output.result, output.sceneNerve)
    (folder / "summary.json").write_text(json.dumps(summary(output), indent=2) + "\n", "utf-8")


def summary(output: TrackOutput) -> dict[str, Any]:
    """The figures and doubts of a nerve, as plain values. Places are RAS mm, and mm along the nerve."""
    result, nerve = output.result, output.result.nerve
    share = np.gradient(nerve.arc_mm)
    return {
        "version": __version__,
        "name": output.sceneNerve.name,
        "length_mm": round(float(nerve.arc_mm[-1]), 1),
        "median_diameter_mm": round(2 * float(np.median(nerve.radii[nerve.seen])), 2),
        "weak_mm": round(float(share[nerve.seen & (nerve.confidence < WEAK_CONFIDENCE)].sum()), 1),
        "not_seen_mm": round(float(share[~nerve.seen].sum()), 1),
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
        "settings": asdict(output.sceneNerve.settings),
    }


def describe(output: TrackOutput, folder: Path) -> str:
    """A few lines for the terminal."""
    facts = summary(output)
    lines = [
        "{name}: {length_mm:.0f} mm long, {median_diameter_mm:.1f} mm in median diameter.".format(**facts),
        "First end: {}. Last end: {}.".format(*facts["stop_reasons"]),
    ]
    if facts["weak_mm"] or facts["not_seen_mm"]:
        lines.append("Weak over {weak_mm:g} mm; not seen over {not_seen_mm:g} mm.".format(**facts))
    if facts["needs_pick"]:
        lines.append("IN DOUBT. Check it, and give a point on the nerve beyond the doubt with --picks.")
        lines += ["  At {along_mm:.0f} mm, RAS {ras}: {reason}.".format(**doubt) for doubt in facts["doubts"]]
    return "\n".join([*lines, f"Results are in {folder}. Open scene.mrb in 3D Slicer, or look at preview.png."])
