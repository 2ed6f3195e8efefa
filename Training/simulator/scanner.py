"""A stack of slices through a spine, as a random scanner takes it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft, ndimage

from nerve_tracker.evidence.network import PIXEL_MM
from nerve_tracker.volume import Floats

from .canvas import kernel, voxel_at
from .spine import Spine

type Image = NDArray[np.float32]

_LAYERS = np.linspace(-0.6, 0.6, 7)  # of the slice's thickness


class Stack(NamedTuple):
    """Where slices lie in the painting: the pixels of each are at `places` (rows, columns, 3) plus its `shifts`."""

    places: Floats
    shifts: Floats
    thickness: Floats  # from one face of a slice to the other


def averaged(spine: Spine, stack: Stack, values: Image, sharpness: float = 4.0) -> Image:
    """(slices, rows, columns, channels) the mean over each voxel of (tissues, channels) values."""
    profile = np.exp(-(np.abs(_LAYERS / 0.55) ** sharpness))
    out = np.zeros((len(stack.shifts), *stack.places.shape[:2], values.shape[1]), np.float32)
    layers = stack.shifts[:, None] + np.outer(_LAYERS, stack.thickness)
    _average(spine.labels, stack.places, layers, profile / profile.sum(), values, out)
    return out


def scan(spine: Spine, stack: Stack, signals: Image, rng: Generator, noise: float) -> Image:
    """(slices, rows, columns) of `PIXEL_MM`. `noise` is a share of the brightest tissue's signal."""
    return _acquired(averaged(spine, stack, signals, rng.uniform(2, 6)), noise, rng)


@kernel
def _average(labels: Any, places: Any, layers: Any, weights: Any, values: Any, out: Any) -> None:
    for n in range(len(layers)):
        for layer in range(len(weights)):
            dx, dy, dz = layers[n, layer]
            # Layers also take turns across the pixel, which smooths the painting's steps.
            dx, dy = dx + 0.4 * (layer * 0.618 % 1 - 0.5), dy + 0.4 * (layer * 0.29 % 1 - 0.5)
            for j in range(out.shape[1]):
                for i in range(out.shape[2]):
                    tissue = labels[voxel_at(places[j, i, 0] + dx, places[j, i, 1] + dy, places[j, i, 2] + dz)]
                    for channel in range(values.shape[1]):
                        out[n, j, i, channel] += weights[layer] * values[tissue, channel]


def _mottle(shape: tuple[int, ...], rng: Generator) -> Image:
    """Real tissue is not of one shade."""
    count, rows, columns = shape
    coarse = rng.standard_normal((count, rows // 2 + 1, columns // 2 + 1), np.float32).repeat(2, 1).repeat(2, 2)
    return ndimage.uniform_filter(coarse[:, :rows, :columns], (1, 4, 4))


def _acquired(signal: Image, noise: float, rng: Generator) -> Image:
    """Chemical shift, the coil's bias, mottle, noise, a cut k-space that rings, sharpening, ghosts and denoising."""
    count, rows, columns = shape = signal.shape[:3]
    down, along = np.ix_(*(np.arange(size) * PIXEL_MM / 25 - size * PIXEL_MM / 50 for size in (rows, columns)))
    bias = np.exp(rng.normal(0.15, 0.2) * down + rng.normal(0, 0.08) * along + rng.normal(0, 0.05, (count, 1, 1)))
    bias = bias * (1 + rng.uniform(0, 0.35) * _mottle(shape, rng))
    water, fat = fft.fft2(np.moveaxis(signal, -1, 0) * bias.astype(np.float32))
    frequencies = np.ix_(*(fft.fftfreq(size, PIXEL_MM).astype(np.float32) for size in (rows, columns)))  # per mm
    readout = rng.integers(2)
    space = water + fat * np.exp(2j * np.pi * rng.normal(0, 0.6) * frequencies[readout]).astype(np.complex64)
    white = rng.standard_normal((*shape, 2), np.float32).view(np.complex64)[..., 0]
    space += white * np.float32(np.sqrt(rows * columns) * noise)
    space *= 1 + np.float32(rng.normal(0, 0.025)) * np.cos(2 * np.pi * rng.uniform(5, 25) * frequencies[1 - readout])

    resolution_mm = 0.45 * 2.3 ** rng.random() * rng.uniform(1, 1.3, 2)
    radius = np.hypot(*(2 * along * np.float32(mm) for along, mm in zip(frequencies, resolution_mm, strict=True)))
    space *= (1 + rng.uniform(-0.5, 1.2) * radius**2) / (1 + radius ** rng.uniform(4, 16))
    slices = np.abs(fft.ifft2(space))
    if rng.random() < 0.3:
        smooth = ndimage.uniform_filter(slices, (1, 3, 3))
        detail = slices - smooth
        slices = smooth + detail**3 / (detail**2 + np.float32(rng.uniform(0.01, 0.05) ** 2))
    return (slices.clip(0) ** rng.uniform(0.8, 1.25)).astype(np.float32)
