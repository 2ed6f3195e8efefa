"""The courses and shapes of lumbar roots. The canal is centred on x = y = 0, and the L4–5 disc is at z = 0."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from .. import curves
from ..nerve import Nerve
from ..volume import Floats
from .shapes import bump, sections, spline, wobble

LEVEL_MM = 34.0
SAC_MM = (10.0, 7.8)
"""The dural sac's half width and half depth."""

PinchSite = Literal["canal", "ganglion"]

# A right root, with heights from the disc above its pedicle: down the sac, round the pedicle, out of the foramen.
_COURSE = np.array(
    [
        [1.5, -5.6, 125],
        [2.0, -4.6, 98],
        [3.0, -2.4, 66],
        [4.8, 0.2, 34],
        [6.2, 2.0, 12],
        [8.0, 3.2, -3],
        [11.8, 4.0, -16],
        [18.0, 5.0, -24.5],
        [25.5, 9.0, -34],
        [31.0, 14.5, -50],
        [34.0, 20.0, -85],
    ]
)
_GANGLION_KNOT = 7
_LEEWAY = np.array([0.2, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 1.0, 2.0, 2.5, 2.5])[:, None]


@dataclass(frozen=True)
class Root:
    """A root that leaves the canal. `swelling` runs from 0 to 1 at the ganglion's middle, and `outside` at the dura."""

    name: str
    nerve: Nerve
    swelling: Floats
    outside: Floats
    ganglion_mm: tuple[float, float]
    pinch: tuple[float, float] | None  # where along the root, and the share of its area lost
    herniation: tuple[Floats, float] | None  # a ball's centre and radius


def lordosis(z: np.ndarray) -> np.ndarray:
    """How far forward the canal lies at a height."""
    return 4 * np.cos((z - 12) / 48) - 4


def exiting_root(level: str, side: str, rng: Generator, area_lost: float = 0.0, pinch_at: PinchSite = "canal") -> Root:
    """The "L4", "L5" or "S1" root on the "left" or "right", squeezed by a herniation if it loses area."""
    disc = LEVEL_MM * {"L4": 1, "L5": 0, "S1": -1}[level]
    mirror = np.array([1 if side == "right" else -1, 1, 1])
    knots = (_COURSE + _LEEWAY * rng.uniform(-1, 1, _COURSE.shape)) * mirror + [0, 0, disc]
    knots[:, 1] += lordosis(knots[:, 2])
    axis = spline(knots)
    count, course = len(axis), curves.arc_lengths(axis)
    middle = int(np.linalg.norm(axis - knots[_GANGLION_KNOT], axis=1).argmin())
    half = rng.uniform(8.5, 11)
    in_canal = np.abs(axis[:, 2] - disc - rng.uniform(0, 5)).argmin()
    tightest = int(in_canal if pinch_at == "canal" else np.searchsorted(course, course[middle] - half - 2))
    pinch_half, ball = rng.uniform(5.5, 8), rng.uniform(5, 6.5)

    # The disc presses from the front, and shoves the root back.
    press = curves.unit(np.array([rng.uniform(0, 0.5), 1, 0]) * mirror)
    axis = axis - np.outer(bump(course - course[tightest], 16), press) * 1.6 * area_lost
    arc = curves.arc_lengths(axis)
    _, normal, binormal = curves.frames(axis)
    facing = np.arctan2(press @ binormal[tightest], press @ normal[tightest])

    swelling = bump(arc - arc[middle], half)
    radii = rng.uniform(1.0, 1.45) * (1 + 0.025 * wobble(count, 20, rng))
    radii += rng.uniform(0.5, 0.9) * (1 + np.tanh((arc - arc[middle]) / 4)) / 2  # the spinal nerve is thicker
    radii += (rng.uniform(2.9, 3.8) - radii[middle]) * swelling
    flat_half = 2 * area_lost**4  # a root that is crushed is crushed along a stretch
    lost = area_lost * bump((np.abs(arc - arc[tightest]) - flat_half).clip(min=0), pinch_half)
    radii *= np.sqrt(np.maximum(1 - lost, 1e-4))
    aspect = 1.08 + rng.uniform(0.05, 0.25) * swelling + 1.1 * lost
    nerve = Nerve.around(axis, sections(radii, aspect, facing, 0.035 * swelling, rng))

    pinch = herniation = None
    if area_lost:
        toward = np.cos(facing) * normal[tightest] + np.sin(facing) * binormal[tightest]
        herniation = (axis[tightest] + toward * (ball + radii[tightest] / np.sqrt(aspect[tightest])), ball)
        pinch = (float(arc[tightest]), area_lost)
    outside = ((np.abs(axis[:, 0]) - SAC_MM[0] + 3) / 4).clip(0, 1)
    ganglion_mm = (float(arc[middle] - 0.75 * half), float(arc[middle] + 0.75 * half))
    return Root(f"{level} {side}", nerve, swelling, outside, ganglion_mm, pinch, herniation)


