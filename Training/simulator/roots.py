"""The roots: fascicles in order in the sac, then a sleeve, the turn round the pedicle, and a ganglion."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import interpolate, ndimage

from nerve_tracker import curves
from nerve_tracker.nerve import Part
from nerve_tracker.volume import Floats

from . import tissues as t
from .canvas import HEIGHTS, kernel, paint_tube, wave
from .column import LEVELS, SACRUM, Column, cord_radius, sac_radius

_SACRAL_TAIL = 3  # S3 to S5, which stay in the sac
_SOFT = (t.FAT, t.STRANDED_FAT, t.MUSCLE)


@dataclass(frozen=True)
class Root:
    """From the top down: the middle of all its fascicles, the radius that holds them, and the part of the course."""

    line: Floats
    radii: Floats
    parts: NDArray[np.int64]


@dataclass(frozen=True)
class _Bundle:
    """A root in the sac, at the heights from `last` up to `first`. `places` is (heights, fascicles, 2)."""

    level: int
    side: int
    last: int
    first: int
    places: Floats
    radii: Floats


def paint_roots(labels: NDArray[np.uint8], column: Column, rng: Generator) -> list[Root]:
    size, gravity = rng.uniform(0.7, 1.4), rng.uniform(0, 1)
    scatter = rng.uniform(0.7, 1.35) * (rng.random() > 0.2)  # at 0, each root is one solid strand
    bundles = [
        _bundle(column, level, side, size, gravity, scatter, rng)
        for level in range(LEVELS + _SACRAL_TAIL * (not column.neck))
        for side in (-1, 1)
    ]
    places = np.concatenate([bundle.places for bundle in bundles], axis=1)
    radii = np.concatenate([bundle.radii for bundle in bundles])
    spans = np.array([(bundle.last, bundle.first) for bundle in bundles for _ in bundle.radii])
    _settle(places, radii, spans, column.sections, rng.uniform(0, 0.5))
    places = ndimage.gaussian_filter1d(places, 3, axis=0, mode="nearest")

    roots, counts = [], np.cumsum([len(bundle.radii) for bundle in bundles])
    for bundle, own in zip(bundles, np.split(places, counts[:-1], axis=1), strict=True):
        heights = np.broadcast_to(HEIGHTS[:, None, None], (*own.shape[:2], 1))
        strands = np.concatenate([own, heights], axis=2)[bundle.last : bundle.first][::-1]
        for strand, radius in zip(strands.transpose(1, 0, 2), bundle.radii, strict=True):
            paint_tube(labels, strand, radius, t.FASCICLE, (t.FLUID, t.FLOWING_FLUID, t.DURA))
        line = np.average(strands, axis=1, weights=bundle.radii**2)
        spread = 2 * ((strands - line[:, None]) ** 2).sum(axis=2) + bundle.radii**2  # a disc of these second moments
        reach = np.minimum(np.average(spread, axis=1, weights=bundle.radii**2), 2.2 * (bundle.radii**2).sum()) ** 0.5
        root = Root(line, reach, np.full(len(line), Part.SAC))
        roots.append(_leave(labels, column, bundle, root, strands[-1], rng) if bundle.level < LEVELS else root)
    return roots


def _bundle(
    column: Column, level: int, side: int, size: float, gravity: float, scatter: float, rng: Generator
) -> _Bundle:
    """The next root to leave lies at the front corner, and each later one further back and in."""
    top = column.tops[min(level, LEVELS - 1)] - 22 * max(level - LEVELS + 1, 0)
    exit_z = top + np.interp(level * (not column.neck), (0, 4, 5, 6), (-10, 0, 7, 5)) + rng.uniform(-6, 6)
    ahead = ((HEIGHTS - exit_z) / column.level_mm).clip(0)
    angle = np.interp(ahead, (0, 0.5, 1, 2, 3, 6), (38, 14, -12, -42, -62, -84))
    angle = np.radians(angle + (7 * wave(rng, 20) + rng.normal(0, 6) - 14 * gravity) * ahead.clip(0, 1))
    depth = np.interp(
        ahead, (0, 0.6, 1.5, 4), (1.05, rng.uniform(0.8, 1), rng.uniform(0.6, 0.85), rng.uniform(0.25, 0.85))
    )
    s = column.sections
    if column.neck:  # each root springs from the side of the cord, less than a level above
        angle, depth = 0.3 - 0.4 * ahead.clip(0, 1), np.interp(ahead, (0, 0.6), (1, 0.6))
    up = depth * np.sin(angle)
    across = side * depth * np.cos(angle) * s["sac_width"] * (1 + s["sac_taper"] * up)
    middle = np.c_[across, s["sac_y"] + up * s["sac_depth"]]

    count = 1 if not scatter else rng.integers(2, 6) if level < LEVELS else rng.integers(1, 3)
    area = size * np.interp(level * (not column.neck), (0, 4, 5, 6, 7, 9), (1.05, 1.3, 1.35, 1.0, 0.65, 0.4))
    shares = rng.uniform(0.6, 1, count)
    radii = area * shares / np.linalg.norm(shares)
    turns = np.pi / 2 + side * rng.normal(0.5, 0.6) + 2 * np.pi * np.arange(count) / count + rng.normal(0, 0.4, count)
    offsets = np.c_[np.cos(turns), np.sin(turns)] * (count > 1) * area * scatter * rng.uniform(0.6, 1.0, (count, 1))
    offsets[0] *= rng.uniform(1, 1.7)  # the motor root keeps apart
    apart = np.interp(ahead, (0, 1, 3), (0.9, 1.0, 1.3))[:, None, None]
    wobble = np.stack([wave(rng, 12) for _ in range(2 * count)], axis=1).reshape(-1, count, 2)
    last = int(np.clip(np.searchsorted(HEIGHTS, exit_z), 0, len(HEIGHTS) - 3))
    first = last + 25 if column.neck else len(HEIGHTS)
    return _Bundle(level, side, last, first, middle[:, None] + apart * offsets + 0.2 * wobble, radii)


@kernel
def _settle(places: Any, radii: Any, spans: Any, sections: Any, fluid_mm: float) -> None:
    """At each height, push fascicles out of each other and the cord, and into the sac."""
    for k in range(len(places)):
        s, here = sections[k], places[k]
        for _ in range(12):
            for a in range(len(radii)):
                if not spans[a, 0] - 4 <= k < spans[a, 1] + 4:
                    continue
                for b in range(a):
                    x, y = here[a, 0] - here[b, 0], here[a, 1] - here[b, 1]
                    push = ((radii[a] + radii[b] + fluid_mm) / (math.hypot(x, y) + 1e-6) - 1) / 2
                    if push > 0 and spans[b, 0] <= k < spans[b, 1]:
                        here[a, 0], here[a, 1] = here[a, 0] + push * x, here[a, 1] + push * y
                        here[b, 0], here[b, 1] = here[b, 0] - push * x, here[b, 1] - push * y
                inside = min(1.15 - cord_radius(s, here[a, 0], here[a, 1]), 0.3)
                if inside > 0:
                    here[a, 0], here[a, 1] = here[a, 0] * (1 + inside), here[a, 1] + inside * (here[a, 1] - s.cord_y)
                excess = min(sac_radius(s, here[a, 0], here[a, 1]) + radii[a] / s.sac_depth - 1, 0.2)
                if excess > 0:
                    here[a, 0], here[a, 1] = here[a, 0] * (1 - excess), here[a, 1] - excess * (here[a, 1] - s.sac_y)


def _leave(labels: NDArray, column: Column, bundle: _Bundle, root: Root, ends: Floats, rng: Generator) -> Root:
    """Paint a root from the dura on, and return all of it."""
    line = _course(column, bundle, root.line, rng)
    arc, below = curves.arc_lengths(line), column.tops[bundle.level] - line[:, 2]
    ganglion_mm = np.interp(rng.uniform(18, 23) - 9 * _is_sacral(column, bundle), below, arc)
    sleeve_mm = max(ganglion_mm - rng.uniform(5, 13), 2)
    swelling = np.exp(-(((arc - ganglion_mm) / rng.uniform(4, 7)) ** 2))
    in_sleeve = np.interp(arc, (sleeve_mm - 4, sleeve_mm), (1, 0))
    solid = np.linalg.norm(bundle.radii) * rng.uniform(0.9, 1.35)  # once the fascicles have gathered
    thin = np.interp(arc, (0, sleeve_mm), (root.radii[-1], solid))
    widest, beyond = max(solid * rng.uniform(1.4, 2.2), rng.uniform(1.7, 2.4)), solid * rng.uniform(1.1, 1.5)
    radii = (1 - swelling) * np.where(arc > ganglion_mm, beyond, thin) + swelling * widest
    line, pressed = _pressed(column, line, radii, rng)
    squeeze = 1 - rng.uniform(0, 0.5) * pressed
    radii, thin = radii * squeeze, thin * squeeze

    fat_mm = rng.uniform(0.2, 3.0) * np.interp(arc, (ganglion_mm - 9, ganglion_mm), (0.2, 1)) * (1 - pressed)
    bone = (t.MARROW, t.FATTY_MARROW, t.CORTEX, t.MUSCLE, t.LIGAMENT)
    paint_tube(labels, line, radii + fat_mm + 0.9, t.CORTEX, bone[:2])
    paint_tube(labels, line, radii + fat_mm, t.FAT, bone)
    _paint_veins(labels, line, radii, rng)
    paint_tube(labels, line, (radii + rng.uniform(0, 2)) * pressed, rng.choice([t.ANNULUS, t.LIGAMENT]), _SOFT)
    outside = [tissue for tissue in range(32) if tissue not in (t.FLUID, t.FLOWING_FLUID, t.FASCICLE)]
    fluid = (thin + rng.uniform(-0.2, 0.9) * (1 - pressed)) * np.sqrt(in_sleeve)
    paint_tube(labels, line, fluid + column.sections["dura"][0], t.DURA, outside)
    paint_tube(labels, line, fluid, t.FLUID, outside)
    for end, radius in zip(ends, bundle.radii, strict=True):
        offset = (end - line[0]) * thin[:, None] / root.radii[-1]
        paint_tube(labels, line + offset, radius * squeeze * (arc < sleeve_mm + 2), t.FASCICLE)
    paint_tube(labels, line, radii * np.sqrt(1 - in_sleeve), t.NERVE)
    paint_tube(labels, line, (radii - rng.uniform(0, 0.5)) * (swelling > 0.4), t.GANGLION)
    for _ in range(rng.integers(0, 5)):  # fat between the bundles of the spinal nerve
        offset = rng.normal(0, 0.5, 3) * radii[:, None]
        paint_tube(labels, line + offset, 0.45 * (arc > ganglion_mm), t.STRANDED_FAT, (t.NERVE, t.GANGLION))

    parts = np.where(swelling > 0.4, Part.GANGLION, np.where(arc < ganglion_mm - 8, Part.RECESS, Part.FORAMEN))
    outside_sac = Root(line, radii, parts)
    return Root(*(np.concatenate([old, vars(outside_sac)[name][1:]]) for name, old in vars(root).items()))


def _pressed(column: Column, line: Floats, radii: Floats, rng: Generator) -> tuple[Floats, Floats]:
    """The course behind any herniation, and from 0 to 1 how hard that or a narrow foramen presses."""
    hernia, wall, middle = (column.at(name, line[:, 2]) for name in ("hernia", "wall_y", "hernia_x"))
    dent = (hernia + radii - np.hypot((line[:, 0] - middle) / 1.4, line[:, 1] - wall)).clip(0) * (hernia > 1)
    dent, arc = ndimage.gaussian_filter1d(dent, 3), curves.arc_lengths(line)
    narrow = (rng.random() < 0.2) * np.exp(-(((arc - rng.uniform(3, 25)) / rng.uniform(3, 7)) ** 2))
    return line - np.outer(0.7 * dent * (arc / 6).clip(0, 1), [0, 1, 0]), np.maximum(dent / 2, narrow).clip(0, 1)


def _is_sacral(column: Column, bundle: _Bundle) -> bool:
    return bundle.level >= SACRUM and not column.neck


def _course(column: Column, bundle: _Bundle, in_sac: Floats, rng: Generator) -> Floats:
    """Down the recess, inside the pedicle, and out beneath it: flatly at L5, and forwards in the sacrum."""
    top = column.tops[bundle.level]
    width, wall = column.at("canal_width", top - 8), column.at("wall_y", top - 8)
    flat, forwards = rng.uniform(0.6, 1.6) + 0.06 * bundle.level, rng.uniform(0.1, 0.8) + 0.07 * bundle.level
    knots = [(-2.2, -3.4, 8), (-0.6, -3.8, 15), (4.5 * flat, -3.8, 20), (12 * flat, 7 * forwards - 4, 27)]
    knots += [(20 * flat, 20 * forwards - 4, 40)]
    if _is_sacral(column, bundle):
        knots = [(-4.5, -3.5, 3), (-2.5, -3, 11), (0.5, 0, 18), (5, 7, 26), (10, 18, 36)]
    points = (np.array(knots) + rng.normal(0, 0.7, (5, 3)) + rng.normal(0, 0.6, 3) + [width, wall, -top]) * [
        bundle.side,
        1,
        -1,
    ]
    points = np.concatenate([in_sac[[-3, -1]], points[points[:, 2] < in_sac[-1, 2] - 4]])
    heights = np.arange(in_sac[-1, 2], points[-1, 2], -0.4)
    return curves.resample(interpolate.PchipInterpolator(-points[:, 2], points)(-heights), 0.8)[0]


def _paint_veins(labels: NDArray, line: Floats, radii: Floats, rng: Generator) -> None:
    """They wind beside the root, mostly in front of it."""
    for _ in range(rng.integers(0, 5)):
        way = curves.unit(rng.normal([0, 0.6, 0], 1) + 0.6 * np.stack([wave(rng, 4, len(line)) for _ in range(3)], 1))
        radius = rng.uniform(0.4, 1.1)
        vein = line + way * (radii + radius + rng.uniform(0.3, 2.5))[:, None]
        paint_tube(labels, vein[rng.integers(len(line) // 2) :], radius, rng.choice([t.SLOW_VEIN, t.FLOW_VOID]), _SOFT)
