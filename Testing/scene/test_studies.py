"""A study in a scene: opened from a folder, or made of the DICOM module's volumes."""

import numpy as np
import pytest
import slicer
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonDataModel import vtkImageData

import nerve_tracker as nt
from nerve_tracker import curves, measures
from nerve_tracker.scene import Step, Workflow, files, merging, segments, views
from nerve_tracker.scene.nodes import read_matrix, remove_node, to_vtk_matrix
from nerve_tracker.scene.review import Review
from nerve_tracker.scene.scan import Scan, add_volume, stamp
from nerve_tracker.scene.studies import studies_in
from nerve_tracker.volume import apply_affine


@pytest.fixture(scope="module")
def folder(write_study, tmp_path_factory):
    return write_study(tmp_path_factory.mktemp("study"))


@pytest.fixture
def workflow(scene, tracker, routine):
    views.add_views(scene, scene.AddNewNodeByClass("vtkMRMLScalarVolumeNode"), routine.nerves[0].seeds)
    return Workflow(scene, tracker)


@pytest.fixture
def opened(workflow, folder):
    workflow.open_study(folder)
    assert workflow.step is Step.OPENING
    workflow.wait()
    return workflow


@pytest.fixture
def load(scene, routine):
    """Add the volumes as the DICOM module does: one for each slab, or one under a transform for them all."""
    hierarchy = scene.GetSubjectHierarchyNode()
    patient = hierarchy.CreateSubjectItem(hierarchy.GetSceneItemID(), "Doe")

    def add(volume, name):
        node = add_volume(scene, volume, name)
        node.SetAttribute("DICOM.instanceUIDs", " ".join(f"{node.GetID()}.{k}" for k in range(len(volume.array))))
        hierarchy.SetItemUID(study := hierarchy.CreateStudyItem(patient, "MRI"), "DICOM", "1.9")
        item = hierarchy.CreateItem(study, node)
        hierarchy.SetItemUID(item, "DICOM", name)
        hierarchy.SetItemAttribute(item, "DICOM.SeriesDescription", name)
        return node

    def warped(slabs):
        straight = nt.Volume(np.concatenate([slab.array for slab in slabs]), slabs[0].ijk_to_ras)
        node, (count, rows, columns) = add(straight, "T2"), straight.array.shape
        corners = np.array([(0, j, i) for j in (0, rows) for i in (0, columns)])
        true = [slab.to_ras(corners + np.array([k, 0, 0])) for slab in slabs for k in range(len(slab.array))]
        shifts = true - straight.to_ras(corners + np.arange(count)[:, None, None] * [1, 0, 0])
        image, grid = vtkImageData(), slicer.vtkOrientedGridTransform()
        image.SetOrigin(node.GetOrigin())
        image.SetDimensions(2, 2, count)
        image.SetSpacing(straight.spacing * [columns, rows, 1])
        image.GetPointData().SetScalars(numpy_to_vtk(shifts.reshape(-1, 3), deep=True))
        grid.SetGridDirectionMatrix(to_vtk_matrix(read_matrix(node.GetIJKToRASDirectionMatrix)))
        grid.SetDisplacementGridData(image)
        transform = scene.AddNewNodeByClass("vtkMRMLGridTransformNode")
        transform.SetAndObserveTransformToParent(grid)
        node.SetAndObserveTransformNodeID(transform.GetID())
        return [node]

    def load(how):
        slabs = routine.series["axial T2"]
        axial = warped(slabs) if how == "warped" else [add(slab, "T2") for slab in slabs]
        return *axial, add(routine.series["sagittal T1"][0], "T1")

    return load


def clicks(root):
    return *root.seeds, root.pick


def red(scene):
    return (scene.GetSingletonNode("Red", f"vtkMRMLSlice{kind}Node") for kind in ("", "Composite"))


