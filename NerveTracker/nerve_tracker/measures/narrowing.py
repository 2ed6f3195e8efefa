"""Where a nerve has less area than it has on both sides."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .. import curves
from ..nerve import Nerve, StopReason
from ..volume import Floats
from .calibre import STEP_MM, around, even_areas, span
from .marks import Mark, Marks, Stretch
from .profile import Profile

# The fitted wall of an even nerve wavers by up to this percent of its area, at confidence 1 and at confidence 0.
_SURE_PERCENT, _UNSURE_PERCENT = 15.0, 30.0
_SHOULDER_MM = 30.0
_SUSTAINED_MM = 8.0


@dataclass(frozen=True, eq=False)
class Narrowing:
    """The tightest place (RAS, and along the nerve), and the stretch that has lost at least half as much.

    `percent` of the area is lost there: `area_mm2` against `reference_area_mm2`, the lesser of the two sides.
    With `Mark.NOT_SEEN` it is 100, an upper bound. With `Mark.LOST` only one side is known, and it may be tighter.
    """

    position: Floats
    at_mm: float
    stretch_mm: Stretch
    percent: float
    area_mm2: float
    reference_area_mm2: float
    marks: Marks

    @property
    def length_mm(self) -> float:
        return self.stretch_mm[1] - self.stretch_mm[0]


def find_narrowing(nerve: Nerve, profile: Profile, has_ganglion: bool) -> tuple[Narrowing | None, Floats]:
    """The worst narrowing, and the percent of area lost at each point of the nerve."""
    at, areas = even_areas(profile)
    # Neither a slope that runs into an end nor a flare at the very end may pass for a wider stretch of nerve.
    windows = [around(areas, _SUSTAINED_MM / 2, "edge"), around(areas, _SUSTAINED_MM / 2, "reflect")]
    sustained = np.median(windows, axis=2).min(axis=0)
    reach = round(_SHOULDER_MM / STEP_MM)
    widest = sliding_window_view(np.pad(sustained, reach), reach + 1).max(axis=1)
    shoulders = np.array([widest[:-reach], widest[reach:]])
    two_sided = shoulders.min(axis=0)
    # A root that is lost as it thins has no far side. But so has the normal taper away from a ganglion.
    for shoulder, reason, to_end in zip(shoulders, nerve.stop_reasons, (at, at[-1] - at), strict=True):
        if reason == StopReason.LOST and not has_ganglion:
            np.maximum(shoulder, np.median(areas), out=shoulder, where=to_end < _SHOULDER_MM)
    reference = shoulders.min(axis=0)
    lost = 100 * (1 - np.divide(areas, reference, out=np.ones_like(areas), where=reference > 0)).clip(0, 1)
    along = np.where(nerve.seen, np.interp(profile.at_mm, at, lost), 100.0)
    lost = np.maximum(lost, 100 * (np.interp(at, profile.at_mm, nerve.seen) < 0.5) * (reference > 0))
    confidence = around(np.interp(at, profile.at_mm, nerve.confidence), _SUSTAINED_MM / 2).min(axis=1)
    real = lost > np.interp(confidence, (0, 1), (_UNSURE_PERCENT, _SURE_PERCENT))
    if not real.any():
        return None, along

    worst = int((lost * real).argmax())
    floor = span(at, lost - 0.9 * lost[worst], worst)  # its middle is steadier than the single worst sample
    middle = float(np.mean(floor))
    return Narrowing(
        position=curves.interpolate(middle, nerve.arc_mm, nerve.centerline),
        at_mm=middle,
        stretch_mm=span(at, lost - lost[worst] / 2, worst),
        percent=float(lost[worst]),
        area_mm2=float(reference[worst] * (1 - lost[worst] / 100)),
        reference_area_mm2=float(reference[worst]),
        marks=profile.marks(floor) + (Mark.LOST,) * bool(reference[worst] > two_sided[worst]),
    ), along
