"""One nerve in a scene: its clicks, tube, centerline, doubts and segment, and the record that ties them together."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, fields
from functools import lru_cache, partial

import slicer

from ..errors import InputError
from ..measures import EditedNerve
from ..nerve import Nerve, StopReason
from ..tracking import Settings, TrackResult
from ..volume import Floats
from . import markups, segments, tubes
from .naming import DRAFT_COLOR, unique_name, unused_color
from .nodes import Color, Node, Scene, add_node, is_alive, nodes_of, remove_node
from .scan import Scan, from_world

FORMAT = 1
"""Stored with every nerve. docs/architecture.md describes it."""

_FORMAT_ATTRIBUTE = "NerveTracker.Format"
_ROLE_ATTRIBUTE = "NerveTracker.Role"
_PARTS: dict[str, tuple[str, Callable[[Node], None]]] = {
    "clicks": ("vtkMRMLMarkupsFiducialNode", markups.style_clicks),
    "tube": ("vtkMRMLModelNode", tubes.style_tube),
    "marks": ("vtkMRMLModelNode", tubes.style_tube),
    "centerline": ("vtkMRMLMarkupsCurveNode", markups.style_centerline),
    "doubts": ("vtkMRMLMarkupsFiducialNode", markups.style_doubts),
}


def nerves_in(scene: Scene) -> list["SceneNerve"]:
    """The scene's nerves, oldest first. A record whose nodes were all deleted by hand does not count."""
    records = (node for node in nodes_of(scene, "vtkMRMLScriptedModuleNode") if node.GetAttribute(_FORMAT_ATTRIBUTE))
    return sorted((nerve for nerve in map(SceneNerve, records) if nerve.exists), key=lambda nerve: nerve.number)


@lru_cache(maxsize=16)  # the workflow asks at every poll
def _parse_settings(text: str) -> Settings:
    stored = json.loads(text)
    return Settings(**{field.name: stored[field.name] for field in fields(Settings) if field.name in stored})


