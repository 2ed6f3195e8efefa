import numpy as np
import pytest
import slicer
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonTransforms import vtkThinPlateSplineTransform, vtkTransform
from vtkmodules.vtkFiltersCore import vtkFeatureEdges

import nerve_tracker as nt
from nerve_tracker import curves
from nerve_tracker.scene import files, markups, nerves_in, tubes
from nerve_tracker.scene.nodes import add_node, to_vtk_points, transform_points
from nerve_tracker.scene.scan import add_volume
from nerve_tracker.scene.scene_nerve import SceneNerve


def turn_and_mirror():
    transform = vtkTransform()
    transform.Translate(40, -300, 12)
    transform.RotateWXYZ(50, 1, 2, 3)
    transform.Scale(-1.2, 1.2, 1.2)
    return transform


def warp():
    source = np.random.default_rng(0).uniform(-60, 60, (12, 3))
    transform = vtkThinPlateSplineTransform()
    transform.SetBasisToR()
    transform.SetSourceLandmarks(to_vtk_points(source))
    transform.SetTargetLandmarks(to_vtk_points(1.15 * source + 3 * np.sin(source[:, ::-1] / 30) + 100))
    return transform


def put_under(node, transform):
    parent = node.GetScene().AddNewNodeByClass("vtkMRMLTransformNode")
    parent.SetAndObserveTransformToParent(transform)
    node.SetAndObserveTransformNodeID(parent.GetID())


def test_the_nodes_hold_the_librarys_nerve(tracker, spine, spine_node, points, voxels):
    truth = spine.nerves[1]
    out = tracker.track(spine_node, points(truth.seeds), name="L5 right")
    nerve = nt.track(spine.volume, truth.seeds).nerve

    np.testing.assert_allclose(out.result.nerve.wall, nerve.wall, atol=1e-6)
    assert voxels(out.segmentationNode, out.segmentId, spine_node) == set(
        map(tuple, np.argwhere(nerve.mask(spine.volume)))
    )
    segment = out.segmentationNode.GetSegmentation().GetSegment(out.segmentId)
    assert segment.GetName() == "L5 right"
    assert "SCT^119410002^Nerve" in segment.GetTerminology()
    assert segment.GetColor() == pytest.approx(out.modelNode.GetDisplayNode().GetColor())
    assert out.curveNode.GetCurveLengthWorld() == pytest.approx(nerve.arc_mm[-1], rel=0.01)
    edges = vtkFeatureEdges()
    edges.SetInputData(out.modelNode.GetPolyData())
    edges.FeatureEdgesOff()
    edges.Update()
    assert edges.GetOutput().GetNumberOfCells() == 0  # closed


def test_a_nerves_nodes_share_a_folder_and_no_nerve_erases_another(scene, tracker, spine, spine_node, points, voxels):
    seeds = points(spine.nerves[0].seeds)
    first, second = (tracker.track(spine_node, seeds, name="L5") for _ in range(2))
    assert first.segmentationNode is second.segmentationNode
    held = [voxels(out.segmentationNode, out.segmentId, spine_node) for out in (first, second)]
    assert held[0] == held[1] != set()
    assert first.sceneNerve.color != second.sceneNerve.color
    hierarchy = scene.GetSubjectHierarchyNode()
    for out, name in ((first, "L5"), (second, "L5 (2)")):
        nodes = out.modelNode, out.curveNode, out.sceneNerve.node("clicks")
        assert {hierarchy.GetItemName(hierarchy.GetItemParent(hierarchy.GetItemByDataNode(n))) for n in nodes} == {name}


@pytest.mark.parametrize("make_transform", [turn_and_mirror, warp])
def test_parent_transforms_are_honoured(tracker, spine, spine_node, points, voxels, make_transform):
    truth, transform = spine.nerves[1], make_transform()
    plain = tracker.track(spine_node, points(truth.seeds))
    plain_voxels = voxels(plain.segmentationNode, plain.segmentId, spine_node)
    put_under(spine_node, transform)
    seeds = points(transform_points(transform, truth.seeds) - [5, 6, 7])
    shift = vtkTransform()
    shift.Translate(5, 6, 7)
    put_under(seeds, shift)
    out = tracker.track(spine_node, seeds)

    expected = transform_points(transform, truth.nerve.trimmed(*truth.scored_mm).centerline)
    assert np.median(curves.nearest(out.result.nerve.centerline, expected)[0]) < 0.5
    assert out.curveNode.GetCurveLengthWorld() == pytest.approx(out.result.nerve.arc_mm[-1], rel=0.01)
    traced_mm = np.ptp(curves.nearest(out.result.nerve.centerline, expected)[1])
    assert traced_mm == pytest.approx(curves.arc_lengths(expected)[-1], rel=0.03)
    assert traced_mm > 1.1 * np.ptp(truth.scored_mm)
    np.testing.assert_allclose(out.sceneNerve.result.nerve.centerline, out.result.nerve.centerline, atol=0.01)
    assert out.segmentationNode.GetParentTransformNode() is spine_node.GetParentTransformNode()
    moved_voxels = voxels(out.segmentationNode, out.segmentId, spine_node)
    assert len(moved_voxels & plain_voxels) > 0.8 * len(moved_voxels | plain_voxels)


