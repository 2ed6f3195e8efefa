"""Whole tracts are scored again (thesis chapter 5): how well the scan shows the final tube at each of its points."""

from dataclasses import replace

import numpy as np
from scipy import ndimage, special

from .. import curves
from ..nerve import Nerve
from ..volume import Floats
from .search import Search, Tips

_PROBE_LEG_MM = 0.8
_PROBE_WIDTHS = np.array([[0.88], [1.1]])  # a contrast shows best just inside the wall, a texture just outside
_THINNEST_SEEN_VOXELS = 0.35
_FLANK_POINTS = 20
_ABSENT = (-0.34, -0.24)  # evidence. A root that is only hidden among its neighbours stays above this
_THREAD_MM = 0.03
_LEAST_CONFIDENCE = 0.01  # 0 would say that the scan shows something else there


def evidence_along(search: Search, nerve: Nerve, path: Tips) -> Floats:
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


def thinned_where_absent(nerve: Nerve, evidence: Floats) -> Nerve:
    """Shrink the tube to a thread where it is filled with something else. A smooth wall would paper over the gap."""
    share = np.interp(evidence, _ABSENT, (0, 1))
    scale = np.clip(_THREAD_MM / nerve.radii, share, 1)[:, None, None]
    return replace(nerve, wall=nerve.centerline[:, None] + (nerve.wall - nerve.centerline[:, None]) * scale)


def confidence_from(search: Search, evidence: Floats, nerve: Nerve) -> Floats:
    """From 0 to 1. A dip between two clear stretches counts as weak too: that is how a jump to a neighbour looks."""
    radii, padded = nerve.radii, np.pad(evidence, _FLANK_POINTS, mode="edge")
    highest = np.lib.stride_tricks.sliding_window_view(padded, _FLANK_POINTS + 1).max(axis=1)
    flanks = np.minimum(highest[:-_FLANK_POINTS], highest[_FLANK_POINTS:]).clip(min=0)
    confidence = special.expit((evidence - flanks**2 + 0.07) / 0.04).clip(min=_LEAST_CONFIDENCE)
    confidence[2 * radii > 0.99 * search.settings.max_diameter_mm] *= 0.3  # the limit, not the scan, put the wall there
    confidence[search.slabs.between(nerve.centerline)] = _LEAST_CONFIDENCE
    return np.where(radii < _THINNEST_SEEN_VOXELS * search.slabs.spacing.min(), 0.0, confidence)