@dataclass(frozen=True)
class SceneNerve:
    """A view of a nerve's record, a hidden node. All state is in the scene, and all points are in the world."""

    record: Node

    @classmethod
    def create(cls, volume_node: Node, name: str = "") -> "SceneNerve":
        """Add a draft with no clicks yet."""
        nerve = cls(slicer.vtkMRMLScriptedModuleNode())
        nerve.record.SetAttribute(_FORMAT_ATTRIBUTE, str(FORMAT))
        nerve.record.SetName("NerveTracker nerve")
        volume_node.GetScene().AddNode(nerve.record)
        nerve.record.SetNodeReferenceID("volume", volume_node.GetID())
        nerve._set("number", 1 + max((other.number for other in nerve._others()), default=0))
        nerve.rename(name)
        return nerve

    def node(self, role: str) -> Node | None:
        """One of volume, region, model, segmentation, clicks, tube, marks, centerline and doubts, or None."""
        node = self.record.GetNodeReference(role)
        return node if is_alive(node) else None

    def extra(self, role: str) -> Node | None:
        """A node that `add_extra` filed, or None."""
        return next((node for node in self._extras if node.GetAttribute(_ROLE_ATTRIBUTE) == role), None)

    def add_extra(self, role: str, node: Node) -> Node:
        """File any node in the nerve's folder. It is renamed and removed with the nerve."""
        node.SetName(f"{self.name} {role}")
        node.SetAttribute(_ROLE_ATTRIBUTE, role)
        if not is_alive(node):
            self.record.GetScene().AddNode(node)
        self._hierarchy.CreateItem(self._folder() or self._hierarchy.GetSceneItemID(), node)
        self.record.AddNodeReferenceID("extra", node.GetID())
        return node

    @property
    def exists(self) -> bool:
        return is_alive(self.record) and bool(self.node("tube") or self.node("clicks"))

    @property
    def number(self) -> int:
        """Its place among the nerves, which it gets back when a deletion is undone."""
        return int(self._get("number", 0))

    @property
    def segment_id(self) -> str:
        return str(self.record.GetParameter("segment"))

    @property
    def name(self) -> str:
        """The segment's name, so that renaming it in another module counts."""
        return str(self._segment.GetName() if self._segment else self.record.GetParameter("name"))

    @property
    def color(self) -> Color:
        red, green, blue = self._segment.GetColor() if self._segment else self._get("color", DRAFT_COLOR)
        return red, green, blue

    @property
    def kept(self) -> bool:
        """False for a draft."""
        return bool(self._get("kept", False))

    @property
    def visible(self) -> bool:
        tube = self.node("tube")
        return tube is None or bool(tube.GetDisplayVisibility())

    @property
    def clicks(self) -> Floats:
        """The two seeds, then the picks."""
        return markups.read_points(self.node("clicks"))

    @property
    def settings(self) -> Settings:
        return _parse_settings(self.record.GetParameter("settings") or "{}")

    @property
    def needs_pick(self) -> bool:
        return self.node("doubts") is not None

    @property
    def result(self) -> TrackResult | None:
        """The nerve as it was tracked, with its doubts. Rival tracts are not stored."""
        self.require_known_format()
        first, last = (StopReason[name] for name in self._get("stops", ["CHOSEN", "CHOSEN"]))
        nerve = tubes.read_tube(self.node("tube") and (self.extra("tracked") or self.node("tube")), (first, last))
        return TrackResult((nerve,), markups.read_doubts(self.node("doubts"))) if nerve else None

    @property
    def shape(self) -> Nerve | None:
        """What the tube shows: the tracked nerve, or the one that follows the retouched segment."""
        result = self.result
        if result is None or not self.followed:
            return result.nerve if result else None
        first, last = (StopReason[name] for name in self._get("followed_stops", []))
        nerve = tubes.read_tube(self.node("tube"), (first, last))
        return nerve and EditedNerve.of(nerve)

    @property
    def followed(self) -> str:
        """The fingerprint of the retouched voxels whose shape the tube has, if it has."""
        return str(self.record.GetParameter("followed"))

    @property
    def retouched(self) -> bool:
        """True if the segment no longer holds the voxels that were tracked."""
        if self._segment is None:
            return False
        voxels = segments.read_voxels(self.node("segmentation"), self.segment_id)
        return bool(segments.fingerprint(voxels) != self.record.GetParameter("fingerprint"))

    def require_known_format(self) -> None:
        """Refuse to read or edit what a later release stored."""
        if int(self.record.GetAttribute(_FORMAT_ATTRIBUTE)) > FORMAT:
            raise InputError(f"{self.name} was saved by a newer NerveTracker. Update the extension to work on it.")

    def set_clicks(self, clicks: Floats) -> None:
        markups.write_clicks(self._part("clicks"), clicks)

    def set_search(self, settings: Settings, region_node: Node | None) -> None:
        """Record how the nerve is tracked."""
        self._set("settings", asdict(settings))
        self.record.SetNodeReferenceID("region", region_node and region_node.GetID())

    def set_model(self, model_node: Node | None) -> None:
        """Record the trained model that segments the nerve, in place of the tracker."""
        self.record.SetNodeReferenceID("model", model_node and model_node.GetID())

    def show(self, result: TrackResult | None, scan: Scan) -> None:
        """Draw the best tract and its doubts, or nothing. A retouched segment is set aside, never overwritten."""
        for _ in self.drawing(result, scan):
            pass

    def drawing(self, result: TrackResult | None, scan: Scan) -> Iterator[None]:
        """`show`, a node at a time and the tube first. The desktop takes long over each new node."""
        remove_node(self.extra("tracked"))
        self.record.SetParameter("followed", "")
        if result is None:
            self._drop_segment(spare_retouched=True)
            for role in ("tube", "marks", "centerline", "doubts"):
                remove_node(self.node(role))
            return
        nerve = result.nerve
        self._set("stops", [reason.name for reason in nerve.stop_reasons])
        tubes.write_tube(self._part("tube"), nerve)
        self._part("tube").GetDisplayNode().SetColor(self.color)
        for role, wanted, write, content in (
            ("marks", tubes.marked(nerve).any(), tubes.write_marks, nerve),
            ("doubts", result.needs_pick, markups.write_doubts, result.doubts),
            ("centerline", True, markups.write_centerline, nerve.centerline),
        ):
            if wanted:
                yield
                write(self._part(role), content)  # type: ignore[arg-type]
            else:
                remove_node(self.node(role))
        yield
        self._write_segment(nerve.transformed(partial(from_world, scan.node)).voxels(scan.local), scan)

    def reshape(self, nerve: Nerve, followed: str = "") -> None:
        """Redraw all but the segment: in the shape of the retouched voxels with that fingerprint, or as tracked."""
        self.record.SetParameter("followed", followed)
        self._set("followed_stops", [reason.name for reason in nerve.stop_reasons])
        tubes.write_tube(self._part("tube"), nerve)
        markups.write_centerline(self._part("centerline"), nerve.centerline)
        if tubes.marked(nerve).any():
            tubes.write_marks(self._part("marks"), nerve)
            self._part("marks").SetDisplayVisibility(self.visible)
        else:
            remove_node(self.node("marks"))

    def keep(self, name: str = "") -> None:
        """Name the nerve, if a name is given, and turn a draft into a kept nerve with a colour of its own."""
        if name.strip():
            self.rename(name)
        if not self.kept:
            self.set_look(True, unused_color([other.color for other in self._others()]))

    def set_look(self, kept: bool, color: Color) -> None:
        self._set("kept", kept)
        self._set("color", color)
        if self._segment:
            self._segment.SetColor(color)
        if tube := self.node("tube"):
            tube.GetDisplayNode().SetColor(color)

    def rename(self, name: str) -> None:
        name = unique_name(name, {other.name for other in self._others()})
        self.record.SetParameter("name", name)
        if self._segment:
            self._segment.SetName(name)
        for role in _PARTS:
            if node := self.node(role):
                node.SetName(f"{name} {role}")
        for node in self._extras:
            node.SetName(f"{name} {node.GetAttribute(_ROLE_ATTRIBUTE)}")
        if folder := self._folder():
            self._hierarchy.SetItemName(folder, name)

    def set_visible(self, visible: bool, *, editing: bool = False) -> None:
        """Show or hide the nerve. Its clicks show, and can be dragged, only while it is being edited."""
        for role, shown in (
            ("tube", visible),
            ("marks", visible),
            ("doubts", visible),
            ("clicks", visible and editing),
        ):
            if node := self.node(role):
                node.SetDisplayVisibility(shown)
        if doubts := self.node("doubts"):
            markups.style_doubts(doubts, prominent=editing)
        if clicks := self.node("clicks"):
            clicks.SetLocked(not editing)
        if self._segment and (segmentation := self.node("segmentation")):
            segmentation.GetDisplayNode().SetSegmentVisibility(self.segment_id, visible)

    def remove(self, *, spare_retouched: bool = True) -> None:
        """Take the nerve and all its nodes out of the scene."""
        if not is_alive(self.record):
            return
        hierarchy, folder = self._hierarchy, self._folder()
        self._drop_segment(spare_retouched)
        for node in (*self._extras[::-1], *map(self.node, _PARTS)):
            remove_node(node)
        if folder and not hierarchy.GetNumberOfItemChildren(folder):
            hierarchy.RemoveItem(folder)
        for role in (*_PARTS, "segmentation"):
            self.record.SetNodeReferenceID(role, None)
        self.record.RemoveNodeReferenceIDs("extra")
        self.record.GetScene().RemoveNode(self.record)

    @property
    def _extras(self) -> list[Node]:
        count = self.record.GetNumberOfNodeReferences("extra")
        return [node for n in range(count) if is_alive(node := self.record.GetNthNodeReference("extra", n))]

    @property
    def _segment(self) -> Node:
        node = self.node("segmentation")
        return node and node.GetSegmentation().GetSegment(self.segment_id)

    @property
    def _hierarchy(self) -> Node:
        return self.record.GetScene().GetSubjectHierarchyNode()

    def _others(self) -> list["SceneNerve"]:
        return [other for other in nerves_in(self.record.GetScene()) if other != self]

    def _get(self, key: str, default: Node) -> Node:
        return json.loads(self.record.GetParameter(key)) if self.record.HasParameter(key) else default

    def _set(self, key: str, value: object) -> None:
        self.record.SetParameter(key, json.dumps(value, default=lambda number: number.item()))

    def _write_segment(self, voxels: segments.Voxels, scan: Scan) -> None:
        digest, segmentation = segments.fingerprint(voxels), segments.segmentation_for(scan)
        if self.retouched and digest == self.record.GetParameter("fingerprint"):
            return  # the very tract that the user retouched
        if self.retouched or segmentation is not self.node("segmentation"):
            self._drop_segment(spare_retouched=True, spare_node=segmentation)
        if self._segment is None:
            self.record.SetParameter("segment", segments.add_segment(segmentation, self.name, self.color))
            self.record.SetNodeReferenceID("segmentation", segmentation.GetID())
        segments.write_voxels(segmentation, self.segment_id, voxels, scan)
        self.record.SetParameter("fingerprint", digest)

    def _drop_segment(self, spare_retouched: bool, spare_node: Node | None = None) -> None:
        node = self.node("segmentation")
        if node is None or self._segment is None:
            return
        self.record.SetParameter("name", self.name)
        self._set("color", self.color)
        if spare_retouched and self.retouched:
            self._segment.SetName(f"{self.name} (retouched)")
        else:
            node.RemoveSegment(self.segment_id)
        self.record.SetParameter("segment", "")
        if node is not spare_node and not node.GetSegmentation().GetNumberOfSegments():
            remove_node(node)

    def _folder(self) -> int:
        """The subject hierarchy folder of the nerve's nodes, or 0. Its ID would not survive saving."""
        for node in filter(None, map(self.node, _PARTS)):
            item = self._hierarchy.GetItemByDataNode(node)
            parent = item and self._hierarchy.GetItemParent(item)
            if parent and self._hierarchy.GetItemAttribute(parent, _FORMAT_ATTRIBUTE):
                return int(parent)
        return 0

    def _part(self, role: str) -> Node:
        """The node of a role, made on first use in the nerve's folder. It moves with the scan's transform."""
        node = self.node(role)
        if node is None:
            hierarchy, folder = self._hierarchy, self._folder()
            if not folder:
                folder = hierarchy.CreateFolderItem(hierarchy.GetSceneItemID(), self.name)
                hierarchy.SetItemAttribute(folder, _FORMAT_ATTRIBUTE, str(FORMAT))
            class_name, style = _PARTS[role]
            node = add_node(self.record.GetScene(), class_name, f"{self.name} {role}")
            style(node)
            hierarchy.CreateItem(folder, node)
            self.record.SetNodeReferenceID(role, node.GetID())
        if volume_node := self.node("volume"):
            node.SetAndObserveTransformNodeID(volume_node.GetTransformNodeID())
        return node
