"""The verdict on a root that is followed in the network's map: its parts and width, and what is in doubt."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ... import fitted
from ...evidence.learned import NEUTRAL
from ...nerve import Nerve, Part, StopReason
from ...spine.midline import across_midline
from ...spine.parts import WIDEST_FASCICLE_MM, parts_along
from ...surface import fit_wall, unthinned
from ...surface.tube import STEP_MM, smooth
from ...volume import Floats
from ..clicks import Clicks
from ..result import TrackResult
from ..search.route import follow, no_nerve_at
from ..search.sampler import Search, Tips
from .confidence import LEAST_CONFIDENCE, contested, with_confidence
from .doubts import doubts_along
from .tracts import Tract, cut_to_evidence, distinct, nearest_points, rough_tube, ways

_SMOOTH_MM = 2.0  # about half the step between routine slices
_AROUND_MM, _LEAST_EVIDENCE = 15.0, 12.0  # log odds × mm, about the clicks
_WANTED_IN_SAC_MM = 40.0  # a little over a level. Higher up, a root is one of many in the cauda
_CHOSEN_IN_SAC_MM = 12.0  # a click this far above the dura says how much the user wants
_SURE, _UNLIKELY = 0.8, 0.3
_EVEN, _ALIKE = 0.7, (0.5, 1.3)


def trace_root(search: Search, clicks: Clicks) -> TrackResult:
    """Past the stretch that is wanted, nothing is shown that is likely to be wrong."""
    best, *rivals = tracts = distinct([_tract(search, *way, clicks.points) for way in ways(*follow(search, clicks))])
    arc, clicked = best.nerve.arc_mm, nearest_points(best.nerve, clicks.points)
    if best.evidence[np.abs(arc[:, None] - arc[clicked]).min(axis=1) < _AROUND_MM].sum() * STEP_MM < _LEAST_EVIDENCE:
        raise no_nerve_at("the seeds")
    nerve, *others = with_confidence(tracts, clicks.points, fitted.ROOT_CONFIDENCE)
    astray = across_midline(nerve, search.root_map.cauda)
    nerve = replace(nerve, confidence=np.where(astray, LEAST_CONFIDENCE, nerve.confidence))
    wanted_mm, weak = _wanted_mm(nerve, clicked), nerve.confidence < _SURE
    doubts = doubts_along(nerve, clicks, wanted_mm, weak, weak & (contested(best, rivals) > _UNLIKELY))
    nerve = _likely(nerve, *wanted_mm)
    nerve = _walled(search, nerve) if search.settings.fit_wall and _is_of_one_shade(search, nerve) else nerve
    return TrackResult((nerve, *(others if doubts else ())), tuple(doubts))


def _likely(nerve: Nerve, first_mm: float, last_mm: float) -> Nerve:
    """As far each way from a stretch as it is not unlikely."""
    unlikely, (head, tail), count = np.flatnonzero(nerve.confidence < _UNLIKELY), nerve.stop_reasons, len(nerve.radii)
    start = unlikely[nerve.arc_mm[unlikely] < first_mm].max(initial=-1) + 1
    stop = unlikely[nerve.arc_mm[unlikely] > last_mm].min(initial=count)
    reasons = StopReason.LOST if start else head, StopReason.LOST if stop < count else tail
    return nerve.taken(slice(start, stop), reasons) if stop > start + 1 else nerve


def _tract(search: Search, back: Tips, onward: Tips, behind: float, clicks: Floats) -> Tract:
    """A round tube, as wide as the network says where it sees the root, and evenly between such places."""
    axis = rough_tube(back, onward)[0]
    cells = search.root_map.at(axis.centerline)
    log_odds = cells["log_centre"][:, 0].astype(float) - NEUTRAL
    kept, reasons = cut_to_evidence(search, axis, log_odds / 10, clicks)
    line, cells, log_odds = axis.centerline[kept], cells[kept], log_odds[kept]
    weights = np.exp(log_odds) * (cells["radius"] > 0)
    way = 1 if weights @ (cells["direction"] * np.gradient(line, axis=0)).sum(axis=1) > 0 else -1
    parts = parts_along(cells["part"][::way], weights[::way])[::way]
    known = np.flatnonzero(weights >= min(1, weights.max()))
    radii = smooth(np.interp(np.arange(len(line)), known, cells["radius"][known]), _SMOOTH_MM)
    nerve = Nerve.around(line, radii.clip(0.25, search.settings.max_diameter_mm / 2))
    return Tract(replace(nerve, stop_reasons=reasons, parts=parts), smooth(log_odds, _SMOOTH_MM), behind)


def _wanted_mm(nerve: Nerve, clicked: NDArray[np.intp]) -> tuple[float, float]:
    """From a level above the dura, or a click in the sac, to the ganglion. It runs past an end that falls short."""
    outwards = (
        nerve.parts[-1] > nerve.parts[0] if np.ptp(nerve.parts) else nerve.centerline[-1, 2] < nerve.centerline[0, 2]
    )
    arc = nerve.arc_mm * (1 if outwards else -1)
    leaves, ganglion = arc[nerve.parts == Part.SAC].max(initial=arc.min()), arc[nerve.parts == Part.GANGLION]
    first = arc[clicked].min() if leaves - arc[clicked].min() > _CHOSEN_IN_SAC_MM else leaves - _WANTED_IN_SAC_MM
    last = max(arc[clicked].max(), ganglion.mean() if len(ganglion) else np.inf)
    return (first, last) if outwards else (-last, -first)


def _is_of_one_shade(search: Search, nerve: Nerve) -> bool:
    """Whether in most sections the inside is even, against its step to the outside. Several fascicles are not."""
    spokes = (nerve.wall - nerve.centerline[:, None])[::4, ::4]
    rings = nerve.centerline[::4, None] + np.array([0.4, 1.5])[:, None, None, None] * spokes
    inside, outside = search.slabs.sample(rings.reshape(-1, 3)).reshape(rings.shape[:3])
    return bool(np.mean(inside.std(axis=1) < _EVEN * np.abs(outside.mean(axis=1) - inside.mean(axis=1))) > 0.5)


def _walled(search: Search, estimate: Nerve) -> Nerve:
    """With its fitted wall, unless that has shrunk to a fascicle or strayed far from the network's width."""
    walled = fit_wall(estimate, search.tiler, search.settings.max_diameter_mm)
    beside = nearest_points(estimate, walled.centerline)
    low, high = np.percentile(walled.radii / estimate.radii[beside], [10, 90])
    if 2 * np.percentile(walled.radii, 10) < WIDEST_FASCICLE_MM or not _ALIKE[0] < low < high < _ALIKE[1]:
        return estimate
    return replace(
        unthinned(walled, search.slabs), confidence=estimate.confidence[beside], parts=estimate.parts[beside]
    )
