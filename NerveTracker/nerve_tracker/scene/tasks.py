"""Work in short steps, some of them in the worker, so that the application never waits long."""

from collections.abc import Generator
from typing import Any

from ..errors import NerveTrackerError
from ..worker import Job, Worker

Steps = Generator[Job | None, None, Any]
"""Yields a job to wait for, or None to give the application a turn."""


def in_worker(worker: Worker, function: str, *args: Any, **kwargs: Any) -> Steps:
    """The steps of one call, for `yield from`."""
    job = worker.submit(function, *args, **kwargs)
    yield job
    return job.result()


def finished(steps: Steps) -> Any:
    """Take all the steps now, and return their value."""
    task = Task(None, steps)
    while not task.done:
        task.advance(0.2)
    if task.error:
        raise task.error
    return task.value


class Task:
    """Steps that hold for one state of the scene, its `key`. The owner drops the task when the key has changed."""

    def __init__(self, key: object, steps: Steps) -> None:
        self.key, self._steps = key, steps
        self.done = False
        self.value: Any = None
        self.error: NerveTrackerError | None = None
        self._job: Job | None = None

    def advance(self, wait: float = 0.0) -> None:
        """Take the next step, if the worker has answered within `wait` seconds."""
        if self.done or (self._job and not self._job.wait(wait)):
            return
        try:
            self._job = next(self._steps)
        except StopIteration as end:
            self.done, self.value, self._job = True, end.value, None
        except NerveTrackerError as error:
            self.done, self.error, self._job = True, error, None
