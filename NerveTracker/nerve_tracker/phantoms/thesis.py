"""The synthetic experiment of Dalca's thesis, section 6.1."""

from typing import Literal

import numpy as np
from numpy.random import Generator
from scipy import ndimage
from scipy.interpolate import BPoly

from .. import curves
from ..errors import InputError
from ..nerve import Nerve
from ..volume import Floats, Volume
from .canvas import Canvas
from .shapes import STEP_MM, Image, bump, sections, texture, wobble
from .truth import Phantom, describe

VOXEL_MM = 0.6
HALF_SIZE_MM = np.array([21.6, 21.6, 33.6])
NERVE_SIGMA = 0.05
GROUND_SIGMA = 0.23

Ground = Literal["blank", "gaussian", "perlin"] | Volume


def thesis_nerve(seed: int = 0, *, irregular: bool = False, ground: Ground = "blank") -> Phantom:
    """A nerve 4 to 10 voxels wide or, if irregular, an oval one with a lumpy ganglion, 4 to 25 voxels wide.

    A blank ground is black or white. A scan as the ground gives a random patch of itself, scaled to 0–1.
    """
    rng = np.random.default_rng(seed)
    axis = _bezier_chain(rng)
    count, arc = len(axis), curves.arc_lengths(axis)
    ganglion_mm = None
    if irregular:
        middle, half = float(np.interp(rng.uniform(4, 15), axis[:, 2], arc)), rng.uniform(11, 15)
        swelling, ganglion_mm = bump(arc - middle, half), (middle - 0.75 * half, middle + 0.75 * half)
        root = rng.uniform(2.6, 3.3) + 0.25 * wobble(count, 15, rng)
        radii = root + (rng.uniform(7, 10) - root) * swelling
        aspect, turn = 1.3 + 0.15 * wobble(count, 20, rng), rng.uniform(0, np.pi) + wobble(count, 30, rng)
        reach = sections(radii, aspect, turn, 0.015 + 0.04 * swelling, rng)
    else:
        reach = rng.uniform(3, 4) + wobble(count, 18, rng)
    nerve = Nerve.around(axis, reach * VOXEL_MM)

    canvas = Canvas(-HALF_SIZE_MM, HALF_SIZE_MM, [VOXEL_MM] * 3)
    canvas.draw(canvas.footprint(nerve), 1.0)
    share = canvas.averaged()
    n = share.array
    inside = 0.5 * n + NERVE_SIGMA * rng.standard_normal(n.shape, np.float32)  # equation 6.1
    volume = Volume(n * inside + (1 - n) * _ground(ground, n.shape, rng), share.ijk_to_ras)  # equation 6.2
    return Phantom(volume, (describe("nerve", nerve, volume, rng, ganglion_mm=ganglion_mm),))


def _bezier_chain(rng: Generator) -> Floats:
    """Cubic Bézier legs that share their tangents, and cross the scan from below to above."""
    heights = np.linspace(-45, 45, 7)
    drift = np.cumsum(rng.normal(0, 4.5, (len(heights), 2)), axis=0)
    joints = np.c_[11 * np.tanh((drift - drift.mean(axis=0)) / 11), heights]
    handles = np.gradient(joints, axis=0) / 3
    controls = np.array([joints[:-1], (joints + handles)[:-1], (joints - handles)[1:], joints[1:]])
    return curves.resample(BPoly(controls, heights)(np.linspace(-45, 45, 600)), STEP_MM)[0]


def _ground(ground: Ground, shape: tuple[int, ...], rng: Generator) -> Image:
    if isinstance(ground, Volume):
        return _patch(ground, shape, rng)
    if ground == "blank":
        return np.full(shape, rng.integers(2), np.float32)
    if ground not in ("gaussian", "perlin"):
        raise InputError(f"There is no ground called {ground!r}. Use 'blank', 'gaussian', 'perlin' or a Volume.")
    noise = rng.standard_normal(shape, np.float32)
    if ground == "perlin":
        noise += sum(texture(shape, grain, rng) for grain in (2, 4, 8, 16))
        noise = (noise - noise.mean()) / noise.std()
    return 0.5 + GROUND_SIGMA * noise


def _patch(scan: Volume, shape: tuple[int, ...], rng: Generator) -> Image:
    """A random part of a scan at its true size, mirrored at the borders where the scan is too small."""
    zoom = VOXEL_MM / scan.spacing[::-1]
    extent = np.ceil(zoom * shape).astype(int) + 1
    first = rng.integers(np.maximum(scan.array.shape - extent, 0) + 1)
    part = scan.array[tuple(map(slice, first, first + extent))].astype(np.float32)
    part = np.nan_to_num(part, posinf=0, neginf=0)
    patch = ndimage.affine_transform(part, np.diag(zoom), output_shape=shape, order=1, mode="mirror")
    low, high = np.percentile(patch, [0.5, 99.5]).tolist()
    return ((patch - low) / (high - low or 1)).clip(0, 1)
