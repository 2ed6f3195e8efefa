"""Running the network that `Training/` makes."""

import threading
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

WEIGHTS = Path(__file__).with_name("roots.onnx")
PIXEL_MM = 0.5
REDUCTION = 2
"""Pixels of the input for each of the output, each way."""

DEPTHS = np.array([-1, 0, 1]) / 3
"""Where within a slice the roots are placed, in steps from one slice to the next."""

INPUTS = 4
OUTPUTS = {
    "centre": len(DEPTHS),  # log odds that a root's axis passes
    "regions": 3,  # log odds of the sac, of the cord, and of fluid or fat
    # Of the nearest root:
    "log_radius": 1,  # in mm, that holds all its fascicles
    "direction": 3,  # outwards, along the columns of its plane
    "part": 4,  # log odds of each `Part` that is known
}

_lock = threading.Lock()  # OpenCV's network holds its input and output


def network_input(slices: NDArray, step_mm: float, trios: NDArray[np.intp]) -> NDArray[np.float32]:
    """For each of (n, 3) slice numbers: those slices, each running from about 0 to 1, and the step between them."""
    low, high = np.percentile(slices[:, ::3, ::3], [1, 99], axis=(1, 2), keepdims=True).astype(np.float32)
    scaled = ((slices - low) / np.where(high > low, high - low, np.inf)).clip(-1, 3)
    steps = np.full((len(trios), 1, *slices.shape[1:]), min(step_mm, 8) / 4 - 1)
    return np.concatenate([scaled[trios], steps], axis=1, dtype=np.float32)


def predict(slices: NDArray[np.float32], step_mm: float, wanted: slice = slice(None)) -> dict[str, NDArray[np.float32]]:
    """Each of `OUTPUTS` as (wanted slices, channels, rows, columns). Sides are multiples of 16."""
    trios, outputs = (np.arange(len(slices))[wanted, None] + [-1, 0, 1]).clip(0, len(slices) - 1), []
    with _lock:
        for trio in network_input(slices, step_mm, trios):
            _network().setInput(trio[None])
            outputs.append(_network().forward()[0].copy())
    return dict(zip(OUTPUTS, np.split(np.stack(outputs), np.cumsum(list(OUTPUTS.values()))[:-1], axis=1), strict=True))


@cache
def _network() -> Any:
    return cv2.dnn.readNetFromONNX(np.frombuffer(WEIGHTS.read_bytes(), np.uint8))  # OpenCV opens only ASCII paths
