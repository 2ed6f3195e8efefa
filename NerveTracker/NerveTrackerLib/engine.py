"""The worker that computes for the desktop application, and the packages that it needs."""

import hashlib
import importlib.util
import os
import platform
import shutil
import sys
from enum import Enum, auto
from pathlib import Path

import qt

from nerve_tracker.worker import Job, MissingPackageError, Worker

from . import RESOURCES

REQUIREMENTS = RESOURCES / "requirements.txt"


class EngineState(Enum):
    MISSING = auto()
    INSTALLING = auto()
    STOPPED = auto()
    STARTING = auto()
    READY = auto()


def new_worker(packages: Path | None = None) -> Worker:
    """A worker under Slicer's own Python. `sys.executable` is not that: it may be the application."""
    python = shutil.which("PythonSlicer") or "PythonSlicer"
    if packages is None:
        return Worker(python)
    # The extension's own folder, where numba would keep compiled code, may be read-only.
    return Worker(python, [packages], {"NUMBA_CACHE_DIR": os.environ.get("NUMBA_CACHE_DIR", str(packages) + "-cache")})


def private_folder() -> Path:
    """Where numba is installed: one folder for each user, Python and set of requirements."""
    data = qt.QStandardPaths.writableLocation(qt.QStandardPaths.GenericDataLocation)
    wanted = hashlib.sha256(" ".join(REQUIREMENTS.read_text("utf-8").split()).encode()).hexdigest()[:8]
    return Path(data, "NerveTracker", f"{sys.implementation.cache_tag}-{platform.machine()}-{wanted}")


class Engine:
    """Installs and starts the worker without blocking. Call `poll` often."""

    def __init__(self) -> None:
        self.folder = private_folder()
        self.worker = new_worker(self.folder)
        self._installer = new_worker()
        self._job = Job()
        self.error: Exception | None = None
        """Why the last install or start failed."""
        self.state = EngineState.STOPPED if self._has_numba() else EngineState.MISSING

    @property
    def installed(self) -> bool:
        if self.state is EngineState.MISSING and not self.error and self._has_numba():
            self.state = EngineState.STOPPED  # by another Slicer, or by the user's own pip_install
        return self.state not in (EngineState.MISSING, EngineState.INSTALLING)

    @property
    def progress(self) -> float:
        return self._job.progress

    def install(self) -> Job:
        """Start downloading numba, OpenCV, numpy and scipy into the private folder."""
        if self.state is not EngineState.INSTALLING:
            self.worker.stop()
            job = self._installer.submit("nerve_tracker.worker.packages:install", str(REQUIREMENTS), str(self.folder))
            self._begin(EngineState.INSTALLING, job)
        return self._job

    def start(self) -> None:
        """Start the worker, which compiles or loads the kernels."""
        if self.installed and self.state is EngineState.STOPPED:
            self._begin(EngineState.STARTING, self.worker.submit("nerve_tracker.tracking:warm_up", progress=True))

    def poll(self, wait: float = 0.0) -> None:
        """Catch up with an install or a start, waiting up to `wait` seconds for it."""
        if self.state in (EngineState.INSTALLING, EngineState.STARTING) and self._job.wait(wait):
            self._installer.stop()
            self.error, installing = self._job.error, self.state is EngineState.INSTALLING
            if self.error:
                missing = installing or isinstance(self.error, MissingPackageError)
                self.state = EngineState.MISSING if missing else EngineState.STOPPED
            else:
                self.state = EngineState.STOPPED if installing else EngineState.READY
                self.start()
        elif self.state is EngineState.READY and not self.worker.running:
            self.state = EngineState.STOPPED
            self.start()  # so that the click after a crash or a cancel finds the kernels loaded

    def stop(self) -> None:
        """End the worker, and any install."""
        self._installer.stop()
        self.worker.stop()

    def _has_numba(self) -> bool:
        return self.folder.is_dir() or all(map(importlib.util.find_spec, ("numba", "cv2")))

    def _begin(self, state: EngineState, job: Job) -> None:
        self.state, self._job, self.error = state, job, None
