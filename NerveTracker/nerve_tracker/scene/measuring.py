"""Keeps the measures of every nerve in step with the scene, and reports them."""

from contextlib import suppress
from dataclasses import replace
from os import PathLike, fspath
from typing import NamedTuple

import slicer

from ..errors import InputError, NerveTrackerError
from ..measures.remote import SampledWarp
from ..nerve import Nerve
from ..report import Entry
from ..worker import Job, WorkerError
from . import markups, masks, retouching, segments
from .naming import unique_name
from .nodes import Node, Scene, is_alive, nodes_of, read_matrix
from .scan import from_world, stamp
from .scene_nerve import FORMAT, SceneNerve, nerves_in
from .tasks import Steps, Task, in_worker
from .tracker import Tracker

GANGLION_COLOR = (1.0, 0.55, 0.75)
_CHOICES = "NerveTrackerReview", "vtkMRMLScriptedModuleNode"


class Segment(NamedTuple):
    node: Node
    id: str

    @property
    def name(self) -> str:
        return str(self.node.GetSegmentation().GetSegment(self.id).GetName())


def segments_in(scene: Scene) -> list[Segment]:
    nodes = nodes_of(scene, "vtkMRMLSegmentationNode")
    return [Segment(node, key) for node in nodes for key in node.GetSegmentation().GetSegmentIDs()]


def choices(scene: Scene, *, create: bool = False) -> Node:
    """The hidden node that saves the review's choices with the scene. There is none until one is made."""
    node = scene.GetSingletonNode(*_CHOICES)
    if node is None and create:
        node = slicer.vtkMRMLScriptedModuleNode()
        node.SetSingletonTag(_CHOICES[0])
        node = scene.AddNode(node)
    if create:
        node.SetAttribute("NerveTracker.Review", str(FORMAT))
    return node


