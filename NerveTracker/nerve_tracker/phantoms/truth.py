"""What a phantom hands out: the scan, and the truth about its nerves. Distances along a nerve are its `arc_mm`."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from .. import curves
from ..nerve import SIDES, Nerve
from ..volume import Floats, Volume


@dataclass(frozen=True, eq=False)
class TrueGanglion:
    """A swelling: its widest point (RAS), the stretch of the nerve that it takes up, and that stretch's volume."""

    center: Floats
    stretch_mm: tuple[float, float]
    volume_mm3: float


@dataclass(frozen=True, eq=False)
class TrueNarrowing:
    """A pinch: its tightest point (RAS and along the nerve), and the percent of the area that it took away there."""

    position: Floats
    at_mm: float
    percent: float


@dataclass(frozen=True, eq=False)
class TrueNerve:
    """A nerve's true surface, from proximal to distal, and clicks as a user would make them.

    seeds: (2, 3), near the proximal end. pick: (3,), near the far end of `scored_mm`.
    scored_mm: the stretch that a result must cover, from the first seed to the end of the ganglion or the nerve.
    """

    name: str
    nerve: Nerve
    seeds: Floats
    pick: Floats
    scored_mm: tuple[float, float]
    ganglion: TrueGanglion | None = None
    narrowing: TrueNarrowing | None = None


@dataclass(frozen=True, eq=False)
class Phantom:
    """A simulated scan. The first of its nerves is the one to track."""

    volume: Volume
    nerves: tuple[TrueNerve, ...]


def describe(
    name: str,
    nerve: Nerve,
    volume: Volume,
    rng: Generator,
    *,
    ganglion_mm: tuple[float, float] | None = None,
    pinch: tuple[float, float] | None = None,
) -> TrueNerve:
    """Click on a nerve that may run out of the scan. `pinch` is a distance along it and a share of the area lost."""
    arc = nerve.arc_mm
    in_scan = arc[volume.contains(nerve.centerline)]
    first = float(in_scan[0] + 5)
    last = float(arc[-1] if in_scan[-1] == arc[-1] else in_scan[-1] - 3)
    ganglion = narrowing = None
    if ganglion_mm is not None:
        last = min(last, ganglion_mm[1])
        at = np.linspace(*ganglion_mm, 100)
        size = float(np.trapezoid(np.pi * np.interp(at, arc, nerve.radii) ** 2, at))
        ganglion = TrueGanglion(curves.interpolate(at.mean(), arc, nerve.centerline), ganglion_mm, size)
    if pinch is not None:
        narrowing = TrueNarrowing(curves.interpolate(pinch[0], arc, nerve.centerline), pinch[0], 100 * pinch[1])
    seeds = np.array([click_near(nerve, first, rng), click_near(nerve, first + rng.uniform(3.3, 5.5), rng)])
    return TrueNerve(name, nerve, seeds, click_near(nerve, last - 4, rng), (first, last), ganglion, narrowing)


def click_near(nerve: Nerve, at_mm: float, rng: Generator) -> Floats:
    """A point up to half-way from the centerline to the wall."""
    center = curves.interpolate(at_mm, nerve.arc_mm, nerve.centerline)
    wall = curves.interpolate(at_mm, nerve.arc_mm, nerve.wall[:, rng.integers(SIDES)])
    reach = min(float(np.linalg.norm(wall - center)), float(np.interp(at_mm, nerve.arc_mm, nerve.radii)))
    return center + curves.unit(wall - center) * reach * rng.uniform(0, 0.5)
