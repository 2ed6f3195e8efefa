"""The `nerve-tracker` command. Each subcommand's module is imported only when it runs, to keep the start quick."""

import importlib
import importlib.util
import io
import logging
import signal
import sys
import threading
import traceback
from collections.abc import Sequence
from types import FrameType

from ..errors import NerveTrackerError
from .arguments import parser

_EXTRA_PACKAGES = ("slicer_core", "matplotlib", "charset_normalizer")
INSTALL = 'pip install uv && uv tool install --python 3.13 ".[cli]"'


def run() -> None:
    """The process: a request to end it cleans up as Ctrl-C does, and no name is too foreign for its terminal."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)
    logging.getLogger("matplotlib").setLevel(logging.ERROR)  # it warns of a read-only home, and works all the same
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.exit(main())


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. The status is 0 on success, 1 on an error, 2 on wrong usage and 130 on Ctrl-C."""
    options = parser().parse_args(arguments)
    try:
        if not all(map(importlib.util.find_spec, _EXTRA_PACKAGES)):
            raise NerveTrackerError(
                'The command needs the "cli" extra, whose slicer-core has no build past Python 3.13. With any Python '
                f"but desktop Slicer's, run this in the folder of NerveTracker's source:\n{INSTALL}"
            )
        importlib.import_module(f".{options.command}", __name__).run(options)
    except NerveTrackerError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
    except MemoryError:
        return _fail("There is not enough memory. Close other programs, or crop the scan.")
    except KeyboardInterrupt:
        return _fail("Interrupted.", 130)
    return 0


def _interrupt(number: int, frame: FrameType | None) -> None:
    """Wait out an import: interrupted in one, VTK crashes or reports a missing module."""
    if not any("importlib._bootstrap" in caller.f_code.co_filename for caller, _ in traceback.walk_stack(frame)):
        raise KeyboardInterrupt
    threading.Timer(0.02, signal.raise_signal, [number]).start()


def _fail(message: str, status: int = 1) -> int:
    print(f"nerve-tracker: {message}", file=sys.stderr)
    return status
