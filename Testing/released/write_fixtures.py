"""Writes what users store, and what it holds, for `test_released.py`. All scans are simulated.

Run it with the release that is to be kept installed, never with a later one:

    python Testing/released/write_fixtures.py Testing/released/COMMIT
"""

import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np

import nerve_tracker as nt
from nerve_tracker import cli, phantoms
from nerve_tracker.scene import Tracker, Workflow, files, labelled, markups, segments, views
from nerve_tracker.scene.colouring import Colouring
from nerve_tracker.scene.nodes import add_node, nodes_of, remove_node
from nerve_tracker.scene.review import Review
from nerve_tracker.scene.scan import add_volume
from nerve_tracker.worker import Worker

FOUR_UP = 3
MODIFIED_NS = 1_700_000_000 * 10**9  # a batch's records hold its inputs' dates, which git does not keep


def small(volume, lines, margin_mm=7, levels=None):
    """The part of a scan around some lines, in few grey levels so that it packs well."""
    index = volume.to_index(np.concatenate(lines))
    margin = margin_mm / volume.spacing[::-1]
    low, high = (index.min(axis=0) - margin).clip(0).astype(int), (index.max(axis=0) + margin).astype(int)
    array, matrix = volume.array[tuple(map(slice, low, high))], volume.ijk_to_ras.copy()
    matrix[:3, 3] = volume.to_ras(low)
    step = levels or np.ptp(array) / 40
    return nt.Volume((np.rint(array / step) * round(step)).astype("int16"), matrix)


def points(scene, positions):
    node = add_node(scene, "vtkMRMLMarkupsFiducialNode", "points")
    markups.write_points(node, np.array(positions))
    return node


def canal(seed):
    phantom = phantoms.canal(seed, spacing=(0.5, 0.5, 0.5))
    return phantoms.Phantom(small(phantom.volume, [phantom.nerves[0].nerve.centerline], 4, 100), phantom.nerves)


def write_scene(folder, tracker):
    scene, spine = files.new_scene(), phantoms.lumbar_scan()
    scene.GetSubjectHierarchyNode()
    left, right, upper = spine.nerves[:3]
    scan = add_volume(scene, small(spine.volume, [[*root.seeds, root.pick] for root in spine.nerves[:3]]), "spine")
    workflow = Workflow(scene, tracker)
    workflow.set_volume(scan)
    for name, clicks, settings in (
        ("L5 left", left.seeds, nt.Settings()),
        ("L5 right", [*right.seeds, right.pick], nt.Settings(max_gap_mm=9, particles=3000)),
        ("retouched é", upper.seeds, nt.Settings()),
    ):
        workflow.set_search(settings)
        for click in clicks:
            workflow.click(click)
        if name == "L5 left":  # short, since its straightened volume is most of the file
            workflow.wait()
            narrowing = nt.measure(workflow.result.nerve, spine.volume).narrowing
            workflow.trim(narrowing.at_mm - 16, narrowing.at_mm + 14)
        nerve = workflow.keep(name)
    workflow.finish()
    held = segments.read_voxels(nerve.node("segmentation"), nerve.segment_id, tracker.scan(scan))
    kept = held[0] < np.percentile(held[0], 80)
    segments.write_voxels(
        nerve.node("segmentation"), nerve.segment_id, tuple(a[kept] for a in held), tracker.scan(scan)
    )

    for seed in range(3):
        labelled.enlist(labelled.add_phantom(scene, canal(seed), f"canal {seed}"))
    nt.train([one.exemplar() for one in labelled.listed_in(scene)]).save(folder / "canal.ntmodel")
    new, model = canal(3), nt.load_model(folder / "canal.ntmodel")
    ends = points(scene, new.nerves[0].seeds)
    tracker.track(add_volume(scene, new.volume, "new canal"), ends, name="facial canal", model=model)
    remove_node(ends)

    review, nerves = Review(workflow), workflow.nerves
    views.add_views(scene, scan, nerves[0].result.nerve.centerline)
    review.views.layout.AddLayoutDescription(FOUR_UP, "<layout/>")
    review.views.layout.SetViewArrangement(FOUR_UP)
    review.measuring.set_other(*review.measuring.add_ganglion(nerves[1]))
    review.choose(nerves[0])
    review.open()
    review.wait()
    review.close()
    review.colours.colouring = Colouring.NARROWING
    review.wait()
    hierarchy = scene.GetSubjectHierarchyNode()
    for node in nodes_of(scene, "vtkMRMLSegmentationNode"):  # as the desktop does by itself
        hierarchy.CreateItem(hierarchy.GetSceneItemID(), node)
    files.save_scene(scene, folder / "scene.mrb")
    return {
        "nerves": [
            {
                "name": nerve.name,
                "scan": nerve.node("volume").GetName(),
                "color": nerve.color,
                "clicks": nerve.clicks.tolist(),
                "stops": [reason.name for reason in nerve.result.nerve.stop_reasons],
                "doubts": [doubt.kind.name for doubt in nerve.result.doubts],
                "tracked_mm": nerve.result.nerve.arc_mm[-1],
                "shown_mm": nerve.shape.arc_mm[-1],
                "mean_point": nerve.shape.centerline.mean(axis=0).tolist(),
                "mean_radius": nerve.shape.radii.mean(),
                "mean_confidence": nerve.shape.confidence.mean(),
                "voxels": len(segments.read_voxels(nerve.node("segmentation"), nerve.segment_id)[0]),
            }
            for nerve in nerves
        ],
        "exemplars": {one.name: int(one.exemplar().mask.sum()) for one in labelled.listed_in(scene)},
        "locality_lengths_mm": np.asarray(model.locality_lengths_mm).tolist(),
    }


def write_batch(folder):
    """Two scans, of which the run finished the first."""
    scene = files.new_scene()
    folder.mkdir()
    for seed, case in enumerate("ab"):
        phantom = phantoms.spinal_root(seed)
        root = phantom.nerves[0]
        files.save_node(
            add_volume(scene, small(phantom.volume, [[*root.seeds, root.pick]]), case), folder / f"{case}.nrrd"
        )
        files.save_node(points(scene, root.seeds), folder / f"{case}.mrk.json")
    for path in folder.iterdir():
        os.utime(path, ns=(MODIFIED_NS, MODIFIED_NS))
    rows = ["case,scan,seeds,name", "A,a.nrrd,a.mrk.json,L5 left", "B,b.nrrd,b.mrk.json,L5 right"]
    (folder / "table.csv").write_text("\n".join(rows[:2]))
    assert cli.main(["batch", str(folder / "table.csv"), "--out", str(folder / "results")]) == 0
    (folder / "table.csv").write_text("\n".join(rows) + "\n")
    for written_last in ("cohort.csv", "index.html"):
        (folder / "results" / written_last).unlink()


if __name__ == "__main__":
    target = Path(sys.argv[1])
    shutil.rmtree(target / "batch", ignore_errors=True)
    target.mkdir(exist_ok=True)
    with Worker() as worker:
        contents = write_scene(target, Tracker(worker))
    write_batch(target / "batch")
    (target / "contents.json").write_text(json.dumps(contents | {"modified_ns": MODIFIED_NS}, indent=1) + "\n")
