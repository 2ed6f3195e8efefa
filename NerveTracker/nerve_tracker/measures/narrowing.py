"""Where a nerve has less area than it has on both sides."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .. import curves
from ..nerve import Nerve, StopReason
from ..volume import Floats
from .calibre import STEP_MM, around, even_areas
from .marks import Mark, Marks, Stretch
from .profile import Profile

# The fitted wall of an even nerve wavers by up to this percent of its area, at confidence 1 and at confidence 0.
_SURE_PERCENT, _UNSURE_PERCENT = 15.0, 30.0
_SHOULDER_MM = 30.0
_SUSTAINED_MM = 16.0  # a median over this length, so that a local bulge is not taken for the nerve's size
_DIP_MM = 4.0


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


def find_narrowing(
    nerve: Nerve, profile: Profile, has_ganglion: bool
) -> tuple[tuple[Narrowing, ...], Narrowing | None, Floats]:
    """All narrowings, worst first; the worst away from any gap; and the percent of area lost at each point."""
    at, areas = even_areas(profile)
    shoulders, shoulders_mm = _shoulders(at, areas)
    two_sided = shoulders.min(axis=0)
    # A root that is lost as it thins has no far side. But so has the normal taper away from a ganglion.
    for shoulder, reason, to_end in zip(shoulders, nerve.stop_reasons, (at, at[-1] - at), strict=True):
        if reason == StopReason.LOST and not has_ganglion:
            np.maximum(shoulder, np.median(areas), out=shoulder, where=to_end < _SHOULDER_MM)
    reference = shoulders.min(axis=0)
    lost = 100 * (1 - np.divide(areas, reference, out=np.ones_like(areas), where=reference > 0)).clip(0, 1)
    unknown, present = profile.marked[Mark.NOT_SCANNED] | profile.marked[Mark.ESTIMATED], ~profile.marked[Mark.NOT_SEEN]
    lost *= np.interp(at, profile.at_mm, unknown) < 0.5
    along = np.where(unknown, np.nan, np.where(present, np.interp(profile.at_mm, at, lost), 100.0))
    lost = np.maximum(lost, 100 * (np.interp(at, profile.at_mm, present) < 0.5) * (reference > 0))
    confidence = around(np.interp(at, profile.at_mm, nerve.confidence), _DIP_MM).min(axis=1)
    wavering = np.interp(confidence, (0, 1), (_UNSURE_PERCENT, _SURE_PERCENT))
    real = (around(lost, _DIP_MM / 2).mean(axis=1) > wavering) | (lost > 2 * wavering)

    def worst_among(places: NDArray[np.bool_]) -> Narrowing:
        worst = int((lost * places).argmax())
        floor = curves.span(at, lost - 0.9 * lost[worst], worst)  # its middle is steadier than the single worst sample
        middle, marks = float(np.mean(floor)), set(profile.marks(floor))
        if reference[worst] > two_sided[worst]:
            marks.add(Mark.LOST)
        else:  # the figure is no surer than the side that it is taken against
            beside = shoulders_mm[shoulders[:, worst].argmin(), worst]
            marks |= set(profile.marks((beside, beside))) - {Mark.NOT_SEEN}
        return Narrowing(
            position=curves.interpolate(middle, nerve.arc_mm, nerve.centerline),
            at_mm=middle,
            stretch_mm=curves.span(at, lost - lost[worst] / 2, worst),
            percent=float(lost[worst]),
            area_mm2=float(reference[worst] * (1 - lost[worst] / 100)),
            reference_area_mm2=float(reference[worst]),
            marks=tuple(mark for mark in Mark if mark in marks),
        )

    # A gap always counts as the worst, and must not hide a narrowing that was seen elsewhere.
    runs = np.cumsum(~real)
    at_gap = real & np.isin(runs, runs[real & (np.interp(at, profile.at_mm, present) < 1)])
    found = sorted((worst_among(real & (runs == run)) for run in np.unique(runs[real])), key=lambda one: -one.percent)
    return tuple(found), worst_among(real & ~at_gap) if (real & ~at_gap).any() else None, along


def _shoulders(at: Floats, areas: Floats) -> tuple[Floats, Floats]:
    """(2, n) the greatest sustained area before and after each place, and where it is."""
    # Neither a slope that runs into an end nor a flare at the very end may pass for a wider stretch of nerve.
    windows = [around(areas, _SUSTAINED_MM / 2, "edge"), around(areas, _SUSTAINED_MM / 2, "reflect")]
    sustained = np.median(windows, axis=2).min(axis=0)
    steps = np.arange(round(_SUSTAINED_MM / 2 / STEP_MM), round(_SHOULDER_MM / STEP_MM))  # each window on one side
    sides = (np.arange(len(at))[:, None] + np.array([-steps, steps])[:, None]).clip(0, len(at) - 1)
    widest = np.take_along_axis(sides, sustained[sides].argmax(axis=2)[..., None], axis=2)[..., 0]
    return sustained[widest], at[widest]
