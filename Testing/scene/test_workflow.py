from contextlib import suppress

import numpy as np
import pytest

import nerve_tracker as nt
from nerve_tracker import curves, phantoms
from nerve_tracker.scene import Step, Workflow, files
from nerve_tracker.scene.nodes import add_node, remove_node
from nerve_tracker.scene.scan import add_volume
from nerve_tracker.worker import WorkerError, client


@pytest.fixture
def fork(scene, workflow):
    phantom = phantoms.fork(0)
    workflow.set_volume(add_volume(scene, phantom.volume, "fork"))
    return phantom


@pytest.fixture
def mouse(scene, workflow):
    """Place a point as Slicer's views do: in the active list, and tied to the volume in slice views only."""

    def place(point, in_3d=False):
        assert workflow.pointer.placing
        node = scene.GetNodeByID(scene.GetFirstNodeByClass("vtkMRMLSelectionNode").GetActivePlaceNodeID())
        index = node.AddControlPoint(*point)
        node.SetNthControlPointAssociatedNodeID(index, "" if in_3d else workflow.volume_node.GetID())
        workflow.wait()

    return place


def misses(nerve, point):
    return curves.nearest(nerve.result.nerve.centerline, point)[0][0]


def drag(nerve, points):
    for n, point in enumerate(points):
        nerve.node("clicks").SetNthControlPointPositionWorld(n, *point)


def test_two_clicks_track_and_keeping_readies_the_next_two(workflow, spine, mouse):
    assert workflow.step is Step.START
    workflow.start()
    for truth in spine.nerves[:2]:
        assert workflow.step is Step.FIRST_CLICK
        mouse(truth.seeds[0])
        assert workflow.step is Step.SECOND_CLICK
        mouse(truth.seeds[1])
        assert misses(workflow.active, truth.pick) < 2
        workflow.keep(truth.name)
    assert [(nerve.name, nerve.kept) for nerve in workflow.nerves] == [("L5 left", True), ("L5 right", True)]
    assert len({nerve.color for nerve in workflow.nerves}) == 2


@pytest.mark.parametrize("in_3d", [False, True])
def test_doubt_shows_rivals_and_a_click_on_one_settles_it(workflow, fork, mouse, in_3d):
    workflow.start()
    for seed in fork.nerves[0].seeds:
        mouse(seed)
    assert workflow.step is Step.PICK
    rival = max(workflow.rivals.branches, key=lambda branch: branch.arc_mm[-1])
    assert not workflow.rivals.nodes[0].GetSaveWithScene()
    middle = len(rival.centerline) // 2
    assert misses(workflow.active, rival.centerline[middle]) > 3
    mouse(rival.wall[middle, 0] if in_3d else rival.centerline[middle], in_3d)
    np.testing.assert_allclose(workflow.active.clicks[2], rival.centerline[middle])
    assert misses(workflow.active, rival.centerline[middle]) < 1
    assert (workflow.step, workflow.rivals.branches, workflow.pointer.placing) == (Step.KEEP, [], False)

    workflow.remove_click()
    workflow.wait()
    assert workflow.step is Step.PICK


def test_a_stray_pick_is_taken_back_with_the_reason(workflow, fork, trace):
    nerve = trace(*fork.nerves[0].seeds)
    trace((900, 0, 0))
    assert (len(nerve.clicks), workflow.step, workflow.pointer.placing) == (2, Step.PICK, True)
    assert workflow.rivals.branches
    assert "outside" in str(workflow.error)


def test_a_drag_is_followed_without_asking_about_every_place_on_the_way(workflow, spine, trace, monkeypatch):
    first, second = spine.nerves[:2]
    nerve, asked, submit = trace(*first.seeds), [], workflow.tracker.submit
    monkeypatch.setattr(workflow.tracker, "submit", lambda *args: asked.append(args) or submit(*args))
    workflow.tracker.worker.submit("time:sleep", 0.5)
    for share in np.linspace(0.1, 1, 10):
        drag(nerve, first.seeds + share * (second.seeds - first.seeds))
        workflow.poll()
    workflow.wait()
    assert len(asked) == 2
    assert misses(nerve, second.pick) < 2
    workflow.undo()
    np.testing.assert_allclose(nerve.clicks, first.seeds)
    assert misses(nerve, first.pick) < 2


def test_clicks_without_a_nerve_show_none_and_a_kept_nerve_survives_them(workflow, spine, trace):
    truth = spine.nerves[1]
    trace(*truth.seeds)
    nerve = workflow.keep("root")
    workflow.edit(nerve)
    drag(nerve, truth.seeds + 900)
    workflow.wait()
    assert (workflow.step, nerve.node("tube"), nerve.segment_id) == (Step.MEND, None, "")
    assert isinstance(workflow.error, nt.InputError)
    workflow.finish()
    assert nerve.name == "root"
    assert misses(nerve, truth.pick) < 2
    np.testing.assert_allclose(nerve.clicks, truth.seeds)


