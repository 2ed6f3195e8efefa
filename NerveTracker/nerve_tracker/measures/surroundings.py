"""What lies against a nerve's wall."""

import numpy as np

from .. import curves
from ..nerve import Nerve
from ..study import AnyScan, traced_series
from ..volume import Floats
from .sections import Warp, sample

_FARTHER_MM = (2.0, 4.0)
_CLEARLY_BRIGHTER = 1.3


def free_share(nerve: Nerve, scan: AnyScan, signal: Floats, to_scan: Warp | None) -> Floats:
    """(n,) the share of the wall that has fluid or fat against it, told by their being far brighter than the nerve.

    NaN where the scan has no such contrast, as in neurography, or does not show the wall.
    """
    outwards = curves.unit(nerve.wall - nerve.centerline[:, None])[:, ::2]
    beyond_mm = np.array([1.5 * traced_series(scan).spacing.min(), *_FARTHER_MM])  # the first clears the partial volume
    values = sample(scan, nerve.wall[:, ::2] + beyond_mm[:, None, None, None] * outwards, to_scan)
    known = np.isfinite(values[0]) & np.isfinite(signal)[:, None]
    if not known.any():
        return np.full(len(signal), np.nan)
    own, bright = np.nanmedian(signal), np.nanpercentile(values, 90)
    free = (known & (values[0] > (own + bright) / 2)).sum(axis=1) / np.maximum(known.sum(axis=1), 1)
    return np.where(known.any(axis=1) & (bright > _CLEARLY_BRIGHTER * own), free, np.nan)
