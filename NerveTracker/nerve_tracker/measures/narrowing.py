"""Where a nerve has less area than on both sides, by more than the measurement's error and what healthy roots do."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from .. import curves, fitted
from ..nerve import Nerve
from ..spine.ganglion import ganglion_of
from ..spine.parts import WIDEST_ROOT_MM
from ..volume import Floats
from .marks import Marks, Stretch
from .place import Place

SHOWN_LOSS = 0.4
"""A place is assessed if it would show this share of the area being lost."""

_STEP_MM = 0.25
_HEALTHY = 0.09  # of the radius: what gathering fascicles and the taper beside a ganglion take
_SHOULDER_MM = (6.0, 30.0)
_SUSTAINED_MM = 12.0  # a median over this length, so that a local bulge is not taken for the nerve's size
_USUAL_PERCENTILE = 60
_END_MM = 3.0


@dataclass(frozen=True, eq=False)
class Narrowing:
    """The tightest place (RAS, and along the nerve), and the stretch that has lost at least half as much.

    `percent` of the area is lost there: `area_mm2` against `reference_area_mm2`, the lesser of the two sides.
    `percent_range` holds the true loss nine times in ten.
    """

    position: Floats
    at_mm: float
    stretch_mm: Stretch
    percent: float
    percent_range: tuple[float, float]
    area_mm2: float
    reference_area_mm2: float
    marks: Marks
    place: Place

    @property
    def length_mm(self) -> float:
        return self.stretch_mm[1] - self.stretch_mm[0]


class Calibre:
    """A nerve's radius at even steps, beside that of its two sides. A point whose error is infinite does not count."""

    def __init__(self, nerve: Nerve, error_mm: Floats) -> None:
        self._nerve, arc, usable = nerve, nerve.arc_mm, np.isfinite(error_mm)
        self.at = np.linspace(0, arc[-1], round(arc[-1] / _STEP_MM) + 2)
        self.usable = np.interp(self.at, arc, usable) == 1
        known = usable | ~usable.any()
        self.radius = _around(np.interp(self.at, arc[known], nerve.radii[known]), 0.75).mean(axis=1)
        error = np.interp(self.at, arc, error_mm.clip(max=10))

        # Neither a slope that runs into an end nor a flare at the very end may pass for a wider stretch of nerve.
        windows = [_around(self.radius, _SUSTAINED_MM / 2, mode) for mode in ("edge", "reflect")]
        sustained = np.median(windows, axis=2).min(axis=0)
        its_error = np.median(_around(error, _SUSTAINED_MM / 2, "reflect"), axis=1)
        steps, points = np.arange(*(round(mm / _STEP_MM) for mm in _SHOULDER_MM)), np.arange(len(self.at))
        sides = (points[:, None] + np.array([-steps, steps])[:, None]).clip(0, len(points) - 1)
        surely = (sustained - fitted.DECISION_ERRORS * its_error)[sides]
        shoulders = np.take_along_axis(sides, surely.argmax(axis=2)[..., None], axis=2)[..., 0]
        beside = shoulders[surely.max(axis=2).argmin(axis=0), points]
        self.reference = sustained[shoulders].min(axis=0)
        self.reference = np.minimum(self.reference, self._usual_radius())
        self.error = np.hypot(error, its_error[beside])

    def _usual_radius(self) -> Floats:
        """Of a root, on each side of its ganglion. It is wider where it touches others, and that is not its size."""
        usual, ganglion = np.full(len(self.at), np.inf), ganglion_of(self._nerve)
        sides = np.digitize(self.at, [ganglion.middle_mm] if ganglion else [])
        for side in np.unique(sides[self.usable]):
            radius = np.percentile(self.radius[self.usable & (sides == side)], _USUAL_PERCENTILE)
            usual[sides == side] = radius if 2 * radius < WIDEST_ROOT_MM else np.inf
        return usual

    @cached_property
    def lost_percent(self) -> Floats:
        return _percent(self.radius, self.reference)

    @cached_property
    def least_drop(self) -> Floats:
        """Of the radius, that is reported."""
        return np.hypot(fitted.DECISION_ERRORS * self.error, _HEALTHY * self.reference)

    @property
    def assessed(self) -> NDArray[np.bool_]:
        """At each point of the nerve."""
        shown = self.least_drop < (1 - np.sqrt(1 - SHOWN_LOSS)) * np.maximum(self.reference, self.radius)
        for dip in self.dips:
            shown |= self.usable & (self.at >= self.stretch(dip)[0]) & (self.at <= self.stretch(dip)[1])
        inner = (self.at > _END_MM) & (self.at < self.at[-1] - _END_MM)
        return np.interp(self._nerve.arc_mm, self.at, shown & inner) > 0.5

    @cached_property
    def dips(self) -> list[int]:
        """The tightest step of each narrowing, worst first."""
        real = self.usable & (self.reference - self.radius > self.least_drop)
        real &= (self.at > _END_MM) & (self.at < self.at[-1] - _END_MM)
        found: list[int] = []
        while real.any():
            start, end = self.stretch(int((self.lost_percent * real).argmax()))
            within = (self.at >= start) & (self.at <= end)
            if not within[found].any():  # or it is the flank of a deeper one
                found.append(int((self.lost_percent * within * self.usable).argmax()))
            real &= ~within
        return sorted(found, key=lambda dip: -self.lost_percent[dip])

    def stretch(self, dip: int, share: float = 0.5) -> Stretch:
        return curves.span(self.at, self.lost_percent - share * self.lost_percent[dip], dip)

    def spread(self, dip: int) -> float:
        """The unit of a narrowing's range. An error that the whole nerve shares changes a percentage too."""
        return float(np.hypot(self.error[dip], 0.2 * self.reference[dip]))

    def percent_range(self, dip: int) -> tuple[float, float]:
        """It reaches 100 beside a stretch that does not show the nerve, where it may be tighter."""
        (start, end), slack = self.stretch(dip), np.array([1, -1]) * fitted.RANGE_ERRORS * self.spread(dip)
        low, high = _percent(self.radius[dip] + slack, self.reference[dip]).tolist()
        return low, high if self.usable[(self.at >= start) & (self.at <= end)].all() else 100.0


def _percent(radius: Floats, reference: Floats) -> Floats:
    return np.asarray(100 * (1 - (radius / np.maximum(reference, 1e-6)).clip(0, 1) ** 2))


def _around(values: Floats, reach_mm: float, ends: str = "edge") -> Floats:
    """(n, m) the values within a distance of each."""
    reach = round(reach_mm / _STEP_MM)
    return sliding_window_view(np.pad(values, reach, mode=ends), 2 * reach + 1)  # type: ignore[call-overload]
