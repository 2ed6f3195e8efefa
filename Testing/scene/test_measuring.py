import csv

import numpy as np
import pytest
import slicer
from vtkmodules.vtkCommonTransforms import vtkThinPlateSplineTransform

import nerve_tracker as nt
from nerve_tracker.scene import Tracker, files, nerves_in, segments
from nerve_tracker.scene.measuring import Measuring
from nerve_tracker.scene.nodes import to_vtk_matrix, to_vtk_points
from nerve_tracker.scene.scan import to_world


@pytest.fixture
def measuring(scene, tracker):
    return Measuring(scene, tracker)


@pytest.fixture
def root(tracker, spine, spine_node, points):
    def track(n=1):
        seeds = to_world(spine_node, spine.nerves[n].seeds)
        return tracker.track(spine_node, points(seeds), name=spine.nerves[n].name).sceneNerve

    return track


@pytest.fixture
def edit(tracker):
    """Keep the voxels of a nerve's segment whose RAS places pass a test. Returns a function that undoes it."""

    def keep(nerve, test):
        node, scan = nerve.node("segmentation"), tracker.scan(nerve.node("volume"))
        held = segments.read_voxels(node, nerve.segment_id, scan)
        kept = test(scan.local.to_ras(np.transpose(held)))
        segments.write_voxels(node, nerve.segment_id, tuple(axis[kept] for axis in held), scan)
        return lambda: segments.write_voxels(node, nerve.segment_id, held, scan)

    return keep


def test_a_nerve_in_the_scene_has_the_librarys_figures(measuring, root, spine):
    nerve = root(0)
    measures, expected = measuring.wait(nerve).measures, nt.measure(nerve.result.nerve, spine.volume)
    assert (measures.narrowing_text, measures.volume_mm3) == (expected.narrowing_text, expected.volume_mm3)
    assert measures.narrowing.percent == pytest.approx(55, abs=10)
    assert not measures.edited


def test_the_tube_and_figures_follow_a_retouched_segment_and_its_undo(measuring, root, edit, census):
    nerve = root()
    whole, before = measuring.wait(nerve).measures, census()
    undo = edit(nerve, lambda ras: ras[:, 2] > 20)
    assert measuring.entry(nerve) is None
    cut = measuring.wait(nerve).measures
    assert cut.edited and cut.nerve.centerline[:, 2].min() == pytest.approx(20, abs=2)
    assert nerve.node("tube").GetPolyData().GetBounds()[4] == pytest.approx(20, abs=2)
    assert nerve.retouched and nerve.result.nerve.arc_mm[-1] == whole.length_mm
    undo()
    again = measuring.wait(nerve).measures
    assert not again.edited and again.volume_mm3 == pytest.approx(whole.volume_mm3)
    assert census() == before


def test_retouching_survives_saving_editing_and_an_undone_deletion(
    measuring, root, edit, workflow, scene, reopen, tmp_path, worker
):
    nerve = root()
    edit(nerve, lambda ras: ras[:, 2] > 20)
    length = pytest.approx(measuring.wait(nerve).measures.length_mm, abs=0.01)
    workflow.edit(nerve)
    workflow.wait()
    workflow.finish()
    assert measuring.wait(nerve).measures.length_mm == length
    workflow.delete(nerve)
    workflow.undo()
    assert measuring.wait(nerve).measures.length_mm == length
    files.save_scene(scene, tmp_path / "edited.mrb")
    other = reopen(tmp_path / "edited.mrb")
    measures = Measuring(other, Tracker(worker)).wait(nerves_in(other)[0]).measures
    assert measures.edited and measures.length_mm == length


def test_an_edit_that_cannot_be_followed_gives_no_figures_and_no_report(measuring, root, edit, spine_node, tmp_path):
    nerve = root()
    measuring.wait(nerve)
    edit(nerve, lambda ras: ras[:, 2] > 1000)
    with pytest.raises(nt.NerveTrackerError, match=r"L5 right cannot be measured.*empty"):
        measuring.save_report(spine_node, tmp_path)
    assert measuring.entry(nerve) is None and not list(tmp_path.iterdir())


def test_such_a_nerve_does_not_block_the_report_on_the_others(measuring, root, edit, spine_node, tmp_path):
    root(0)
    edit(root(1), lambda ras: ras[:, 2] > 1000)
    assert "Not measured" in measuring.save_report(spine_node, tmp_path).result().read_text("utf-8")
    left, right = csv.DictReader((tmp_path / "measures.csv").read_text("utf-8-sig").splitlines())
    assert float(left["Area lost (%)"]) > 40 and "empty" in right["Narrowing"] and not right["Length (mm)"]


