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
WINDOW = 208
"""The side, in pixels, of the square that the network reads."""

_lock = threading.Lock()  # OpenCV's network holds its input and output


def normalised(slices: NDArray) -> NDArray[np.float32]:
    """Scale (3, rows, columns) slices so that the middle one's bright tissue is about 1."""
    return (slices / (np.percentile(slices[1, ::2, ::2], 99) or 1)).clip(0, 3).astype(np.float32)


def predict(slices: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """For each pixel of (n, WINDOW, WINDOW) slices: the probability that a root's axis passes, and its radius in mm."""
    padded, outputs = np.concatenate([slices[:1], slices, slices[-1:]]), []
    with _lock:
        for k in range(len(slices)):
            _network().setInput(normalised(padded[k : k + 3])[None])
            outputs.append(_network().forward()[0, :2].copy())
    log_odds, log_radius = np.stack(outputs, axis=1).clip(-20, 20)
    return 1 / (1 + np.exp(-log_odds)), np.exp(log_radius)


@cache
def _network() -> Any:
    return cv2.dnn.readNetFromONNX(np.frombuffer(WEIGHTS.read_bytes(), np.uint8))  # OpenCV opens only ASCII paths
