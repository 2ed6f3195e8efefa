"""Two clicks to a result: follow the nerve, fit its wall, check it against the clicks, and say what is in doubt."""

from dataclasses import replace

import numpy as np
from scipy import special

from .. import curves
from ..compiled.threads import Team
from ..nerve import Nerve
from ..surface.tube import STEP_MM
from ..volume import Floats, Region, Volume
from .clicks import Clicks
from .doubts import doubts_along, parting
from .result import Doubt, DoubtKind, TrackResult
from .route import follow, no_nerve_at
from .search import Search
from .settings import Settings
from .tracts import nearest_points, tract

_LEAST_EVIDENCE = 3.0  # evidence × mm, over the tract. Tubes that are found in noise stay below it
_CLICK_REACH_POINTS = 8
_MOST_RIVALS = 4
# How far behind the best a rival may be, in log odds: to be listed, and to call for a pick.
_LISTED, _DOUBTED = 15.0, 10.0


def run(volume: Volume, clicks: Clicks, settings: Settings, region: Region | None) -> TrackResult:
    """`track`, on clicks that have been checked."""
    with Team(settings.threads) as team:
        search = Search(volume, clicks.points, settings, region, team)
        back, onward = follow(search, clicks)
        nerve, evidence = tract(search, back[0].tips, onward[0].tips, clicks.points, fitted=settings.fit_wall)
        clicked = nearest_points(nerve, clicks.points)
        _check_support(nerve, evidence, clicks, clicked, volume)

        points = np.arange(len(evidence))
        backwards, onwards = points[clicked.min() :: -1], points[clicked.max() :]
        doubts = doubts_along(nerve, backwards, nerve.stop_reasons[0]) + doubts_along(
            nerve, onwards, nerve.stop_reasons[1]
        )
        pairs = [(rival.behind, rival.tips, onward[0].tips, backwards) for rival in back[1:]]
        pairs += [(rival.behind, back[0].tips, rival.tips, onwards) for rival in onward[1:]]
        rivals: list[Nerve] = []
        confidence = nerve.confidence.copy()
        for behind, first, second, outwards in sorted(pairs, key=lambda pair: pair[0])[:_MOST_RIVALS]:
            if behind > _LISTED:
                break
            rival = tract(search, first, second, clicks.points, fitted=False)[0]
            if not all(_leaves(rival, other) for other in (nerve, *rivals)):
                continue
            rivals.append(rival)
            contested = outwards[parting(nerve, outwards, rival) :]
            confidence[contested] = np.minimum(confidence[contested], special.expit(max(behind, 0) / 3))
            if behind < _DOUBTED:
                doubts.append(Doubt(DoubtKind.RIVAL, nerve.centerline[contested[0]]))
    return TrackResult((replace(nerve, confidence=confidence), *rivals), tuple(doubts))


def _leaves(one: Nerve, other: Nerve) -> bool:
    """Whether a tract runs outside another for more than a few millimetres."""
    gaps = curves.distances(one.centerline[::2], other.centerline[::2]) - other.radii[::2]
    return bool((gaps.min(axis=1) > 0.7).sum() * 2 * STEP_MM > 4)


def _check_support(nerve: Nerve, evidence: Floats, clicks: Clicks, clicked: np.ndarray, volume: Volume) -> None:
    """Raise unless the scan shows a nerve, and every click lies on it."""
    # Along thick slices even noise is drawn out into tubes, so each millimetre counts for less.
    voxel_mm = np.linalg.norm(curves.unit(np.gradient(nerve.centerline, axis=0)) @ volume.ijk_to_ras[:3, :3], axis=1)
    if (evidence.clip(min=-0.1) / np.maximum(voxel_mm / 1.2, 1)).sum() * STEP_MM < _LEAST_EVIDENCE:
        raise no_nerve_at("the seeds")
    for name, click, at in zip(clicks.names, clicks.points, clicked, strict=True):
        near = slice(max(at - _CLICK_REACH_POINTS, 0), at + _CLICK_REACH_POINTS + 1)
        widest = np.linalg.norm(nerve.wall[near] - nerve.centerline[near, None], axis=-1).max()
        on_nerve = np.linalg.norm(click - nerve.centerline[at]) < widest + volume.spacing.min()
        in_gap = min(evidence[: at + 1].max(), evidence[at:].max()) > 0.1
        if not on_nerve or not (in_gap or evidence[near].max() > 0):
            raise no_nerve_at(name)
