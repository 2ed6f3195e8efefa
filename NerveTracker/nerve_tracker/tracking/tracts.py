"""From a pair of branches to a nerve: its tube, its confidence, and where it ends."""

from dataclasses import replace

import numpy as np
from scipy import ndimage, special

from .. import curves
from ..nerve import Nerve, StopReason
from ..surface import fit_wall
from ..volume import Floats
from .particles import AT_MAX_LENGTH, AT_REGION_EDGE, AT_SCAN_EDGE, GOING, TIP
from .search import Search, Tips
from .start import turned

_STEP_MM = 0.75
_REASONS = {
    GOING: StopReason.LOST,
    AT_SCAN_EDGE: StopReason.SCAN_EDGE,
    AT_REGION_EDGE: StopReason.REGION_EDGE,
    AT_MAX_LENGTH: StopReason.MAX_LENGTH,
}


def chain(back: Tips, onward: Tips) -> Tips:
    """Join two lineages from one root, facing the way of the second. Where a nerve is lost, the look ahead counts."""
    return np.concatenate([turned(_looking_ahead(back)[:0:-1]), _looking_ahead(onward)])


def _looking_ahead(lineage: Tips) -> Tips:
    if lineage["stop"][-1] != GOING:
        return lineage
    last = lineage[-1:].copy()
    last["position"] += last["tangent"] * np.linalg.norm(last["ahead"] - last["position"])
    return np.concatenate([lineage, last])


def as_nerve(search: Search, path: Tips, *, fit: bool) -> tuple[Nerve, Floats]:
    """The nerve along a chain of tips, and the evidence at each of its points."""
    nerve = _rough_tube(path)
    if fit:
        nerve = fit_wall(nerve, search.tiler)
    evidence = _evidence(search, nerve, path)
    S = search.settings
    confidence = np.maximum(special.expit((evidence - S.t_half) / S.t_slope), 0.01)
    confidence[nerve.radii < 0.35 * search.volume.spacing.min()] = 0
    return replace(nerve, confidence=confidence), evidence


def within_bounds(search: Search, nerve: Nerve, evidence: Floats, clicks: Floats) -> tuple[Nerve, Floats]:
    """Cut each end back to the edge of the scan or region, or to where the evidence ends, but not past a click."""
    bounds = [(search.volume.box, StopReason.SCAN_EDGE), (search.region or search.volume.box, StopReason.REGION_EDGE)]
    clicked = np.searchsorted(nerve.arc_mm, curves.nearest(nerve.centerline, clicks)[1])
    count, ends, reasons = len(evidence), [], []
    outwards = np.arange(count)[max(clicked.min() - 1, 0) :: -1], np.arange(count)[min(clicked.max(), count - 1) :]
    for points, reason in zip(outwards, nerve.stop_reasons, strict=True):
        for box, edge in bounds:
            outside = np.flatnonzero(~box.contains(nerve.centerline[points[1:]]))
            if len(outside):
                points, reason = points[: outside[0] + 1], edge
        if reason == StopReason.LOST:
            shown = np.where(nerve.seen[points], evidence[points] - search.settings.t_trim, -0.3)
            points = points[: np.cumsum(shown).argmax() + 1]
        ends.append(points[-1])
        reasons.append(reason)
    kept = slice(ends[0], ends[1] + 1)
    return Nerve(nerve.centerline[kept], nerve.wall[kept], nerve.confidence[kept], (reasons[0], reasons[1])), evidence[kept]


def _rough_tube(path: Tips) -> Nerve:
    axis, place = curves.spline(path["position"], path["tangent"], _STEP_MM)
    u, v = path["normal"], np.cross(path["tangent"], path["normal"])
    # As tensors, ovals can be interpolated without regard to each tip's frame.
    stretch, shear = path["stretch"][:, None], path["shear"][:, None]
    ovals = u[:, :, None] * (stretch * u + shear * v)[:, None] + v[:, :, None] * (shear * u - stretch * v)[:, None]
    radii, ovals = (curves.interpolate(place, np.arange(len(path), dtype=float), at) for at in (path["radius"], ovals))
    circle = Nerve.around(axis, radii)
    wall = circle.wall + (circle.wall - axis[:, None]) @ ovals
    return Nerve(axis, wall, circle.confidence, (_REASONS[path["stop"][0]], _REASONS[path["stop"][-1]]))


def _evidence(search: Search, nerve: Nerve, path: Tips) -> Floats:
    """Score the whole tract again: a short particle at each point, against what the lineage expected there."""
    probes = path[np.linalg.norm(nerve.centerline[:, None] - path["position"], axis=-1).argmin(axis=1)].astype(TIP)
    probes["position"], probes["radius"] = nerve.centerline, np.maximum(search.settings.t_shrink * nerve.radii, 0.3)
    probes["tangent"], probes["normal"], binormal = curves.frames(nerve.centerline)
    spokes = nerve.wall - nerve.centerline[:, None]
    points = (spokes * (probes["normal"] + 1j * binormal)[:, None]).sum(axis=-1)
    oval = (points**2).sum(axis=1) / (2 * (np.abs(points) ** 2).sum(axis=1) + 1e-12)
    probes["stretch"], probes["shear"] = oval.real, oval.imag
    probes["growth"] = np.gradient(np.log(probes["radius"]), nerve.arc_mm)
    probes["leg"] = 0.8
    return np.asarray(ndimage.gaussian_filter1d(search.weigh(probes), 1.0, mode="nearest"))
