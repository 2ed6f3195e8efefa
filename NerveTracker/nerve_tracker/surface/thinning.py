"""Coarse voxels blur the thin, bright layer around a root with the dark tissue beyond, which draws its wall inwards."""

from dataclasses import replace

import numpy as np

from .. import curves, fitted
from ..nerve import Nerve
from ..series import Series
from ..spine.parts import WIDEST_ROOT_MM
from ..volume import Floats

_RESOLVED_MM = 0.6


def coarseness_mm(nerve: Nerve, slabs: Series) -> Floats:
    """(n, SIDES) by how much the voxels across the wall are too large to show that layer. 0 for the cord."""
    outwards = curves.unit(nerve.wall - nerve.centerline[:, None])
    across = np.linalg.norm(outwards @ slabs.voxel_edges_at(nerve.centerline), axis=-1)
    return np.asarray((across - _RESOLVED_MM).clip(0) * (2 * np.median(nerve.radii) < WIDEST_ROOT_MM))


def unthinned(nerve: Nerve, slabs: Series) -> Nerve:
    """A fitted wall, moved outwards by what it loses on average."""
    shift = fitted.WALL_THINNING * coarseness_mm(nerve, slabs)[..., None]
    return replace(nerve, wall=nerve.wall + shift * curves.unit(nerve.wall - nerve.centerline[:, None]))
