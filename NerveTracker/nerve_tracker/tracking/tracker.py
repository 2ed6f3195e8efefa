"""Two clicks to a result: follow the nerve, fit its wall, check it against the clicks, and say what is in doubt."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from .. import curves
from ..compiled.threads import Team
from ..nerve import Nerve
from ..study import AnyScan, traced_series
from ..surface.tube import STEP_MM
from ..volume import Region
from .branches import Branch
from .clicks import Clicks
from .doubts import doubts_along, first_weakness, parting
from .learned import maps_for, shows_root
from .result import Doubt, DoubtKind, TrackResult
from .route import follow
from .search import Search
from .settings import Settings
from .support import check_support
from .tracts import nearest_points, tract

_MOST_RIVALS = 4
# How far behind the best a rival may be, in log odds: to be listed, and to call for a pick.
_LISTED, _DOUBTED = 15.0, 10.0


class _Rival(NamedTuple):
    nerve: Nerve
    behind: float
    end: int  # 0 or 1: where it differs from the best


def run(scan: AnyScan, clicks: Clicks, settings: Settings, region: Region | None) -> TrackResult:
    """`track`, on clicks that have been checked."""
    maps = maps_for(traced_series(scan), clicks.points)
    with Team(settings.threads) as team:
        on_root = maps and shows_root(maps, clicks.points)
        search = Search(scan, clicks.points, settings, region, team, maps if on_root else None)
        back, onward = follow(search, clicks)
        nerve, evidence = tract(search, back[0].tips, onward[0].tips, clicks.points, fitted=settings.fit_wall)
        clicked = nearest_points(nerve, clicks.points)
        check_support(nerve, evidence, clicks, clicked, search.slabs, learned=bool(on_root))
        rivals = _rivals(search, nerve, back, onward, clicks)

    points = np.arange(len(evidence))
    outwards = points[clicked.min() :: -1], points[clicked.max() :]
    doubts: list[Doubt] = []
    for end, click in enumerate((0, len(clicked) - 1)):
        doubts += doubts_along(nerve, outwards[end], nerve.stop_reasons[end], picked=click not in clicks.seeds)
    if len(clicked) == 2:  # two seeds alone may be on two nerves
        doubts += first_weakness(nerve, points[clicked.min() : clicked.max() + 1])
    confidence = nerve.confidence.copy()
    for rival in rivals:
        contested = outwards[rival.end][parting(nerve, outwards[rival.end], rival.nerve) :]
        confidence[contested] = np.minimum(confidence[contested], special.expit(max(rival.behind, 0) / 3))
        if rival.behind < _DOUBTED:
            doubts.append(Doubt(DoubtKind.RIVAL, nerve.centerline[contested[0]]))
    return TrackResult((replace(nerve, confidence=confidence), *(rival.nerve for rival in rivals)), tuple(doubts))


def _rivals(search: Search, best: Nerve, back: list[Branch], onward: list[Branch], clicks: Clicks) -> list[_Rival]:
    """The tracts that take another branch than the best at one end. Their walls are left as tracked."""
    ways = [(branch.behind, 0, branch.tips, onward[0].tips) for branch in back[1:]]
    ways += [(branch.behind, 1, back[0].tips, branch.tips) for branch in onward[1:]]
    rivals: list[_Rival] = []
    for behind, end, first, second in sorted(ways, key=lambda way: way[0])[:_MOST_RIVALS]:
        if behind < _LISTED:
            nerve = tract(search, first, second, clicks.points, fitted=False)[0]
            if all(_leaves(nerve, other) for other in (best, *(rival.nerve for rival in rivals))):
                rivals.append(_Rival(nerve, behind, end))
    return rivals


def _leaves(one: Nerve, other: Nerve) -> bool:
    """Whether a tract runs outside another for more than a few millimetres."""
    gaps = curves.distances(one.centerline[::2], other.centerline[::2]) - other.radii[::2]
    return bool((gaps.min(axis=1) > 0.7).sum() * 2 * STEP_MM > 4)
