"""Keeps the nerve that is being edited in step with its clicks."""

from dataclasses import dataclass

from ..errors import NerveTrackerError
from ..tracking import Settings, TrackResult
from ..volume import Floats
from ..worker import Job, WorkerError
from .history import Snapshot
from .nodes import Node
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

    def __init__(self, nerve: SceneNerve, tracker: Tracker, rivals: Rivals, *, stale: bool = False) -> None:
        """With `stale`, what the scene shows is known not to answer the nerve's clicks."""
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
        self.last_good = Snapshot.of(nerve, self.scan) if self.result and not stale else None
        self._shown = self._question() if self.last_good else None
        self._answered: Question | None = None
        self._pending: tuple[Question, Job] | None = None
        nerve.set_visible(True, editing=True)

    @property
    def busy(self) -> bool:
        return self._pending is not None

    @property
    def settled(self) -> bool:
        """True when the scene shows the tract of the present clicks."""
        return self._shown == self._question()

    def update(self, wait: float = 0.0) -> bool:
        """Ask if anything changed, and show an answer that comes within `wait` seconds. Tell whether one came."""
        self.scan = self._tracker.scan(self.volume_node)
        self._ask()
        if not (self._pending and self._pending[1].wait(wait)):
            return False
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
        elif not self.busy and question != (answered or self._answered):
            try:
                job = self._tracker.submit(self.scan, self.clicks, question.settings, self.nerve.node("region"))
            except NerveTrackerError as error:
                job = Job.failed(error)
            self._pending = question, job

    def _show(self, whole: TrackResult | None, question: Question | None = None) -> None:
        self.whole, self._shown = whole, question
        self.result = whole and self.trim.apply(whole)
        self.nerve.show(self.result, self.scan)
        self._rivals.show(self.result)
        if self.settled:
            self.last_good = Snapshot.of(self.nerve, self.scan)
