"""What passes between a worker and its client: pickles on a private pipe."""

import pickle
from enum import Enum, auto
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from ..errors import NerveTrackerError

GREETING = b"nerve-tracker worker, process "


class WorkerError(NerveTrackerError):
    """The computation did not finish: it was cancelled, or it crashed."""


class MissingPackageError(WorkerError):
    """The worker's Python cannot import a package that the computation needs."""


class Token(Enum):
    """The fixed words of the exchange."""

    SAME_VOLUME = auto()  # as an argument: the last Volume that was sent
    PROGRESS = auto()  # as an argument: a callback; as a reply: a share from 0 to 1
    RESULT = auto()
    ERROR = auto()


def send(stream: IO[bytes], message: object) -> None:
    """Write one message, which `pickle.load` reads back. A large array is written without a copy."""
    _Pickler(stream, protocol=5).dump(message)
    stream.flush()


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        # The two sides may have different releases of numpy, whose own pickles name its private functions.
        if isinstance(value, np.ndarray) and value.dtype.kind in "buif":
            return _array, (pickle.PickleBuffer(np.ascontiguousarray(value)), value.dtype.str, value.shape)  # type: ignore[arg-type]
        if isinstance(value, np.generic):
            return type(value.item()), (value.item(),)
        return NotImplemented


def _array(data: bytes, dtype: str, shape: tuple[int, ...]) -> NDArray:
    return np.frombuffer(data, dtype).reshape(shape)
