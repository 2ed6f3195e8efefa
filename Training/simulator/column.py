"""All but the nerves: vertebrae, discs, ligaments, the sac, and the fat and muscle around them. Sizes are in mm."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from nerve_tracker.volume import Floats

from . import tissues as t
from .canvas import HEIGHTS, LOW_MM, SHAPE, STEP_MM, grain, kernel, noise_at, wave

LEVELS = 7  # L1 to S2
SACRUM = 5

_SECTION = np.dtype(
    [
        (name, "f8")
        for name in (
            *("sac_y", "sac_width", "sac_depth", "sac_taper", "sac_point", "sac_flat", "dura"),  # widths are halves
            *("canal_width", "canal_back", "wall_y", "body_width", "body_depth", "disc", "endplate"),
            *("pedicle", "pedicle_width", "process", "lamina", "arch", "facet", "facet_x", "facet_y", "spinous"),
            *("hernia", "hernia_x", "psoas_x", "marbling", "strands", "cord_y", "cord_width", "cord_depth"),
        )
    ]
)


@dataclass(frozen=True)
class Column:
    """`sections` describes the cross-section at each of `HEIGHTS`. `tops` are the heights of the upper endplates."""

    sections: NDArray[np.void]
    tops: Floats
    level_mm: float
    neck: bool  # then every level is alike, and holds the cord

    def at(self, name: str, z: float | Floats) -> Any:
        return np.interp(z, HEIGHTS, self.sections[name])


def random_column(neck: bool, rng: Generator) -> Column:
    level_mm, s = rng.uniform(30, 36), np.zeros(SHAPE[0], _SECTION)
    tops = -4 - level_mm * np.array([0, 1, 2, 3, 4, 5, 6 if neck else 5.8])
    level = (np.searchsorted(-tops, -HEIGHTS) - 1).clip(0)
    below = (tops[level] - HEIGHTS) % level_mm  # the upper endplate
    low, sacral = -HEIGHTS / (5 * level_mm), np.interp(-HEIGHTS, -tops[SACRUM] + np.array([-4, 4]), [0, 1])
    if neck:
        low, sacral = np.full(len(low), rng.uniform(0, 0.8)), 0 * sacral

    def each(least: float, most: float) -> Floats:
        return np.interp(-HEIGHTS, level_mm - tops - 4, rng.uniform(least, most, LEVELS))

    def around(middle_mm: float, half_mm: float) -> Floats:
        """From 1 at a distance below each endplate to 0, as the width of an ellipse."""
        away = (below - middle_mm + level_mm / 2) % level_mm - level_mm / 2
        return np.sqrt((1 - (away / half_mm) ** 2).clip(0))

    disc_mm = rng.uniform(6, 11)
    at_disc = around(level_mm - disc_mm / 2, disc_mm) ** 2 * (1 - sacral)
    s["disc"] = (below > level_mm - disc_mm) & (neck | (level < SACRUM))
    s["endplate"] = np.abs(np.gradient(s["disc"])) > 0
    s["wall_y"] = rng.uniform(7.5, 10) - at_disc * each(0.5, 3.5)
    s["body_width"] = rng.uniform(16, 21) - 5 * neck + 5 * low + 3.5 * at_disc + 25 * sacral
    s["body_depth"] = rng.uniform(15, 19) + 2 * at_disc
    s["canal_width"] = rng.uniform(10, 13.5) + rng.uniform(1, 4.5) * low**2 + 0.5 * wave(rng, 12)
    s["canal_back"] = -rng.uniform(7, 11.5) - at_disc * each(0, 5) + 2 * sacral
    s["pedicle"] = np.maximum(around(rng.uniform(7.5, 9.5), rng.uniform(6.5, 8)), sacral)
    s["pedicle_width"] = rng.uniform(6, 9) + 6 * low**2 + 30 * sacral
    s["process"], s["lamina"] = around(9, 4.5), np.maximum(around(19, rng.uniform(7, 11)), sacral)
    s["arch"], s["spinous"] = each(4, 8), around(level_mm - 8, 13) * rng.uniform(2.5, 5)
    s["facet"] = around(level_mm - 3, 11) * each(6, 10) * (1 - sacral)
    s["facet_x"], s["facet_y"] = s["canal_width"] + each(3, 7), each(-9, -5) - 2
    s["hernia"] = at_disc * (rng.random(LEVELS) < 0.3)[level] * each(3, 9)
    s["hernia_x"] = rng.uniform(-18, 18, LEVELS)[level]
    s["psoas_x"] = s["body_width"] - 3.5 * at_disc + 11 + 12 * low**3 + rng.uniform(-2, 4)
    s["marbling"], s["strands"] = rng.uniform(0.1, 1.8) - 0.3 * low, rng.uniform(-0.8, 1.4)

    # The sac fills the canal above, and tapers to its end. Stenosis narrows it at the discs.
    filling = (1 - rng.uniform(0.05, 0.5) * low**3).clip(0.25) * (1 - at_disc * each(0, 0.7) ** 3 * 1.4)
    filling *= 1 - 0.3 * rng.random() ** 4 * (not neck)  # with much epidural fat, it is small throughout
    front = s["wall_y"] - 0.8 - (1 - at_disc) * each(0.3, 2.5) - 3 * (1 - filling)
    back = s["canal_back"] + 0.8 + at_disc * each(0, 4) + 4 * (1 - filling)
    s["sac_y"], s["sac_depth"] = (front + back) / 2, ((front - back) / 2).clip(3)
    s["sac_width"] = (s["canal_width"][SHAPE[0] // 2] - rng.uniform(0, 2.5)) * filling + 0.4 * wave(rng, 6)
    angular = (rng.uniform(0.1, 0.9) + 0.4 * around(1, 14) - 0.2 + 0.15 * wave(rng, 10)).clip(0, 1)
    s["sac_taper"], s["sac_point"], s["sac_flat"] = 0.3 * angular, 2.1 - 0.6 * angular, 2.1 + 1.6 * angular
    s["dura"] = rng.uniform(0.1, 0.7)

    girth = 1.0 if neck else np.sqrt(((HEIGHTS - rng.uniform(-55, 0)) / 35).clip(0, 1))  # the conus ends at L1 or L2
    s["cord_width"] = np.minimum(girth * rng.uniform(3.8, 8 if neck else 4.8), s["sac_width"] - 1.5)
    s["cord_depth"] = np.minimum(girth * rng.uniform(3.2, 4.8), s["sac_depth"] - 0.2)
    s["cord_y"] = s["sac_y"] + (s["sac_depth"] - s["cord_depth"]) * (0.35 * wave(rng, 25)).clip(-0.9, 0.9)
    return Column(s, tops, level_mm, neck)


def paint_column(column: Column, rng: Generator) -> NDArray[np.uint8]:
    labels = np.empty(SHAPE, np.uint8)
    _paint(labels, column.sections, grain(rng), rng.uniform(0.7, 1.5))
    return labels


@kernel
def sac_radius(s: Any, x: float, y: float) -> float:
    """1 on the dura and 0 in the middle. The sac is flat in front, and pointed behind."""
    up = (y - s.sac_y) / s.sac_depth
    across, power = abs(x) / (s.sac_width * max(1 + s.sac_taper * up, 0.3)), s.sac_flat if up > 0 else s.sac_point
    dent = max(s.hernia + 1 - math.hypot((x - s.hernia_x) / 1.4, y - s.wall_y), 0.0) if s.hernia > 0 else 0.0
    return (across**power + abs(up) ** power) ** (1 / power) + dent / 3


@kernel
def cord_radius(s: Any, x: float, y: float) -> float:
    """1 on the cord's surface and 0 in its middle."""
    return math.hypot(x / s.cord_width, (y - s.cord_y) / s.cord_depth) if s.cord_depth > 0 else 99.0


