"""Sharing a kernel's work between cores. numba's own `parallel=True` can abort the process when called concurrently."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from types import TracebackType
from typing import Any, Self


class Team:
    """The calling thread and its assistants, for the length of a `with` block. `size` 0 means one for each core."""

    def __init__(self, size: int = 0) -> None:
        self.size = size or os.cpu_count() or 1
        self._assistants = ThreadPoolExecutor(max(self.size - 1, 1), "nerve-tracker")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._assistants.shutdown()

    def share(self, work: Callable[..., None], jobs: int, *arguments: Any) -> None:
        """Call `work(first, stride, *arguments)` on each thread; together they cover `range(jobs)`."""
        stride = min(self.size, jobs)
        pending = [self._assistants.submit(work, first, stride, *arguments) for first in range(1, stride)]
        work(0, max(stride, 1), *arguments)
        for share in pending:
            share.result()
