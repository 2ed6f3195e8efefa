"""The verdict on a tube of one shade. Whole tracts are scored again, as in the thesis's chapter 5."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from ... import curves, fitted
from ...nerve import Nerve
from ...series import Series
from ...spine.ganglion import ganglion_of
from ...surface import fit_wall, unthinned
from ...surface.tube import STEP_MM
from ...volume import Floats
from ..clicks import Clicks
from ..result import TrackResult
from ..search.route import follow, no_nerve_at
from ..search.sampler import Search, Tips
from .confidence import LEAST_CONFIDENCE, contested, with_confidence
from .doubts import doubts_along
from .tracts import Tract, cut_to_evidence, distinct, nearest_points, rough_tube, ways

_DOUBTED = 10.0  # log odds: a rival that is less far behind calls for a pick
_PROBE_LEG_MM = 0.8
_PROBE_WIDTHS = np.array([[0.88], [1.1]])  # a contrast shows best just inside the wall, a texture just outside
_THINNEST_SEEN_VOXELS = 0.35
_FLANK_POINTS = 20
_ABSENT = (-0.34, -0.24)  # evidence. A root that is only hidden among its neighbours stays above this
_UNSEEN_EVIDENCE = -0.3
_THREAD_MM = 0.03
_LEAST_EVIDENCE = 2.6  # evidence × mm, around the clicks. Tubes that are found in noise stay below it
_AROUND_MM = 50.0
_FOUND_IN_NOISE = 0.02  # a long search gathers this much evidence anywhere
_HALTING_LOSS = 0.6  # evidence × mm
_NEAR_POINTS = 8
_DISTANT_MM = 15.0  # three of the thickest routine slices


def trace_tube(search: Search, clicks: Clicks) -> TrackResult:
    """Only the best tract has its wall fitted."""
    found = [_tract(search, *way, clicks.points, n == 0) for n, way in enumerate(ways(*follow(search, clicks)))]
    _check_support(found[0].nerve, found[0].evidence, clicks, search.slabs)
    best, *rivals = tracts = [one._replace(evidence=_log_odds(one.evidence)) for one in distinct(found)]
    nerve, *others = with_confidence(tracts, clicks.points, fitted.TUBE_CONFIDENCE)
    # There the limit or a guess put the wall, and not the scan.
    unfounded = (2 * nerve.radii > 0.99 * search.settings.max_diameter_mm) | search.slabs.between(nerve.centerline)
    unfounded |= 2 * nerve.radii < search.tiler.hidden_mm
    nerve = replace(nerve, confidence=np.where(unfounded & nerve.seen, LEAST_CONFIDENCE, nerve.confidence))
    faint = ndimage.binary_opening(best.evidence < 0, np.ones(2)) | unfounded
    rivalled = contested(best, [rival for rival in rivals if rival.behind < _DOUBTED]) > 0
    return TrackResult((nerve, *others), tuple(doubts_along(nerve, clicks, _wanted_mm(nerve), faint, rivalled)))


def _tract(search: Search, back: Tips, onward: Tips, behind: float, clicks: Floats, best: bool) -> Tract:
    nerve, path = rough_tube(back, onward)
    if best and search.settings.fit_wall:
        nerve = fit_wall(nerve, search.tiler, search.settings.max_diameter_mm)
    evidence = _evidence_along(search, nerve, path)
    nerve = unthinned(nerve, search.slabs) if best and search.settings.fit_wall else nerve
    # Where the tube is filled with something else it shrinks to a thread. A smooth wall would paper over the gap.
    scale = np.clip(_THREAD_MM / nerve.radii, np.interp(evidence, _ABSENT, (0, 1)), 1)[:, None, None]
    nerve = replace(nerve, wall=nerve.centerline[:, None] + (nerve.wall - nerve.centerline[:, None]) * scale)
    seen = nerve.radii >= _THINNEST_SEEN_VOXELS * search.slabs.spacing.min()
    kept, reasons = cut_to_evidence(search, nerve, np.where(seen, evidence, _UNSEEN_EVIDENCE), clicks)
    return Tract(replace(nerve, confidence=seen.astype(float)).taken(kept, reasons), evidence[kept], behind)


def _log_odds(evidence: Floats) -> Floats:
    """A dip between two clear stretches counts as faint too: that is how a jump to a neighbour looks."""
    padded = np.pad(evidence, _FLANK_POINTS, mode="edge")
    highest = np.lib.stride_tricks.sliding_window_view(padded, _FLANK_POINTS + 1).max(axis=1)
    flanks = np.minimum(highest[:-_FLANK_POINTS], highest[_FLANK_POINTS:]).clip(min=0)
    return np.asarray(((evidence - flanks**2 + 0.07) / 0.04).clip(-4, 6))


def _wanted_mm(nerve: Nerve) -> tuple[float, float]:
    """All of a nerve, but for what lies beyond its ganglion, where it is expected to fade."""
    found = ganglion_of(nerve)
    if found is None or found.outwards is None:
        return -np.inf, np.inf
    return (-np.inf, found.stretch_mm[1]) if found.outwards else (found.stretch_mm[0], np.inf)


def _evidence_along(search: Search, nerve: Nerve, path: Tips) -> Floats:
    """Weigh a short particle at each point, against what the lineage expected to see there."""
    probes = path[curves.distances(nerve.centerline, path["position"]).argmin(axis=1)]
    probes["position"], radii = nerve.centerline, np.maximum(nerve.radii, 0.3)
    probes["tangent"], probes["normal"], binormal = curves.frames(nerve.centerline)
    points = ((nerve.wall - nerve.centerline[:, None]) @ (probes["normal"] + 1j * binormal)[..., None])[..., 0]
    oval = (points**2).sum(axis=1) / (2 * (np.abs(points) ** 2).sum(axis=1) + 1e-12)
    probes["stretch"], probes["shear"] = oval.real, oval.imag
    probes["growth"], probes["leg"] = np.gradient(np.log(radii), nerve.arc_mm), _PROBE_LEG_MM
    probes["usual_radius"] = np.minimum(probes["usual_radius"], 1.5 * radii)  # the fit has vouched for its width
    tries = np.stack([probes, probes])
    tries["radius"] = _PROBE_WIDTHS * radii
    evidence = search.weigh(tries.ravel()).reshape(tries.shape)
    return np.asarray(ndimage.gaussian_filter1d(evidence, 1.5, mode="nearest").max(axis=0))


def _check_support(nerve: Nerve, evidence: Floats, clicks: Clicks, slabs: Series) -> None:
    """Raise `NoNerveError` unless the scan shows a nerve, and every click lies on it."""
    clicked = nearest_points(nerve, clicks.points)
    # Along thick slices even noise is drawn out into tubes, so each millimetre counts for less.
    tangents = curves.unit(np.gradient(nerve.centerline, axis=0))[:, None]
    voxel_mm = np.linalg.norm(tangents @ slabs.voxel_edges_at(nerve.centerline), axis=(1, 2))
    # Neither this nor what follows holds between distant clicks, where the search was not free to choose its streak.
    free = np.ones(len(evidence), bool)
    free[clicked.min() : clicked.max()] = np.ptp(nerve.arc_mm[clicked]) < _DISTANT_MM
    shown = evidence.clip(min=-0.1) / np.maximum(free * voxel_mm / 1.2, 1) * STEP_MM
    around = np.abs(nerve.arc_mm[:, None] - nerve.arc_mm[clicked]).min(axis=1) < _AROUND_MM
    # So does whatever lies beyond a gap: that may be the one streak in all the noise that looks like a tube.
    lost = np.cumsum(-shown.clip(max=0))
    heed = np.exp(-1.0 * free * np.abs(lost[:, None] - lost[clicked]).min(axis=1) / _HALTING_LOSS).clip(min=0.25)
    if (heed * (shown - _FOUND_IN_NOISE * STEP_MM))[around].sum() < _LEAST_EVIDENCE:
        raise no_nerve_at("the seeds")
    for name, click, at in zip(clicks.names, clicks.points, clicked, strict=True):
        near = slice(max(at - _NEAR_POINTS, 0), at + _NEAR_POINTS + 1)
        offset = click - nerve.centerline[at]
        # In a pinch the click cannot hit the thread, so the width nearby counts too.
        reach = max(
            ((nerve.wall[at] - nerve.centerline[at]) @ curves.unit(offset)).max(), min(nerve.radii[near].max(), 2)
        )
        on_nerve = np.linalg.norm(offset) < 0.9 * reach + max(slabs.spacing.min(), 0.7)
        in_gap = min(evidence[: at + 1].max(), evidence[at:].max()) > 0.1 or slabs.between(click)
        # A stub that leaves the nerve for a click beside it has the nerve nearby, but nothing at the click.
        here = max(int(voxel_mm[at] / STEP_MM), 2)  # a click is placed no better than its slice
        shown_here = evidence[near].max() > 0 and evidence[max(at - here, 0) : at + here + 1].max() > -0.1
        if not (on_nerve and (in_gap or shown_here)):
            raise no_nerve_at(name)