def test_the_report_says_edited_and_names_nobody_unless_asked(measuring, root, edit, scene, spine_node, tmp_path):
    hierarchy = scene.GetSubjectHierarchyNode()
    patient = hierarchy.CreateSubjectItem(hierarchy.GetSceneItemID(), "Secret patient")
    hierarchy.CreateItem(hierarchy.CreateStudyItem(patient, "Secret study"), spine_node)
    spine_node.SetName("Secret scan")
    root(0)
    edit(root(1), lambda ras: ras[:, 2] > 0)
    page = measuring.save_report(spine_node, tmp_path).result()
    rows = csv.DictReader((tmp_path / "measures.csv").read_text("utf-8-sig").splitlines())
    assert [(row["Nerve"], row["Edited"]) for row in rows] == [("L5 left", "no"), ("L5 right", "yes")]
    assert [b"Secret" in path.read_bytes() for path in tmp_path.iterdir()] == [False] * 4
    with pytest.raises(nt.NerveTrackerError, match="already holds"):
        measuring.save_report(spine_node, tmp_path, identify=True).result()
    measuring.save_report(spine_node, tmp_path, identify=True, overwrite=True).result()
    assert all(f"Secret {what}" in page.read_text("utf-8") for what in ("patient", "study", "scan"))


def test_the_ganglion_becomes_one_segment_that_the_nerve_touches(measuring, root, spine):
    nerve = root()
    segment, ganglion = measuring.add_ganglion(nerve), measuring.wait(nerve).measures.ganglion
    assert measuring.add_ganglion(nerve) == segment and segment.name == "L5 right ganglion"
    count = len(segments.read_voxels(*segment)[0])
    assert count * spine.volume.spacing.prod() == pytest.approx(ganglion.volume_mm3, rel=0.1)
    assert not nerve.retouched
    measuring.set_other(*segment)
    assert measuring.wait(nerve).contacts[segment.name].length_mm == pytest.approx(ganglion.length_mm + 2, abs=2.5)
    segment.node.RemoveSegment(segment.id)
    assert measuring.other is None and not measuring.wait(nerve).contacts


def test_distance_follows_the_other_segments_transform(measuring, root, scene, spine_node, tracker):
    nerve, scan = root(), tracker.scan(spine_node)
    node = scene.AddNewNodeByClass("vtkMRMLSegmentationNode")
    wall = segments.add_segment(node, "wall", (1, 1, 1))
    segments.write_voxels(node, wall, tuple(np.indices((*scan.local.array.shape[:2], 1)).reshape(3, -1)), scan)
    measuring.set_other(node, wall)
    near = measuring.wait(nerve).contacts["wall"].nearest_mm
    shift, transform = np.eye(4), scene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    shift[:3, 3] = -5 * scan.local.ijk_to_ras[:3, 0] / scan.local.spacing[0]
    transform.SetMatrixTransformToParent(to_vtk_matrix(shift))
    node.SetAndObserveTransformNodeID(transform.GetID())
    assert measuring.wait(nerve).contacts["wall"].nearest_mm == pytest.approx(near + 5, abs=0.1)


def test_signal_is_read_through_a_bending_transform(measuring, root, scene, spine_node, tracker):
    corners = 60.0 * np.r_[np.indices((2, 2, 2)).reshape(3, -1).T * 2 - 1, [(0, 0, 0)]]
    spline, transform = vtkThinPlateSplineTransform(), scene.AddNode(slicer.vtkMRMLTransformNode())
    spline.SetBasisToR()
    spline.SetSourceLandmarks(to_vtk_points(corners))
    spline.SetTargetLandmarks(to_vtk_points(corners + np.r_[np.zeros((8, 3)), [(6, 0, 0)]]))
    transform.SetAndObserveTransformToParent(spline)
    spine_node.SetAndObserveTransformNodeID(transform.GetID())
    nerve, scan = root(), tracker.scan(spine_node)
    exact = nt.measure(nerve.shape, scan.volume, to_scan=scan.from_world).profile.signal
    assert measuring.wait(nerve).measures.profile.signal == pytest.approx(exact, rel=0.02)
