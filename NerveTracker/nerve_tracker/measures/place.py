"""A place on a nerve, as a surgeon would look it up: by the part of the course, and by series and slice."""

from dataclasses import dataclass

import numpy as np

from ..nerve import Part
from ..series import Series
from ..spine.course import Course
from ..study import AnyScan, Study, traced_series
from ..volume import Floats

_FIRST_SLICES = {"axial": (2, "top"), "coronal": (1, "front"), "sagittal": (0, "right")}


@dataclass(frozen=True)
class Place:
    """`from_dura_mm` counts outwards from where a root leaves the sac. It is NaN where that is not known.

    `estimated` says that both it and the `part` were taken from the ganglion's place. `slice` names the native slice.
    """

    at_mm: float
    part: Part
    from_dura_mm: float
    estimated: bool
    slice: str

    def __str__(self) -> str:
        where = [f"{'near' if self.estimated else 'in'} the {self.part.name.lower()}"] * (self.part != Part.UNKNOWN)
        if np.isnan(self.from_dura_mm):
            where.append(f"at {self.at_mm:.0f} mm")
        else:
            way = "above" if self.from_dura_mm < 0 else "past"
            where.append(f"{'some ' * self.estimated}{abs(self.from_dura_mm):.0f} mm {way} its exit from the sac")
            where = where[1:] if self.estimated and self.part == Part.SAC else where
        return f"{', '.join(where)} ({self.slice})"


@dataclass(frozen=True, eq=False)
class Places:
    """Those of all points of a nerve. It holds nothing of the scan, so it is small."""

    at_mm: Floats
    course: Course
    slices: list[str]

    @classmethod
    def along(cls, at_mm: Floats, course: Course, scan: AnyScan, in_scan: Floats) -> "Places":
        series = f"{next(iter(scan.series))}, " if isinstance(scan, Study) else ""
        return cls(at_mm, course, [series + name for name in _slice_names(traced_series(scan), in_scan)])

    def __call__(self, at_mm: float) -> Place:
        point, course = int(np.abs(self.at_mm - at_mm).argmin()), self.course
        from_dura_mm = float(np.interp(at_mm, self.at_mm, course.from_dura_mm))
        return Place(at_mm, Part(course.parts[point]), from_dura_mm, course.estimated, self.slices[point])


def _slice_names(slabs: Series, points: Floats) -> list[str]:
    """As the files name them or else by counting, in a way that does not depend on how the scan is stored."""
    axis, end = _FIRST_SLICES[slabs.plane]
    heights = [slab.slice_centres[:, axis] for slab in slabs]
    falling = np.sort(-np.concatenate(heights))
    return [
        slabs[slab].slice_names[k]
        if slabs[slab].slice_names
        else f"slice {np.searchsorted(falling, -heights[slab][k]) + 1} from the {end}"
        for slab, k in zip(*(found.tolist() for found in slabs.nearest_slices(points)), strict=True)
    ]
