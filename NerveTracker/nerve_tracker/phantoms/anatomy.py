"""Paint the lower lumbar spine around its roots. Sizes are in mm, in the frame of `roots`."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ..nerve import Nerve
from .canvas import Canvas
from .roots import LEVEL_MM, SAC_MM, Root, lordosis
from .shapes import Image, wobble


@dataclass(frozen=True)
class Tissues:
    """The signal of each tissue."""

    csf: float
    fat: float
    nerve: float
    ganglion: float
    muscle: float
    marrow: float
    cortex: float
    annulus: float
    nucleus: float


MYELOGRAPHY = Tissues(
    csf=1.0, fat=0.62, nerve=0.32, ganglion=0.38, muscle=0.27, marrow=0.25, cortex=0.07, annulus=0.13, nucleus=0.5
)
NEUROGRAPHY = Tissues(
    csf=0.25, fat=0.14, nerve=0.72, ganglion=0.9, muscle=0.28, marrow=0.17, cortex=0.05, annulus=0.12, nucleus=0.4
)


def paint_spine(
    canvas: Canvas, roots: list[Root], cauda: list[Nerve], tissues: Tissues, fat_mm: float, rng: Generator
) -> None:
    """Paint everything, from the outside in. `fat_mm` is the thickness of the fat around a root in its foramen."""
    x, y = np.abs(canvas.x), canvas.y - lordosis(canvas.z)
    grain = canvas.texture(1.8, rng)
    _paint_muscles(canvas, x, y, grain, tissues, rng)
    _paint_column(canvas, x, y, grain, tissues)

    sac = _oval(x, y, *SAC_MM)
    canvas.fill(sac + 1 + fat_mm / 2, tissues.fat * (1 + 0.04 * grain))
    sleeves = [
        root.outside * fat_mm * (1 + 0.3 * root.swelling) * (1 + 0.4 * wobble(len(root.outside), 8, rng))
        for root in roots
    ]
    footprints = [canvas.footprint(root.nerve, sleeve) for root, sleeve in zip(roots, sleeves, strict=True)]
    for footprint, sleeve in zip(footprints, sleeves, strict=True):
        canvas.draw(footprint, tissues.fat * (1 + 0.04 * grain.take(footprint.voxels)), sleeve[footprint.ring])
    canvas.fill(sac + 0.35, 0.7 * tissues.fat)  # the dura
    canvas.fill(sac, tissues.csf)

    for center, radius in (root.herniation for root in roots if root.herniation):
        cx, cy, cz = center.tolist()
        depth = radius - np.sqrt((canvas.x - cx) ** 2 + (canvas.y - cy) ** 2 + (canvas.z - cz) ** 2)
        canvas.fill(depth, tissues.annulus * (1.15 + 0.15 * grain))
    for strand in cauda:
        canvas.draw(canvas.footprint(strand), tissues.nerve * rng.uniform(0.95, 1.1))
    for root, footprint in zip(roots, footprints, strict=True):
        signal = tissues.nerve + (tissues.ganglion - tissues.nerve) * np.maximum(root.swelling, root.outside / 2)
        canvas.draw(footprint, signal[footprint.ring] * (1 + 0.04 * grain.take(footprint.voxels)))


def _paint_muscles(canvas: Canvas, x: Image, y: Image, grain: Image, tissues: Tissues, rng: Generator) -> None:
    fibres = canvas.texture([2.5, 2.5, 16], rng)
    canvas.image[:] = (tissues.fat + tissues.muscle) / 2 * (1 + 0.07 * grain + 0.08 * fibres)
    marbled = tissues.muscle * (1 + 0.06 * grain) + (tissues.fat - tissues.muscle) * (0.5 * fibres - 0.45).clip(0, 0.7)
    psoas = _oval(x - 39, y - 21, 16, 21)
    back = _oval(x - 24, y + 24, 24, 24)
    canvas.fill(np.maximum(psoas, back) + 0.5 * fibres, marbled)


def _paint_column(canvas: Canvas, x: Image, y: Image, grain: Image, tissues: Tissues) -> None:
    below_disc = -canvas.z % LEVEL_MM
    from_disc = np.minimum(below_disc, LEVEL_MM - below_disc)
    waist = 1.8 * np.sin(np.pi * below_disc / LEVEL_MM) ** 2
    column = _oval(x, y - 25.5, 23.5, 17) - waist
    disc = 3.4 + 0.11 * column.clip(0, 14) - from_disc  # thickest in its middle

    canal = _oval(x, y, SAC_MM[0] + 2.5, SAC_MM[1] + 2.5)
    arch = np.minimum(2.2 - np.abs(canal + 2.2), -3 - y)
    canvas.fill(arch, 0.75 * tissues.muscle)  # the ligamentum flavum, between the laminae
    pedicle = _ovoid(x - 16.5, y - 5, below_disc - 11.5, (3.8, 17, 5.8))
    transverse = _ovoid(x - 24, y + 0.3 * (x - 16), below_disc - 11.5, (14, 3.2, 4.6))
    facet = _ovoid(x - 15.5, y + 7.5, (below_disc + 14) % LEVEL_MM - 17, (5.5, 5.5, 16))
    spinous = _ovoid(x, y + 22, below_disc - 19 + 0.25 * (y + 12), (3.2, 15, 8.5))
    bone = np.minimum(column, -disc)
    for part in (pedicle, transverse, facet, spinous, np.minimum(arch, 9 - np.abs(below_disc - 19))):
        np.maximum(bone, part, out=bone)

    canvas.fill(column, tissues.annulus)
    core = np.minimum((column - 4) / 6, (disc - 0.5) / 2.5).clip(0, 1)
    canvas.image += core * (tissues.nucleus - tissues.annulus) * (1 + 0.07 * grain)
    canvas.fill(bone, tissues.cortex)
    canvas.fill(bone - 1, tissues.marrow * (1 + 0.12 * grain))


def _oval(u: Image, v: Image, half_u: float, half_v: float) -> Image:
    """Roughly the distance inside an ellipse."""
    return (1 - np.sqrt((u / half_u) ** 2 + (v / half_v) ** 2)) * (half_u * half_v) ** 0.5


def _ovoid(u: Image, v: Image, w: Image, halves: tuple[float, float, float]) -> Image:
    """Roughly the distance inside an ellipsoid."""
    return (1 - np.sqrt((u / halves[0]) ** 2 + (v / halves[1]) ** 2 + (w / halves[2]) ** 2)) * 1.3 * min(halves)