def test_a_study_and_its_nerve_survive_saving(opened, trace, routine, reopen, tracker, tmp_path, capfd):
    nerve = trace(*clicks(routine.nerves[0]))
    opened.keep("L5 left")
    opened.finish()
    opened.use_series("sagittal T1", False)
    before = nerve.result.nerve
    held = segments.read_voxels(nerve.node("segmentation"), nerve.segment_id)
    assert len(held[0]) * 0.5**3 == pytest.approx(np.pi * np.trapezoid(before.radii**2, before.arc_mm), rel=0.05)
    files.save_scene(opened.scene, tmp_path / "study.mrb")

    again = Workflow(reopen(tmp_path / "study.mrb"), tracker)
    # Slicer logs this for any view that was saved in an oblique plane, and restores the plane all the same.
    assert all("preset name: Reformat" in line for line in capfd.readouterr().err.splitlines() if "vtk" in line)
    assert np.allclose(again.nerves[0].result.nerve.centerline, before.centerline, atol=0.05)
    again.edit(nerve := again.nerves[0])  # which tracks it again, in the one series that is left
    again.wait()
    assert [(one.name, len(one.slabs), one.used) for one in again.study.series] == [
        ("axial T2", 3, True),
        ("sagittal T1", 1, False),
    ]
    assert all(slab.slice_names for slab in again.editing.scan.slabs)
    assert [slab.thickness_mm for slab in again.editing.scan.slabs] == pytest.approx([3, 3, 3])
    assert not nerve.retouched and measures.compare_centerlines(nerve.result.nerve, before).followed > 0.9
    assert nerve.node("segmentation").GetSegmentation().GetNumberOfSegments() == 1


def test_a_nerve_in_a_study_is_retouched_reviewed_merged_and_reported(opened, trace, routine, tmp_path):
    for root in routine.nerves[:2]:
        trace(*clicks(root))
        nerve = opened.keep(root.name)
    review, scan = Review(opened), opened.tracker.scan(opened.volume_node)
    held = segments.read_voxels(nerve.node("segmentation"), nerve.segment_id, scan)
    upper = held[0] > np.median(held[0])
    segments.write_voxels(nerve.node("segmentation"), nerve.segment_id, tuple(axis[upper] for axis in held), scan)
    edited = review.measuring.wait(nerve).measures
    assert edited.edited and 10 < edited.length_mm < 0.9 * nerve.result.nerve.arc_mm[-1]
    review.open()
    review.wait()
    assert review.sides and nerve.extra("straightened")
    page = review.measuring.save_report(opened.study.series[1].slabs[0], tmp_path).result()
    assert "L5 right" in page.read_text("utf-8") and "Doe" not in page.read_text("utf-8")
    page = review.measuring.save_report(opened.volume_node, tmp_path, identify=True, overwrite=True).result()
    assert "Doe^Jane" in page.read_text("utf-8")
    merged = merging.merge(opened.nerves)
    assert len(segments.read_voxels(merged.segmentation_node, merged.segment_id)[0]) > 1.5 * upper.sum()


def test_the_first_ticked_series_is_traced_and_one_must_stay(opened):
    opened.use_series("axial T2", False)
    assert opened.tracker.scan(opened.volume_node).slabs.plane == "sagittal"
    with pytest.raises(nt.InputError, match="Tick another"):
        opened.use_series("sagittal T1", False)
    remove_node(opened.study.series[1].slabs[0])
    with pytest.raises(nt.InputError, match="deleted"):
        opened.start()


def test_a_study_of_a_newer_release_is_refused(opened):
    opened.study.record.SetAttribute("NerveTracker.Study", "2")
    with pytest.raises(nt.InputError, match="newer"):
        opened.start()


