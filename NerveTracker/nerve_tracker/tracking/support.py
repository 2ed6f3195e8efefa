"""The last check of a tract: the scan shows a nerve, and every click lies on it."""

import numpy as np

from .. import curves
from ..nerve import Nerve
from ..series import Series
from ..surface.tube import STEP_MM
from ..volume import Floats
from .clicks import Clicks
from .route import no_nerve_at

_LEAST_EVIDENCE = 2.6  # evidence × mm, around the clicks. Tubes that are found in noise stay below it
_AROUND_MM = 50.0
_FOUND_IN_NOISE = 0.02  # a long search gathers this much evidence anywhere
_HALTING_LOSS = 0.6  # evidence × mm
_NEAR_POINTS = 8
_DISTANT_MM = 15.0  # three of the thickest routine slices


def check_support(
    nerve: Nerve, evidence: Floats, clicks: Clicks, clicked: np.ndarray, slabs: Series, *, learned: bool
) -> None:
    """Raise `NoNerveError` if not. `clicked` holds the point of the nerve that is nearest to each click."""
    # Along thick slices even noise is drawn out into tubes, so each millimetre counts for less.
    tangents = curves.unit(np.gradient(nerve.centerline, axis=0))[:, None]
    voxel_mm = np.linalg.norm(tangents @ slabs.voxel_edges_at(nerve.centerline), axis=(1, 2))
    # Neither this nor what follows holds between distant clicks, where the search was not free to choose its streak.
    free = np.ones(len(evidence), bool)
    free[clicked.min() : clicked.max()] = np.ptp(nerve.arc_mm[clicked]) < _DISTANT_MM
    shown = evidence.clip(min=-0.1) / np.maximum(free * (not learned) * voxel_mm / 1.2, 1) * STEP_MM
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
