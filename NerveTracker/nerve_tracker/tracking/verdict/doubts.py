"""Where the scan does not settle the course of the best tract."""

import numpy as np
from numpy.typing import NDArray

from ...nerve import Nerve, StopReason
from ...volume import Floats
from ..clicks import Clicks
from ..result import Doubt, DoubtKind
from .tracts import nearest_points

type Flags = NDArray[np.bool_]

_VOUCHED_MM = 8.0  # about a pick. A seed may lie beside a pinch by chance, so it vouches for nothing
_FADING_MM = 4.0  # weakness this near an end is part of the end


def doubts_along(
    nerve: Nerve, clicks: Clicks, wanted_mm: tuple[float, float], weak: Flags, rivalled: Flags
) -> list[Doubt]:
    """Between the clicks and beyond them each way: the first gap, rival and weak stretch, and a lost end.

    wanted_mm: the stretch that matters. It reaches past an end if more of the nerve should have been found there.
    weak, rivalled: the points that the scan hardly supports, and those that a likely rival does not pass.
    """
    arc, clicked = nerve.arc_mm, nearest_points(nerve, clicks.points)
    open_to_doubt = (
        np.abs(arc[:, None] - arc[np.delete(clicked, clicks.seeds)]).min(axis=1, initial=np.inf) > _VOUCHED_MM
    )
    matters = (arc >= wanted_mm[0]) & (arc <= wanted_mm[1])
    inner = matters & open_to_doubt & (arc > _FADING_MM) & (arc < arc[-1] - _FADING_MM)
    kinds = {DoubtKind.GAP: inner & ~nerve.seen, DoubtKind.RIVAL: matters & rivalled, DoubtKind.WEAK: inner & weak}
    points, doubts = np.arange(len(arc)), []
    for stretch in (points[clicked.min() :: -1], points[clicked.min() : clicked.max()], points[clicked.max() :]):
        doubts += _first(nerve.centerline[stretch], {kind: flags[stretch] for kind, flags in kinds.items()})
    for end, short in ((0, wanted_mm[0] < 0), (-1, wanted_mm[1] > arc[-1])):
        if short and open_to_doubt[end] and nerve.stop_reasons[end] == StopReason.LOST:
            doubts.append(Doubt(DoubtKind.LOST, nerve.centerline[end]))
    return doubts


def _first(line: Floats, kinds: dict[DoubtKind, Flags]) -> list[Doubt]:
    """A weak stretch is named only if nothing else explains it."""
    found = [Doubt(kind, line[flags.argmax()]) for kind, flags in kinds.items() if flags.any()]
    return [doubt for doubt in found if doubt.kind != DoubtKind.WEAK] or found