def test_trimmed_ends_stay_through_drags_and_editing_until_a_pick_lies_beyond(workflow, spine, trace):
    truth = spine.nerves[1]
    nerve = trace(*truth.seeds)
    whole = workflow.result.nerve
    workflow.trim(2, 40)
    workflow.wait()
    ends = nerve.result.nerve.centerline[[0, -1]]
    assert nerve.result.nerve.arc_mm[-1] == pytest.approx(38, abs=1)
    assert nerve.result.nerve.stop_reasons == (nt.StopReason.CHOSEN,) * 2
    workflow.edit(workflow.keep())
    drag(nerve, truth.seeds + 0.2)
    workflow.wait()
    np.testing.assert_allclose(nerve.result.nerve.centerline[[0, -1]], ends, atol=0.7)
    trace(truth.pick)
    assert nerve.result.nerve.stop_reasons == (nt.StopReason.CHOSEN, whole.stop_reasons[1])
    with pytest.raises(nt.InputError):
        workflow.trim(20, 20)


def test_trimming_off_a_fork_ends_its_doubt(workflow, fork, trace):
    trace(*fork.nerves[0].seeds)
    workflow.trim(0, 20)
    workflow.wait()
    assert (workflow.step, workflow.rivals.branches, workflow.active.needs_pick) == (Step.KEEP, [], False)


def test_undo_walks_back_through_every_step_to_the_empty_scene(workflow, spine, trace, census):
    def state():
        workflow.wait()
        return [
            (n.name, n.kept, np.round(n.color, 4).tolist(), n.clicks.round(4).tolist(), n.settings, length(n))
            for n in workflow.nerves
        ]

    def length(nerve):
        return nerve.result and round(nerve.result.nerve.arc_mm[-1], 3)

    first, second = spine.nerves[:2]
    steps = [
        *(lambda point=point: workflow.click(point) for point in (*first.seeds, first.pick)),
        lambda: workflow.trim(3, 50),
        lambda: workflow.keep("one"),
        *(lambda point=point: workflow.click(point) for point in second.seeds),
        lambda: workflow.set_search(nt.Settings(max_length_mm=20)),
        lambda: workflow.keep("two"),
        lambda: workflow.rename(workflow.nerves[0], "three"),
        lambda: workflow.delete(workflow.nerves[0]),
    ]
    empty, states = census(), []
    for step in steps:
        states.append(state())
        step()
        assert state() != states[-1]
    for expected in reversed(states):
        workflow.undo()
        assert state() == expected
    workflow.finish()
    assert not workflow.can_undo
    assert census() == empty


def test_a_retouched_segment_is_never_lost(workflow, spine, spine_node, trace, retouch, voxels):
    trace(*spine.nerves[1].seeds)
    nerve = workflow.keep("root")
    node = nerve.node("segmentation")
    retouch(nerve)
    mine = voxels(node, nerve.segment_id, spine_node)

    workflow.delete(nerve)
    workflow.undo()
    node = nerve.node("segmentation")
    workflow.edit(nerve)
    workflow.wait()
    old_id = nerve.segment_id
    assert nerve.retouched
    assert voxels(node, old_id, spine_node) == mine

    workflow.trim(0, 30)
    workflow.wait()
    assert (nerve.name, nerve.retouched) == ("root", False)
    assert node.GetSegmentation().GetSegment(old_id).GetName() == "root (retouched)"
    workflow.delete(nerve)
    assert voxels(node, old_id, spine_node) == mine


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_saved_scene_reopens_editable(scene, workflow, tracker, spine, trace, voxels, reopen, tmp_path, mirrored):
    if mirrored:
        flip = np.diag([-1.0, 1, 1, 1])
        flip[0, 3] = spine.volume.array.shape[2] - 1
        workflow.set_volume(
            add_volume(scene, nt.Volume(spine.volume.array[..., ::-1], spine.volume.ijk_to_ras @ flip), "m")
        )
    roi = add_node(scene, "vtkMRMLMarkupsROINode", "region")
    workflow.fit_region(roi)
    workflow.set_search(nt.Settings(max_gap_mm=3), roi)
    for truth in spine.nerves[:2]:
        trace(*truth.seeds, truth.pick)
        workflow.trim(1, 60)
        workflow.keep(truth.name)
    trace(spine.nerves[2].seeds[0])
    files.save_scene(scene, tmp_path / "scene.mrb")

    again = Workflow(reopen(tmp_path / "scene.mrb"), tracker)
    assert not again.scene.GetFirstNodeByName("NerveTracker pointer")
    again.resume()
    assert again.step is Step.SECOND_CLICK
    for before, after in zip(workflow.nerves[:2], again.nerves[:2], strict=True):
        assert (after.name, after.settings, after.retouched) == (before.name, before.settings, False)
        assert after.color == pytest.approx(before.color, abs=1e-4)
        assert after.node("region").GetSize() == pytest.approx(roi.GetSize())
        np.testing.assert_allclose(after.clicks, before.clicks)

    edited, neighbour = again.nerves[:2]
    held = voxels(neighbour.node("segmentation"), neighbour.segment_id, neighbour.node("volume"))
    again.edit(edited)
    again.wait()
    assert edited.result.nerve.arc_mm[-1] == pytest.approx(59, abs=1)
    again.trim(0, 30)
    again.wait()
    assert edited.node("segmentation").GetSegmentation().GetNumberOfSegments() == 2
    assert voxels(neighbour.node("segmentation"), neighbour.segment_id, neighbour.node("volume")) == held


