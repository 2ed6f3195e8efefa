"""How kernels are compiled and cached."""

import contextlib
import hashlib
import math
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from numba.core import event

# Kernels never allocate, so they need no reference counting (_nrt), which would be paid for each array they pass on.
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "arcp", "nsz", "afn"},
    "_nrt": False,
}


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(function))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A helper that is too long for LLVM to inline unasked, but whose caller's loop has to vectorise."""
    return cast(
        Function, numba.njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    )


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and is cached on disk."""
    # numba notices edits to a kernel's own file only. The name, which names the cache file, covers all that it inlines.
    function.__qualname__ += "_" + _digest()
    dispatcher = numba.njit(no_cfunc_wrapper=True, **_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # no folder is writable: compile at each start
        dispatcher.enable_caching()
    return cast(Function, dispatcher)


@contextlib.contextmanager
def reporting(progress: Callable[[float], None]) -> Iterator[None]:
    """Report a rising share, from 0 to 1, while kernels compile."""

    class Listener(event.Listener):
        compiled = 0

        def on_start(self, _: Any) -> None:
            pass

        def on_end(self, _: Any) -> None:
            self.compiled += 1
            progress(1 - math.exp(-self.compiled / 60))  # numba cannot tell how many functions are to come

    with event.install_listener("numba:compile", Listener()):
        yield
    progress(1.0)


@cache
def _digest() -> str:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:10]
