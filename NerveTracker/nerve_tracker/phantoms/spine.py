"""Simulated lumbar MRI: the sample scan, and single roots on a small grid."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ..errors import InputError
from ..volume import Floats, Volume, apply_affine
from .anatomy import MYELOGRAPHY, NEUROGRAPHY, paint_spine
from .canvas import Canvas, reposition
from .roots import PinchSite, Root, cauda_equina, exiting_root
from .truth import Phantom, TrueNerve, describe

SPACING_RANGE_MM = (0.25, 6.0)


def lumbar_scan(seed: int = 0) -> Phantom:
    """The sample scan. Its nerves are "L5 left", which a herniated disc narrows, "L5 right", "L4 left", "L4 right"."""
    rng = np.random.default_rng(seed)
    roots = [
        exiting_root(level, side, rng, area_lost=0.55 if (level, side) == ("L5", "left") else 0.0)
        for level in ("L5", "L4", "S1")
        for side in ("left", "right")
    ]
    canvas = Canvas([-42, -30, -44], [42, 46, 66], [0.6, 0.6, 1.2])
    paint_spine(canvas, roots, cauda_equina(roots, 8, 0, rng), MYELOGRAPHY, 2.2, rng)
    volume = canvas.scan(0.022, rng)
    return Phantom(volume, tuple(_truth(root, volume, np.eye(4), rng) for root in roots[:4]))


def spinal_root(
    seed: int = 0,
    *,
    area_lost: float = 0.0,
    pinch_at: PinchSite = "canal",
    crowded: bool = False,
    noise: float | None = None,
    contrast: float = 1.0,
    spacing: ArrayLike | None = None,
    bright: bool = False,
    oblique: bool = True,
) -> Phantom:
    """An L5 root among its neighbours, from the dural sac through its foramen and ganglion.

    area_lost: the share of its area, 0 to 1, that a herniation takes in the "canal" or just before the "ganglion".
    crowded: other roots lie against it, and its foramen has little fat.
    noise: the noise's sigma, where myelographic CSF is 1. Default: 0.025–0.045, or 0.05–0.07 when crowded.
    contrast: scales the difference between nerve and fat.
    spacing: the voxel's size in mm along R, A and S. Default: axial slices of 1–1.8 mm, pixels of 0.45–0.6 mm.
    bright: neurography, with bright nerves, in place of myelography.
    oblique: tilt the scan by up to 15° about each axis, and reverse its axes at random.
    """
    if not 0 <= area_lost <= 1:
        raise InputError(f"area_lost is {area_lost}. Give it as a share from 0 to 1.")
    if pinch_at not in ("canal", "ganglion"):
        raise InputError(f"pinch_at is {pinch_at!r}. Use 'canal' or 'ganglion'.")
    if not (0 <= (noise or 0) <= 1 and 0 <= contrast <= 2):
        raise InputError("Give a noise from 0 to 1, and a contrast from 0 to 2.")
    rng = np.random.default_rng(seed)
    # Drawn even when given, so that a seed keeps its root whatever the options.
    pixel, thickness, usual_noise = rng.uniform([0.45, 1.0, 0.025], [0.6, 1.8, 0.045])
    voxel = np.asarray([pixel, pixel, thickness] if spacing is None else spacing, float)
    if voxel.shape != (3,) or not (voxel.clip(*SPACING_RANGE_MM) == voxel).all():
        raise InputError("Give the spacing as three sizes from {} to {} mm.".format(*SPACING_RANGE_MM))

    side, other = rng.permutation(["left", "right"]).tolist()
    roots = [exiting_root("L5", side, rng, area_lost, pinch_at)]
    roots += [exiting_root(*which, rng) for which in (("L4", side), ("S1", side), ("L5", other), ("S1", other))]
    cauda = cauda_equina(roots, 9 if crowded else 6, 4 if crowded else 0, rng)
    usual = NEUROGRAPHY if bright else MYELOGRAPHY
    nerve, ganglion = (usual.fat + contrast * (signal - usual.fat) for signal in (usual.nerve, usual.ganglion))
    fat_mm = rng.uniform(0.8, 1.2) if crowded else rng.uniform(1.4, 2.2)

    left, right = (-6, 33) if side == "right" else (-33, 6)
    canvas = Canvas([left, -13, -44], [right, 18, 42], voxel)
    paint_spine(canvas, roots, cauda, replace(usual, nerve=nerve, ganglion=ganglion), fat_mm, rng)
    volume, motion = canvas.scan(usual_noise + 0.025 * crowded if noise is None else noise, rng), np.eye(4)
    if oblique:
        volume, motion = reposition(volume, rng)
    return Phantom(volume, (_truth(roots[0], volume, motion, rng),))


def _truth(root: Root, volume: Volume, motion: Floats, rng: Generator) -> TrueNerve:
    nerve = root.nerve.transformed(partial(apply_affine, motion))
    return describe(root.name, nerve, volume, rng, ganglion_mm=root.ganglion_mm, pinch=root.pinch)
