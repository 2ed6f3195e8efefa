"""A study in a scene: a volume node for each slab, already aligned, and a record that ties them together."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import slicer

from ..dicom import Reading
from ..errors import InputError
from ..series import Series
from ..study import Study
from ..volume import Floats, Volume, apply_affine
from . import markups
from .nodes import Node, Scene, is_alive, nodes_of
from .scan import THICKNESS, Scan, add_volume, from_world, stamp, to_world

FORMAT = 1
"""Stored with every study. docs/architecture.md describes it."""

_FORMAT_ATTRIBUTE = "NerveTracker.Study"


@dataclass(frozen=True)
class SceneSeries:
    """`slabs` are the study's own nodes, and `sources` the user's that they were made from. One left out has none."""

    name: str
    note: str
    used: bool
    to_reference: list[list[float]] | None
    slabs: list[Node]
    sources: list[Node]


@dataclass(frozen=True)
class SceneStudy:
    """A view of a study's record, a hidden node."""

    record: Node

    @classmethod
    def add(cls, scene: Scene, reading: Reading, transform_id: str | None = None, item: int = 0) -> "SceneStudy":
        """The slabs go under a transform, if any, and into a folder below an `item` of the subject hierarchy."""
        study, record, stored = reading.study, slicer.vtkMRMLScriptedModuleNode(), []
        record.SetName("NerveTracker study")
        record.SetAttribute(_FORMAT_ATTRIBUTE, str(FORMAT))
        scene.AddNode(record)
        hierarchy = scene.GetSubjectHierarchyNode()
        folder = hierarchy.CreateFolderItem(item or hierarchy.GetSceneItemID(), "Aligned study")
        for n, name in enumerate(study.series):
            slabs = study.aligned.get(name, Series())
            for count, slab in enumerate(slabs, start=1):
                node = add_volume(scene, slab, f"{name}, slab {count}" if len(slabs) > 1 else name)
                node.SetAttribute(THICKNESS, repr(slab.thickness_mm))
                node.SetAndObserveTransformNodeID(transform_id)
                node.GetDisplayNode().SetAutoWindowLevel(False)
                node.GetDisplayNode().SetWindowLevelMinMax(*_window(slabs))
                hierarchy.CreateItem(folder, node)
                record.AddNodeReferenceID(f"slab{n}", node.GetID())
            for origin in sorted(filter(None, reading.origins[name])):
                record.AddNodeReferenceID(f"source{n}", origin)
            matrix = study.to_reference[name].tolist() if slabs else None
            stored.append({"name": name, "note": study.describe(name), "used": bool(slabs), "to_reference": matrix})
        record.SetParameter("series", json.dumps(stored))
        return cls(record)

    @property
    def series(self) -> list[SceneSeries]:
        """In the order in which they were chosen. The first that is `used` and has `slabs` is traced."""
        return [
            SceneSeries(**one, slabs=self._nodes(f"slab{n}"), sources=self._nodes(f"source{n}"))
            for n, one in enumerate(self._stored)
        ]

    @property
    def in_use(self) -> list[SceneSeries]:
        return [one for one in self.series if one.used and one.slabs]

    @property
    def node(self) -> Node | None:
        """The slab that stands for the study, as its nerves' scan."""
        return next((slab for one in self.series for slab in one.slabs), None)

    def use(self, name: str, used: bool) -> None:
        """Tick or untick a series. Nerves that are kept stay as they are."""
        stored, names = self._stored, [one.name for one in self.series if one.slabs]
        if name not in names:
            raise InputError(f"The study has no aligned series {name!r}. Choose one of: {', '.join(names)}.")
        if not used and [one.name for one in self.in_use] == [name]:
            raise InputError("A study needs one series to trace in. Tick another first.")
        self.record.SetParameter("series", json.dumps([s | {"used": used} if s["name"] == name else s for s in stored]))

    def aligned(self, point: Floats, clicked_on: Node | None) -> Floats:
        """A world point that was placed on a volume, moved with it if that is a user's own node of this study."""
        for one in self.series:
            if clicked_on in one.sources and one.slabs:
                moved = apply_affine(np.array(one.to_reference), from_world(self.node, point[None]))
                return to_world(self.node, moved)[0]
        return point

    @property
    def _stored(self) -> list[dict[str, Any]]:
        if int(self.record.GetAttribute(_FORMAT_ATTRIBUTE)) > FORMAT:
            raise InputError("The study was saved by a newer NerveTracker. Update the extension to work on it.")
        return list(json.loads(self.record.GetParameter("series")))

    def _nodes(self, role: str) -> list[Node]:
        count = self.record.GetNumberOfNodeReferences(role)
        return [node for n in range(count) if is_alive(node := self.record.GetNthNodeReference(role, n))]


