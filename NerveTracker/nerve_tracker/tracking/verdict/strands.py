"""Whether a tube that the thesis's terms found in a fine scan is a root, a strand of one, or more than one."""

import numpy as np
from numpy.typing import NDArray

from ... import curves
from ...evidence.root_map import Sight
from ...nerve import Nerve, Part
from ...series import Series
from ...spine.parts import WIDEST_FASCICLE_MM
from ...volume import Floats
from ..result import Doubt, DoubtKind, TrackResult
from .tracts import apart, nearest_points

_AT_SEED_MM, _NEAR_MM = 15.0, 25.0
_FASCICLE_SHARE, _BUNDLE_SHARE = 0.65, 1.6  # of the network's radius
_THINNEST_SLEEVE_MM = 3.8
_SHARED_COURSE = 0.75
_WAVERING = 0.12  # of the radius
_FLUID_IN_CORE = 0.2  # of the contrast
PARTING_PIXEL_MM = 0.8
"""Larger ones do not part fascicles."""


def is_bundle(tube: Nerve, seeds: Floats, sights: list[Sight]) -> bool:
    """Whether at a seed it is a root's sleeve, or the sac."""
    pairs = zip(tube.radii[nearest_points(tube, seeds)], sights, strict=True)
    return any(
        sight.on_root and sight.by_cauda and radius > max(_BUNDLE_SHARE * sight.radius_mm, _THINNEST_SLEEVE_MM / 2)
        for radius, sight in pairs
    )


def may_be_strand(tube: TrackResult, seeds: Floats, sights: list[Sight]) -> bool:
    """Whether it is as thin as a fascicle for longer than a pinch, or wavers as one does that passes between them."""
    for seed, sight in zip(seeds, sights, strict=True):
        radii = tube.nerve.radii[_within(_AT_SEED_MM, tube.nerve, seed[None]) & tube.nerve.seen]
        if sight.on_root and sight.by_cauda and len(radii):
            usual = np.median(radii)
            thin = np.percentile(radii, 20) if tube.needs_pick else usual
            if thin < min(_FASCICLE_SHARE * sight.radius_mm, WIDEST_FASCICLE_MM / 2):
                return True
            if tube.needs_pick and 2 * usual < _THINNEST_SLEEVE_MM and np.log(radii).std() > _WAVERING:
                return True
    return False


def root_or_strand(root: TrackResult, tube: TrackResult, slabs: Series, seeds: Floats) -> TrackResult:
    """The root, if it is in strands. Otherwise the tube, with the root as its rival if the two part."""
    if _holds_fluid(root.nerve, slabs, seeds):
        return root
    if (outside := apart(tube.nerve, root.nerve)).mean() < 1 - _SHARED_COURSE:
        return tube
    parting = tube.nerve.centerline[np.diff(outside).argmax()]
    return TrackResult((*tube.candidates[:4], root.nerve), tube.doubts or (Doubt(DoubtKind.RIVAL, parting),))


def _holds_fluid(root: Nerve, slabs: Series, seeds: Floats) -> bool:
    """Between its fascicles, on its axis. A solid root has none there, even among others."""
    own = _within(_NEAR_MM, root, seeds) & (root.parts <= Part.RECESS)
    axis = root.centerline[own, None]
    rings = axis + np.array([0, 0.3, 0.6, 0.9, 1.6])[:, None, None, None] * (root.wall[own, ::2] - axis)
    values = slabs.sample(rings.reshape(-1, 3)).reshape(5, -1)
    if not np.isfinite(values).any(axis=1).all():
        return False
    (low, high), core, outside = np.nanpercentile(values, [3, 95]), np.nanmedian(values[0]), np.nanmean(values[-1])
    return bool((core - low if outside > core else high - core) > _FLUID_IN_CORE * (high - low))


def _within(reach_mm: float, nerve: Nerve, seeds: Floats) -> NDArray[np.bool_]:
    return np.asarray(curves.distances(nerve.centerline, seeds).min(axis=1) < reach_mm)
