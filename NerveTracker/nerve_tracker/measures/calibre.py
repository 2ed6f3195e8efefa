"""A nerve's area at even steps, for finding where it narrows."""

from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..volume import Floats
from .marks import Mark
from .profile import Profile

STEP_MM = 0.25


def even_areas(profile: Profile) -> tuple[Floats, Floats]:
    """Distances about `STEP_MM` apart, and the areas there, averaged over 1.75 mm.

    Unseen nerve has no area. Between slabs, where nothing is known, the area runs evenly from one side to the other.
    """
    at = np.linspace(0, profile.at_mm[-1], round(profile.at_mm[-1] / STEP_MM) + 2)
    scanned = ~profile.marked[Mark.NOT_SCANNED]
    return at, around(np.interp(at, profile.at_mm[scanned], np.nan_to_num(profile.area_mm2[scanned])), 0.75).mean(
        axis=1
    )


def around(values: Floats, reach_mm: float, ends: Literal["edge", "reflect"] = "edge") -> Floats:
    """(n, m) the values within a distance of each."""
    reach = round(reach_mm / STEP_MM)
    return sliding_window_view(np.pad(values, reach, mode=ends), 2 * reach + 1)
