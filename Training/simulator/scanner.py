"""Three neighbouring slices of a spine, as a random scanner takes them, and the truth about the middle one."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft, ndimage
from scipy.spatial.transform import Rotation

from nerve_tracker import curves
from nerve_tracker.evidence.network import PIXEL_MM
from nerve_tracker.volume import Floats

from .canvas import LOW_MM, SHAPE, STEP_MM, kernel
from .spine import Spine
from .tissues import random_signals

PARTS = ("sac", "recess", "foramen", "ganglion")

type Image = NDArray[np.float32]

_LAYERS = np.linspace(-0.6, 0.6, 7)  # of the slice's thickness
# Columns: along a row, down a column and through the slices, as radiologists hang them.
_AXIAL, _SAGITTAL = np.diag([-1.0, -1, 1]), np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])


class Example(NamedTuple):
    """`slices` is (3, n, n). The others describe the root nearest to each pixel of the middle one."""

    slices: Image
    centre: Image  # from 1 on a root's axis to 0
    radius_mm: Image
    direction: Image  # (3, n, n) along a row, down a column and through the slices. Its sign means nothing
    part: NDArray[np.int64]


def scan(spine: Spine, size: int, rng: Generator) -> Example:
    sagittal, thin = rng.random() < 0.12, rng.random() < 0.12
    thickness = rng.uniform(0.8, 2) if thin else rng.uniform(2.8, 5.5)
    axes = Rotation.from_rotvec(rng.normal(0, [11, 4, 6]), degrees=True).as_matrix() @ (
        _SAGITTAL if sagittal else _AXIAL
    )
    axes = axes * [1 if sagittal else rng.choice([-1, 1]), 1, rng.choice([-1, 1])]
    zoom = np.exp(rng.normal(0, 0.06, 3) + rng.normal(0, 0.06))
    places = _places(_aim(sagittal, rng), zoom[:, None] * axes, size, rng)
    normal = zoom * axes[:, 2]

    # A curve of the spine, and movement between interleaved slices, shift each slice against its neighbours.
    centres = np.outer([-1, 0, 1], normal) * thickness * rng.uniform(1, 1.25) + rng.normal(0, 0.25, (3, 3))
    centres[1] = 0
    profile = np.exp(-(np.abs(_LAYERS / 0.55) ** rng.uniform(2, 6)))
    signal = np.zeros((3, size, size, 2), np.float32)
    layers = centres[:, None] + np.outer(_LAYERS * thickness, normal)
    _average(spine.labels, places, layers, profile / profile.sum(), random_signals(rng), signal)
    slices = _acquired(signal, rng)
    for edge in np.flatnonzero(rng.random(2) < 0.12) * 2:  # a slab's end has no neighbour
        slices[edge] = slices[1]

    nearest = np.empty((size, size), np.int64)
    _look_up(spine.nearest, places, nearest)
    tangents, offsets, radii = spine.tangents[nearest], places - spine.points[nearest], spine.radii[nearest]
    # A root counts wherever it is within the slice, so an oblique one is a streak.
    offsets -= axes[:, 2] * (offsets @ axes[:, 2]).clip(-thickness / 4, thickness / 4)[..., None]
    aside = (offsets**2).sum(-1) - np.minimum((offsets * tangents).sum(-1) ** 2, 0.25)
    centre = np.exp(-aside.clip(0) / (2 * (0.45 + 0.25 * radii) ** 2))
    direction = np.moveaxis(curves.unit(tangents @ axes), -1, 0)
    truth = (part.astype(np.float32) for part in (centre, radii / zoom[:2].mean(), direction))
    return Example(slices, *truth, spine.parts[nearest])


def _aim(sagittal: bool, rng: Generator) -> Floats:
    """Mostly at the canal, and sometimes at the muscles around it."""
    height = rng.uniform(-200, -20)
    if sagittal:
        return np.array([rng.uniform(-24, 24), rng.normal(0, 6), np.clip(height, -185, -30)])
    if rng.random() < 0.15:
        return np.array([rng.uniform(-32, 32), rng.uniform(-38, 25), height])
    return np.array([rng.normal(0, 8), rng.normal(1, 5), height])


def _places(aim: Floats, axes: Floats, size: int, rng: Generator) -> Floats:
    """(n, n, 3) where each pixel lies in the straight spine, after a smooth random warp."""
    steps = (np.arange(size) - size / 2) * PIXEL_MM
    spread = np.exp(-0.5 * ((np.linspace(0, 5, size)[:, None] - np.arange(6)) / 0.7) ** 2)
    warp = np.moveaxis(spread @ rng.normal(0, rng.uniform(0.2, 1), (3, 6, 6)) @ spread.T, 0, -1)
    return aim + steps[:, None] * axes[:, 0] + steps[:, None, None] * axes[:, 1] + warp


@kernel
def _average(labels: Any, places: Any, layers: Any, weights: Any, signals: Any, out: Any) -> None:
    for n in range(len(layers)):
        for layer in range(len(weights)):
            dx, dy, dz = layers[n, layer]
            # Layers also take turns across the pixel, which smooths the painting's steps.
            dx, dy = dx + 0.4 * (layer * 0.618 % 1 - 0.5), dy + 0.4 * (layer * 0.29 % 1 - 0.5)
            for j in range(out.shape[1]):
                for i in range(out.shape[2]):
                    tissue = labels[_voxel(places[j, i, 0] + dx, places[j, i, 1] + dy, places[j, i, 2] + dz)]
                    out[n, j, i, 0] += weights[layer] * signals[tissue, 0]
                    out[n, j, i, 1] += weights[layer] * signals[tissue, 1]


@kernel
def _look_up(volume: Any, places: Any, out: Any) -> None:
    for j in range(out.shape[0]):
        for i in range(out.shape[1]):
            out[j, i] = volume[_voxel(places[j, i, 0], places[j, i, 1], places[j, i, 2])]


@kernel
def _voxel(x: float, y: float, z: float) -> tuple[int, int, int]:
    return (
        min(max(int((z - LOW_MM[2]) / STEP_MM[2] + 0.5), 0), SHAPE[0] - 1),
        min(max(int((y - LOW_MM[1]) / STEP_MM[1] + 0.5), 0), SHAPE[1] - 1),
        min(max(int((x - LOW_MM[0]) / STEP_MM[0] + 0.5), 0), SHAPE[2] - 1),
    )


def _mottle(size: int, rng: Generator) -> Image:
    """Real tissue is not of one shade."""
    coarse = rng.standard_normal((3, size // 2 + 1, size // 2 + 1), np.float32).repeat(2, axis=1).repeat(2, axis=2)
    return ndimage.uniform_filter(coarse[:, :size, :size], (1, 4, 4))


def _acquired(signal: Image, rng: Generator) -> Image:
    """Chemical shift, the coil's bias, mottle, noise, a cut k-space that rings, sharpening, ghosts and denoising."""
    size = signal.shape[1]
    ramp = np.linspace(-1, 1, size, dtype=np.float32)
    bias = np.exp(rng.normal(0.15, 0.2) * ramp[:, None] + rng.normal(0, 0.08) * ramp + rng.normal(0, 0.05, (3, 1, 1)))
    bias = bias * (1 + rng.uniform(0, 0.3) * _mottle(size, rng))
    water, fat = fft.fft2(np.moveaxis(signal, -1, 0) * bias.astype(np.float32))
    frequencies = np.ix_(*[fft.fftfreq(size, PIXEL_MM).astype(np.float32)] * 2)  # per mm
    readout = rng.integers(2)
    space = water + fat * np.exp(2j * np.pi * rng.normal(0, 0.6) * frequencies[readout]).astype(np.complex64)
    noise = rng.standard_normal((3, size, size, 2), np.float32).view(np.complex64)[..., 0]
    space += noise * np.float32(size * np.exp(rng.uniform(np.log(0.008), np.log(0.09))))
    space *= 1 + np.float32(rng.normal(0, 0.025)) * np.cos(2 * np.pi * rng.uniform(5, 25) * frequencies[1 - readout])

    resolution_mm = rng.uniform(0.45, 0.9) * rng.uniform(1, 1.3, 2)
    radius = np.hypot(*(2 * along * np.float32(mm) for along, mm in zip(frequencies, resolution_mm, strict=True)))
    space *= (1 + rng.uniform(-0.5, 1.2) * radius**2) / (1 + radius ** rng.uniform(4, 16))
    slices = np.abs(fft.ifft2(space))
    if rng.random() < 0.3:
        smooth = ndimage.uniform_filter(slices, (1, 3, 3))
        detail = slices - smooth
        slices = smooth + detail**3 / (detail**2 + np.float32(rng.uniform(0.01, 0.05) ** 2))
    return (slices.clip(0) ** rng.uniform(0.8, 1.25)).astype(np.float32)
