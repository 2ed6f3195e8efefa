"""The review's layout, and the cursor that its views follow. They are its own, so the user's stay as they were."""

import numpy as np
import slicer
from vtkmodules.vtkFiltersSources import vtkCubeSource, vtkRegularPolygonSource

from ..measures import Sections
from ..report import Entry
from ..volume import Floats
from . import review_nodes, tubes, views
from .nodes import Node, Scene, is_alive, modifying, read_matrix, remove_node, to_vtk_matrix
from .review_nodes import ALONG, AREA, STRAIGHT_ORIGIN
from .scene_nerve import SceneNerve, nerves_in
from .tasks import Steps

LAYOUT_ID = 6837
ACROSS, STRAIGHT, PLOT = "NerveAcross", "NerveStraight", "NerveArea"
CURSOR_COLOR = (1.0, 0.2, 0.8)
_LAYOUT = f"""
<layout type="vertical" split="true">
 <item splitSize="500"><layout type="horizontal" split="true">
  <item splitSize="600"><view class="vtkMRMLViewNode" singletontag="1"/></item>
  <item splitSize="400"><view class="vtkMRMLSliceNode" singletontag="{ACROSS}"/></item>
 </layout></item>
 <item splitSize="230"><view class="vtkMRMLSliceNode" singletontag="{STRAIGHT}"/></item>
 <item splitSize="270"><view class="vtkMRMLPlotViewNode" singletontag="{PLOT}"/></item>
</layout>"""
_LABELS = {ACROSS: "X", STRAIGHT: "Straightened", PLOT: "Area"}
_ACROSS_MM = 30.0


