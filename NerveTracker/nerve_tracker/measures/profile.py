"""Figures at each point of a nerve, from its wall, in the plane square to its centerline."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .. import curves
from ..errors import InputError
from ..nerve import WEAK_CONFIDENCE, Nerve, Part
from ..spine.course import course_of
from ..spine.parts import WIDEST_ROOT_MM
from ..study import AnyScan, traced_series
from ..volume import Floats
from .marks import Mark, Marks, Stretch
from .narrowing import Calibre
from .place import Places
from .sections import Warp, outlines, sample, section_axes
from .surroundings import Space, free_wall, spaces
from .uncertainty import radius_error_mm

LEAST_VOXELS = 2.0
"""A section narrower than this, in any direction, is too thin for its size to be sure."""

UNASSESSED = (Mark.WEAK, Mark.NOT_SEEN, Mark.NOT_SCANNED, Mark.ESTIMATED, Mark.UNCLEAR)

_BEND_SPAN_MM = 3.0
_CALIPERS = np.stack([wave(np.linspace(0, np.pi, 36, endpoint=False)) for wave in (np.cos, np.sin)])


@dataclass(frozen=True, eq=False)
class Profile:
    """Each is (n,), one value for each point of the nerve. Sizes and signal are NaN where nothing shows it."""

    at_mm: Floats
    area_mm2: Floats
    diameter_mm: Floats
    least_width_mm: Floats
    greatest_width_mm: Floats
    flattening: Floats
    curvature_per_mm: Floats
    signal: Floats
    free: Floats
    covered: Floats  # (n, 3) the mean direction of the wall that is not free
    confidence: Floats
    in_slice: NDArray[np.bool_]
    places: Places
    marked: dict[Mark, NDArray[np.bool_]]

    @property
    def assessed(self) -> NDArray[np.bool_]:
        """(n,) True where this scan would show a loss of 40% of the area."""
        return np.asarray(~np.any([self.marked[mark] for mark in UNASSESSED], axis=0))

    @property
    def parts(self) -> NDArray[np.int8]:
        """(n,) each a `Part`. Unlike the nerve's own, they are estimated from its ganglion if need be."""
        return self.places.course.parts

    @property
    def from_dura_mm(self) -> Floats:
        """(n,) outwards from where a root leaves the sac, so the same on both sides. NaN if that is not known."""
        return self.places.course.from_dura_mm

    def spaces(self, within: NDArray[np.bool_] | bool = True) -> dict[Part, Space]:
        return spaces(self.free, self.covered, within & self.in_slice & ~self.marked[Mark.WEAK], self.places)

    def median(self, values: Floats, within: NDArray[np.bool_]) -> float:
        """Of (n,) values, each counted for the length that it stands for."""
        return float(np.quantile(values[within], 0.5, weights=np.diff(self._bounds)[within], method="inverted_cdf"))

    def marks(self, stretch: Stretch = (0, np.inf)) -> Marks:
        """The marks that hold anywhere in a stretch, or at the point nearest to a very short one."""
        first, last = np.rint(np.interp(stretch, self.at_mm, np.arange(len(self.at_mm)))).astype(int)
        return tuple(mark for mark, flags in self.marked.items() if flags[first : last + 1].any())

    def stretches(self, flags: NDArray[np.bool_]) -> list[Stretch]:
        """Where (n,) flags are set. Each point stands for the nerve half-way to its neighbours."""
        return [(a, b) for a, b in self._bounds[np.flatnonzero(np.diff(np.r_[0, flags, 0]))].reshape(-1, 2).tolist()]

    def marked_mm(self, mark: Mark) -> float:
        """The length over which a mark of `marked` holds."""
        return self.length_mm(self.marked[mark])

    def length_mm(self, flags: NDArray[np.bool_]) -> float:
        return float(np.diff(self._bounds) @ flags)

    def volume_mm3(self, stretch: Stretch) -> float:
        """The volume of what was seen of a stretch."""
        at = np.unique(np.r_[stretch, self.at_mm.clip(*stretch)])
        return float(np.trapezoid(np.interp(at, self.at_mm, np.nan_to_num(self.area_mm2)), at))

    @property
    def _bounds(self) -> Floats:
        return np.r_[0, (self.at_mm[1:] + self.at_mm[:-1]) / 2, self.at_mm[-1]]


