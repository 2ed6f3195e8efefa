"""Keeps the nerve that is being edited in step with its clicks."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..errors import NerveTrackerError
from ..tracking import Settings, TrackResult
from ..volume import Floats
from ..worker import Job, WorkerError
from . import views
from .history import Snapshot
from .models import model_of
from .nodes import Node, is_alive
from .rivals import Rivals
from .scan import Scan, roi_faces
from .scene_nerve import SceneNerve
from .tracker import Tracker
from .trimming import Trim


@dataclass(frozen=True)
class Question:
    """All that a tract depends on. Equal questions have the same answer."""

    scan: Scan
    clicks: bytes
    settings: Settings
    region: bytes


class Editing:
    """Asks the worker one question at a time, always the latest: those that a drag passes through are never sent."""

    def __init__(self, nerve: SceneNerve, tracker: Tracker, rivals: Rivals) -> None:
        self.nerve, self._tracker, self._rivals = nerve, tracker, rivals
        self.volume_node: Node = nerve.node("volume")
        self.clicks: Floats = nerve.clicks
        """The clicks as last seen; the node's differ once the user drags one."""
        self.result: TrackResult | None = nerve.result
        """What is shown."""
        self.whole: TrackResult | None = None
        """The last answer, before trimming."""
        self.trim = Trim.of(self.result.nerve) if self.result else Trim()
        self.error: NerveTrackerError | None = None
        self.scan = tracker.scan(self.volume_node)
        self.last_good = Snapshot.of(nerve, self.scan) if self.result else None
        self._shown = self._question() if self.last_good else None
        self._answered: Question | None = None
        self._pending: tuple[Question, Job] | None = None
        self._drawing: Iterator[None] | None = None
        nerve.set_visible(True, editing=True)

    @property
    def busy(self) -> bool:
        return self._pending is not None or self._drawing is not None

    @property
    def settled(self) -> bool:
        """True when the scene shows the tract of the present clicks."""
        return self._shown == self._question()

    def update(self, wait: float = 0.0) -> bool:
        """Ask if anything changed, then draw on or wait for an answer. Tell whether that ended the work."""
        self.scan = self._tracker.scan(self.volume_node)
        self._ask()
        if not (self._pending and self._pending[1].wait(0 if self._drawing else wait)):
            drawing = self._drawing is not None
            self._draw_on()
            return drawing and not self.busy
        (question, job), self._pending = self._pending, None
        current = question == self._question()
        if not isinstance(job.error, WorkerError):
            self._ask(answered=question)  # the worker goes on while this answer is drawn
        if job.error is None and question.scan is self.scan and len(self.clicks) >= 2:
            self._answered, self.error = question, None
            self._show(self.scan.result_in_world(job.result()), question)
        elif isinstance(job.error, NerveTrackerError) and (current or isinstance(job.error, WorkerError)):
            self._answered, self.error = self._question(), job.error
            if not self.settled:
                self._show(None)
        return not self.busy

    def complete_drawing(self) -> None:
        """Bring every node up to what the tube shows, unless the nerve or its scan is gone."""
        if not (self.nerve.exists and is_alive(self.volume_node)):
            self._drawing = None
        while self._drawing:
            self._draw_on()

    def retry(self) -> None:
        self._answered = None

    def set_trim(self, trim: Trim) -> None:
        self.trim = trim
        self._show(self.whole, self._shown)

    def _question(self) -> Question:
        region = roi_faces(self.nerve.node("region"))
        return Question(self.scan, self.clicks.tobytes(), self.nerve.settings, region.tobytes())

    def _ask(self, answered: Question | None = None) -> None:
        question = self._question()
        if len(self.clicks) < 2:
            self._pending = self._answered = self.error = None
            if self.result:
                self._show(None)
        elif self._pending is None and question != (answered or self._answered):
            try:
                region, model = self.nerve.node("region"), model_of(self.nerve.node("model"))
                job = self._tracker.submit(self.scan, self.clicks, question.settings, region, model)
            except NerveTrackerError as error:
                job = Job.failed(error)
            self._pending = question, job

    def _show(self, whole: TrackResult | None, question: Question | None = None) -> None:
        """Start drawing. What is left of an older drawing is dropped, since this one covers every node."""
        first, self.whole, self._shown = self.result is None, whole, question
        self.result = whole and self.trim.apply(whole)
        if first and self.result:
            tracts = self.result.candidates if self.result.needs_pick else [self.result.nerve]
            views.bring_into_view(self.volume_node.GetScene(), np.concatenate([t.centerline for t in tracts]))
        self._drawing = self._draw(self.result)
        self._draw_on()

    def _draw(self, result: TrackResult | None) -> Iterator[None]:
        yield from self.nerve.drawing(result, self.scan)
        yield from self._rivals.drawing(result)
        if self.settled:
            self.last_good = replace(Snapshot.of(self.nerve, self.scan), clicks=self.clicks)

    def _draw_on(self) -> None:
        if self._drawing and next(self._drawing, True):
            self._drawing = None