def test_a_hardened_tube_is_read_where_it_is_shown(tracker, spine, spine_node, points):
    out = tracker.track(spine_node, points(spine.nerves[1].seeds))
    put_under(out.modelNode, turn_and_mirror())
    out.modelNode.HardenTransform()
    expected = transform_points(turn_and_mirror(), out.result.nerve.centerline)
    np.testing.assert_allclose(out.sceneNerve.result.nerve.centerline, expected, atol=1e-3)


def test_points_not_yet_placed_are_ignored(tracker, spine, spine_node, points):
    truth = spine.nerves[1]
    seeds = points([(900, 0, 0), truth.seeds[0], (0, 900, 0), truth.seeds[1], (0, 0, 900)])
    seeds.UnsetNthControlPointPosition(0)
    seeds.SetNthControlPointPositionMissing(2)
    seeds.SetNthControlPointPosition(4, 0, 0, 900, slicer.vtkMRMLMarkupsNode.PositionPreview)
    np.testing.assert_allclose(tracker.track(spine_node, seeds).sceneNerve.clicks, truth.seeds)


def test_a_turned_region_bounds_the_search(scene, tracker, spine, spine_node, points):
    truth = spine.nerves[1]
    roi = add_node(scene, "vtkMRMLMarkupsROINode", "region")
    roi.SetCenter(0, 0, 0)
    roi.SetSize(30, 80, 80)
    turn = vtkTransform()
    turn.Translate(truth.seeds.mean(axis=0))
    turn.RotateY(90)
    put_under(roi, turn)
    nerve = tracker.track(spine_node, points(truth.seeds), region_node=roi).result.nerve
    assert nt.StopReason.REGION_EDGE in nerve.stop_reasons
    assert truth.seeds[:, 2].mean() - nerve.centerline[:, 2].min() == pytest.approx(15, abs=1.5)


def test_changed_voxels_reach_the_worker(tracker, spine, spine_node, points):
    seeds = points(spine.nerves[1].seeds)
    tracker.track(spine_node, seeds)
    assert tracker.scan(spine_node) is tracker.scan(spine_node)
    tracker.scan(spine_node).volume.array[:] = 7
    spine_node.GetImageData().GetPointData().GetScalars().Modified()
    with pytest.raises(nt.NerveTrackerError):
        tracker.track(spine_node, seeds)


def test_bad_input_raises_and_adds_nothing(scene, tracker, spine, spine_node, points, census):
    seeds = spine.nerves[0].seeds
    even = add_volume(scene, nt.Volume(np.ones((40, 40, 40)), np.eye(4)), "even")
    flat = add_volume(scene, spine.volume, "flat")
    flat.GetImageData().SetDimensions(spine.volume.array.size // 2, 2, 1)
    cases = [
        (spine_node, points(seeds[:1])),
        (spine_node, points(seeds[[0, 0]])),
        (spine_node, points(seeds + 900)),
        (spine_node, None),
        (spine_node, seeds),
        (None, points(seeds)),
        (scene.AddNewNodeByClass("vtkMRMLScalarVolumeNode"), points(seeds)),
        (flat, points(seeds)),
        (even, points([(20, 20, 15), (20, 20, 25)])),
    ]
    before = census()
    for volume_node, seeds_node in cases:
        with pytest.raises(nt.NerveTrackerError):
            tracker.track(volume_node, seeds_node)
    assert census() == before


def test_weak_and_unseen_stretches_and_doubts_are_marked_and_stored(
    scene, tracker, spine, spine_node, reopen, tmp_path
):
    plain = spine.nerves[0].nerve
    confidence = np.select([plain.arc_mm < 10, plain.arc_mm < 20], [0.0, 0.2], 0.9)
    nerve = nt.Nerve(plain.centerline, plain.wall, confidence, (nt.StopReason.LOST, nt.StopReason.SCAN_EDGE))
    doubts = tuple(nt.Doubt(kind, plain.centerline[5 * n]) for n, kind in enumerate(nt.DoubtKind))
    shown = SceneNerve.create(spine_node, "=1+1 <b>;é:%|../x")
    shown.show(nt.TrackResult((nerve,), doubts), tracker.scan(spine_node))

    dark = [tubes.marked(nerve)[confidence[:-1] == level].mean() for level in (0, 0.2, 0.9)]
    assert dark == [1, pytest.approx(0.5, abs=0.15), 0]
    sleeves = vtk_to_numpy(shown.node("marks").GetPolyData().GetPoints().GetData())
    assert curves.nearest(plain.centerline, sleeves)[1].max() == pytest.approx(20, abs=2)
    assert len(markups.read_points(shown.node("doubts"))) == len(doubts)

    files.save_scene(scene, tmp_path / "scene.mrb")
    reopened = reopen(tmp_path / "scene.mrb")
    (again,) = nerves_in(reopened)
    assert again.name == shown.name
    assert [doubt.kind for doubt in again.result.doubts] == list(nt.DoubtKind)
    assert again.result.nerve.stop_reasons == nerve.stop_reasons
    np.testing.assert_array_equal(again.result.nerve.confidence, confidence)
    np.testing.assert_allclose(again.result.nerve.wall, nerve.wall, atol=1e-4)
