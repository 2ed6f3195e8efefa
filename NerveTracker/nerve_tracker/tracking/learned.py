"""Where the network's evidence stands in for the thesis's, and the tube that it gives.

On thick slices a root is a few fascicles that shift from slice to slice, and no tube of one shade.
"""

from dataclasses import replace

import numpy as np

from .. import curves
from ..evidence import RootMaps, root_maps
from ..nerve import Nerve
from ..series import Series
from ..surface.tube import smooth
from ..volume import Floats
from .likelihood import EVEN_ODDS

_SMOOTH_MM = 2.5  # half the step between the thickest slices
_STEADY = 1.5


def maps_for(slabs: Series, clicks: Floats) -> RootMaps | None:
    """The maps around the clicks, if the slices are of the kind that the network knows."""
    return root_maps(slabs, clicks.mean(axis=0)) if slabs.is_thick_axial else None


def shows_root(maps: RootMaps, clicks: Floats) -> bool:
    seen = maps.centres.sample(clicks)
    return bool(np.isfinite(seen).any() and np.nanmean(seen) > EVEN_ODDS)


def widened(axis: Nerve, maps: RootMaps) -> Nerve:
    """A round tube as wide as the network says, where it sees the root, and evenly between such places."""
    weights = np.nan_to_num(maps.centres.sample(axis.centerline)) ** 2
    radii = np.nan_to_num(maps.radii.sample(axis.centerline))
    total, known = smooth(weights * radii, _SMOOTH_MM), smooth(weights, _SMOOTH_MM)
    if not (sure := known > EVEN_ODDS**2).any():
        return axis
    radii = smooth(np.interp(axis.arc_mm, axis.arc_mm[sure], total[sure] / known[sure]), _SMOOTH_MM)
    return replace(Nerve.around(axis.centerline, radii), stop_reasons=axis.stop_reasons)


def agrees(fitted: Nerve, estimated: Nerve) -> bool:
    """Whether a fitted wall keeps in proportion to the network's width, as it does on a nerve of one shade.

    On a bundle it shrinks to one fascicle in places, and swells into the neighbours in others.
    """
    beside = curves.nearest(estimated.centerline, fitted.centerline)[1]
    low, high = np.percentile(fitted.radii / np.interp(beside, estimated.arc_mm, estimated.radii), [10, 90])
    return bool(low > 1 / _STEADY and high < _STEADY * low)
