"""Real MRML scenes from slicer-core, and the steps that a user takes in them."""

from collections import Counter

import numpy as np
import pytest
import slicer
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkStringArray

from nerve_tracker.scene import Tracker, Workflow, files, markups, segments
from nerve_tracker.scene.nodes import add_node
from nerve_tracker.scene.scan import add_volume


@pytest.fixture
def scene(capfd):
    """Fails its test if VTK logs a warning or an error."""
    scene = files.new_scene()
    scene.GetSubjectHierarchyNode()
    yield scene
    logged = capfd.readouterr().err
    assert not logged, logged


@pytest.fixture
def tracker(worker):
    return Tracker(worker)


@pytest.fixture
def spine_node(scene, spine):
    return add_volume(scene, spine.volume, "spine")


@pytest.fixture
def workflow(scene, tracker, spine_node):
    workflow = Workflow(scene, tracker)
    workflow.set_volume(spine_node)
    return workflow


@pytest.fixture
def points(scene):
    def make(positions, class_name="vtkMRMLMarkupsFiducialNode"):
        node = add_node(scene, class_name, "points")
        markups.write_points(node, np.array(positions))
        return node

    return make


@pytest.fixture
def trace(workflow):
    def click_and_wait(*clicks):
        for click in clicks:
            workflow.click(click)
        workflow.wait()
        return workflow.active

    return click_and_wait


@pytest.fixture
def voxels():
    """The set of (k, j, i) that a segment holds, read by Slicer's own export onto the scan."""

    def read(segmentation, segment_id, volume_node):
        ids = vtkStringArray()
        ids.InsertNextValue(segment_id)
        grid = slicer.vtkSlicerSegmentationsModuleLogic.CreateOrientedImageDataFromVolumeNode(
            volume_node, volume_node.GetParentTransformNode()
        )
        grid.UnRegister(None)
        image = slicer.vtkOrientedImageData()
        assert segmentation.GenerateMergedLabelmapForAllSegments(image, 0, grid, ids)
        array = vtk_to_numpy(image.GetPointData().GetScalars()).reshape(image.GetDimensions()[::-1])
        return set(map(tuple, np.argwhere(array)))

    return read


@pytest.fixture
def retouch(tracker):
    """Erase half of a nerve's segment, by the call that Segment Editor's effects make."""

    def erase(nerve):
        node, scan = nerve.node("segmentation"), tracker.scan(nerve.node("volume"))
        held = segments.read_voxels(node, nerve.segment_id, scan)
        segments.write_voxels(node, nerve.segment_id, tuple(axis[: len(axis) // 2] for axis in held), scan)

    return erase


@pytest.fixture
def census(scene):
    """How many nodes of each class, and how many subject hierarchy items, the scene holds."""

    def count():
        found = Counter(node.GetClassName() for node in scene.GetNodes())
        del found["vtkMRMLSelectionNode"], found["vtkMRMLInteractionNode"]
        return found, scene.GetSubjectHierarchyNode().GetNumberOfItems()

    return count
