"""Segment a spinal nerve root and its ganglion in MRI from two clicks."""

from .errors import InputError, NerveTrackerError, NoNerveError
from .nerve import Nerve, StopReason
from .tracking import Doubt, DoubtKind, Settings, TrackResult, track
from .volume import Region, Volume

__version__ = "0.1.0"

__all__ = [
    "Doubt",
    "DoubtKind",
    "InputError",
    "Nerve",
    "NerveTrackerError",
    "NoNerveError",
    "Region",
    "Settings",
    "StopReason",
    "TrackResult",
    "Volume",
    "track",
]
