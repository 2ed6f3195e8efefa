"""The tracts that compete with the best one, shown faintly while the user decides."""

from collections.abc import Iterator

import numpy as np

from .. import curves
from ..nerve import Nerve
from ..tracking import TrackResult
from ..volume import Floats
from . import tubes
from .nodes import Node, Scene, add_node, is_alive, remove_node

COLORS = ((1.0, 0.5, 0.7), (0.5, 1.0, 0.75), (0.6, 0.7, 1.0), (1.0, 0.72, 0.5))
"""Paler than any nerve."""


class Rivals:
    """A scratch model for each rival, which is never saved."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.nodes: dict[int, Node] = {}
        self.branches: list[Nerve] = []

    def clear(self) -> None:
        for _ in self.drawing(None):
            pass

    def drawing(self, result: TrackResult | None) -> Iterator[None]:
        """Show the rivals of a result that is in doubt, one at each step, and otherwise nothing."""
        self.branches = branches(result)[: len(COLORS)] if result and result.needs_pick else []
        for rank, color in enumerate(COLORS):
            if rank >= len(self.branches):
                remove_node(self.nodes.pop(rank, None))
                continue
            yield
            if not is_alive(self.nodes.get(rank)):
                self.nodes[rank] = add_node(self._scene, "vtkMRMLModelNode", f"Rival tract {rank + 1}", saved=False)
                tubes.style_tube(self.nodes[rank], color, opacity=0.6)
            tubes.write_tube(self.nodes[rank], self.branches[rank])


def branches(result: TrackResult) -> list[Nerve]:
    """Each stretch of a rival that runs outside every better tract, from where it parts."""
    found = []
    for rank, rival in enumerate(result.candidates[1:], 1):
        gaps = np.min([curves.nearest(other.centerline, rival.centerline)[0] for other in result.candidates[:rank]], 0)
        edges = np.flatnonzero(np.diff(np.r_[False, gaps > np.median(rival.radii) / 2, False])).reshape(-1, 2)
        for start, end in edges:
            if end - start > 1 and (gaps[start:end] > rival.radii[start:end]).any():
                found.append(rival.trimmed(rival.arc_mm[start], rival.arc_mm[end - 1]))
    return found


def onto_axis(point: Floats, nerves: list[Nerve]) -> Floats:
    """Move a click on the wall of one of these tubes to its centerline. A click elsewhere stays where it is."""
    walls = [np.linalg.norm(nerve.wall - point, axis=-1).min(axis=1) for nerve in nerves]
    for gaps, nerve in sorted(zip(walls, nerves, strict=True), key=lambda pair: pair[0].min())[:1]:
        if gaps.min() <= max(1.0, nerve.radii[gaps.argmin()]):
            return nerve.centerline[gaps.argmin()]
    return point
