"""Where the scan does not settle the course of the best tract."""

import numpy as np

from .. import curves
from ..nerve import WEAK_CONFIDENCE, Nerve, StopReason
from ..volume import Floats
from .result import Doubt, DoubtKind

_VOUCHED_MM = 8.0  # a click vouches for the nerve this far beyond itself


def parting(nerve: Nerve, rival: Nerve, clicked: int, way: int) -> int | None:
    """The first point of a nerve, going one way from a click, that a rival does not share."""
    points = np.arange(len(nerve.radii))[clicked::way]
    gaps = curves.nearest(rival.centerline[::2], nerve.centerline[points])[0] if len(rival.radii) > 2 else np.zeros(1)
    shared = np.flatnonzero(gaps < nerve.radii[points] + 0.3)
    return int(points[shared[-1]]) if len(shared) else clicked


def doubts_beyond(nerve: Nerve, clicked: int, way: int, S) -> list[Doubt]:
    """The first gap, the first weak stretch and a lost end, going one way from the outermost click."""
    points = np.arange(len(nerve.radii))[clicked::way]
    travelled = np.abs(nerve.arc_mm[points] - nerve.arc_mm[clicked])
    found = []
    unseen = ~nerve.seen[points]
    weak = np.convolve(nerve.confidence[points] < WEAK_CONFIDENCE, np.ones(4))[3:] == 4
    for kind, places in ((DoubtKind.GAP, unseen), (DoubtKind.WEAK, weak & ~unseen.any())):
        places = places & (travelled < travelled[-1] - 5)
        if places.any():
            found.append(Doubt(kind, nerve.centerline[points[places.argmax()]]))
    if nerve.stop_reasons[way > 0] == StopReason.LOST and travelled[-1] > _VOUCHED_MM * (way != 0):
        found.append(Doubt(DoubtKind.LOST, nerve.centerline[points[-1]]))
    return found