def profile_of(nerve: Nerve, volume: AnyScan, to_scan: Warp | None = None) -> tuple[Profile, Calibre]:
    slabs, in_scan = traced_series(volume), (to_scan or np.asarray)(nerve.centerline)
    axes, unscanned = section_axes(nerve.centerline), slabs.between(in_scan)
    seen = nerve.seen & ~unscanned
    widths = np.ptp(outlines(nerve.wall, nerve.centerline, axes) @ _CALIPERS, axis=1)
    voxel_widths = np.linalg.norm(_CALIPERS.T @ axes @ slabs.voxel_edges_at(in_scan), axis=-1)
    least, greatest = widths.min(axis=1), widths.max(axis=1)

    # Only the inner half is sampled, since voxels at the wall are mixed with what lies outside.
    center = nerve.centerline[:, None]
    inner = sample(volume, np.concatenate([center, (center + nerve.wall[:, ::4]) / 2], axis=1), to_scan)
    counts = np.isfinite(inner).sum(axis=1)
    signal = np.nansum(inner, axis=1) / np.where(counts, counts, np.nan)

    if np.isnan(signal[seen]).all():
        raise InputError("The nerve lies outside the scan. Give the scan that it was tracked in.")
    # A root moves by its own width between thick slices, and the cord does not.
    estimated = nerve.by_network or (slabs.is_thick and 2 * np.median(nerve.radii) < WIDEST_ROOT_MM)
    shown, weak = np.where(seen, 1, np.nan), seen & (nerve.confidence < WEAK_CONFIDENCE)
    usable = seen & ~weak & np.isfinite(signal) & (not estimated)
    calibre = Calibre(nerve, np.where(usable, radius_error_mm(nerve, volume, to_scan) if usable.any() else 0, np.inf))
    free, covered = free_wall(nerve, volume, shown * signal, to_scan)
    profile = Profile(
        at_mm=nerve.arc_mm,
        area_mm2=shown * np.pi * nerve.radii**2,
        diameter_mm=shown * 2 * nerve.radii,
        least_width_mm=shown * least,
        greatest_width_mm=shown * greatest,
        flattening=shown * (1 - least / np.maximum(greatest, 1e-9)),
        curvature_per_mm=_curvature(nerve),
        signal=shown * signal,
        free=free,
        covered=covered,
        confidence=nerve.confidence,
        in_slice=~nerve.interpolated,
        places=Places.along(nerve.arc_mm, course_of(nerve), volume, in_scan),
        marked={
            Mark.WEAK: weak,
            Mark.THIN: seen & (widths < LEAST_VOXELS * voxel_widths).any(axis=1),
            Mark.NOT_SEEN: ~nerve.seen & ~unscanned,
            Mark.NOT_SCANNED: unscanned,
            Mark.ESTIMATED: seen & estimated,
            Mark.UNCLEAR: seen & ~weak & ~calibre.assessed & (not estimated),
        },
    )
    return profile, calibre


def _curvature(nerve: Nerve) -> Floats:
    """That of the circle through three points 3 mm apart, which ignores ripples of a voxel's size."""
    arc = nerve.arc_mm
    span = min(_BEND_SPAN_MM, arc[-1] / 2)
    middle = arc.clip(span, arc[-1] - span)
    a, b, c = (curves.interpolate(middle + shift, arc, nerve.centerline) for shift in (-span, 0, span))
    sides = np.linalg.norm([b - a, c - b, c - a], axis=-1).prod(axis=0)
    return 2 * np.linalg.norm(np.cross(b - a, c - b), axis=-1) / np.maximum(sides, 1e-12)
