"""Installs packages into a private folder, leaving the interpreter's own untouched."""

import io
import runpy
import shutil
import sys
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from .wire import WorkerError


def install(requirements: str, target: str) -> None:
    """Make `target` a folder of the packages in a requirements file. It appears whole or not at all.

    Call this in a worker of its own: pip takes over the process, and so stopping the worker stops pip.
    """
    folder = Path(target)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        for leftover in folder.parent.glob(f"{folder.name}.partial-*"):  # from an install that was cancelled
            shutil.rmtree(leftover, ignore_errors=True)
        with tempfile.TemporaryDirectory(
            prefix=f"{folder.name}.partial-", dir=folder.parent, ignore_cleanup_errors=True
        ) as staging:
            _pip("install", "--only-binary=:all:", "--retries=2", "--target", f"{staging}/new", "-r", requirements)
            if folder.exists():
                folder.rename(f"{staging}/old")
            Path(staging, "new").rename(folder)
    except OSError as error:
        raise WorkerError(
            f"Could not write to {folder.parent} ({error.strerror}). Mend that, and try again."
        ) from error


def _pip(*arguments: str) -> None:
    sys.argv = ["pip", "--no-input", "--disable-pip-version-check", *arguments]
    log = io.StringIO()
    try:
        with redirect_stdout(log), redirect_stderr(log):
            runpy.run_module("pip", run_name="__main__")
    except SystemExit as end:
        if end.code:
            error = WorkerError("The download failed. Check the internet connection and the disk space, and try again.")
            error.add_note(log.getvalue()[-2000:])
            raise error from None