def test_a_nerve_of_a_newer_release_is_listed_but_not_touched(workflow, spine, trace):
    trace(*spine.nerves[1].seeds)
    nerve = workflow.keep("root")
    nerve.record.SetAttribute("NerveTracker.Format", "2")
    assert workflow.nerves == [nerve]
    with pytest.raises(nt.InputError, match="newer"):
        workflow.edit(nerve)


@pytest.mark.parametrize("mishap", ["close", "volume", "clicks", "tube", "segmentation", "switch", "empty"])
def test_mishaps_in_mid_run_are_harmless(scene, workflow, spine, spine_node, trace, mishap):
    truth = spine.nerves[1]
    nerve = trace(*truth.seeds)
    workflow.click(truth.pick)
    workflow.poll()
    assert workflow.busy
    if mishap == "close":
        scene.Clear()
    elif mishap == "switch":
        workflow.set_volume(add_volume(scene, spine.volume, "other"))
    elif mishap == "empty":
        spine_node.SetAndObserveImageData(None)
        with pytest.raises(nt.InputError, match="empty"):
            workflow.poll()
    else:
        remove_node(nerve.node(mishap))
    workflow.wait()
    assert mishap == "close" or misses(nerve, truth.pick) < 2

    workflow.set_volume(add_volume(scene, spine.volume, "next"))
    assert misses(trace(*spine.nerves[0].seeds), spine.nerves[0].pick) < 2
    while workflow.can_undo:
        workflow.undo()


def test_after_the_worker_dies_the_next_try_works(workflow, spine, trace):
    truth = spine.nerves[1]
    workflow.tracker.worker.submit("time:sleep", 0.2)
    workflow.tracker.worker.submit("os:_exit", 1)
    nerve = trace(*truth.seeds)
    assert isinstance(workflow.error, WorkerError)
    workflow.retry()
    workflow.wait()
    assert workflow.error is None
    assert misses(nerve, truth.pick) < 2


def test_hiding_hides_the_tube_and_the_segment(workflow, spine, trace):
    nerve = trace(*spine.nerves[1].seeds)
    for visible in (False, True):
        workflow.set_visible(nerve, visible)
        assert nerve.node("tube").GetDisplayVisibility() == visible
        assert nerve.node("segmentation").GetDisplayNode().GetSegmentVisibility(nerve.segment_id) == visible


def test_random_steps_break_nothing_and_leave_no_node_behind(workflow, spine, census):
    rng, empty = np.random.default_rng(1), census()

    def click():
        truth, done = spine.nerves[len(workflow.nerves) % 2], len(workflow.active.clicks) if workflow.active else 0
        workflow.click([*truth.seeds, truth.pick, truth.pick + 900][min(done, 3)])

    def some_nerve():
        return workflow.nerves[rng.integers(len(workflow.nerves))]

    always = [click] * 6 + [workflow.wait, workflow.poll, workflow.undo, workflow.undo, workflow.start, workflow.keep]
    always += [workflow.remove_click, lambda: workflow.trim(rng.uniform(0, 5), rng.uniform(20, 90))]
    with_nerves = [lambda: workflow.edit(some_nerve()), lambda: workflow.delete(some_nerve())]
    for _ in range(250):
        steps = always + (with_nerves if workflow.nerves else [])
        with suppress(nt.NerveTrackerError):
            steps[rng.integers(len(steps))]()
        assert all(nerve.kept and nerve.result for nerve in workflow.nerves if nerve != workflow.active)
    for nerve in workflow.nerves:
        workflow.delete(nerve)
    workflow.finish()
    assert census() == empty


def test_the_scan_crosses_to_the_worker_before_the_first_click_and_not_again(workflow, trace, spine, monkeypatch):
    scans, send = [], client.send

    def counting(stream, request):
        scans.extend(argument for argument in request[1] if isinstance(argument, nt.Volume))
        send(stream, request)

    monkeypatch.setattr(client, "send", counting)
    workflow.start()
    workflow.poll(60)
    assert len(scans) == 1
    assert trace(*spine.nerves[0].seeds).result and len(scans) == 1
