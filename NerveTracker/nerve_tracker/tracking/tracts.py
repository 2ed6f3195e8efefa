"""From a pair of branches to a nerve: its tube, and where it ends."""

from dataclasses import replace

import numpy as np

from .. import curves
from ..nerve import Nerve, StopReason
from ..surface import fit_wall
from ..surface.tube import STEP_MM
from ..volume import Floats
from .confidence import confidence_from, evidence_along, thinned_where_absent
from .learned import agrees, widened
from .particles import AT_MAX_LENGTH, AT_REGION_EDGE, AT_SCAN_EDGE, GOING, JOINED
from .search import Search, Tips
from .start import turned

_REASONS = {
    GOING: StopReason.LOST,
    AT_SCAN_EDGE: StopReason.SCAN_EDGE,
    AT_REGION_EDGE: StopReason.REGION_EDGE,
    JOINED: StopReason.JOINS,
    AT_MAX_LENGTH: StopReason.MAX_LENGTH,
}
_UNSEEN_EVIDENCE = -0.3
_FORGIVEN = 0.6  # evidence × mm: a tract that reaches an edge is cut back only if its end loses more than this


def tract(search: Search, back: Tips, onward: Tips, clicks: Floats, *, fitted: bool) -> tuple[Nerve, Floats]:
    """The nerve along two lineages from one root, running the way of the second, and the evidence at its points."""
    path = np.concatenate([turned(_looking_ahead(back)[:0:-1]), _looking_ahead(onward)])
    nerve = rough_tube(path)
    if search.maps:
        nerve = widened(nerve, search.maps)
    if fitted:
        walled = fit_wall(nerve, search.scan_tiler, search.settings.max_diameter_mm)
        nerve = walled if not search.maps or agrees(walled, nerve) else nerve
    evidence = evidence_along(search, nerve, path)
    nerve = thinned_where_absent(nerve, evidence)
    nerve = replace(nerve, confidence=confidence_from(search, evidence, nerve))

    clicked = nearest_points(nerve, clicks)
    points, shown = np.arange(len(evidence)), np.where(nerve.seen, evidence, _UNSEEN_EVIDENCE)
    first, first_reason = _end(search, nerve, shown, points[max(clicked.min() - 1, 0) :: -1], nerve.stop_reasons[0])
    last, last_reason = _end(search, nerve, shown, points[max(clicked.max(), 1) :], nerve.stop_reasons[1])
    kept = slice(first, last + 1)
    reasons = (first_reason, last_reason)
    return Nerve(nerve.centerline[kept], nerve.wall[kept], nerve.confidence[kept], reasons), evidence[kept]


def nearest_points(nerve: Nerve, clicks: Floats) -> np.ndarray:
    """For each click, the index of the nearest point of the centerline."""
    return np.asarray(curves.distances(clicks, nerve.centerline).argmin(axis=1))


def rough_tube(path: Tips) -> Nerve:
    """The oval tube through tips that all face the same way."""
    axis, place = curves.spline(path["position"], path["tangent"], STEP_MM)
    u, v = path["normal"], np.cross(path["tangent"], path["normal"])
    # As tensors, ovals can be interpolated without regard to each tip's frame.
    stretch, shear = path["stretch"][:, None], path["shear"][:, None]
    ovals = u[:, :, None] * (stretch * u + shear * v)[:, None] + v[:, :, None] * (shear * u - stretch * v)[:, None]
    radii, ovals = (curves.interpolate(place, np.arange(len(path), dtype=float), at) for at in (path["radius"], ovals))
    circle = Nerve.around(axis, radii)
    wall = circle.wall + (circle.wall - axis[:, None]) @ ovals
    return Nerve(axis, wall, circle.confidence, (_REASONS[path["stop"][0]], _REASONS[path["stop"][-1]]))


def _looking_ahead(lineage: Tips) -> Tips:
    """Where a nerve is lost, it may still run through the rest of the last particle, and a little beyond."""
    if lineage["stop"][-1] != GOING:
        return lineage
    last = lineage[-1:].copy()
    last["position"] += last["tangent"] * (np.linalg.norm(last["ahead"] - last["position"]) + 3)
    return np.concatenate([lineage, last])


def _end(
    search: Search, nerve: Nerve, evidence: Floats, points: np.ndarray, reason: StopReason
) -> tuple[int, StopReason]:
    """The last of the `points`, which run outwards from a click, that is in bounds and borne out."""
    bounds = [(search.slabs.spans, StopReason.SCAN_EDGE)]
    bounds += [(search.region.contains, StopReason.REGION_EDGE)] if search.region else []
    for contains, edge in bounds:
        outside = np.flatnonzero(~contains(nerve.centerline[points[1:]]))
        if len(outside):
            points, reason = points[: outside[0] + 1], edge
    within = np.abs(nerve.arc_mm[points] - nerve.arc_mm[points[0]]) <= search.settings.max_length_mm
    if not within.all():
        points, reason = points[within], StopReason.MAX_LENGTH
    earned = np.cumsum(evidence[points]) * STEP_MM
    if reason == StopReason.LOST or earned[-1] < earned.max() - _FORGIVEN:
        points, reason = points[: earned.argmax() + 1], StopReason.LOST
    # A gap is drawn only where the nerve is found again beyond it.
    return int(points[np.flatnonzero(~search.slabs.between(nerve.centerline[points])).max(initial=0)]), reason
