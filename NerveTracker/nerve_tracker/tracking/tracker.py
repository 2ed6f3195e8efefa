"""Which evidence a nerve is traced by. The user has no switch: the scan at the clicks decides.

The thesis's terms describe a tube of one shade, and are the more exact on one. The network knows a root as it is:
several fascicles, blurred by thick slices.
"""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from .. import curves
from ..compiled.threads import Team
from ..errors import NoNerveError
from ..evidence.root_map import RootMap, Sight, glance, root_map
from ..nerve import Nerve, Part
from ..resolution import PAST_SHARPENING_MM, true_edges
from ..series import Series
from ..spine.course import course_of
from ..spine.ganglion import ganglion_of
from ..study import AnyScan, traced_series
from ..volume import Floats, Region
from .clicks import Clicks
from .result import TrackResult
from .search.sampler import Search
from .search.start import fit_at
from .settings import LEAST_DIAMETER_MM, Settings
from .verdict import refusals
from .verdict.root import trace_root
from .verdict.strands import PARTING_PIXEL_MM, is_bundle, may_be_strand, root_or_strand
from .verdict.tracts import nearest_points
from .verdict.tube import trace_tube

_WIDEST_GANGLION_MM, _PAST_PINCH_MM = 9.0, 10.0
_IN_SLICE_MM = 1.0
_MICROSCOPY_VOXELS = 7  # across the least diameter


def run(scan: AnyScan, clicks: Clicks, settings: Settings, region: Region | None) -> TrackResult:
    """`track`, on clicks that have been checked."""
    slabs = traced_series(scan)
    with Team(settings.threads) as team:
        tracer = _Tracer(scan, slabs, clicks, settings, region, team)
        result = tracer.on_thick_slices() if slabs.is_thick else tracer.on_thin_slices()
    nerves = [one.reversed() for one in result.candidates] if tracer.runs_inwards(result.nerve) else result.candidates
    marked = (replace(one, interpolated=slabs.off_slices_mm(one.centerline) > _IN_SLICE_MM) for one in nerves)
    return replace(result, candidates=tuple(marked))


@dataclass(frozen=True)
class _Tracer:
    scan: AnyScan
    slabs: Series
    clicks: Clicks
    settings: Settings
    region: Region | None
    team: Team

    def on_thick_slices(self) -> TrackResult:
        """The thesis's terms serve only the cord, and what is not in a spine."""
        sights = [self._map.sight(seed) for seed in self._seeds]
        if any(sight.in_cord for sight in sights) or not any(sight.on_root or sight.by_cauda for sight in sights):
            return self._as_tube()
        if self.slabs.plane == "axial":
            return self._as_root()
        with suppress(NoNerveError):
            result = self._as_root()
            # In the sac such slices blur neighbours into one, so a doubtful tract that stays there is a guess.
            if not (result.needs_pick and (result.nerve.parts == Part.SAC).all() and len(self.clicks.points) == 2):
                return result
        raise refusals.thick_slices(self.slabs)

    def on_thin_slices(self) -> TrackResult:
        """The thesis's terms go first, since they are ten times quicker than mapping the scan."""
        sights = [glance(self.scan, seed).sight(seed) for seed in self._seeds]
        try:
            self._check_scale()
            result = self._as_tube()
        except NoNerveError:
            if any(sight.on_root for sight in sights):
                with suppress(NoNerveError):
                    return self._as_root()
            if any(sight.by_cauda for sight in sights) and not self._is_sharp:
                raise refusals.blurred() from None
            raise
        with suppress(NoNerveError):
            if is_bundle(result.nerve, self._seeds, sights):
                return self._as_root()
            if self.slabs.spacing.min() < PARTING_PIXEL_MM and may_be_strand(result, self._seeds, sights):
                return root_or_strand(self._as_root(), result, self.slabs, self._seeds)
        if all(sight.by_cauda and not sight.in_cord for sight in sights) and self._is_no_root(result, sights):
            raise refusals.beside_the_roots() if self._is_sharp else refusals.blurred()
        return result

    def _is_no_root(self, tube: TrackResult, sights: list[Sight]) -> bool:
        """Whether it is as wide as the sac, or is in doubt and on nothing that the network takes for a root."""
        if 2 * tube.nerve.radii[nearest_points(tube.nerve, self._seeds)].min() > _WIDEST_GANGLION_MM:
            return True
        if not (tube.needs_pick and self._is_sharp) or any(sight.on_root for sight in sights):
            return False
        arc = tube.nerve.arc_mm
        around = np.add.outer(arc[nearest_points(tube.nerve, self._seeds)], [-_PAST_PINCH_MM, _PAST_PINCH_MM]).ravel()
        return not any(
            glance(self.scan, at).sight(at).on_root for at in curves.interpolate(around, arc, tube.nerve.centerline)
        )

    def runs_inwards(self, nerve: Nerve) -> bool:
        """Whether it is a root that runs towards the cord."""
        if (outwards := course_of(nerve).outwards) is not None:
            return not outwards
        if nerve.centerline[0, 2] >= nerve.centerline[-1, 2]:
            return False
        sight = glance(self.scan, self._seeds[0]).sight(self._seeds[0])
        return sight.on_root and sight.by_cauda

    @property
    def _seeds(self) -> Floats:
        return self.clicks.points[list(self.clicks.seeds)]

    @property
    def _is_sharp(self) -> bool:
        """Whether axial sections can show a root."""
        edges = true_edges(self.slabs[int(self.slabs.slab_at(self._seeds[0]))], self._seeds)
        return bool(np.linalg.norm(edges[:2], axis=0).max() < PAST_SHARPENING_MM)

    @property
    def _map(self) -> RootMap:
        return root_map(self.scan, self.clicks.points.mean(axis=0))

    def _search(self, settings: Settings, seen: RootMap) -> Search:
        return Search(self.scan, self.clicks.points, settings, self.region, self.team, seen)

    def _as_root(self) -> TrackResult:
        centred = replace(self.clicks, points=self._map.centred(self.clicks.points))
        return trace_root(self._search(self.settings, self._map), centred)

    def _as_tube(self) -> TrackResult:
        result = trace_tube(self._search(self.settings, RootMap()), self.clicks)
        refusals.check_width(result.nerve, self.clicks.points, self.settings.min_diameter_mm)
        return replace(result, candidates=(self._swellings_placed(result.nerve), *result.candidates[1:]))

    def _swellings_placed(self, nerve: Nerve) -> Nerve:
        """Roots that merge in the sac swell as a ganglion does, and so does the cord. Mark those places."""
        while found := ganglion_of(nerve):
            place = curves.interpolate([found.middle_mm], nerve.arc_mm, nerve.centerline)
            if glance(self.scan, place[0]).at(place)["sac"][0] < 0.5:
                break
            within = np.abs(nerve.arc_mm - found.middle_mm) < max(np.ptp(found.stretch_mm), 4) / 2
            nerve = replace(nerve, parts=np.where(within, np.int8(Part.SAC), nerve.parts))
        return nerve

    def _check_scale(self) -> None:
        """Where the voxels could show a root far under the least diameter, the search would take its sac instead."""
        if _MICROSCOPY_VOXELS * np.median(self.slabs.spacing) < self.settings.min_diameter_mm:
            search = self._search(replace(self.settings, min_diameter_mm=LEAST_DIAMETER_MM), RootMap())
            width_mm = max(2 * fit_at(search, *pair)["radius"][0] for pair in (self._seeds, self._seeds[::-1]))
            refusals.require_width(width_mm, self.settings.min_diameter_mm)
