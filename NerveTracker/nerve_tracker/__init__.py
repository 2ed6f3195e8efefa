"""Segment a spinal nerve root and its ganglion in MRI from two clicks."""

from .errors import InputError, NerveTrackerError, NoNerveError, SeriesLeftOut
from .exemplars import Exemplar, Match, Model, Trial, load_model, merged_mask, train, validate
from .measures import Measures, measure
from .nerve import Nerve, StopReason
from .study import Study
from .tracking import Doubt, DoubtKind, Settings, TrackResult, track
from .volume import Region, Volume

__version__ = "0.1.0"

__all__ = [
    "Doubt",
    "DoubtKind",
    "Exemplar",
    "InputError",
    "Match",
    "Measures",
    "Model",
    "Nerve",
    "NerveTrackerError",
    "NoNerveError",
    "Region",
    "SeriesLeftOut",
    "Settings",
    "StopReason",
    "Study",
    "TrackResult",
    "Trial",
    "Volume",
    "load_model",
    "measure",
    "merged_mask",
    "track",
    "train",
    "validate",
]