class ReviewViews:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._cursors: dict[str, Node] = {}
        self._fitted: dict[str, tuple] = {}
        self._plane: Floats | None = None
        self.user_layout = int(slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView)

    @property
    def layout(self) -> Node:
        class_name = "vtkMRMLLayoutNode"
        if not (node := self._scene.GetFirstNodeByClass(class_name)):
            node = self._scene.AddNewNodeByClass(class_name)
            node.SetSingletonTag(class_name)  # as the desktop's own, which it then merges with
        return node

    @property
    def shown(self) -> bool:
        """False also after the user chose another layout."""
        return bool(self.layout.GetViewArrangement() == LAYOUT_ID)

    def view(self, name: str) -> Node:
        return self._singleton(name, "vtkMRMLPlotViewNode" if name == PLOT else "vtkMRMLSliceNode")

    def opening(self) -> Steps:
        """A view at each step, since the desktop takes long to make one."""
        for group, (name, label) in enumerate(_LABELS.items(), LAYOUT_ID):
            yield None
            with modifying(view := self.view(name)):
                view.SetLayoutLabel(label)
                view.SetLayoutColor(0.72, 0.76, 0.84)
                view.SetViewGroup(group)  # or jumps in the other views would move it
                if name != PLOT:
                    view.SetRulerType(view.RulerTypeThin if name == ACROSS else view.RulerTypeNone)
                    self._layers(name).SetDoPropagateVolumeSelection(False)
        yield None
        with modifying(layout := self.layout):  # each change by itself would have the desktop lay its views out again
            if not layout.IsLayoutDescription(LAYOUT_ID):
                layout.AddLayoutDescription(LAYOUT_ID, _LAYOUT)
            layout.SetSaveWithScene(False)  # a Slicer that was not told of this layout would show no views
            if not self.shown:
                self.user_layout = layout.GetViewArrangement()
                layout.SetViewArrangement(LAYOUT_ID)

    def close(self) -> None:
        """Go back to the user's layout, with its slices on the place that was reviewed last."""
        if self._plane is not None:
            views.jump_slices(self._scene, self._plane[:3, 3])
        self.clear()
        self._layers(ACROSS).SetBackgroundVolumeID(None)
        self.layout.SetSaveWithScene(True)
        if self.shown:
            self.layout.SetViewArrangement(self.user_layout)

    def clear(self) -> None:
        """Show no nerve. The cross-section keeps its scan, since the user may be painting there."""
        self._layers(STRAIGHT).SetBackgroundVolumeID(None)
        self._show_outline(None)
        if plot := self._scene.GetSingletonNode(PLOT, "vtkMRMLPlotViewNode"):
            plot.SetPlotChartNodeID(None)
        for role in list(self._cursors)[::-1]:
            remove_node(self._cursors.pop(role))
        self._fitted, self._plane = {}, None

    def show(self, nerve: SceneNerve) -> None:
        """Show the nodes that `review_nodes` wrote."""
        for name, volume in ((ACROSS, nerve.node("volume")), (STRAIGHT, nerve.extra("straightened"))):
            self._layers(name).SetBackgroundVolumeID(volume and volume.GetID())
        self._show_outline(nerve)
        chart = nerve.extra("plot")
        self.view(PLOT).SetPlotChartNodeID(chart and chart.GetID())

    def add_a_cursor(self) -> bool:
        """Make one of the cursor's two models, if one is missing. Tell whether one was."""
        missing = [role for role in ("ring", "line") if not is_alive(self._cursors.get(role))]
        return bool(missing and self._model(missing[0]))

    def scrolled_mm(self) -> float:
        """How far the user has moved the cross-section along the nerve since `move`."""
        if self._plane is None:
            return 0.0
        return float((self._placed(ACROSS)[:3, 3] - self._plane[:3, 3]) @ self._plane[:3, 2])

    def fit(self, length_mm: float) -> None:
        """Zoom to the nerve when it or a view's size is new, and otherwise leave the user's zoom."""
        for name, least in ((ACROSS, (_ACROSS_MM, _ACROSS_MM)), (STRAIGHT, (1.04 * length_mm, 12.0))):
            view = self.view(name)
            size = np.maximum(view.GetDimensions()[:2], 1)
            if self._fitted.get(name) != (key := (*size, least)):
                self._fitted[name] = key
                view.SetFieldOfView(*(size * (least / size).max()), view.GetFieldOfView()[2])

    def move(self, nerve: SceneNerve, entry: Entry, sections: Sections, at_mm: float, turn_deg: float) -> None:
        """Bring every view to a place along the nerve."""
        measures = entry.measures
        self._plane = plane = sections.plane(at_mm)
        # Like an axial slice, the section is seen from below whichever way the nerve was traced.
        downwards = measures.nerve.centerline[-1, 2] < measures.nerve.centerline[0, 2]
        self._place(ACROSS, plane if downwards else plane * [1, -1, -1, 1])
        along, side = np.array([0, 0, -1]), np.array([np.cos(np.radians(turn_deg)), np.sin(np.radians(turn_deg)), 0])
        middle = STRAIGHT_ORIGIN + along * measures.length_mm / 2
        self._place(STRAIGHT, np.r_[np.c_[along, side, np.cross(along, side), middle], [[0, 0, 0, 1]]])

        ring, line = vtkRegularPolygonSource(), vtkCubeSource()
        ring.SetCenter(plane[:3, 3])
        ring.SetNormal(plane[:3, 2])
        ring.SetRadius(np.interp(at_mm, measures.nerve.arc_mm, measures.nerve.radii) + 2.5)
        ring.SetNumberOfSides(48)
        ring.GeneratePolygonOff()
        z = -at_mm
        line.SetBounds(-40, 40, STRAIGHT_ORIGIN[1] - 40, STRAIGHT_ORIGIN[1] + 40, z - 0.005, z + 0.005)
        for role, source in (("ring", ring), ("line", line)):
            source.Update()
            self._model(role).SetAndObservePolyData(source.GetOutput())

        table, series = self._cursor("table", "vtkMRMLTableNode"), self._cursor("series", "vtkMRMLPlotSeriesNode")
        top = 1.1 * np.nanmax(measures.profile.area_mm2)
        review_nodes.write_table(table, {ALONG: np.full(2, at_mm), AREA: np.array([0, top])})
        review_nodes.write_series(series, table, AREA, CURSOR_COLOR)
        if (chart := nerve.extra("plot")) and not chart.HasPlotSeriesNodeID(series.GetID()):
            chart.AddAndObservePlotSeriesNodeID(series.GetID())

    def _show_outline(self, shown: SceneNerve | None) -> None:
        for nerve in nerves_in(self._scene):
            if outline := nerve.extra("outline"):
                outline.SetDisplayVisibility(nerve == shown)

    def _place(self, name: str, matrix: Floats) -> None:
        view = self.view(name)
        if not np.array_equal(self._placed(name), matrix):
            view.GetSliceToRAS().DeepCopy(to_vtk_matrix(matrix))
            view.UpdateMatrices()

    def _placed(self, name: str) -> Floats:
        return read_matrix(lambda matrix: matrix.DeepCopy(self.view(name).GetSliceToRAS()))

    def _layers(self, name: str) -> Node:
        return self._singleton(name, "vtkMRMLSliceCompositeNode")

    def _singleton(self, name: str, class_name: str) -> Node:
        node = self._scene.GetSingletonNode(name, class_name)
        if node is None:
            node = self._scene.CreateNodeByClass(class_name)  # unlike the constructor, this applies the defaults
            node.UnRegister(None)
            node.SetLayoutName(name)
            node.SetName(name)
            node = self._scene.AddNode(node)
        node.SetSaveWithScene(False)
        return node

    def _cursor(self, role: str, class_name: str) -> Node:
        if not is_alive(self._cursors.get(role)):
            node = self._cursors[role] = getattr(slicer, class_name)()
            node.SetName("Review cursor")
            node.SetSaveWithScene(False)
            node.SetHideFromEditors(True)
            self._scene.AddNode(node)
        return self._cursors[role]

    def _model(self, role: str) -> Node:
        node = self._cursor(role, "vtkMRMLModelNode")
        if node.GetDisplayNode() is None:
            node.CreateDefaultDisplayNodes()
            with modifying(display := node.GetDisplayNode()):
                tubes.style_tube(node, CURSOR_COLOR)
                display.SetSaveWithScene(False)
                display.SetLighting(False)
                display.SetLineWidth(3)
                display.SetVisibility3D(role == "ring")
                display.SetVisibility2D(role == "line")
                display.SetViewNodeIDs([self.view(STRAIGHT).GetID()] if role == "line" else [])
        return node