class StudyScan(Scan):
    """A study as the library sees it. Its segments lie on the study's fine grid."""

    def __init__(self, study: SceneStudy) -> None:
        super().__init__(study.node)
        self._study = study
        self._stamps = self._stamped()
        series = {one.name: Series(map(self._placed, one.slabs)) for one in study.in_use}
        if not series:
            raise InputError("The series in use were deleted. Tick another, or open the study again.")
        self.volume = Study(series, dict.fromkeys(series, np.eye(4)))
        self.local = Study({"": self.volume.first.moved(np.linalg.inv(self._fit).astype(float))}).grid

    def shows(self, node: Node) -> bool:
        return is_alive(self._study.record) and study_of(node) == self._study and self._stamps == self._stamped()

    def _stamped(self) -> list[tuple]:
        return [
            (node, stamp(node)) for node in (self._study.node, *(s for one in self._study.in_use for s in one.slabs))
        ]

    def _placed(self, node: Node) -> Volume:
        own, together = Scan(node), node.GetParentTransformNode() is self.node.GetParentTransformNode()
        return own.local.moved(self._fit) if together else own.grid


def studies_in(scene: Scene) -> list[SceneStudy]:
    records = (node for node in nodes_of(scene, "vtkMRMLScriptedModuleNode") if node.GetAttribute(_FORMAT_ATTRIBUTE))
    return [SceneStudy(record) for record in records]


def study_of(node: Node | None) -> SceneStudy | None:
    """The study that a node is a slab of."""
    if node is None or not (is_alive(node) and node.GetAttribute(THICKNESS)):
        return None
    return next((s for s in studies_in(node.GetScene()) if any(node in one.slabs for one in s.series)), None)


def studies_made_from(node: Node) -> list[SceneStudy]:
    """The studies that hold a user's own volume, aligned. The newest is first."""
    return [s for s in studies_in(node.GetScene())[::-1] if any(node in one.sources and one.slabs for one in s.series)]


def aligned_points(markups_node: Node | None, volume_node: Node | None) -> Floats:
    """A markups node's placed points in the world, each moved as a scan's study has aligned the volume under it."""
    points, study = markups.read_points(markups_node), study_of(volume_node)
    if study and markups_node:
        for row, n in enumerate(markups.placed_indices(markups_node)):
            under = markups_node.GetScene().GetNodeByID(markups_node.GetNthControlPointAssociatedNodeID(n))
            points[row] = study.aligned(points[row], under)
    return points


def scan_of(node: Node) -> Scan:
    """A volume node, or the whole study if it is a slab of one."""
    return StudyScan(study) if (study := study_of(node)) else Scan(node)


def scan_node(node: Node) -> Node:
    """The node that nerves refer to as their scan: itself, or the one that stands for its study."""
    return study.node if (study := study_of(node)) else node


def _window(slabs: Series) -> list[float]:
    values = np.concatenate([slab.array[:, ::8, ::8].ravel() for slab in slabs])
    return list(np.nanpercentile(values, [0.1, 99.7]).tolist())
