"""The state and rules of tracing nerves by hand. The widget only binds controls to this."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from enum import Enum, auto
from os import PathLike

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError, NerveTrackerError
from ..tracking import Settings, TrackResult
from ..volume import Floats, as_points
from ..worker import Job, WorkerError
from . import markups, views
from .editing import Editing
from .history import History, Snapshot
from .nodes import Node, Scene, is_alive
from .opening import from_dicom, opening_folder, opening_loaded
from .pointer import Pointer
from .rivals import Rivals, onto_axis
from .scene_nerve import SceneNerve, nerves_in
from .studies import SceneStudy, scan_node, study_of
from .study_views import StudyViews
from .tasks import Task
from .tracker import Tracker
from .trimming import Trim

_GESTURE_SECONDS = 0.8
"""Changes of one kind that follow each other this closely, as in a drag, are one step to undo."""


class Step(Enum):
    """What the user does next."""

    CHOOSE_SCAN = auto()
    OPENING = auto()
    START = auto()
    FIRST_CLICK = auto()
    SECOND_CLICK = auto()
    WAIT = auto()
    MEND = auto()  # no nerve was found
    PICK = auto()
    KEEP = auto()


class Workflow:
    """At most one nerve is active, and follows its clicks. Call `poll` often, or `wait`, to let it.

    `poll` compares the scene with what it last saw, instead of observing nodes. So nothing here runs in the middle
    of another module's change, and it makes no difference how a node came to be moved or deleted.
    """

    def __init__(self, scene: Scene, tracker: Tracker) -> None:
        self.scene, self.tracker = scene, tracker
        self.volume_node: Node | None = None
        self.pointer, self.rivals = Pointer(scene), Rivals(scene)
        self.editing: Editing | None = None
        self.refused_pick: NerveTrackerError | None = None
        """Why the last pick was taken back."""
        self.study_views = StudyViews(scene)
        self._opening: Task | None = None
        self._search: tuple[Settings, Node | None] = Settings(), None
        self._model_node: Node | None = None
        self._sending: Job | None = None
        self._mapped: Node | None = None
        self._history = History()
        self._gesture = "", 0.0
        self._clicked = False  # the awaited answer is to a click, not to a drag or a setting

    @property
    def nerves(self) -> list[SceneNerve]:
        return nerves_in(self.scene)

    @property
    def study(self) -> SceneStudy | None:
        """The chosen scan's study, if it is one."""
        return study_of(self.volume_node)

    @property
    def active(self) -> SceneNerve | None:
        return self.editing.nerve if self.editing else None

    @property
    def result(self) -> TrackResult | None:
        """The active nerve as it is shown, in world coordinates."""
        return self.editing.result if self.editing else None

    @property
    def busy(self) -> bool:
        return bool(self._opening or (self.editing and self.editing.busy))

    @property
    def error(self) -> NerveTrackerError | None:
        """Why the last tracking failed."""
        return self.refused_pick or (self.editing.error if self.editing else None)

    @property
    def search(self) -> tuple[Settings, Node | None]:
        """The settings and region of the active nerve, or else of the next one."""
        if self.active:
            return self.active.settings, self.active.node("region")
        return self._search[0], self._search[1] if is_alive(self._search[1]) else None

    @property
    def model_node(self) -> Node | None:
        """The trained model of the active nerve, or else of the next one. None stands for the tracker."""
        if self.active:
            return self.active.node("model")
        return self._model_node if is_alive(self._model_node) else None

    @property
    def can_undo(self) -> bool:
        return bool(self._history)

    @property
    def step(self) -> Step:
        if self._opening:
            return Step.OPENING
        if not is_alive(self.volume_node):
            return Step.CHOOSE_SCAN
        if self.editing is None:
            return Step.FIRST_CLICK if self.pointer.placing else Step.START
        if len(self.editing.clicks) < 2:
            return Step.SECOND_CLICK if len(self.editing.clicks) else Step.FIRST_CLICK
        if self.result is None:
            return Step.WAIT if self.busy else Step.MEND
        return Step.PICK if self.result.needs_pick else Step.KEEP

    def set_volume(self, node: Node | None) -> None:
        """Choose the scan for the next nerve. The active one stays with its own."""
        self._opening = None
        self._set_volume(node and self.tracker.traced_node(node))

    def choose(self, node: Node | None) -> None:
        """As `set_volume`, but a volume of Slicer's DICOM module brings its whole study, over the next polls."""
        self._opening = None
        self._set_volume(scan_node(node))
        if from_dicom(node):
            self.finish()
            self._opening = Task(None, opening_loaded(node, self.tracker.worker, self.tracker.file_of, leading=False))

    def open_study(self, folder: str | PathLike[str], series: Sequence[str] = ()) -> None:
        """Read a patient's DICOM folder over the next polls, and choose it."""
        self.finish()
        self._opening = Task(None, opening_folder(self.scene, self.tracker.worker, folder, series))

    def use_series(self, name: str, used: bool) -> None:
        """Tick or untick a series of the chosen study."""
        if (study := self.study) is None:
            raise InputError("The scan is a single volume. Open a study to choose among its series.")
        study.use(name, used)
        self.study_views.show(study)

    def set_search(self, settings: Settings, region_node: Node | None = None) -> None:
        """Change how the active nerve is tracked and, unless that one was kept before, how the next ones are."""
        if (settings, region_node) == self.search:
            return
        if not (self.active and self.active.kept):
            self._search = settings, region_node
        if self.active:
            self._remember(self.active, gesture="settings")
            self.active.set_search(settings, region_node)

    def fit_region(self, region_node: Node) -> None:
        """Give a new ROI a first box to adjust: around the active nerve, or else around the scan."""
        scan = self.tracker.scan(self.volume_node)
        around = self.result.nerve.centerline if self.result else scan.to_world(scan.slabs.corners)
        markups.write_box(region_node, around)

    def start(self, model_node: Node | None = None) -> None:
        """Take the next clicks in the views as a new nerve: as its seeds or, for a trained model, as its ends."""
        self._release()
        self._model_node = model_node
        self._sending = self.tracker.send_ahead(self.volume_node)  # also refuses a bad scan before a click is spent
        self.pointer.start()

    def click(self, point: ArrayLike) -> None:
        """Add a world point: the first two are a nerve's seeds, and later ones its picks."""
        points = as_points(point, "click")
        while self._opening:
            self._open_on(0.2)
        if self.editing is None:
            nerve = SceneNerve.create(self.tracker.scan(self.volume_node).node)
            nerve.set_search(*self.search)
            nerve.set_model(self.model_node)
            self._remember(nerve)
            nerve.set_clicks(points)
            self.editing = Editing(nerve, self.tracker, self.rivals)
        else:
            self._set_clicks(self.editing, np.concatenate([self.editing.clicks, points]))
            if self.editing.whole:
                self.editing.trim = self.editing.trim.sparing(self.editing.whole.nerve, points)
        self._clicked = True
        if len(self.editing.clicks) >= 2:
            self.pointer.stop()

    def remove_click(self, index: int = -1) -> None:
        """Remove a click of the active nerve: by default the last."""
        editing = self._require_editing()
        self._set_clicks(editing, np.delete(editing.clicks, index, axis=0))
        if not len(editing.clicks):
            self.finish()
        if len(editing.clicks) < 2:
            self.pointer.start()

    def trim(self, start_mm: float, end_mm: float) -> None:
        """Leave the stretch between two distances along the whole active nerve."""
        editing = self._require_editing()
        if editing.whole is None:
            raise InputError("Wait for the nerve before trimming it.")
        trim = Trim.between(editing.whole.nerve, start_mm, end_mm)
        self._remember(editing.nerve, gesture="trim")
        editing.set_trim(trim)

    def keep(self, name: str = "") -> SceneNerve:
        """Name the active nerve, give it a colour, and take the next clicks as a new one."""
        self.wait()
        editing = self._require_editing()
        if editing.result is None:
            raise editing.error or InputError("Click twice on a nerve before keeping it.")
        self._remember(editing.nerve)
        editing.nerve.keep(name)
        self.start(self.model_node)
        return editing.nerve

    def edit(self, nerve: SceneNerve) -> None:
        """Make a nerve the active one again, with its scan, clicks and settings."""
        if nerve == self.active:
            return
        nerve.require_known_format()
        if not (nerve.node("volume") and nerve.node("clicks")):
            raise InputError(f"The scan or the clicks of {nerve.name} were deleted. Trace it again to change it.")
        self.finish()
        self._opening = None
        self.volume_node, self._model_node = nerve.node("volume"), nerve.node("model")
        self.editing = Editing(nerve, self.tracker, self.rivals)

    def resume(self) -> None:
        """Take up the draft of a scene that was saved in the middle of a nerve."""
        if self.editing is None:
            for nerve in [n for n in self.nerves if not n.kept and n.node("volume") and n.node("clicks")][-1:]:
                self.edit(nerve)

    def finish(self) -> None:
        """Stop placing and editing. A nerve that is shown stays; clicks that led to none go."""
        self._release()
        self.pointer.remove()

    def rename(self, nerve: SceneNerve, name: str) -> None:
        self._remember(nerve)
        nerve.rename(name)

    def set_visible(self, nerve: SceneNerve, visible: bool) -> None:
        if nerve == self.active and not visible:
            self.finish()
        if nerve.exists:
            nerve.set_visible(visible, editing=nerve == self.active)

    def delete(self, nerve: SceneNerve) -> None:
        """Remove a nerve. A retouched segment goes too only if undo can bring it back."""
        undoable = self._remember(nerve, with_retouching=True) and nerve.result is not None
        nerve.remove(spare_retouched=not undoable)
        if nerve == self.active:
            self.finish()

    def undo(self) -> None:
        """Take back the last click, drag, trim, setting, keep, rename or deletion."""
        if not self._history:
            return
        snapshot, active = self._history.pop()
        if self.active == snapshot.nerve:
            self.editing = None
        self._release()
        self._gesture = "", 0.0
        snapshot.restore(self.tracker.scan(snapshot.volume_node))
        if active and active.exists and active.node("volume") and active.node("clicks"):
            self.edit(active)
            if not active.kept:
                self._search = self.search
        if active == snapshot.nerve and len(snapshot.clicks) < 2:
            self.pointer.start()

    def retry(self) -> None:
        """Track the active nerve again, after a computation that did not finish."""
        if self.editing:
            self.editing.retry()

    def poll(self, wait: float = 0.0) -> None:
        """Catch up with the mouse, the scene and the worker, waiting up to `wait` seconds for the last."""
        if self.scene.IsBatchProcessing():
            return
        self._open_on(wait)
        if self.editing and not (self.editing.nerve.exists and self.editing.nerve.node("clicks")):
            self.finish()
        if self.volume_node is not None and not is_alive(self.volume_node):
            self._set_volume(None)
        # Waiting lends the GIL to the thread that sends the scan.
        self._map_ahead()
        if self._sending and not self.busy and self._sending.wait(wait):
            self._sending = None
        placing = self.pointer.placing
        for point, in_3d in self.pointer.take(self.volume_node):
            tubes = [self.result.nerve, *self.rivals.branches] if in_3d and self.result else []
            self.click(onto_axis(point, tubes))
        if not placing:
            (self.pointer.stop if self.editing else self.pointer.remove)()
        if self.editing:
            try:
                self._follow(self.editing, wait)
            except NerveTrackerError:  # the scan became unusable, and will stay so
                self.editing.last_good = None
                self.finish()
                raise

    def wait(self) -> None:
        """Return when the active nerve matches its clicks, or tracking has failed."""
        self.poll()
        while self.busy and not self.scene.IsBatchProcessing():
            self.poll(0.2)

    def _map_ahead(self) -> None:
        """Thick slices take the network a second or two, which is spent while the user looks for a root."""
        if self._mapped is not self.volume_node and self.step is Step.START and self.tracker.worker.running:
            self._mapped = self.volume_node
            with suppress(InputError):  # said when a nerve is begun
                if self.tracker.scan(self.volume_node).slabs.is_thick:
                    self._sending = self.tracker.send_ahead(self.volume_node)

    def _set_volume(self, node: Node | None) -> None:
        if node is not self.volume_node:
            self.finish()
            self.tracker.forget_scan()
            self.volume_node = node

    def _open_on(self, wait: float) -> None:
        if (task := self._opening) is None:
            return
        self._opening = None  # a fault must not be met again at every poll
        task.advance(wait)
        if task.error:
            raise task.error
        if not task.done:
            self._opening = task
            return
        self._set_volume(task.value)
        if study := self.study:
            self.study_views.show(study)

    def _follow(self, editing: Editing, wait: float) -> None:
        clicks = editing.nerve.clicks
        if len(clicks) >= 2:  # the second seed may lie in the next slice, right behind the first
            self.pointer.give_way_to(editing.nerve.node("clicks"))
        if not np.array_equal(clicks, editing.clicks):
            if editing.scan.shows(editing.volume_node):  # else the clicks only moved with the scan
                self._remember(editing.nerve, gesture="drag")
            editing.clicks, self._clicked, self.refused_pick = clicks, False, None
        had_nerve = editing.result is not None
        if not editing.update(wait):
            return
        clicked, self._clicked, error = self._clicked, False, editing.error
        if clicked and had_nerve and error and not isinstance(error, WorkerError):
            self.undo()  # a stray pick must not cost the nerve, nor the rivals to choose from
            self.refused_pick = error
            self.poll()
        if clicked and self.step is Step.PICK:
            self.pointer.start()
            if self.result and self.rivals.branches:
                views.turn_to_part(self.scene, self.result.nerve.centerline, self.rivals.branches[0].centerline)

    def _release(self) -> None:
        self.pointer.stop()
        if self.editing:
            self.editing.complete_drawing()
        self.rivals.clear()
        editing, self.editing, self.refused_pick, self._clicked = self.editing, None, None, False
        if editing is None or not is_alive(editing.nerve.record):
            return
        nerve, good = editing.nerve, editing.last_good
        if good and good.fits and nerve.node("clicks") and not editing.settled and (nerve.kept or editing.result):
            replace(good, name=nerve.name, color=nerve.color, kept=nerve.kept).restore(editing.scan)
        if nerve.node("tube"):
            nerve.keep()
            nerve.set_visible(nerve.visible)
        else:
            nerve.remove()

    def _require_editing(self) -> Editing:
        if self.editing is None:
            raise InputError("No nerve is being traced. Click on one, or edit one from the list.")
        return self.editing

    def _set_clicks(self, editing: Editing, clicks: Floats) -> None:
        self._remember(editing.nerve)
        editing.nerve.set_clicks(clicks)
        editing.clicks, self.refused_pick = editing.nerve.clicks, None

    def _remember(self, nerve: SceneNerve, gesture: str = "", with_retouching: bool = False) -> bool:
        """Note a nerve's state before a step. That is not possible once its scan is gone."""
        (last, then), self._gesture = self._gesture, (gesture, time.monotonic())
        if not nerve.node("volume"):
            return False
        if not gesture or gesture != last or self._gesture[1] - then > _GESTURE_SECONDS:
            if self.editing:
                self.editing.complete_drawing()
            snapshot = Snapshot.of(nerve, self.tracker.scan(nerve.node("volume")), with_retouching=with_retouching)
            if self.editing and nerve == self.active:
                snapshot = replace(snapshot, clicks=self.editing.clicks)
            self._history.push(snapshot, self.active if nerve.exists else nerve)
        return True
