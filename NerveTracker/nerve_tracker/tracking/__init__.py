"""Dalca's particle-filter tracker. Importing this package needs no numba; calling `track` does."""

from .api import prepare, track, warm_up
from .result import Doubt, DoubtKind, TrackResult
from .settings import Settings

__all__ = ["Doubt", "DoubtKind", "Settings", "TrackResult", "prepare", "track", "warm_up"]
