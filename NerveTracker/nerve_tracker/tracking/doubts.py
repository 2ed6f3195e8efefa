"""Where the scan does not settle the course of the best tract.

Up to a pick the course is settled. So each function looks at some `points` of the nerve: mostly those that run
outwards from its first or its last click.
"""

import numpy as np

from .. import curves
from ..nerve import WEAK_CONFIDENCE, Nerve, StopReason
from .result import Doubt, DoubtKind

_VOUCHED_MM = 8.0  # a pick this near a lost end says that the nerve ends there
_FADING_MM = 4.0  # weakness this near an end is part of the end


def parting(nerve: Nerve, points: np.ndarray, rival: Nerve) -> int:
    """How many of the points a rival shares with the nerve."""
    gaps = curves.nearest(rival.centerline, nerve.centerline[points])[0]
    return int(np.flatnonzero(gaps < nerve.radii[points] + 0.3).max(initial=0))


def first_weakness(nerve: Nerve, points: np.ndarray) -> list[Doubt]:
    """The first gap among the points, or else the first weak stretch, if there is one."""
    weak = nerve.confidence[points] < WEAK_CONFIDENCE
    for kind, places in ((DoubtKind.GAP, ~nerve.seen[points]), (DoubtKind.WEAK, weak[:-1] & weak[1:])):
        if places.any():
            return [Doubt(kind, nerve.centerline[points[places.argmax()]])]
    return []


def doubts_along(nerve: Nerve, points: np.ndarray, stop_reason: StopReason, picked: bool) -> list[Doubt]:
    """The first gap or weak stretch, and a lost end. Past its ganglion a nerve is expected to fade.

    picked: whether the points start at a pick. A seed may lie beside a pinch by chance, so it vouches for no end.
    """
    travelled = np.abs(nerve.arc_mm[points] - nerve.arc_mm[points[0]])
    expected_mm = _ganglion_end_mm(nerve, points, travelled)
    found = first_weakness(nerve, points[travelled < min(expected_mm, travelled[-1] - _FADING_MM)])
    vouched = picked and travelled[-1] <= _VOUCHED_MM
    if stop_reason == StopReason.LOST and not vouched and travelled[-1] < expected_mm + _FADING_MM:
        found.append(Doubt(DoubtKind.LOST, nerve.centerline[points[-1]]))
    return found


def _ganglion_end_mm(nerve: Nerve, points: np.ndarray, travelled: np.ndarray) -> float:
    """How far out a ganglion has tapered off on its distal side. Infinite if the points do not lead there."""
    way = 1 if points[-1] == len(nerve.radii) - 1 else -1
    radii, distances = nerve.radii[::way], np.abs(nerve.arc_mm - nerve.arc_mm[points[0]])[::way]
    clicked, peak = len(radii) - len(points), int(radii.argmax())
    tapered = peak + np.flatnonzero(radii[peak:] < 0.75 * radii[peak])
    if not len(tapered) or not peak:
        return np.inf
    # The root is the thinner side of a ganglion.
    beyond = radii[peak:][nerve.confidence[::way][peak:] > 0.9].min(initial=np.inf)
    if np.percentile(radii[:peak], 30) > min(0.5 * radii[peak], radii[tapered[0]], 1.3 * beyond):
        return np.inf
    return float(distances[tapered[0]]) if tapered[0] > clicked else 0.0