@kernel
def _paint(labels: Any, sections: Any, cube: Any, scale: float) -> None:
    for k in range(SHAPE[0]):
        s, z = sections[k], LOW_MM[2] + k * STEP_MM[2]
        for j in range(SHAPE[1]):
            for i in range(SHAPE[2]):
                x, y = LOW_MM[0] + i * STEP_MM[0], LOW_MM[1] + j * STEP_MM[1]
                coarse = noise_at(cube, x / 2.2, y / 2.2, z / 3)
                tissue = _sac(s, x, y, coarse) if abs(x) < 15 and abs(y) < 16 else -1
                if tissue < 0:
                    tissue = _skeleton(s, x, y, coarse)
                if tissue < 0:
                    tissue = _soft(s, x, y, z, coarse, cube, scale)
                labels[k, j, i] = tissue


@kernel
def _sac(s: Any, x: float, y: float, coarse: float) -> int:
    outside_mm = (sac_radius(s, x, y) - 1) * s.sac_depth
    in_cord = cord_radius(s, x, y)
    if in_cord < 1:
        horn = abs(abs(x) / s.cord_width - 0.12 - 0.4 * abs(y - s.cord_y) / s.cord_depth) < 0.16
        return t.GREY_MATTER if horn and in_cord < 0.8 else t.WHITE_MATTER
    if outside_mm < 0:
        return t.FLOWING_FLUID if coarse + y / 8 > 0.8 else t.FLUID
    return t.DURA if outside_mm < s.dura else -1


