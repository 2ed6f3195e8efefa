"""Starts a worker process, hands it calls, and starts another when it has ended."""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import weakref
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from ..study import AnyScan, Study
from ..volume import Volume
from .wire import GREETING, Token, WorkerError, send

_PACKAGE_PARENT = Path(__file__).resolve().parents[2]

# The matrices are small. On busy cores the threads of BLAS spin, which made training three times as slow.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

# The arguments go ahead of the interpreter's own folders, and the current folder is dropped from them.
_BOOT = (
    "import sys; sys.path = [*sys.argv[1:], *filter(None, sys.path)]; "
    "from nerve_tracker.worker.server import serve; serve()"
)


class Job:
    """A call that was handed to a worker. `progress` rises from 0 to 1 if the call reports it."""

    def __init__(self) -> None:
        self.progress = 0.0
        self.error: Exception | None = None
        self._value: Any = None
        self._finished = threading.Event()

    @classmethod
    def failed(cls, error: Exception) -> "Job":
        """A job for a call that could not even be made."""
        job = cls()
        job._finish(error=error)
        return job

    def wait(self, seconds: float | None = None) -> bool:
        """Tell whether the call has finished. Waiting frees the GIL, which Qt's idle event loop never does."""
        return self._finished.wait(seconds)

    def result(self) -> Any:
        """Wait, then return what the call returned or raise what it raised."""
        while not self.wait(0.2):  # on Windows an endless wait is deaf to Ctrl-C
            pass
        if self.error:
            raise self.error
        return self._value

    def _finish(self, value: Any = None, error: Exception | None = None) -> None:
        self._value, self.error = value, error
        self._finished.set()


class Worker:
    """A long-lived Python process that runs calls in the order given. It starts with the first call.

    `packages` are folders that go ahead of the interpreter's own; `environment` adds to this process's.
    """

    def __init__(
        self, python: str = sys.executable, packages: Sequence[Path] = (), environment: Mapping[str, str] | None = None
    ) -> None:
        self._command = [python, "-c", _BOOT, *map(str, packages), str(_PACKAGE_PARENT)]
        self._environment = dict(environment or {})
        self._process: _Process | None = None
        self._lock = threading.Lock()

    def submit(self, function: str, *args: Any, progress: bool = False, **kwargs: Any) -> Job:
        """Call a function, named as "package.module:name", without waiting.

        A `Volume` or `Study` argument stays in the worker, and is not sent again while the same object is passed.
        With `progress`, the function gets a `progress` callback that sets `Job.progress`.
        """
        if progress:
            kwargs["progress"] = Token.PROGRESS
        with self._lock:
            if self._process is None or not self.running:
                self._process = _Process(self._command, _ONE_THREAD | os.environ | self._environment)
            return self._process.submit(function, args, kwargs)

    @property
    def running(self) -> bool:
        """False before the first call, and after the process was stopped or died."""
        return self._process is not None and not self._process.ended

    def stop(self) -> None:
        """End the process now. Its unfinished jobs fail, and the next call starts a new one."""
        if self._process:
            self._process.end(WorkerError("Cancelled."))

    def __enter__(self) -> "Worker":
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()


class _Process:
    """One life of a worker, with a thread for each direction of its pipes."""

    def __init__(self, command: list[str], environment: Mapping[str, str]) -> None:
        self.pid: int | None = None  # not Popen's: PythonSlicer is a launcher, and the interpreter is its child
        self.ended: WorkerError | None = None
        self._jobs: deque[Job] = deque()
        self._outbox: SimpleQueue[tuple | None] = SimpleQueue()
        self._lock = threading.Lock()
        self._volume: weakref.ref[AnyScan] | None = None
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (the reading thread closes it)
        try:
            self._popen = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                env=environment,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            self._log.close()
            raise WorkerError(f"Could not start {command[0]}: {error.strerror}.") from error
        for direction in (self._write, self._read):
            threading.Thread(target=direction, daemon=True).start()

    def submit(self, function: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Job:
        with self._lock:
            if self.ended:
                return Job.failed(self.ended)
            self._jobs.append(Job())
            self._outbox.put((function, [*map(self._once, args)], {k: self._once(v) for k, v in kwargs.items()}))
            return self._jobs[-1]

    def end(self, reason: WorkerError) -> None:
        with self._lock:
            if self.ended:
                return
            self.ended = reason
            self._outbox.put(None)
            self._kill()
            while self._jobs:
                self._jobs.popleft()._finish(error=reason)

    def _once(self, argument: Any) -> Any:
        if isinstance(argument, Volume | Study):
            if self._volume and self._volume() is argument:
                return Token.SAME_VOLUME
            self._volume = weakref.ref(argument)
        return argument

    def _kill(self) -> None:
        if self.pid and self._popen.poll() is None:
            with suppress(OSError):
                os.kill(self.pid, signal.SIGTERM)

    def _write(self) -> None:
        assert self._popen.stdin
        with suppress(OSError), self._popen.stdin as requests:
            try:
                while request := self._outbox.get():
                    send(requests, request)
                    del request  # it may hold a scan
            except (pickle.PicklingError, TypeError, AttributeError) as error:
                self.end(WorkerError(f"An argument cannot be sent to the computation: {error}"))

    def _read(self) -> None:
        assert self._popen.stdout
        with self._log, self._popen.stdout as replies:
            try:
                self.pid = int(next(line for line in replies if line.startswith(GREETING)).removeprefix(GREETING))
                while not self.ended:
                    self._deliver(*pickle.load(replies))
            except Exception:  # however the stream broke off, no job may be left waiting
                self._log.seek(0)
                death = WorkerError("The computation stopped unexpectedly, perhaps for lack of memory. Try again.")
                death.add_note(self._log.read()[-2000:].decode(errors="replace"))
                self.end(death)
            self._kill()
        self._popen.wait()

    def _deliver(self, kind: Token, value: Any) -> None:
        with self._lock:
            if self.ended:
                return
            if kind is Token.PROGRESS:
                self._jobs[0].progress = value
            elif kind is Token.RESULT:
                self._jobs.popleft()._finish(value)
            else:
                self._jobs.popleft()._finish(error=value)
