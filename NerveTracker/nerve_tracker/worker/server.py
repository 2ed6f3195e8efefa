"""The worker process: answers calls one by one until its input closes."""

import os
import pickle
import pkgutil
import signal
import sys
import traceback
from contextlib import suppress
from typing import IO, Any

from ..errors import NerveTrackerError
from ..study import Study
from ..volume import Volume
from .wire import GREETING, MissingPackageError, Token, WorkerError, send


def serve() -> None:
    """Take over standard input and output, and answer on them."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the client too, which ends this process
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a stray print must not land among the replies
    sys.stdout = sys.stderr
    replies.write(b"\n%b%d\n" % (GREETING, os.getpid()))
    replies.flush()
    with suppress(EOFError, BrokenPipeError):
        _answer(requests, replies)


def _answer(requests: IO[bytes], replies: IO[bytes]) -> None:
    volume = None

    def resolve(argument: Any) -> Any:
        nonlocal volume
        if isinstance(argument, Volume | Study):
            volume = argument
        if argument is Token.PROGRESS:
            return lambda share: send(replies, (Token.PROGRESS, share))
        return volume if argument is Token.SAME_VOLUME else argument

    while True:
        name, args, kwargs = pickle.load(requests)
        args, kwargs = [resolve(value) for value in args], {key: resolve(value) for key, value in kwargs.items()}
        try:
            reply = Token.RESULT, pkgutil.resolve_name(name)(*args, **kwargs)
        except Exception as error:
            reply = Token.ERROR, _for_client(error)
        send(replies, reply)


def _for_client(error: Exception) -> NerveTrackerError:
    """Other errors are reworded, since the client may lack the package that defines them."""
    if isinstance(error, NerveTrackerError):
        return error
    failure: WorkerError
    if isinstance(error, ImportError):
        failure = MissingPackageError(f"A package that the computation needs does not load: {error}")
    elif isinstance(error, MemoryError):
        failure = WorkerError("The computation ran out of memory. Close other programs, or crop the scan.")
    else:
        failure = WorkerError(f"The computation failed ({type(error).__name__}: {error}). Please report this.")
    failure.add_note("".join(traceback.format_exception(error)))
    return failure
