"""What a slab really resolves around a nerve. A filtered or resampled scan is coarser than its grid."""

import numpy as np
from numpy.typing import NDArray

from .volume import Floats, Volume

PAST_SHARPENING_MM = 2.6
"""A true voxel that is larger hides a root for good."""

_AROUND_MM = 8.0
_MOST_LINES = 24  # each way
_LAGS = np.array([1, 2, 3, 4, 6, 8, 12, 16])
_BOX = 0.55  # a slice's flat profile blurs like a pixel of this share of its thickness
_HIDING_MM, _BLURRED_VOXELS = 1.1, 1.6
_THICK_MM = 3.0
_INTERLEAVED = 0.08
_SIGMA = 0.42  # in true voxels: a little under their blur, since too much rings
_NOISE_SHARE = 0.002
_POWERS = np.array([1.4, 0.9])


def true_edges(slab: Volume, line: Floats) -> Floats:
    """(3, 3) as columns, the edges of the voxel of an unfiltered scan that is as sharp as this one is along a line."""
    voxels = _near(slab, line)[0]
    own = np.linalg.norm(slab.voxel_edges, axis=0)
    own = np.maximum(_BOX * own, own.min())
    smooth, straight = (
        np.transpose([_smooth_lags(np.moveaxis(voxels, 2 - axis, 0)) for axis in range(3)]) * slab.spacing
    )
    sizes = np.maximum(own, smooth)
    if np.count_nonzero(straight) == 1 and straight.max() > _THICK_MM:
        sizes = np.maximum(sizes, straight)  # thick slices were interpolated, and that is about their spacing
    # Once a filter has taken the noise, anatomy that runs along the spine looks like blur that way.
    along = _along_spine(slab)
    if np.delete(smooth, along).all():
        sizes[along] = max(own[along], min(sizes[along], np.delete(sizes, along).max()))
    return np.asarray(slab.ijk_to_ras[:3, :3] * sizes / slab.spacing)


def sharpening(slab: Volume, points: Floats) -> dict[int, Floats]:
    """By the array's axis: a Wiener filter that takes back part of a blur, if that is enough to hide a root.

    Interleaved slices that disagree are averaged instead.
    """
    ends = points.mean(axis=0) + np.array([[-1], [1]]) * _AROUND_MM
    sizes, found = np.linalg.norm(true_edges(slab, ends), axis=0), {}
    blurred = (sizes > _HIDING_MM) & (sizes > _BLURRED_VOXELS * slab.spacing)
    blurred &= np.delete(blurred, _along_spine(slab)).any()  # that way alone, it may be the anatomy
    for axis in np.flatnonzero(blurred).tolist():
        sigma = _SIGMA * np.sqrt((sizes[axis] / slab.spacing[axis]) ** 2 - 1)
        reach = int(4 * sigma) + 2
        blur = np.exp(-0.5 * (sigma * 2 * np.pi * np.fft.rfftfreq(2 * reach + 1)) ** 2)
        taps = np.fft.fftshift(np.fft.irfft(blur / (blur**2 + _NOISE_SHARE), 2 * reach + 1))
        found[2 - axis] = taps / taps.sum()
    if jitter(slab, ends) > _INTERLEAVED:
        found[2 - slab.slice_axis] = np.array([0.25, 0.5, 0.25])  # or a wall would be fitted to what both passes share
    return found


def filtered(voxels: NDArray, filters: dict[int, Floats]) -> NDArray:
    from scipy import ndimage

    for axis, taps in filters.items():
        voxels = ndimage.correlate1d(voxels, taps, axis, mode="nearest")
    return voxels


def sharpened_near(slab: Volume, line: Floats) -> Volume:
    """The slab or, if it needs `sharpening`, its voxels around a line after that."""
    if not (filters := sharpening(slab, line)):
        return slab
    (voxels, corner), matrix = _near(slab, line), slab.ijk_to_ras.copy()
    matrix[:3, 3] = slab.to_ras(corner)
    return Volume(filtered(np.nan_to_num(voxels.astype(np.float32)), filters), matrix, slab.thickness_mm)


