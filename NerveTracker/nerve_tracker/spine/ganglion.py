"""The dorsal root ganglion: where the network saw one or, failing that, a short swelling outside the sac."""

from typing import NamedTuple

import numpy as np

from .. import curves
from ..nerve import Nerve, Part
from ..volume import Floats

_STEP_MM, _SMOOTH_STEPS = 0.25, 7
_LEAST_DIAMETER_MM = 3.0
_TAPER_MM = 15.0
_WIDER_THAN_NERVE, _WIDER_THAN_FLANKS = 1.2, 1.1
_CUT_WIDER_THAN_NERVE, _CUT_WIDER_THAN_FLANKS = 1.5, 1.02  # with less of a flank in view, it must stand out more
_ROOT_SHARE = 0.9


class Swelling(NamedTuple):
    """Distances along the nerve. The stretch may reach past its ends."""

    middle_mm: float
    stretch_mm: tuple[float, float]
    outwards: bool | None  # whether the nerve runs from its root to the ganglion. None if that cannot be told


def ganglion_of(nerve: Nerve) -> Swelling | None:
    if nerve.by_network:
        within = nerve.arc_mm[nerve.parts == Part.GANGLION]
        inner = nerve.arc_mm[nerve.parts <= Part.RECESS]
        outwards = bool(inner[0] < within[0]) if len(inner) and len(within) else None
        return (
            Swelling(float(within.mean()), (float(within[0]), float(within[-1])), outwards) if len(within) > 2 else None
        )
    from scipy import ndimage

    at = np.linspace(0, nerve.arc_mm[-1], round(nerve.arc_mm[-1] / _STEP_MM) + 2)
    squares = np.interp(at, nerve.arc_mm, nerve.seen * nerve.radii**2)
    radii = np.sqrt(ndimage.uniform_filter1d(squares, _SMOOTH_STEPS, mode="nearest").clip(0))
    if not radii.any():
        return None
    usual, reach = float(np.median(radii[radii > 0])), round(_TAPER_MM / _STEP_MM)
    rising = np.diff(radii, prepend=np.inf, append=np.inf) > 0
    in_sac = np.interp(at, nerve.arc_mm, nerve.parts == Part.SAC) > 0
    peaks = np.flatnonzero(rising[:-1] & ~rising[1:] & (2 * radii >= _LEAST_DIAMETER_MM) & ~in_sac)
    for peak in peaks[np.argsort(-radii[peaks])]:
        top, flanks = radii[peak], [radii[peak::way][:reach] for way in (-1, 1)]
        feet = np.array([flank.min() for flank in flanks])
        cut = len(flanks[feet.argmax()]) < reach
        whole = top >= _WIDER_THAN_NERVE * usual and top >= _WIDER_THAN_FLANKS * feet.max()
        partial = cut and top >= _CUT_WIDER_THAN_NERVE * usual and top >= _CUT_WIDER_THAN_FLANKS * feet.max()
        if (whole or partial) and top >= max(flank.max() for flank in flanks):
            # A foot is no lower than the usual nerve, or a pinch beside the ganglion would lengthen it.
            return _swelling(at, radii, int(peak), np.maximum(feet, min(usual, feet.max())))
    return None


def _swelling(at: Floats, radii: Floats, peak: int, feet: Floats) -> Swelling:
    top = radii[peak]
    middle = float(np.mean(curves.span(at, radii - (0.75 * top + 0.25 * feet.max()), peak)))
    # Where a smooth swelling ends is ill defined, but where it is half as high is not. It is half as long again.
    halves = np.array(curves.span(at, radii - (top + np.where(at < at[peak], *feet)) / 2, peak))
    start, end = (middle + 1.5 * (halves - middle)).tolist()
    # The root is the thinner side, whichever way the nerve was traced and the patient lay.
    before, after = (np.percentile(radii[side], 25) for side in (at <= max(start, 0), at >= min(end, at[-1])))
    outwards = True if before < _ROOT_SHARE * after else False if after < _ROOT_SHARE * before else None
    return Swelling(middle, (start, end), outwards)
