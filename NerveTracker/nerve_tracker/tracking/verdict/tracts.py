"""From a pair of lineages to a tube, and where that ends."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import curves
from ...nerve import Nerve, StopReason
from ...surface.tube import STEP_MM
from ...volume import Floats
from ..search.branches import Branch
from ..search.sampler import Search, Tips
from ..search.start import turned
from ..search.tips import AT_MAX_LENGTH, AT_REGION_EDGE, AT_SCAN_EDGE, GOING, JOINED

_REASONS = {
    GOING: StopReason.LOST,
    AT_SCAN_EDGE: StopReason.SCAN_EDGE,
    AT_REGION_EDGE: StopReason.REGION_EDGE,
    JOINED: StopReason.JOINS,
    AT_MAX_LENGTH: StopReason.MAX_LENGTH,
}
_FORGIVEN = 0.6  # evidence × mm: a tract that reaches an edge is cut back only if its end loses more than this
_MOST_RIVALS = 4
_LISTED = 15.0  # log odds behind the best


class Tract(NamedTuple):
    """A nerve, the evidence at its points, and by what log odds it is `behind` the best."""

    nerve: Nerve
    evidence: Floats
    behind: float = 0.0


def ways(back: list[Branch], onward: list[Branch]) -> Iterator[tuple[Tips, Tips, float]]:
    """The best pair of lineages, and then those that take another branch at one end, with how far behind they are."""
    others = [(branch.tips, onward[0].tips, branch.behind) for branch in back[1:]]
    others += [(back[0].tips, branch.tips, branch.behind) for branch in onward[1:]]
    yield back[0].tips, onward[0].tips, 0.0
    yield from (way for way in sorted(others, key=lambda way: way[2])[:_MOST_RIVALS] if way[2] < _LISTED)


def apart(one: Nerve, other: Nerve) -> NDArray[np.bool_]:
    """Which points of one tract lie outside another."""
    return np.asarray((curves.distances(one.centerline, other.centerline[::2]) - other.radii[::2]).min(axis=1) > 0.7)


def distinct(tracts: list[Tract]) -> list[Tract]:
    """Those that run outside all before them for more than a few millimetres."""
    kept = tracts[:1]
    for tract in tracts[1:]:
        if all(apart(tract.nerve, other.nerve).sum() * STEP_MM > 4 for other in kept):
            kept.append(tract)
    return kept


def nearest_points(nerve: Nerve, points: Floats) -> NDArray[np.intp]:
    """For each point, the index of the nearest on the centerline."""
    return np.asarray(curves.distances(points, nerve.centerline).argmin(axis=1))


def cut_to_evidence(
    search: Search, nerve: Nerve, shown: Floats, clicks: Floats
) -> tuple[slice, tuple[StopReason, StopReason]]:
    """The points of a tract that are in bounds and borne out, and why it ends there."""
    clicked, points = nearest_points(nerve, clicks), np.arange(len(shown))
    first, first_reason = _end(search, nerve, shown, points[max(clicked.min() - 1, 0) :: -1], nerve.stop_reasons[0])
    last, last_reason = _end(search, nerve, shown, points[max(clicked.max(), 1) :], nerve.stop_reasons[1])
    return slice(first, last + 1), (first_reason, last_reason)


def rough_tube(back: Tips, onward: Tips) -> tuple[Nerve, Tips]:
    """The oval tube along two lineages from one root, running the way of the second, and their tips in that order."""
    path = np.concatenate([turned(_looking_ahead(back)[:0:-1]), _looking_ahead(onward)])
    axis, place = curves.spline(path["position"], path["tangent"], STEP_MM)
    u, v = path["normal"], np.cross(path["tangent"], path["normal"])
    # As tensors, ovals can be interpolated without regard to each tip's frame.
    stretch, shear = path["stretch"][:, None], path["shear"][:, None]
    ovals = u[:, :, None] * (stretch * u + shear * v)[:, None] + v[:, :, None] * (shear * u - stretch * v)[:, None]
    radii, ovals = (curves.interpolate(place, np.arange(len(path), dtype=float), at) for at in (path["radius"], ovals))
    circle = Nerve.around(axis, radii)
    wall = circle.wall + (circle.wall - axis[:, None]) @ ovals
    return Nerve(axis, wall, circle.confidence, (_REASONS[path["stop"][0]], _REASONS[path["stop"][-1]])), path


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
