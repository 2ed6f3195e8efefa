"""What was found and what was not assessed, in words. Figures are rounded to what a scan supports."""

import math
from typing import TYPE_CHECKING

from .marks import Mark
from .narrowing import Narrowing
from .profile import UNASSESSED
from .surroundings import Space

if TYPE_CHECKING:
    from .summary import Measures

_STEP_PERCENT = 5


def loss(found: Narrowing) -> str:
    usual, low, high = (value / _STEP_PERCENT for value in (found.percent, *found.percent_range))
    usual, low, high = (_STEP_PERCENT * steps for steps in (round(usual), math.floor(low), math.ceil(high)))
    return f"about {usual}% ({low}–{high}%) of the area lost, {found.place}"


def narrowings(measures: "Measures") -> list[str]:
    if measures.narrowings or not measures.assessed_mm:
        return [loss(found) for found in measures.narrowings]
    return [f"none found in the {measures.assessed_mm:.0f} mm assessed"]


def not_assessed(measures: "Measures") -> list[str]:
    profile, place = measures.profile, measures.profile.places
    reasons = ", ".join(mark for mark in UNASSESSED if profile.marked[mark].any())
    found = []
    if not measures.assessed_mm:
        found.append(f"not assessed ({Mark.ESTIMATED if profile.marked[Mark.ESTIMATED].any() else reasons})")
    elif reasons:
        found.append(f"not assessed over {max(measures.length_mm - measures.assessed_mm, 1):.0f} mm ({reasons})")
    for start, end in profile.stretches(profile.marked[Mark.NOT_SEEN]):
        found.append(f"not seen for {max(end - start, 1):.0f} mm {place((start + end) / 2)}")
    return found + [f"lost {place(at)}, and not assessed beyond" for at in measures.lost_at_mm]


def free(space: Space) -> str:
    return f"{round(100 * space.free, -1):.0f}%" + (f", covered at the {space.pressed}" if space.pressed else "")
