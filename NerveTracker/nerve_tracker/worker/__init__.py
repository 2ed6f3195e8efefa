"""Runs library calls in another process, so that compiling never blocks Slicer and a crash never takes the scene."""

from .client import Job, Worker
from .wire import MissingPackageError, WorkerError

__all__ = ["Job", "MissingPackageError", "Worker", "WorkerError"]
