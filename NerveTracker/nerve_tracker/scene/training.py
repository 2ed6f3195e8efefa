"""The state and rules of training a model on a scene's exemplars. The widget only binds controls to this."""

from collections.abc import Iterable, Iterator
from enum import Enum, auto

from ..errors import InputError, NerveTrackerError
from ..exemplars import Model, Trial
from ..exemplars.api import FEWEST_EXEMPLARS
from ..worker import Job, Worker
from .labelled import Labelled, listed_in
from .localities import LocalityView
from .models import model_of, models_in, store_model
from .nodes import Node, Scene, is_alive


class Stage(Enum):
    """The work in hand."""

    IDLE = auto()
    READING = auto()
    COMPILING = auto()
    TRAINING = auto()
    VALIDATING = auto()


class Training:
    """Trains, then validates, without blocking. Call `poll` often, or `wait`.

    It needs a worker of its own, so that clicks do not queue behind it. That is stopped after each run.
    """

    def __init__(self, scene: Scene, worker: Worker) -> None:
        self.scene, self.worker = scene, worker
        self.view = LocalityView(scene)
        self.stage = Stage.IDLE
        self.error: NerveTrackerError | None = None
        """Why the last run failed."""
        self._chosen: Node = None
        self._trials: tuple[Node, dict[Labelled, Trial]] = None, {}
        self._steps: Iterator[Job | None] | None = None
        self._job: Job | None = None

    @property
    def exemplars(self) -> list[Labelled]:
        return listed_in(self.scene)

    @property
    def model_node(self) -> Node | None:
        """The model to segment with: the one last trained, loaded or chosen, or else the scene's newest."""
        return self._chosen if is_alive(self._chosen) else next(reversed(models_in(self.scene)), None)

    @property
    def model(self) -> Model | None:
        return model_of(self.model_node)

    @property
    def trials(self) -> dict[Labelled, Trial]:
        """The leave-one-out results of the model, if it is the one last trained."""
        return self._trials[1] if self._trials[0] is self.model_node else {}

    @property
    def busy(self) -> bool:
        return self.stage is not Stage.IDLE

    @property
    def progress(self) -> float:
        """Of the present stage, from 0 to 1."""
        return self._job.progress if self._job else 0.0

    def choose(self, model_node: Node) -> None:
        self._chosen = model_node

    def use(self, model: Model, name: str = "") -> None:
        """Put a model in the scene, and choose it."""
        self.choose(store_model(self.scene, model, name))

    def required(self, model: Model | None = None) -> Model:
        """The given model, or else the chosen one."""
        model = self.model if model is None else model
        if not isinstance(model, Model):
            raise InputError("There is no model. Train one, or read one with nerve_tracker.load_model(path).")
        return model

    def train(self, exemplars: Iterable[tuple] | None = None, localities: int | None = None) -> Model:
        """`start` without validating, and wait for the model."""
        self.start(exemplars, localities, validate=False)
        self.wait()
        return self.required()

    def validate(self, exemplars: Iterable[tuple] | None = None, localities: int | None = None) -> list[Trial]:
        """`start`, and wait for the leave-one-out results."""
        self.start(exemplars, localities)
        self.wait()
        if not self.trials:
            raise InputError(f"Validation needs at least {FEWEST_EXEMPLARS + 1} exemplars. About seven work well.")
        return list(self.trials.values())

    def start(
        self, exemplars: Iterable[tuple] | None = None, localities: int | None = None, validate: bool = True
    ) -> None:
        """Train on the given exemplars, or on the scene's list. The model is usable while it is being validated."""
        chosen = self.exemplars if exemplars is None else list(map(Labelled.of, exemplars))
        if len(set(chosen)) < len(chosen):
            raise InputError("An exemplar is given twice, which would flatter the validation. Give each once.")
        self.cancel()
        self.view.clear()
        self.stage, self.error = Stage.READING, None
        self._steps = self._run(chosen, localities, validate)

    def cancel(self) -> None:
        """Stop now. A model that was finished stays."""
        self.worker.stop()
        self.stage, self._steps, self._job = Stage.IDLE, None, None

    def poll(self, wait: float = 0.0) -> None:
        """Take the next step if the worker is ready for it, waiting up to `wait` seconds for that."""
        if self._steps is None or self.scene.IsBatchProcessing() or (self._job and not self._job.wait(wait)):
            return
        try:
            self._job = next(self._steps)
        except StopIteration:
            self.cancel()
        except NerveTrackerError as error:
            self.error = error
            self.cancel()

    def wait(self) -> None:
        """Return when the run has ended, or raise why it failed."""
        while self.busy and not self.scene.IsBatchProcessing():
            self.poll(0.2)
        if self.error:
            raise self.error

    def _run(self, chosen: list[Labelled], localities: int | None, validate: bool) -> Iterator[Job | None]:
        exemplars = []
        for labelled in chosen:
            exemplars.append(labelled.exemplar())
            yield None  # large scans take a moment each
        self.stage = Stage.COMPILING
        yield (job := self.worker.submit("nerve_tracker.exemplars:warm_up", progress=True))
        job.result()
        self.stage = Stage.TRAINING
        yield (job := self.worker.submit("nerve_tracker:train", exemplars, localities, progress=True))
        model = job.result()
        self.use(model)
        if validate and len(exemplars) > FEWEST_EXEMPLARS:
            self.stage, node = Stage.VALIDATING, self.model_node
            yield (job := self.worker.submit("nerve_tracker:validate", exemplars, localities, progress=True))
            self._trials = node, dict(zip(chosen, job.result(), strict=True))
