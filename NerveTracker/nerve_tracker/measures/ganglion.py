"""The figures of a dorsal root ganglion."""

from dataclasses import dataclass

import numpy as np

from .. import curves
from ..nerve import Nerve
from ..spine.ganglion import Swelling
from ..volume import Floats
from .marks import Mark, Marks, Stretch
from .profile import Profile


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


def measure_ganglion(nerve: Nerve, profile: Profile, swelling: Swelling) -> Ganglion:
    (start, end), length = swelling.stretch_mm, float(nerve.arc_mm[-1])
    stretch = (max(start, 0.0), min(end, length))
    first, last = np.searchsorted(profile.at_mm, stretch).clip(1, len(profile.at_mm) - 1)
    return Ganglion(
        center=curves.interpolate(swelling.middle_mm, nerve.arc_mm, nerve.centerline),
        at_mm=swelling.middle_mm,
        stretch_mm=stretch,
        width_mm=float(np.nan_to_num(profile.greatest_width_mm[first - 1 : last + 1]).max()),
        volume_mm3=profile.volume_mm3(stretch),
        marks=tuple(mark for mark in profile.marks(stretch) if mark != Mark.UNCLEAR)
        + (Mark.CUT,) * (start < 1 or end > length - 1),
        nerve=nerve.trimmed(*profile.at_mm[[first - 1, last]].tolist()),
    )
