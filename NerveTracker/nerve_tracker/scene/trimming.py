"""Ends that the user cut off. They are places, not lengths, so that they stay put when the nerve is tracked again."""

from dataclasses import dataclass, replace

import numpy as np

from .. import curves
from ..nerve import Nerve, StopReason
from ..tracking import TrackResult
from ..volume import Floats

_SLACK_MM = 1e-3


@dataclass(frozen=True, eq=False)
class Trim:
    """World points at which the first and the last end are cut; None leaves that end."""

    ends: tuple[Floats | None, Floats | None] = (None, None)

    @classmethod
    def of(cls, nerve: Nerve) -> "Trim":
        """The cuts that a stored nerve shows."""
        first, last = (reason is StopReason.CHOSEN for reason in nerve.stop_reasons)
        return cls((nerve.centerline[0] if first else None, nerve.centerline[-1] if last else None))

    @classmethod
    def between(cls, nerve: Nerve, start_mm: float, end_mm: float) -> "Trim":
        """The cuts that leave a stretch of a whole nerve. One within a sample of its end is no cut."""
        kept = nerve.trimmed(start_mm - nerve.arc_mm[1] / 2, end_mm + (nerve.arc_mm[-1] - nerve.arc_mm[-2]) / 2)
        return cls.of(kept)

    def stretch(self, nerve: Nerve) -> tuple[float, float]:
        """From and to where, in mm, a whole nerve is left. A cut that the nerve no longer passes is ignored."""
        limits = [0.0, float(nerve.arc_mm[-1])]
        for side, point in enumerate(self.ends):
            if point is not None:
                gaps = np.linalg.norm(nerve.centerline - point, axis=1)
                if gaps.min() <= 1 + nerve.radii[gaps.argmin()]:
                    limits[side] = float(nerve.arc_mm[gaps.argmin()])
        return (limits[0], limits[1]) if limits[0] < limits[1] else (0.0, float(nerve.arc_mm[-1]))

    def sparing(self, nerve: Nerve, pick: Floats) -> "Trim":
        """Without the cut, if any, that would take a new pick off the nerve."""
        (start, end), at = self.stretch(nerve), curves.nearest(nerve.centerline, pick)[1][0]
        return Trim((None if at <= start else self.ends[0], None if at >= end else self.ends[1]))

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