def cauda_equina(roots: list[Root], count: int, huggers: int, rng: Generator) -> list[Nerve]:
    """Roots that run down the sac, clear of the exiting ones. `huggers` of them fuse with the first for a while."""
    heights = np.arange(84.0, -57, -2)
    lines = [root.nerve.centerline for root in roots]
    lanes = np.array([[np.interp(-heights, -line[:, 2], line[:, a]) for a in (0, 1)] for line in lines])
    lanes = lanes[:, 0] + 1j * (lanes[:, 1] - lordosis(heights))  # places in the axial plane, as x + iy
    radii = rng.uniform(0.65, 1.05, count)
    radii[:huggers] *= 1.25
    all_radii = np.r_[radii, [root.nerve.radii[0] for root in roots]]

    phases = rng.uniform(0, 2 * np.pi, (2, count, 1))
    places = (rng.uniform(-7, 7, count) + 1j * rng.uniform(-6, 0.5, count))[:, None]
    places = places + 0.8 * (np.sin(heights / 17 + phases[0]) + 1j * np.sin(heights / 21 + phases[1]))
    # Drawn without huggers too: every later draw of a seed, and so the sample scan, depends on it.
    around = rng.uniform(-0.5, 0.5) + np.linspace(-1.7, 1.7, huggers)[:, None] + 0.3 * np.sin(heights / 25)
    clearance = radii[:, None] + all_radii + (0.0 if huggers else 0.7)
    places = gaussian_filter1d(_jostle(places, lanes, clearance), 1.0, mode="nearest")
    if huggers:
        # They come from the middle of the sac and go back there, while the root keeps to its wall.
        touching = (radii[:huggers, None] + all_radii[count]) * np.exp(1j * around) * -np.sign(lanes[0].real)
        parting = np.abs(heights - rng.uniform(14, 24, (huggers, 1))) / rng.uniform(11, 18, (huggers, 1))
        fused = lanes[0] + touching * rng.uniform(0.55, 0.9, (huggers, 1))
        apart = 0.6 * lanes[0] + 2 * touching
        places[:huggers] = _in_sac(apart + np.exp(-(parting**3)) * (fused - apart))
    axes = [spline(np.c_[place.real, place.imag + lordosis(heights), heights]) for place in places]
    return [Nerve.around(axis, np.full(len(axis), radius)) for axis, radius in zip(axes, radii, strict=True)]


def _jostle(wishes: np.ndarray, lanes: np.ndarray, clearance: Floats) -> np.ndarray:
    """Keep strands apart and in the sac. Each height starts from the one above, so none jumps across another."""
    places, here = np.empty_like(wishes), wishes[:, 0].copy()
    for height in range(wishes.shape[1]):
        pull = wishes[:, height] - here
        here += pull / (np.abs(pull) / 0.35).clip(min=1)
        for _ in range(6):
            apart = here[:, None] - np.concatenate([here, lanes[:, height]])
            gaps = np.maximum(np.abs(apart), 1e-9)
            here += 0.5 * (apart / gaps * (clearance - gaps).clip(min=0)).sum(axis=1)
            here = _in_sac(here)
        places[:, height] = here
    return places


def _in_sac(places: np.ndarray) -> np.ndarray:
    return np.asarray(places / np.hypot(places.real / (SAC_MM[0] - 1.5), places.imag / (SAC_MM[1] - 1.5)).clip(min=1))
