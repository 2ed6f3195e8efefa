"""Undo. Slicer's own scene undo is off by default and does not cover segments, so nerves are snapshotted here."""

from collections import deque
from dataclasses import dataclass

from ..tracking import Settings, TrackResult
from ..volume import Floats
from . import segments
from .nodes import Color, Node, is_alive
from .scan import Scan, placement
from .scene_nerve import SceneNerve

DEPTH = 100


@dataclass(frozen=True)
class Snapshot:
    """All that is needed to bring a nerve back, even after it was deleted."""

    nerve: SceneNerve
    volume_node: Node
    placement: tuple
    name: str
    color: Color
    kept: bool
    visible: bool
    clicks: Floats
    settings: Settings
    region_node: Node | None
    result: TrackResult | None
    retouched_voxels: segments.Voxels | None

    @classmethod
    def of(cls, nerve: SceneNerve, scan: Scan, *, with_retouching: bool = False) -> "Snapshot":
        """Retouching is taken along only for a deletion: every other step leaves it in the scene."""
        retouched = with_retouching and nerve.retouched
        return cls(
            nerve,
            scan.node,
            placement(scan.node),
            nerve.name,
            nerve.color,
            nerve.kept,
            nerve.visible,
            nerve.clicks,
            nerve.settings,
            nerve.node("region"),
            nerve.result,
            segments.read_voxels(nerve.node("segmentation"), nerve.segment_id, scan) if retouched else None,
        )

    @property
    def fits(self) -> bool:
        """False once the scan is gone or has moved: the nerve would come back in the wrong place."""
        node = self.volume_node
        return is_alive(node) and node.GetImageData() is not None and placement(node) == self.placement

    def restore(self, scan: Scan) -> None:
        """Put the nerve back as it was. One with no clicks and no tract did not exist yet."""
        nerve = self.nerve
        if not len(self.clicks) and self.result is None:
            nerve.remove()
            return
        if not is_alive(nerve.record):
            scan.node.GetScene().AddNode(nerve.record)
        nerve.rename(self.name)
        nerve.set_search(self.settings, self.region_node if is_alive(self.region_node) else None)
        nerve.set_clicks(self.clicks)
        nerve.show(self.result, scan)
        nerve.set_look(self.kept, self.color)
        if self.retouched_voxels is not None and self.result:
            segments.write_voxels(nerve.node("segmentation"), nerve.segment_id, self.retouched_voxels, scan)
        nerve.set_visible(self.visible)


class History:
    """The states before the latest steps, each with the nerve that was being edited then."""

    def __init__(self) -> None:
        self._steps: deque[tuple[Snapshot, SceneNerve | None]] = deque(maxlen=DEPTH)

    def __bool__(self) -> bool:
        while self._steps and not self._steps[-1][0].fits:
            self._steps.pop()
        return bool(self._steps)

    def push(self, snapshot: Snapshot, active: SceneNerve | None) -> None:
        self._steps.append((snapshot, active))

    def pop(self) -> tuple[Snapshot, SceneNerve | None]:
        return self._steps.pop()
