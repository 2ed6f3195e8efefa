"""The dorsal root ganglion: a short swelling, from which the nerve tapers both ways."""

from dataclasses import dataclass

import numpy as np

from .. import curves
from ..nerve import Nerve
from ..volume import Floats
from .calibre import STEP_MM, even_areas, span
from .marks import Mark, Marks, Stretch
from .profile import Profile

_LEAST_DIAMETER_MM = 3.0
_TAPER_MM = 15.0
_WIDER_THAN_NERVE, _WIDER_THAN_FLANKS = 1.2, 1.1
_CUT_WIDER_THAN_NERVE, _CUT_WIDER_THAN_FLANKS = 1.5, 1.02  # with less of a flank in view, it must stand out more


@dataclass(frozen=True, eq=False)
class Ganglion:
    """`center` (RAS) is the middle of its widest part, `at_mm` along the nerve. `width_mm` is its greatest width.

    `nerve` is its stretch as a tube of its own: `nerve.mask(volume)` makes a segment of it.
    """

    center: Floats
    at_mm: float
    stretch_mm: Stretch
    width_mm: float
    volume_mm3: float
    marks: Marks
    nerve: Nerve

    @property
    def length_mm(self) -> float:
        return self.stretch_mm[1] - self.stretch_mm[0]


def find_ganglion(nerve: Nerve, profile: Profile) -> Ganglion | None:
    at, areas = even_areas(profile)
    if not areas.any():
        return None
    radii, reach = np.sqrt(areas / np.pi), round(_TAPER_MM / STEP_MM)
    usual = float(np.median(radii[radii > 0]))
    rising = np.diff(radii, prepend=np.inf, append=np.inf) > 0
    peaks = np.flatnonzero(rising[:-1] & ~rising[1:] & (2 * radii >= _LEAST_DIAMETER_MM))
    for peak in peaks[np.argsort(-radii[peaks])]:
        top, flanks = radii[peak], [radii[peak::way][:reach] for way in (-1, 1)]
        feet = np.array([flank.min() for flank in flanks])
        cut = len(flanks[feet.argmax()]) < reach
        whole = top >= _WIDER_THAN_NERVE * usual and top >= _WIDER_THAN_FLANKS * feet.max()
        partial = cut and top >= _CUT_WIDER_THAN_NERVE * usual and top >= _CUT_WIDER_THAN_FLANKS * feet.max()
        if (whole or partial) and top >= max(flank.max() for flank in flanks):
            # A foot is no lower than the usual nerve, or a pinch beside the ganglion would lengthen it.
            return _ganglion(nerve, profile, at, radii, int(peak), np.maximum(feet, min(usual, feet.max())))
    return None


def _ganglion(nerve: Nerve, profile: Profile, at: Floats, radii: Floats, peak: int, feet: Floats) -> Ganglion:
    top = radii[peak]
    middle = float(np.mean(span(at, radii - (0.75 * top + 0.25 * feet.max()), peak)))
    # Where a smooth swelling ends is ill defined, but where it is half as high is not. It is half as long again.
    halves = np.array(span(at, radii - (top + np.where(at < at[peak], *feet)) / 2, peak))
    start, end = middle + 1.5 * (halves - middle)
    cut = start < 1 or end > at[-1] - 1
    stretch = (max(float(start), 0.0), min(float(end), float(at[-1])))
    first, last = np.searchsorted(profile.at_mm, stretch).clip(1, len(profile.at_mm) - 1)
    return Ganglion(
        center=curves.interpolate(middle, nerve.arc_mm, nerve.centerline),
        at_mm=middle,
        stretch_mm=stretch,
        width_mm=float(np.nan_to_num(profile.greatest_width_mm[first - 1 : last + 1]).max()),
        volume_mm3=profile.volume_mm3(stretch),
        marks=profile.marks(stretch) + (Mark.CUT,) * bool(cut),
        nerve=nerve.trimmed(*profile.at_mm[[first - 1, last]].tolist()),
    )
