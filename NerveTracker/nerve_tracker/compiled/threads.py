"""Sharing a kernel's work between cores. numba's own `parallel=True` can abort the process when called concurrently."""

import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from types import TracebackType
from typing import Any, Self

from numba import types
from numba.extending import intrinsic

_AWAKE_SECONDS = 0.001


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
        # Waking a sleeping thread can take as long as a small share does, so the first moments are spent awake.
        deadline = time.perf_counter() + _AWAKE_SECONDS
        for share in pending:
            while not share.done() and time.perf_counter() < deadline:
                time.sleep(0)
            share.result()


@intrinsic
def claim(_: Any, counter: Any) -> Any:
    """In a kernel: add 1 to an int64 array's first number atomically, and return what it was."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        return builder.atomic_rmw("add", data, context.get_constant(types.int64, 1), "monotonic")

    return types.int64(counter), emit
