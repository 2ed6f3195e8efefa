import numpy as np
import pytest
from vtkmodules.util.numpy_support import vtk_to_numpy

import nerve_tracker as nt
from nerve_tracker.measures import Sections
from nerve_tracker.scene import files, nerves_in, tubes
from nerve_tracker.scene.colouring import Colouring
from nerve_tracker.scene.nodes import nodes_of, remove_node
from nerve_tracker.scene.review import Review
from nerve_tracker.scene.review_nodes import AREA, ROLES
from nerve_tracker.scene.review_views import ACROSS, PLOT
from nerve_tracker.scene.scan import Scan

USER_LAYOUT = 6


@pytest.fixture
def review(workflow, trace, spine):
    """Open on the narrowed L5 left, with L5 right beside it."""
    for root in spine.nerves[:2]:
        trace(*root.seeds)
        workflow.keep(root.name)
    review = Review(workflow)
    for layout in (4, USER_LAYOUT):
        review.views.layout.AddLayoutDescription(layout, "<layout/>")
    review.views.layout.SetViewArrangement(USER_LAYOUT)
    review.choose(workflow.nerves[0])
    review.open()
    review.wait()
    return review


def data_nodes(scene):
    return [node for node in nodes_of(scene, "vtkMRMLStorableNode") if not node.IsSingleton()]


def centre(view):
    return [view.GetSliceToRAS().GetElement(row, 3) for row in range(3)]


def test_it_opens_on_the_narrowing_and_all_views_follow(review):
    measures, across = review.entry.measures, review.views.view(ACROSS)
    assert review.views.shown
    assert centre(across) == pytest.approx(measures.narrowing.position, abs=0.1)
    long_section = Sections(measures.nerve, review.entry.volume).along(review.turn_deg).outline
    walls = long_section[np.argsort(abs(long_section[:, 0] - review.at_mm))[:2], 1]
    least = np.interp(review.at_mm, measures.profile.at_mm, measures.profile.least_width_mm)
    assert np.ptp(walls) == pytest.approx(least, rel=0.1)
    review.go_to(review.places["ganglion"])
    review.wait()
    assert centre(across) == pytest.approx(measures.ganglion.center, abs=0.1)
    cursor = review.views.view(PLOT).GetPlotChartNode().GetNthPlotSeriesNode(2).GetTableNode()
    assert float(cursor.GetCellText(0, 0)) == pytest.approx(measures.ganglion.at_mm, abs=0.01)
    across.SetSliceOffset(across.GetSliceOffset() + 2)
    review.wait()
    assert review.at_mm == pytest.approx(measures.ganglion.at_mm + 2, abs=0.01)
    review.go_to(1e6)
    review.wait()
    assert review.at_mm == measures.length_mm


def test_left_is_set_against_right_by_the_present_names(review):
    assert [entry.name for entry in review.sides] == ["L5 left", "L5 right"]
    review.nerve.rename("L4 left")
    assert review.sides is None and review.nerve.extra("profile").GetName() == "L4 left profile"


def test_tubes_share_a_scale_and_closing_restores_colours_and_layout(review, scene):
    review.colours.colouring = Colouring.NARROWING
    review.wait()
    models = [nerve.node("tube") for nerve in review.workflow.nerves]
    left, right = (vtk_to_numpy(tube.GetPolyData().GetPointData().GetArray("Colouring")).max() for tube in models)
    assert left > 45 and right < 25
    (legend,) = nodes_of(scene, "vtkMRMLColorLegendDisplayNode")
    assert legend.GetTitleText() == "Area lost (%)\ngrey: not assessed"
    assert {
        node.GetScalarRange() for node in (legend.GetPrimaryDisplayNode(), *(t.GetDisplayNode() for t in models))
    } == {(-20, 80)}
    review.close()
    review.wait()
    assert review.views.layout.GetViewArrangement() == USER_LAYOUT
    assert not any(tube.GetDisplayNode().GetScalarVisibility() for tube in models)
    assert not nodes_of(scene, "vtkMRMLColorLegendDisplayNode") and not scene.GetFirstNodeByName("Review cursor")


def test_its_nodes_are_saved_in_the_nerves_folder(review, scene, reopen, tmp_path):
    expected = review.entry.measures.profile.area_mm2
    files.save_scene(scene, tmp_path / "review.mrb")
    other = reopen(tmp_path / "review.mrb")
    nerve, hierarchy = nerves_in(other)[0], other.GetSubjectHierarchyNode()
    assert not other.GetFirstNodeByClass("vtkMRMLLayoutNode") and not other.GetFirstNodeByName("Review cursor")
    for role in ROLES:
        assert (
            hierarchy.GetItemName(hierarchy.GetItemParent(hierarchy.GetItemByDataNode(nerve.extra(role)))) == "L5 left"
        )
    areas = vtk_to_numpy(nerve.extra("profile").GetTable().GetColumnByName(AREA))
    assert areas == pytest.approx(expected, rel=1e-4, nan_ok=True)


def test_the_straightened_scan_lies_under_its_outline(review):
    nerve, profile = review.nerve, review.entry.measures.profile
    outline = tubes.read_tube(nerve.extra("outline"), nerve.shape.stop_reasons)
    straight = nt.measure(outline, Scan(nerve.extra("straightened")).volume).profile
    assert np.nanmedian(abs(straight.signal / profile.signal - 1)) < 0.03
    assert review.straightened_volumes == [nerve.extra("straightened")]


def test_the_table_follows_retouching_after_the_review(review, retouch):
    table = review.nerve.extra("profile")
    rows = table.GetNumberOfRows()
    review.close()
    retouch(review.nerve)
    review.wait()
    assert table.GetNumberOfRows() < 0.8 * rows and "edited" in review.nerve.extra("plot").GetTitle()


def test_deleting_the_nerves_leaves_none_of_their_nodes(review, scene, spine_node):
    for nerve in review.workflow.nerves:
        review.workflow.delete(nerve)
        review.wait()
    assert not review.is_open and review.views.layout.GetViewArrangement() == USER_LAYOUT
    assert data_nodes(scene) == [spine_node]
    with pytest.raises(nt.NerveTrackerError, match="no nerve"):
        review.open()


@pytest.mark.parametrize("seed", range(4))
def test_deleting_any_nodes_at_any_step_is_harmless(review, scene, seed):
    rng = np.random.default_rng(seed)
    review.choose(review.workflow.nerves[1])
    while nodes := data_nodes(scene):
        for _ in range(rng.integers(4)):
            review.go_to(rng.uniform(0, 100))
            review.poll(0.5)
        remove_node(nodes[rng.integers(len(nodes))])
    review.wait()
    assert not review.is_open


def test_tracing_or_another_layout_ends_the_review(review):
    review.views.layout.SetViewArrangement(4)
    review.wait()
    assert not review.is_open and review.views.layout.GetViewArrangement() == 4
    remove_node(review.nerve.extra("plot"))
    review.open()
    review.wait()
    assert review.views.view(PLOT).GetPlotChartNode() is review.nerve.extra("plot") is not None
    review.workflow.start()
    review.wait()
    assert not review.is_open and review.views.layout.GetViewArrangement() == 4
