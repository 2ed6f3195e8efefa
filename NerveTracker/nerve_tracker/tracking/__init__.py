"""Dalca's particle-filter tracker. Importing this package needs no numba; calling `track` does."""

from .api import track, warm_up
from .result import Doubt, DoubtKind, TrackResult
from .settings import Settings

__all__ = ["Doubt", "DoubtKind", "Settings", "TrackResult", "track", "warm_up"]
