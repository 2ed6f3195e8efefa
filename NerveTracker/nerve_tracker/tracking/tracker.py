"""Two clicks to a result: follow the nerve, fit its wall, and say what is in doubt."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from .. import curves
from ..compiled.threads import Team
from ..volume import Region, Volume
from .clicks import Clicks
from .doubts import doubts_beyond, parting
from .result import Doubt, DoubtKind, TrackResult
from .route import follow, no_nerve_at
from .search import Search
from .settings import Settings
from .tracts import as_nerve, chain, within_bounds

DEBUG = {}


def run(volume: Volume, clicks: Clicks, settings: Settings, region: Region | None) -> TrackResult:
    with Team(settings.threads) as team:
        search = Search(volume, clicks.points, settings, region, team)
        back, onward = follow(search, clicks)
        nerve, evidence = within_bounds(search, *as_nerve(search, chain(back[0].tips, onward[0].tips), fit=True), clicks.points)
        DEBUG.update(back=back, onward=onward, evidence=evidence)
        misses, places = curves.nearest(nerve.centerline, clicks.points)
        clicked = np.searchsorted(nerve.arc_mm, places).clip(max=len(evidence) - 1)
        doubts, rivals, confidence = [], [], nerve.confidence.copy()
        for way, side, start in ((-1, back, clicked.min()), (1, onward, clicked.max())):
            doubts += doubts_beyond(nerve, start, way, settings)
            for branch in side[1:]:
                lead = side[0].merit - branch.merit
                if lead < settings.t_show:
                    path = chain(back[0].tips, branch.tips) if way > 0 else chain(branch.tips, onward[0].tips)
                    rival = within_bounds(search, *as_nerve(search, path, fit=False), clicks.points)[0]
                    rivals.append((lead, rival))
                    if lead < settings.t_doubt:
                        at = parting(nerve, rival, start, way)
                        doubts.append(Doubt(DoubtKind.RIVAL, nerve.centerline[at]))
    rivals.sort(key=lambda pair: pair[0])
    return TrackResult((replace(nerve, confidence=confidence), *(rival for _, rival in rivals)), tuple(doubts))
