"""`measure`: all figures of one nerve. They describe, and never grade."""

from dataclasses import dataclass

import numpy as np

from .. import curves
from ..errors import InputError
from ..nerve import Nerve, Part, StopReason
from ..spine.ganglion import Swelling, ganglion_of
from ..study import AnyScan, Study
from ..volume import Floats, Volume
from . import words
from .edited import EditedNerve
from .ganglion import Ganglion, measure_ganglion
from .marks import Mark, Marks
from .narrowing import Calibre, Narrowing
from .profile import Profile, profile_of
from .sections import Warp
from .surroundings import Space

_CANAL_MM = 15.0


@dataclass(frozen=True, eq=False)
class Measures:
    """Distances along the nerve count from its first point. `area_lost_percent` is (n,), like the profile.

    `narrowing` is None when none was found in what was assessed. That says nothing of the rest,
    so show people `narrowing_text`.
    """

    nerve: Nerve
    profile: Profile
    area_lost_percent: Floats
    length_mm: float
    volume_mm3: float
    median_diameter_mm: float
    tortuosity: float
    exit_angle_deg: float | None
    ganglion: Ganglion | None
    narrowings: tuple[Narrowing, ...]

    @property
    def assessed_mm(self) -> float:
        return self.profile.length_mm(self.profile.assessed)

    @property
    def spaces(self) -> dict[Part, Space]:
        """The tightest place in the sac, the recess and the foramen, for those that the scan shows."""
        return self.profile.spaces()

    @property
    def narrowing(self) -> Narrowing | None:
        """The first of `narrowings`, which is the worst."""
        return next(iter(self.narrowings), None)

    @property
    def edited(self) -> bool:
        """True if the figures follow a segment that was retouched."""
        return isinstance(self.nerve, EditedNerve)

    @property
    def lost_at_mm(self) -> tuple[float, ...]:
        """The ends at which the nerve was lost: 0, its length, both or neither."""
        ends = zip((0.0, self.length_mm), self.nerve.stop_reasons, strict=True)
        return tuple(at for at, reason in ends if reason == StopReason.LOST)

    @property
    def marks(self) -> Marks:
        """The cautions for figures of the whole nerve."""
        return self.profile.marks() + (Mark.LOST,) * bool(self.lost_at_mm)

    @property
    def narrowing_text(self) -> str:
        """What was found and what was not assessed, in words."""
        return "; ".join(words.narrowings(self) + words.not_assessed(self))

    @property
    def ganglion_text(self) -> str:
        if found := self.ganglion:
            width = f"{found.width_mm:.{int(Mark.ESTIMATED not in found.marks)}f} mm wide"
            return ", ".join([f"{width} ({self.profile.places(found.at_mm).slice})", *found.marks])
        return "none found before the nerve was lost" if self.lost_at_mm else "none in the stretch traced"

    @property
    def spaces_text(self) -> str:
        """The least free wall in each part of the course."""
        found = (f"{part.name.lower()} {words.free(one)} ({one.place.slice})" for part, one in self.spaces.items())
        return "; ".join(found) or "not assessed"


def measure(nerve: Nerve, volume: AnyScan, *, to_scan: Warp | None = None) -> Measures:
    """Measure a nerve. The scan gives its signal, and the size of the voxels."""
    if not (isinstance(nerve, Nerve) and isinstance(volume, Volume | Study)):
        raise InputError("Give a Nerve and its Volume or Study, as in measure(result.nerve, volume).")
    length = float(nerve.arc_mm[-1])
    if not (length > 0 and np.isfinite(nerve.wall).all() and nerve.seen.any()):
        raise InputError("The nerve has no length, or is seen nowhere. Track it again.")
    (profile, calibre), swelling = profile_of(nerve, volume, to_scan), ganglion_of(nerve)
    ganglion = measure_ganglion(nerve, profile, swelling) if swelling else None
    counted = profile.assessed if profile.assessed.any() else np.isfinite(profile.diameter_mm)
    return Measures(
        nerve=nerve,
        profile=profile,
        area_lost_percent=np.where(profile.assessed, np.interp(nerve.arc_mm, calibre.at, calibre.lost_percent), np.nan),
        length_mm=length,
        volume_mm3=profile.volume_mm3((0, length)),
        median_diameter_mm=profile.median(profile.diameter_mm, counted),
        tortuosity=length / max(float(np.linalg.norm(nerve.centerline[-1] - nerve.centerline[0])), 1e-9),
        exit_angle_deg=_exit_angle(nerve, swelling) if swelling else None,
        ganglion=ganglion,
        narrowings=tuple(_narrowing(nerve, profile, calibre, dip) for dip in calibre.dips),
    )


def _narrowing(nerve: Nerve, profile: Profile, calibre: Calibre, dip: int) -> Narrowing:
    floor = calibre.stretch(dip, 0.9)  # its middle is steadier than the single worst step
    middle = float(np.mean(floor))
    return Narrowing(
        position=curves.interpolate(middle, nerve.arc_mm, nerve.centerline),
        at_mm=middle,
        stretch_mm=calibre.stretch(dip),
        percent=float(calibre.lost_percent[dip]),
        percent_range=calibre.percent_range(dip),
        area_mm2=float(np.pi * calibre.radius[dip] ** 2),
        reference_area_mm2=float(np.pi * calibre.reference[dip] ** 2),
        marks=profile.marks(floor),
        place=profile.places(middle),
    )


def _exit_angle(nerve: Nerve, ganglion: Swelling) -> float | None:
    """Between the ganglion and the first 15 mm of the root, which run along the canal. None without those."""
    (start, end), arc = ganglion.stretch_mm, nerve.arc_mm
    if ganglion.outwards and start >= _CANAL_MM:
        root = (0, _CANAL_MM)
    elif ganglion.outwards is False and arc[-1] - end >= _CANAL_MM:
        root = (arc[-1] - _CANAL_MM, arc[-1])
    else:
        return None
    chords = curves.interpolate([root, (start, end)], arc, nerve.centerline)
    canal, leaving = curves.unit(chords[:, 1] - chords[:, 0])
    return float(np.degrees(np.arccos(np.clip(canal @ leaving, -1, 1))))
