"""A root keeps to its side of the sac."""

import numpy as np
from numpy.typing import NDArray

from ..nerve import Nerve, Part
from ..volume import Floats

_LEVEL_WITH_MM, _SAC_WIDTH_MM = 14.0, 20.0
_LEEWAY_MM = 2.0
_MOST_PLACES = 1500


def across_midline(nerve: Nerve, cauda: Floats) -> NDArray[np.bool_]:
    """Which points lie on the other side than the root leaves on. `cauda` is (m, 4) places of roots, with weights."""
    line, in_sac, cauda = nerve.centerline, nerve.parts == Part.SAC, cauda[:: len(cauda) // _MOST_PLACES + 1]
    x, y, z = (line[:, axis, None] - cauda[:, axis] for axis in range(3))
    weights = cauda[:, 3] * (np.abs(z) < _LEVEL_WITH_MM) * (x * x + y * y < _SAC_WIDTH_MM**2)
    aside = (weights * x).sum(axis=1) / (weights.sum(axis=1) + 1e-9)
    return np.asarray(in_sac & (np.sign(np.mean(aside if in_sac.all() else aside[~in_sac])) * aside < -_LEEWAY_MM))
