"""Ends that the user cut off. They are places, not lengths, so that they stay put when the nerve is tracked again."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .. import curves
from ..nerve import Nerve, StopReason
from ..tracking import TrackResult
from ..volume import Floats

_SLACK_MM = 1e-3


class Cut(NamedTuple):
    """A world point, and the direction of what is kept. A root that is tracked again may be turned round."""

    point: Floats
    kept: Floats

    def on(self, nerve: Nerve) -> tuple[int, float] | None:
        """Which end of a nerve it cuts off, and where. None if the nerve does not pass it."""
        gaps = np.linalg.norm(nerve.centerline - self.point, axis=1)
        at = gaps.argmin()
        end = int(np.gradient(nerve.centerline, axis=0)[at] @ self.kept < 0)
        return (end, float(nerve.arc_mm[at])) if gaps[at] <= 1 + nerve.radii[at] else None


@dataclass(frozen=True, eq=False)
class Trim:
    cuts: tuple[Cut, ...] = ()

    @classmethod
    def of(cls, nerve: Nerve) -> "Trim":
        """The cuts that a stored nerve shows."""
        ends = zip((nerve.centerline, nerve.centerline[::-1]), nerve.stop_reasons, strict=True)
        return cls(tuple(Cut(line[0], line[1] - line[0]) for line, reason in ends if reason is StopReason.CHOSEN))

    @classmethod
    def between(cls, nerve: Nerve, start_mm: float, end_mm: float) -> "Trim":
        """The cuts that leave a stretch of a whole nerve. One within a sample of its end is no cut."""
        kept = nerve.trimmed(start_mm - nerve.arc_mm[1] / 2, end_mm + (nerve.arc_mm[-1] - nerve.arc_mm[-2]) / 2)
        return cls.of(kept)

    def stretch(self, nerve: Nerve) -> tuple[float, float]:
        """From and to where, in mm, a whole nerve is left. A cut that the nerve no longer passes is ignored."""
        limits = [0.0, float(nerve.arc_mm[-1])]
        for end, at_mm in filter(None, (cut.on(nerve) for cut in self.cuts)):
            limits[end] = at_mm
        return (limits[0], limits[1]) if limits[0] < limits[1] else (0.0, float(nerve.arc_mm[-1]))

    def sparing(self, nerve: Nerve, pick: Floats) -> "Trim":
        """Without the cut, if any, that would take a new pick off the nerve."""
        at = curves.nearest(nerve.centerline, pick)[1][0]
        places = ((cut, cut.on(nerve)) for cut in self.cuts)
        return Trim(tuple(cut for cut, on in places if not on or (at < on[1] if on[0] else at > on[1])))

    def apply(self, result: TrackResult) -> TrackResult:
        """Cut the best tract. Doubts go with the stretch that they were about."""
        whole = result.nerve
        start, end = self.stretch(whole)
        if (start, end) == (0, whole.arc_mm[-1]):
            return result
        low = start + _SLACK_MM if start > 0 else -np.inf
        high = end - _SLACK_MM if end < whole.arc_mm[-1] else np.inf
        doubts = tuple(d for d in result.doubts if low < curves.nearest(whole.centerline, d.position)[1][0] < high)
        return replace(result, candidates=(whole.trimmed(start, end), *result.candidates[1:]), doubts=doubts)
