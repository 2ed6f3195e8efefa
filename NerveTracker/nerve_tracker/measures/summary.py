"""`measure`: all figures of one nerve. They describe, and never grade."""

from dataclasses import dataclass

import numpy as np

from .. import curves
from ..errors import InputError
from ..nerve import Nerve, StopReason
from ..spine.ganglion import Swelling, ganglion_of
from ..study import AnyScan, Study
from ..volume import Floats, Volume
from .edited import EditedNerve
from .ganglion import Ganglion, measure_ganglion
from .marks import Mark, Marks
from .narrowing import Narrowing, find_narrowing
from .profile import Profile, profile_of
from .sections import Warp

_CANAL_MM = 15.0


@dataclass(frozen=True, eq=False)
class Measures:
    """Distances along the nerve count from its first point. `area_lost_percent` is (n,), like the profile.

    `narrowing` is None when none was found in what was traced. That says nothing of a nerve beyond where it was lost,
    so show people `narrowing_text`. If it is a gap, `seen_narrowing` is the worst one elsewhere.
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
    seen_narrowing: Narrowing | None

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
        found, parts = self.narrowing, []
        if seen := found if found and Mark.NOT_SEEN not in found.marks else self.seen_narrowing:
            cautions = ["against one side only" if mark == Mark.LOST else mark for mark in seen.marks]
            loss = f"{seen.percent:.0f}% of the area lost at {seen.at_mm:.0f} mm"
            parts.append(f"{loss} ({', '.join(cautions)})" if cautions else loss)
        for start, end in self.profile.stretches(self.profile.marked[Mark.NOT_SEEN]):
            parts.append(f"not seen from {start:.1f} to {end:.1f} mm, where up to 100% of the area may be lost")
        parts += [f"lost at {at:.0f} mm, not assessed beyond" for at in self.lost_at_mm]
        for start, end in self.profile.stretches(self.profile.marked[Mark.NOT_SCANNED]):
            parts.append(f"not assessed from {start:.1f} to {end:.1f} mm ({Mark.NOT_SCANNED})")
        if self.profile.marked[Mark.ESTIMATED].any():
            parts.insert(0, f"not assessed ({Mark.ESTIMATED})")
        elif not found:  # a tract that left its root at a pinch shows only as a weak stretch
            weak = self.profile.stretches(self.profile.marked[Mark.WEAK])
            parts += [f"not assessed from {start:.1f} to {end:.1f} mm ({Mark.WEAK})" for start, end in weak]
            if not parts:
                parts.append(f"none found in the {self.length_mm:.0f} mm traced")
            elif not self.lost_at_mm:
                parts.append("none found elsewhere")
            if thin := self.profile.marked_mm(Mark.THIN):
                parts.append(f"{Mark.THIN} over {thin:.1f} mm")
        return "; ".join(parts)

    @property
    def ganglion_text(self) -> str:
        if found := self.ganglion:
            return f"at {found.at_mm:.0f} mm" + (f" ({', '.join(found.marks)})" if found.marks else "")
        return "none found before the nerve was lost" if self.lost_at_mm else "none in the stretch traced"


def measure(nerve: Nerve, volume: AnyScan, *, to_scan: Warp | None = None) -> Measures:
    """Measure a nerve. The scan gives its signal, and the size of the voxels."""
    if not (isinstance(nerve, Nerve) and isinstance(volume, Volume | Study)):
        raise InputError("Give a Nerve and its Volume or Study, as in measure(result.nerve, volume).")
    length = float(nerve.arc_mm[-1])
    if not (length > 0 and np.isfinite(nerve.wall).all() and nerve.seen.any()):
        raise InputError("The nerve has no length, or is seen nowhere. Track it again.")
    profile = profile_of(nerve, volume, to_scan)
    if np.isnan(profile.signal).all():
        raise InputError("The nerve lies outside the scan. Give the scan that it was tracked in.")
    swelling = ganglion_of(nerve)
    ganglion = measure_ganglion(nerve, profile, swelling) if swelling else None
    narrowings, seen_narrowing, area_lost = find_narrowing(nerve, profile, ganglion is not None)
    return Measures(
        nerve=nerve,
        profile=profile,
        area_lost_percent=area_lost,
        length_mm=length,
        volume_mm3=profile.volume_mm3((0, length)),
        median_diameter_mm=float(np.nanmedian(profile.diameter_mm)),
        tortuosity=length / max(float(np.linalg.norm(nerve.centerline[-1] - nerve.centerline[0])), 1e-9),
        exit_angle_deg=_exit_angle(nerve, swelling) if swelling else None,
        ganglion=ganglion,
        narrowings=narrowings,
        seen_narrowing=seen_narrowing,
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
