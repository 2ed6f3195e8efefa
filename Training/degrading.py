"""What scanners, patients and export pipelines do to a scan. `sizes` are the voxel's, in mm along each axis."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft, ndimage

from nerve_tracker.volume import Floats


def _smoothed(voxels: NDArray, sizes: Floats, rng: Generator) -> NDArray:
    return ndimage.gaussian_filter(voxels, rng.uniform(0.3, 1.1) * (rng.random(3) < 0.85) / sizes)


def _median_filtered(voxels: NDArray, sizes: Floats, rng: Generator) -> NDArray:
    return ndimage.median_filter(voxels, (rng.choice([1, 3]), 3, 3))


def _sharpened(voxels: NDArray, sizes: Floats, rng: Generator) -> NDArray:
    return voxels + rng.uniform(0.5, 1.5) * (voxels - ndimage.gaussian_filter(voxels, rng.uniform(0.6, 1.5) / sizes))


def _zero_filled(voxels: NDArray, sizes: Floats, rng: Generator) -> NDArray:
    _, rows, columns = np.ix_(*map(fft.fftfreq, voxels.shape))
    return np.abs(fft.ifft2(fft.fft2(voxels) * (np.maximum(abs(rows), abs(columns)) < rng.uniform(0.2, 0.4))))


def _resampled(voxels: NDArray, sizes: Floats, rng: Generator) -> NDArray:
    """Thick slices in any plane, brought back to the fine grid."""
    axis = rng.integers(3)
    step = max(round(rng.uniform(1.5, 5) / sizes[axis]), 2)
    thick = ndimage.uniform_filter1d(voxels, step, axis).take(np.arange(0, voxels.shape[axis], step), axis)
    zoom = np.where(np.arange(3) == axis, 1 / step, 1)
    return ndimage.affine_transform(thick, zoom, output_shape=voxels.shape, order=rng.choice([0, 1, 1]), mode="nearest")


def _moved(voxels: NDArray, sizes: Floats, rng: Generator) -> NDArray:
    """Between the passes of an interleaved scan, between two stations, or for one slice."""
    count, cut = len(voxels), rng.integers(len(voxels) // 4, 3 * len(voxels) // 4)
    which = [slice(1, count, 2), slice(0, count, 3), slice(cut), slice(cut, count), slice(cut, cut + 1)][
        rng.integers(5)
    ]
    voxels, gain = voxels.copy(), np.exp(rng.normal(0, 0.04 if which.step else 0.2))
    voxels[which] = gain * ndimage.shift(
        voxels[which], np.r_[0, rng.normal(0, 0.8, 2)] / sizes, order=1, mode="nearest"
    )
    return voxels


def _ghosted(voxels: NDArray, sizes: Floats, rng: Generator) -> NDArray:
    axis = rng.integers(1, 3)
    return voxels + rng.uniform(-0.3, 0.3) * np.roll(voxels, rng.integers(3, voxels.shape[axis] // 2), axis)


def _clipped(voxels: NDArray, sizes: Floats, rng: Generator) -> NDArray:
    return voxels.clip(*np.percentile(voxels, [rng.uniform(0, 20), rng.uniform(80, 97)]))


def _voided(voxels: NDArray, sizes: Floats, rng: Generator) -> NDArray:
    """Metal: no signal, and a bright rim on one side."""
    offsets = (np.moveaxis(np.indices(voxels.shape), 0, -1) - rng.uniform(0.25, 0.75, 3) * voxels.shape) * sizes
    radius = rng.uniform(4, 10)
    depth, side = np.linalg.norm(offsets, axis=-1) / radius, np.tanh(offsets @ rng.normal(size=3) / radius).clip(0)
    return voxels * (1 - np.exp(-(depth**6)) + side * np.exp(-(((depth - 1.2) / 0.15) ** 2)))


def _padded(voxels: NDArray, sizes: Floats, rng: Generator) -> NDArray:
    voxels, count = voxels.copy(), rng.integers(len(voxels) // 5, len(voxels) // 2)
    voxels[:: rng.choice([-1, 1])][:count] = 0
    return voxels


def _noisy(voxels: NDArray, sizes: Floats, rng: Generator) -> NDArray:
    return voxels + rng.normal(0, rng.uniform(0.03, 0.1) * np.percentile(voxels, 99), voxels.shape)


CHANGES = {
    change.__name__.strip("_").replace("_", " "): change
    for change in (
        _smoothed,
        _median_filtered,
        _sharpened,
        _zero_filled,
        _resampled,
        _moved,
        _ghosted,
        _clipped,
        _voided,
        _padded,
        _noisy,
    )
}
