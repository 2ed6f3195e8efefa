"""What lies against a nerve's wall."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .. import curves
from ..nerve import Nerve, Part
from ..study import AnyScan, traced_series
from ..volume import Floats
from .place import Place, Places
from .sections import Warp, sample

PARTS = {Part.SAC: (Part.SAC,), Part.RECESS: (Part.RECESS,), Part.FORAMEN: (Part.FORAMEN, Part.GANGLION)}
"""The parts of the course that are reported, with what each takes in."""

_BEYOND_MM = np.array([0.7, 1.35, 2.0, 3.0])
_WIDEST_VOXEL_MM = 2.5
_LEAST_FAT = 0.33  # from the darkest tissue to fluid. On T2, fat lies about half-way
_CLEARLY_BRIGHTER = 1.3
_OWN_IN_SAC_MM = 40.0  # higher up, a root lies among the others
_SIDES = (("left", "right"), ("back", "front"), ("bottom", "top"))
_ONE_SIDED = 0.08  # half a wall that is covered gives 1 / pi


@dataclass(frozen=True)
class Space:
    """The least share of the wall that is `free` in a part of the course.

    `pressed` is the side on which it is covered there, by the patient's: "front", "back", "left", "right", "top" or
    "bottom". It is None if no side stands out.
    """

    free: float
    place: Place
    pressed: str | None


def free_wall(nerve: Nerve, scan: AnyScan, signal: Floats, to_scan: Warp | None) -> tuple[Floats, Floats]:
    """(n,) the share of the wall that has fluid or fat against it, and (n, 3) the mean direction of the rest.

    They are told from disc, bone, ligament and nerve by being brighter. A side is covered by what is dark within 2 mm
    and stays so, since the wall may lie a little further out than it is drawn. Sides that face across thick slices do
    not count. The share is NaN where the scan has no such contrast, as in neurography, or does not show the wall.
    """
    outwards, slabs = curves.unit(nerve.wall - nerve.centerline[:, None])[:, ::2], traced_series(scan)
    values = sample(scan, nerve.wall[:, ::2] + _BEYOND_MM[:, None, None, None] * outwards, to_scan)
    voxel_mm = np.linalg.norm(outwards @ slabs.voxel_edges_at((to_scan or np.asarray)(nerve.centerline)), axis=-1)
    known = np.isfinite(values[:-1]) & np.isfinite(signal)[:, None] & (voxel_mm < _WIDEST_VOXEL_MM)
    if not known.any():
        return np.full(len(signal), np.nan), np.zeros((len(signal), 3))
    own, (dark, bright) = np.nanmedian(signal), np.nanpercentile(values, [5, 90])
    # Far from the coil, fat is dim too.
    level = np.fmin(min(dark, own) * (1 - _LEAST_FAT) + bright * _LEAST_FAT, _CLEARLY_BRIGHTER * signal)[:, None]
    covered = known & (np.fmax.accumulate(values[::-1])[:0:-1] <= level)
    counts = np.maximum(known.sum(axis=(0, 2)), 1)
    shown = known.any(axis=(0, 2)) & (bright > _CLEARLY_BRIGHTER * own)
    side = (covered.sum(axis=0)[..., None] * outwards).sum(axis=1) / counts[:, None]
    return np.where(shown, 1 - covered.sum(axis=(0, 2)) / counts, np.nan), side


def spaces(free: Floats, covered: Floats, usable: NDArray[np.bool_], places: Places) -> dict[Part, Space]:
    """For each of `PARTS` that the scan shows."""
    found, usable = {}, usable & ~(places.course.from_dura_mm < -_OWN_IN_SAC_MM)
    for part, members in PARTS.items():
        if len(own := np.flatnonzero(np.isin(places.course.parts, members) & usable & np.isfinite(free))):
            least = own[free[own].argmin()]
            axis = int(np.abs(covered[least]).argmax())
            side = _SIDES[axis][int(covered[least, axis] > 0)] if np.linalg.norm(covered[least]) > _ONE_SIDED else None
            found[part] = Space(float(free[least]), places(float(places.at_mm[least])), side)
    return found
