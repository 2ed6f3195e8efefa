"""A nerve's tube follows its segment when that is retouched, and returns to the tracked shape when that is undone."""

from ..errors import InputError
from . import segments
from .nodes import Node, add_node, remove_node
from .scene_nerve import SceneNerve
from .tasks import Steps, in_worker
from .tracker import Tracker


def shape_stamp(model: Node) -> int | None:
    """Changes with a model's points, but not with the values that colour them."""
    surface = model and model.GetPolyData()
    return surface.GetPoints().GetMTime() if surface and surface.GetPoints() else None


def segment_stamp(node: Node, segment_id: str) -> int | None:
    """Changes whenever the segment may have."""
    segment = node and node.GetSegmentation().GetSegment(segment_id)
    source = segment and segment.GetRepresentation(node.GetSegmentation().GetSourceRepresentationName())
    return source.GetMTime() if source else None


def stamp(nerve: SceneNerve) -> tuple:
    """All that `following` depends on."""
    tracked = shape_stamp(nerve.extra("tracked") or nerve.node("tube"))
    return tracked, segment_stamp(nerve.node("segmentation"), nerve.segment_id), nerve.node("volume")


def following(nerve: SceneNerve, tracker: Tracker) -> Steps:
    """Give the tube the shape of the segment. The tracked shape is kept in a hidden model meanwhile."""
    result = nerve.result
    if result is None or (nerve.followed and not nerve.extra("tracked")):
        raise InputError(f"The tracked tube of {nerve.name} was deleted or remeshed. Press Edit to track it again.")
    if not nerve.retouched:
        if nerve.followed:
            nerve.reshape(result.nerve)
        remove_node(nerve.extra("tracked"))
        return
    segmentation = nerve.node("segmentation")
    digest = segments.fingerprint(segments.read_voxels(segmentation, nerve.segment_id))
    if digest == nerve.followed:
        return
    if nerve.extra("tracked") is None:
        yield None
        _set_tracked_aside(nerve)
        yield None
    scan = tracker.scan(nerve.node("volume"))
    voxels = segments.read_voxels(segmentation, nerve.segment_id, scan)
    tracked = result.nerve.transformed(scan.from_world)
    edited = yield from in_worker(
        tracker.worker,
        "nerve_tracker.measures.remote:follow_voxels",
        tracked,
        voxels,
        scan.grid.array.shape,
        scan.grid.ijk_to_ras,
    )
    nerve.reshape(edited.transformed(scan.to_world), digest)


def _set_tracked_aside(nerve: SceneNerve) -> None:
    tube: Node = nerve.node("tube")
    model, surface = add_node(tube.GetScene(), "vtkMRMLModelNode", ""), tube.GetPolyData().NewInstance()
    surface.ShallowCopy(tube.GetPolyData())
    model.SetDisplayVisibility(False)
    model.SetAndObservePolyData(surface)
    model.SetAndObserveTransformNodeID(tube.GetTransformNodeID())
    nerve.add_extra("tracked", model)