def steps_along(slab: Volume, line: Floats) -> Floats:
    """(n,) the log of how much more, or less, the scan changes between the slices at each point than between others.

    It is high where stations are joined, the patient moved or the field of view ends. Each line of voxels has one
    vote, so that an edge in the anatomy counts for little.
    """
    from scipy import ndimage

    voxels, corner = _near(slab, line)
    index, steps = slab.to_index(line) - corner, np.zeros(len(line))
    for axis in range(3):
        lines = _thinned(np.moveaxis(voxels, axis, 0))
        if len(lines) > 5 and (change := np.abs(np.diff(lines, axis=0))).any():
            level = np.log(change + 0.1 * change.mean()).mean(axis=(1, 2))
            sudden = np.abs(level - ndimage.median_filter(level, 5, mode="mirror"))
            sudden *= 1 if 2 - axis == _along_spine(slab) else 0.6  # the wall of a straight nerve is such a step too
            steps = np.maximum(steps, np.interp(index[:, axis] - 0.5, np.arange(len(sudden)), sudden))
    return steps


def jitter(slab: Volume, line: Floats) -> float:
    """How much more neighbouring slices differ than those two apart, as when the patient moved between two passes."""
    lines = _thinned(np.moveaxis(_near(slab, line)[0], 2 - slab.slice_axis, 0))
    near, far = (np.abs(lines[lag:] - lines[:-lag]).mean() + 1e-30 for lag in (1, 2)) if len(lines) > 2 else (1, 1)
    return float(np.clip(np.log(near / far), 0, 0.5))


def _smooth_lags(voxels: NDArray) -> Floats:
    """For each of `_POWERS`, up to what lag along the first axis second differences grow as that power of it, or 0.

    Those of noise do not grow. Those of a blurred image grow as the square, up to about the size of its true voxel.
    """
    lines, lags = _thinned(voxels), _LAGS[: np.searchsorted(_LAGS, len(voxels) / 3)]
    if len(lags) < 3 or np.mean(lines[lags[-1] :] == lines[: -lags[-1]]) > 0.5:  # a drawing on a blank ground
        return np.zeros(2)
    bends = np.array([np.abs(lines[2 * lag :] - 2 * lines[lag:-lag] + lines[: -2 * lag]).mean() for lag in lags])
    if bends.min() <= 1e-4 * np.abs(np.diff(lines, axis=0)).mean():
        return np.zeros(2)
    powers = np.minimum.accumulate(np.diff(np.log(bends)) / np.diff(np.log(lags)))
    return np.asarray(np.interp(-_POWERS, -powers, np.sqrt(lags[1:] * lags[:-1]), left=0))


def _along_spine(slab: Volume) -> int:
    """Which of i, j and k."""
    return int(np.abs(slab.ijk_to_ras[2, :3] / slab.spacing).argmax())


def _thinned(voxels: NDArray) -> Floats:
    _, rows, columns = voxels.shape
    lines = voxels[:, :: rows // _MOST_LINES + 1, :: columns // _MOST_LINES + 1].astype(float)
    some = np.sort(np.nan_to_num(lines, copy=False, posinf=0, neginf=0).ravel()[::7])
    return np.asarray(lines.clip(some[len(some) // 100], some[-1 - len(some) // 100]))  # a broken voxel must not count


def _near(slab: Volume, line: Floats) -> tuple[NDArray, NDArray[np.int64]]:
    index, margin, shape = slab.to_index(line), _AROUND_MM / slab.spacing[::-1], np.array(slab.array.shape)
    start = (index.min(axis=0) - margin).clip(0, shape - 1).astype(int)
    stop = (index.max(axis=0) + margin + 1).clip(start + 1, shape).astype(int)
    return slab.array[tuple(map(slice, start, stop))], start