@pytest.mark.parametrize("how", ["split", "warped"])
def test_the_dicom_modules_volumes_give_the_true_slabs_and_stay_as_they_are(workflow, load, routine, how):
    nodes = load(how)
    stamps = list(map(stamp, nodes))
    workflow.choose(nodes[-1])
    workflow.wait()
    study = workflow.tracker.scan(workflow.volume_node).volume
    for found, true in zip(study.first, routine.series["axial T2"], strict=True):
        assert np.array_equal(found.array, true.array) and found.ijk_to_ras == pytest.approx(true.ijk_to_ras, abs=1e-6)
    aligned = routine.series["sagittal T1"].moved(routine.to_reference["sagittal T1"])
    assert np.abs(study.series["sagittal T1"].corners.mean(axis=0) - aligned.corners.mean(axis=0)).max() < 0.5
    assert stamps == list(map(stamp, nodes))
    workflow.choose(nodes[0])
    workflow.wait()
    assert len(studies_in(workflow.scene)) == 1


@pytest.mark.parametrize("how", ["split", "warped"])
def test_a_script_traces_the_whole_series_of_the_volume_that_it_gives(tracker, load, points, routine, how):
    root, nodes = routine.nerves[0], load(how)
    slabs = [nt.Volume(slab.array, slab.ijk_to_ras) for slab in routine.series["axial T2"]]
    expected = nt.track(nt.Study({"": slabs}), root.seeds, [root.pick]).nerve
    nerve = tracker.track(nodes[0], points(clicks(root))).result.nerve
    assert curves.nearest(nerve.centerline, expected.centerline)[0].max() < 0.1
    assert tracker.traced_node(nodes[-1]) is nodes[-1]


def test_a_click_on_a_series_that_is_not_aligned_lands_on_the_same_anatomy(workflow, load, routine):
    sagittal, seed = load("split")[-1], routine.nerves[0].seeds[0]
    workflow.choose(sagittal)
    workflow.wait()
    workflow.start()
    pointer = workflow.scene.GetFirstNodeByName("NerveTracker pointer")
    pointer.AddControlPoint(apply_affine(np.linalg.inv(routine.to_reference["sagittal T1"]), seed))
    pointer.SetNthControlPointAssociatedNodeID(0, sagittal.GetID())
    workflow.poll()
    assert np.linalg.norm(workflow.active.clicks[0] - seed) < 0.7
    _, layers = red(workflow.scene)
    layers.SetBackgroundVolumeID(sagittal.GetID())
    workflow.study_views.replace_sources(workflow.study)
    assert layers.GetBackgroundVolumeID() == workflow.study.series[1].slabs[0].GetID()


def test_scrolling_shows_every_slice_in_its_own_plane(opened):
    (view, layers), nodes = red(opened.scene), opened.study.series[0].slabs
    slabs = [Scan(node).grid for node in nodes]
    view.JumpSliceByCentering(*slabs[0].to_ras((0, 70, 80)))
    shown = []
    for _ in range(sum(len(slab.array) for slab in slabs) + 2):
        opened.study_views.follow()
        number = [node.GetID() for node in nodes].index(layers.GetBackgroundVolumeID())
        pose = read_matrix(lambda matrix: matrix.DeepCopy(view.GetSliceToRAS()))
        assert abs(pose[:3, 2] @ slabs[number].normal) == pytest.approx(1)
        shown.append((number, round(slabs[number].to_index(pose[:3, 3])[0], 3)))
        view.SetSliceOffset(view.GetSliceOffset() + slabs[number].spacing[2])
    every = [(n, k) for n, slab in enumerate(slabs) for k in range(len(slab.array))]
    assert shown == every + every[-1:] * 2


def test_a_jump_keeps_its_point_in_view(opened, routine):
    view, layers = red(opened.scene)
    for number, point in ((2, routine.nerves[0].seeds[0]), (0, routine.nerves[0].pick)):
        views.jump_slices(opened.scene, point)
        opened.study_views.follow()
        assert layers.GetBackgroundVolumeID() == opened.study.series[0].slabs[number].GetID()
        assert [view.GetSliceToRAS().GetElement(row, 3) for row in range(3)] == pytest.approx(point)