@kernel
def _skeleton(s: Any, x: float, y: float, coarse: float) -> int:
    """Bone, disc or ligament, or else -1. Each part is given by the depth inside it."""
    side, rough = abs(x), 0.5 * coarse
    back = s.wall_y + (0 if s.disc else 1.5) * max(1 - (side / 10) ** 2, 0.0) - 1 + 0.004 * side**2
    body = (1 - math.hypot(side / s.body_width, (y - s.wall_y - s.body_depth + 4) / s.body_depth)) * s.body_depth
    body = min(body, y - back) + 0.5 * rough
    if s.hernia > 0 and math.hypot((x - s.hernia_x) / 1.4, y - s.wall_y) < s.hernia:
        return t.ANNULUS if coarse < 0.5 else t.NUCLEUS
    if body > 0 and s.disc:
        return t.CORTEX if s.endplate else t.NUCLEUS if body > 6 + 2 * coarse else t.ANNULUS
    behind = _behind_canal(s, side, y)
    half = s.pedicle_width / 2
    pedicle = min(half * s.pedicle - abs(side - s.canal_width - half - 0.1 * min(y, 0.0)), y + 9, s.wall_y + 12 - y)
    process = min(3.5 * s.process - abs(y + 3 + 0.25 * (side - 20)), 42 - side, side - s.canal_width - 3)
    arch = min(behind, s.arch - behind, s.facet_y + 7 - y)
    facet = min(s.facet - math.hypot(side - s.facet_x, y - s.facet_y), behind + 1)
    spinous = min(s.spinous - side, behind, y + 42)
    bone = max(-9.0 if s.disc else body, max(pedicle, process, facet, spinous, arch - 4 * (1 - s.lamina)) + rough)
    if bone > 0:
        joint = abs(side - s.facet_x + (y - s.facet_y) * 0.9 + coarse) if facet > 0 else 9.0
        if bone < 0.9 + 0.4 * coarse or joint < 2:
            return t.SLOW_VEIN if joint < 0.5 else t.CORTEX
        return t.FATTY_MARROW if coarse > 0.3 else t.MARROW
    return t.LIGAMENT if arch + rough > 0 or (side < 1.5 and behind > 0 and y > -44) else -1


@kernel
def _behind_canal(s: Any, side: float, y: float) -> float:
    """The distance behind the V of the laminae."""
    rise = -s.canal_back + 2
    bowed = side * (0.55 + 0.45 * min(side / s.canal_width, 1.0))
    return (bowed * rise - (y - s.canal_back) * s.canal_width) / math.hypot(rise, s.canal_width)


@kernel
def _soft(s: Any, x: float, y: float, z: float, coarse: float, cube: Any, scale: float) -> int:
    """Muscle marbled with fat, and fat with strands and the dark spots that look like roots."""
    side = abs(x)
    streak = noise_at(cube, scale * (x + 2 * coarse) / 0.6, scale * (y + 0.5 * side + 2 * coarse) / 1.3, z / 6)
    psoas = (1 - math.hypot((side - s.psoas_x) / 13, (y - s.wall_y - 14) / 17)) * 13
    erector = min(-y - 5 - 0.1 * side, _behind_canal(s, side, y) - s.arch - 2, y + 50)
    muscle = max(psoas, erector) + 1.5 * coarse
    if muscle > 0:
        return (
            t.FAT if streak + 0.4 * coarse > s.marbling + (1.2 if psoas > 0 else min(muscle / 4 - 1, 0.3)) else t.MUSCLE
        )
    if side < s.canal_width and y < 0 and _behind_canal(s, side, y) < 0:
        return t.FAT
    fine = noise_at(cube, x / 0.7 + 20, (y - 0.4 * side) / 0.4, z / 1.2)
    return t.MUSCLE if fine > 2.1 + s.strands else t.STRANDED_FAT if fine + 0.5 * coarse > s.strands else t.FAT
