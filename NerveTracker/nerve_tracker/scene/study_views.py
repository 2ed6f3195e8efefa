"""Slice views on a study: each shows one series, in the slab and the plane where it stands."""

import numpy as np

from ..series import Series
from ..volume import Floats, Volume
from .nodes import Node, Scene, modifying, nodes_of, read_matrix
from .scan import Scan
from .studies import SceneSeries, SceneStudy, studies_in, study_of

_PLANES = {"Red": "axial", "Yellow": "sagittal", "Green": "coronal"}
_AXIAL_VIEW_MM = 90.0
_SAME_PLANE = np.cos(np.radians(45))


class StudyViews:
    """Call `follow` often. Like the workflow, it compares the views with what it last saw."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self._seen: dict[Node, Floats] = {}

    def show(self, study: SceneStudy, point: Floats | None = None) -> None:
        """Put the series in use into the three views, each in its own plane, on a point or else in the middle."""
        waiting, lead = study.in_use, study.in_use[0]
        slabs = _placed(lead)
        middle = slabs[len(slabs) // 2]
        point = middle.to_ras(np.array(middle.array.shape) // 2) if point is None else point
        own = {name: next((s for s in waiting if _placed(s).plane == plane), None) for name, plane in _PLANES.items()}
        spare = [one for one in waiting if one not in own.values()]
        for view, layers in self._views():
            if (name := view.GetLayoutName()) not in _PLANES:
                continue
            one = own[name] or (spare.pop(0) if spare else None)
            plane = _placed(one).plane if one else _PLANES[name]
            view.SetOrientation(plane.capitalize())
            at, number = _on_a_slice(_placed(one), point) if one else (point, None)
            view.JumpSliceByCentering(*at)
            self._enter(view, layers, one or lead, at, number)
            shape = np.maximum(view.GetDimensions()[:2], 1)
            span_mm = np.ptp(slabs.corners[:, 2]) if plane != "axial" else _AXIAL_VIEW_MM
            view.SetFieldOfView(*(span_mm * shape / shape.min()), 1)

    def replace_sources(self, study: SceneStudy) -> None:
        """Where a view shows a user's own node of the study, which is not aligned, show the study's."""
        for view, layers in self._views():
            for one in study.series:
                if one.slabs and self.scene.GetNodeByID(layers.GetBackgroundVolumeID() or "") in one.sources:
                    self._enter(view, layers, one, _pose(view)[:3, 3])
                if one.slabs and self.scene.GetNodeByID(layers.GetForegroundVolumeID() or "") in one.sources:
                    layers.SetForegroundVolumeID(one.slabs[_placed(one).slab_at(_pose(view)[:3, 3])].GetID())

    def follow(self) -> None:
        """Change the slab of each view that has left its own, or in which the mouse has."""
        series = [one for study in studies_in(self.scene) for one in study.series if len(one.slabs) > 1]
        seen, self._seen = self._seen, {}
        for view, layers in self._views() if series else ():
            node = self.scene.GetNodeByID(layers.GetBackgroundVolumeID() or "")
            if one := next((one for one in series if node in one.slabs), None):
                self._follow(view, layers, one, one.slabs.index(node), seen.get(view))
                self._seen[view] = _pose(view)

    def _follow(self, view: Node, layers: Node, one: SceneSeries, current: int, before: Floats | None) -> None:
        pose, (mouse_view, mouse, crosshair) = _pose(view), self._cursor()
        moved = before is None or not np.array_equal(pose, before)
        if not moved and view is not mouse_view:
            return
        slabs, point, normal = _placed(one), pose[:3, 3], pose[:3, 2]
        slab = slabs[current]
        if view is mouse_view and abs(normal @ slab.normal) < _SAME_PLANE:
            point = mouse
        elif not moved:
            return
        elif mouse_view not in (None, view) and abs((crosshair - point) @ normal) < 1e-3:
            point = crosshair  # Shift and the mouse, in another view, brought it here
        k = slab.to_index(point)[0]
        if -0.5 <= k <= len(slab.array) - 0.5:
            self._extend(layers, one, slabs, current, point)
        elif before is not None and _is_scroll(slab, point - before[:3, 3]):
            # Scrolling shows every slice in turn, and no gap. Past the last slab it stops.
            target = slabs[beyond := _neighbour(slabs, current, point)]
            index, backwards = target.to_index(point), k * (target.normal @ slab.normal) < 0
            index[0] = len(target.array) - 1 if backwards != (beyond == current) else 0
            self._enter(view, layers, one, target.to_ras(index), beyond)
        elif slabs.slab_at(point) != current:
            self._enter(view, layers, one, point)

    def _enter(self, view: Node, layers: Node, one: SceneSeries, point: Floats, number: int | None = None) -> None:
        """Show a slab, by default the one at the point. A view of about its plane turns into that plane."""
        slabs = _placed(one)
        number = int(slabs.slab_at(point)) if number is None else number
        node = one.slabs[number]
        if (old := self.scene.GetNodeByID(layers.GetBackgroundVolumeID() or "")) in one.slabs:
            node.GetDisplayNode().SetWindowLevel(old.GetDisplayNode().GetWindow(), old.GetDisplayNode().GetLevel())
        layers.SetBackgroundVolumeID(node.GetID())
        self._extend(layers, one, slabs, number, point)
        if view.GetViewGroup() == 0 and abs(_pose(view)[:3, 2] @ slabs[number].normal) > _SAME_PLANE:
            with modifying(view):
                view.RotateToVolumePlane(node)
                view.JumpSliceByOffsetting(*point)
        self._seen[view] = _pose(view)

    def _extend(self, layers: Node, one: SceneSeries, slabs: Series, current: int, point: Floats) -> None:
        """Slicer scrolls no further than its layers reach, so the next slab lies unseen in a free foreground."""
        foreground = self.scene.GetNodeByID(layers.GetForegroundVolumeID() or "")
        if foreground is None or (study_of(foreground) and not layers.GetForegroundOpacity()):
            beyond = _neighbour(slabs, current, point)
            layers.SetForegroundOpacity(0)
            layers.SetForegroundVolumeID(one.slabs[beyond].GetID() if beyond != current else None)

    def _views(self) -> list[tuple[Node, Node]]:
        views = nodes_of(self.scene, "vtkMRMLSliceNode")
        pairs = [
            (view, self.scene.GetSingletonNode(view.GetLayoutName(), "vtkMRMLSliceCompositeNode")) for view in views
        ]
        return [(view, layers) for view, layers in pairs if layers]

    def _cursor(self) -> tuple[Node | None, Floats, Floats]:
        """The slice view under the mouse, the mouse in the world, and the crosshair."""
        node, mouse = self.scene.GetSingletonNode("default", "vtkMRMLCrosshairNode"), [0.0] * 3
        if node is None:
            return None, np.zeros(3), np.zeros(3)
        node.GetCursorPositionRAS(mouse)
        return node.GetCursorPositionXYZ([0.0] * 3), np.array(mouse), np.array(node.GetCrosshairRAS())


def _placed(one: SceneSeries) -> Series:
    return Series(Scan(node).slabs[0] for node in one.slabs)


def _on_a_slice(slabs: Series, point: Floats) -> tuple[Floats, int]:
    """The nearest place in the middle of a slice, and its slab."""
    slab = slabs[number := int(slabs.slab_at(point))]
    k, j, i = slab.to_index(point)
    return slab.to_ras((np.clip(round(k), 0, len(slab.array) - 1), j, i)), number


def _is_scroll(slab: Volume, step: Floats) -> bool:
    """Whether a view moved by whole slices, square to them. A jump to a point hardly ever does."""
    slices = round(float(step @ slab.normal) / slab.spacing[2])
    return bool(slices and np.allclose(step, slices * slab.spacing[2] * slab.normal, atol=0.03))


def _pose(view: Node) -> Floats:
    return read_matrix(lambda matrix: matrix.DeepCopy(view.GetSliceToRAS()))


def _neighbour(slabs: Series, current: int, point: Floats) -> int:
    """The next slab past the end of the current one that a point is nearer to, or else the current one."""
    centres = np.array([slab.corners.mean(axis=0) for slab in slabs])
    ahead = (centres - centres[current]) @ slabs[current].normal
    ahead *= np.sign((point - centres[current]) @ slabs[current].normal)
    return int(np.where(ahead > 0, ahead, np.inf).argmin()) if (ahead > 0).any() else current