class Measuring:
    """Call `poll` often, or `wait`. Figures are never stale: a nerve that changed has none until it is measured."""

    def __init__(self, scene: Scene, tracker: Tracker) -> None:
        self.scene, self.tracker = scene, tracker
        self._following: dict[SceneNerve, Task] = {}
        self._measuring: dict[SceneNerve, Task] = {}

    @property
    def nerves(self) -> list[SceneNerve]:
        """Those that have a tube."""
        return [nerve for nerve in nerves_in(self.scene) if nerve.node("tube")]

    @property
    def busy(self) -> bool:
        return not all(self._task(nerve).done for nerve in self.nerves)

    @property
    def other(self) -> Segment | None:
        """The segment that distance and contact are measured to."""
        stored = choices(self.scene)
        node, key = (stored.GetNodeReference("other"), stored.GetParameter("other")) if stored else (None, "")
        return Segment(node, key) if node and is_alive(node) and node.GetSegmentation().GetSegment(key) else None

    def set_other(self, segmentation_node: Node | None, segment_id: str = "") -> None:
        if segmentation_node is not None and (segmentation_node, segment_id) not in segments_in(self.scene):
            raise InputError("Give a segmentation node that is in the scene, and the ID of one of its segments.")
        stored = choices(self.scene, create=True)
        stored.SetNodeReferenceID("other", segmentation_node and segmentation_node.GetID())
        stored.SetParameter("other", segment_id)

    def entry(self, nerve: SceneNerve) -> Entry | None:
        """The nerve as a report takes it, or None if it is not measured yet or cannot be."""
        entry = self._task(nerve).value if nerve.exists else None
        return entry and replace(entry, name=nerve.name, doubts=markups.read_doubts(nerve.node("doubts")))

    def error(self, nerve: SceneNerve) -> NerveTrackerError | None:
        return self._task(nerve).error if nerve.exists else None

    def poll(self, wait: float = 0.0) -> bool:
        """Take one step, waiting up to `wait` seconds for the worker. Tell whether there was one to take."""
        nerves = self.nerves
        for tasks in (self._following, self._measuring):
            for gone in tasks.keys() - nerves:
                del tasks[gone]
        for task in map(self._task, nerves):
            if not task.done:
                task.advance(wait)
                return True
        return False

    def retry(self) -> None:
        """Take up again what a crash or a cancel of the worker cut short."""
        for tasks in (self._following, self._measuring):
            for nerve in [nerve for nerve, task in tasks.items() if isinstance(task.error, WorkerError)]:
                del tasks[nerve]

    def wait(self, nerve: SceneNerve) -> Entry:
        """Return a nerve's entry when it is up to date, or raise why there is none."""
        if nerve not in self.nerves:
            raise InputError("Give a nerve that is in the scene and has a tube, such as out.sceneNerve.")
        self.retry()
        while not (task := self._task(nerve)).done:
            task.advance(0.2)
        if entry := self.entry(nerve):
            return entry
        raise InputError(f"{nerve.name} cannot be measured. {task.error}") from task.error

    def add_ganglion(self, nerve: SceneNerve) -> Segment:
        """Copy the nerve's ganglion, as it is now, into a segment of its own. An equal one is not added twice."""
        measures = self.wait(nerve).measures
        if measures.ganglion is None:
            raise InputError(f"No ganglion was found on {nerve.name}.")
        scan = self.tracker.scan(nerve.node("volume"))
        voxels = measures.ganglion.nerve.transformed(scan.from_world).voxels(scan.grid)
        node, name = segments.segmentation_for(scan), f"{nerve.name} ganglion"
        for old in segments_in(self.scene):
            same_name = old.node is node and old.name.startswith(name)
            if same_name and segments.fingerprint(segments.read_voxels(*old)) == segments.fingerprint(voxels):
                return old
        name = unique_name(name, {old.name for old in segments_in(self.scene)})
        segment = Segment(node, segments.add_segment(node, name, GANGLION_COLOR))
        segments.write_voxels(*segment, voxels, scan)
        return segment

    def save_report(
        self, volume_node: Node, folder: str | PathLike[str], *, identify: bool = False, overwrite: bool = False
    ) -> Job:
        """Start writing the report on the nerves of one scan. The job's result is the page's path."""
        volume_node = self.tracker.traced_node(volume_node, create=False)
        for nerve in (own := self.nerves_of(volume_node)):
            with suppress(InputError):
                self.wait(nerve)
        entries, left_out = self.measured(volume_node)
        if own and not entries:
            self.wait(own[0])  # raises why
        names = _identifiers(volume_node) if identify and entries else None
        write = "nerve_tracker.report:write_report"
        return self.tracker.worker.submit(write, entries, fspath(folder), names, overwrite=overwrite, left_out=left_out)

    def nerves_of(self, volume_node: Node) -> list[SceneNerve]:
        return [nerve for nerve in self.nerves if nerve.node("volume") is volume_node]

    def measured(self, volume_node: Node) -> tuple[list[Entry], dict[str, str]]:
        """The entries of a scan's nerves so far and, by name, the cause for each that cannot have one."""
        own = self.nerves_of(volume_node)
        causes = {
            one.name: f"{str(error).partition('. ')[0].rstrip('.')}." for one in own if (error := self.error(one))
        }
        return [entry for one in own if (entry := self.entry(one))], causes

    def _task(self, nerve: SceneNerve) -> Task:
        """What is being done for a nerve, or the last thing that was."""
        key: tuple = retouching.stamp(nerve)
        if nerve not in self._following or self._following[nerve].key != key:
            self._following[nerve] = Task(key, retouching.following(nerve, self.tracker))
        following, other = self._following[nerve], self.other
        if not following.done or following.error:
            return following
        other = None if other and other.id == nerve.segment_id else other
        tube, volume = nerve.node("tube"), nerve.node("volume")
        key = (
            (retouching.shape_stamp(tube), _place(tube)),
            volume and stamp(volume),
            other and (other, other.name, retouching.segment_stamp(*other), _place(other.node)),
        )
        if nerve not in self._measuring or self._measuring[nerve].key != key:
            self._measuring[nerve] = Task(key, self._measure(nerve, other))
        return self._measuring[nerve]

    def _measure(self, nerve: SceneNerve, other: Segment | None) -> Steps:
        shape, worker = nerve.shape, self.tracker.worker
        if shape is None or nerve.node("volume") is None:
            raise InputError("Its scan or its tube was deleted or remeshed. Trace it again.")
        scan = self.tracker.scan(nerve.node("volume"))
        warp = SampledWarp.around(shape, scan.from_world) if _is_bent(scan.node) else None
        measures = yield from in_worker(worker, "nerve_tracker:measure", shape, scan.volume, to_scan=warp)
        contacts = {}
        if other and (target := _target(other, shape)):
            near = yield from in_worker(worker, "nerve_tracker.measures.remote:contact_with", measures, *target)
            contacts[other.name] = near
        settings = None if nerve.node("model") else nerve.settings  # a trained model does not use them
        return Entry(nerve.name, measures, scan.volume, (), settings, contacts, warp)


def _target(other: Segment, nerve: Nerve) -> tuple | None:
    """A segment's mask, its matrix, and any warp from the world to it. None while the segment is empty."""
    node, image = other.node, slicer.vtkOrientedImageData()
    node.CreateBinaryLabelmapRepresentation()
    if not node.GetBinaryLabelmapRepresentation(other.id, image) or image.IsEmpty():
        return None
    (mask, matrix), parent = masks.voxels_of(image), node.GetParentTransformNode()
    warp = SampledWarp.around(nerve, lambda points: from_world(node, points)) if _is_bent(node) else None
    if parent and not warp:
        matrix = read_matrix(parent.GetMatrixTransformToWorld) @ matrix
    return (mask, matrix, warp) if mask.any() else None


def _is_bent(node: Node) -> bool:
    parent = node.GetParentTransformNode()
    return bool(parent and not parent.IsTransformToWorldLinear())


def _place(node: Node) -> tuple | None:
    parent = node and node.GetParentTransformNode()
    return (parent, parent.GetTransformToWorldMTime()) if parent else None


def _identifiers(volume_node: Node) -> dict[str, str]:
    """The scan's name, and the patient and study that it is filed under."""
    hierarchy = volume_node.GetScene().GetSubjectHierarchyNode()
    item, found = hierarchy.GetItemByDataNode(volume_node), {}
    for level in ("Patient", "Study"):
        if ancestor := item and hierarchy.GetItemAncestorAtLevel(item, level):
            found[level] = hierarchy.GetItemName(ancestor)
    return found | {"Scan": volume_node.GetName()}
