"""The patient's movement between two series: rigid, about the spine, with SimpleITK.

What is matched is the strength of edges, which T1, T2 and fat-suppressed series share though their shades differ.
Both series are drawn on a coarse lattice for this alone. Nothing is traced or measured there.
"""

from typing import Any

import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray
from scipy import ndimage

from .errors import InputError
from .series import Series
from .volume import Floats, Volume

_FARTHEST_MM = 15.0
_LATTICE_MM, _SURVEY_MM = 1.5, 5.0
_SPINE_RADIUS_MM, _LONGEST_SPINE_MM = 40.0, 300.0
_LEAST_SHARED_MM3 = 20_000  # about one vertebra
_LEAST_PEAK = 6.5  # standard deviations. By chance, the best of the 9,261 shifts tried is about 4
_SAMPLES = 20_000
_AROUND = 13  # lattice points

type Lattice = NDArray[np.float32]


def register(moving: Series, fixed: Series) -> Floats:
    """The 4×4 matrix that brings `moving` onto `fixed`. Raises `InputError`, with the reason, if none is found."""
    spine = _shared_spine(moving, fixed)
    low, high = spine.corners.min(axis=0) - _FARTHEST_MM / 2, spine.corners.max(axis=0) + _FARTHEST_MM / 2
    lattice = _upright(low, high, _LATTICE_MM)
    (ours, known), (theirs, shown) = _edges(fixed, moving, lattice), _edges(moving, fixed, lattice)
    known &= _resampled(spine, lattice) > 0.5
    transform = sitk.Euler3DTransform(((low + high) / 2).tolist())
    transform.SetTranslation(_best_shift(ours * known, theirs).tolist())

    method = sitk.ImageRegistrationMethod()
    method.SetNumberOfWorkUnits(1)  # so that the sums, and the result, are the same on any machine
    method.SetMetricAsCorrelation()
    method.SetMetricFixedMask(_image(known.view(np.uint8), lattice))
    method.SetMetricMovingMask(_image(shown.view(np.uint8), lattice))
    method.SetMetricSamplingStrategy(method.RANDOM)
    method.SetMetricSamplingPercentage(min(_SAMPLES / known.sum(), 1.0), seed=1)
    method.MetricUseFixedImageGradientFilterOff()
    method.MetricUseMovingImageGradientFilterOff()
    method.SetOptimizerAsRegularStepGradientDescent(1.5, 0.04, 40, 0.6, gradientMagnitudeTolerance=1e-9)
    spread = spine.to_ras(np.argwhere(spine.array)).var(axis=0)
    method.SetOptimizerScales([*(spread.sum() - spread).tolist(), 1, 1, 1])  # a turn counts by how far it moves points
    method.SetInitialTransform(transform)
    method.Execute(_image(ours, lattice), _image(theirs, lattice))

    matrix = np.eye(4)
    matrix[:3] = np.c_[np.reshape(transform.GetMatrix(), (3, 3)), transform.TransformPoint((0, 0, 0))]
    return np.linalg.inv(matrix).astype(float)


def _shared_spine(moving: Series, fixed: Series) -> Volume:
    """A mask of what both series show near the spine, which radiographers put in the middle at every height."""
    low = np.maximum(moving.corners.min(axis=0), fixed.corners.min(axis=0))
    high = np.minimum(moving.corners.max(axis=0), fixed.corners.max(axis=0))
    middle, half = (low + high) / 2, np.clip((high - low) / 2, _SURVEY_MM, _LONGEST_SPINE_MM / 2)
    survey = _upright(middle - half, middle + half, _SURVEY_MM)
    points = survey.to_ras(np.moveaxis(np.indices(survey.array.shape), 0, -1))
    shared = moving.contains(points) & fixed.contains(points)
    if shared.sum() * _SURVEY_MM**3 < _LEAST_SHARED_MM3:
        raise InputError("it shows too little of the same part of the body as the first series.")
    sums = ndimage.gaussian_filter1d(np.einsum("kji,kjix->kx", shared, np.insert(points, 3, 1, axis=-1)), 4, axis=0)
    axis = sums[:, :2] / (sums[:, 3:] + 1e-9)
    near = np.linalg.norm(points[..., :2] - axis[:, None, None], axis=-1) < _SPINE_RADIUS_MM
    near &= ndimage.binary_dilation(shared)
    inside = points[near]
    (box,) = ndimage.find_objects(near.view(np.uint8))
    return Volume(near[box].astype(np.float32), _upright(inside.min(axis=0), high, _SURVEY_MM).ijk_to_ras, _SURVEY_MM)


def _edges(series: Series, other: Series, lattice: Volume) -> tuple[Lattice, NDArray[np.bool_]]:
    """How far each edge stands out from those around it, about 0, and where that is known."""
    total, count = np.zeros((2, *lattice.array.shape), np.float32)
    for slab in series:
        if part := _blurred_like(slab, other, lattice):
            values = _resampled(part, lattice)
            seen = np.isfinite(values)
            np.add(total, values, out=total, where=seen)
            count += seen
    known = ndimage.minimum_filter(count > 0, 3, mode="constant")
    values = total / np.maximum(count, 1)
    darkest, brightest = np.percentile(values[known], [0.1, 99.5]).tolist() if known.any() else (0, 0)
    if brightest - darkest <= 1e-5 * abs(brightest):
        raise InputError("it or the first series is blank, or only a slice or two thick, where they meet.")
    shades = np.sqrt(values.clip(darkest, brightest) - darkest)
    strength = np.sqrt(sum(slope * slope for slope in np.gradient(shades))) * known
    strength /= strength + 2 * strength[known].mean()  # no one edge, such as the skin, may outweigh the rest
    around, weight = (ndimage.uniform_filter(part, _AROUND, np.float32) for part in (strength, known))
    return (strength - around / (weight + 1e-6)) * known, known


def _blurred_like(slab: Volume, other: Series, lattice: Volume) -> Volume | None:
    """The part of a slab on the lattice, with no detail that the other series' slices or the lattice would lose."""
    index = slab.to_index(lattice.corners)
    start, stop = index.min(axis=0).astype(int).clip(0), (index.max(axis=0).astype(int) + 2).clip(0)
    array, matrix = slab.array[tuple(map(slice, start, stop))].astype(np.float32), slab.ijk_to_ras.copy()
    if not len(array) or min(array.shape[1:]) < 2:
        return None
    matrix[:3, 3] = slab.to_ras(start)
    theirs = (matrix[:3, :3] / slab.spacing).T @ other.voxel_edges_at(slab.corners.mean(axis=0))
    lacking = ((theirs**2).sum(axis=1) - (slab.voxel_edges**2).sum(axis=0)).clip(0) / 8
    sigmas = np.sqrt(lacking + (0.6 * _LATTICE_MM) ** 2) / slab.spacing
    array = np.nan_to_num(array, copy=False, posinf=0, neginf=0)
    for axis in np.argsort(-sigmas)[np.sort(-sigmas) < -0.3]:  # thinning out each axis makes the next quicker
        every = max(int(sigmas[axis]), 1) if array.shape[2 - axis] > 4 * sigmas[axis] else 1
        array = ndimage.gaussian_filter1d(array, sigmas[axis], 2 - axis, mode="nearest", truncate=2.5)
        array, matrix[:, axis] = array.take(range(0, array.shape[2 - axis], every), 2 - axis), every * matrix[:, axis]
    return Volume(array, matrix, slab.thickness_mm)


def _best_shift(ours: Lattice, theirs: Lattice) -> Floats:
    """Where to start. Among all shifts, the right one is a sharp peak of the cross-correlation."""
    reach = round(_FARTHEST_MM / _LATTICE_MM)
    padded: dict[str, Any] = {"s": [(size + reach + 15) // 16 * 16 for size in ours.shape], "axes": (0, 1, 2)}
    scores = np.fft.irfftn(np.fft.rfftn(ours, **padded).conj() * np.fft.rfftn(theirs, **padded), **padded)
    scores = scores[np.ix_(*[range(-reach, reach + 1)] * 3)]
    peak = np.array(np.unravel_index(scores.argmax(), scores.shape)) - reach
    if scores.max() - scores.mean() <= _LEAST_PEAK * scores.std() or np.abs(peak).max() == reach:
        raise InputError(f"it does not match the first series after any movement of up to {_FARTHEST_MM:g} mm.")
    return _LATTICE_MM * peak[::-1]


def _upright(low: Floats, high: Floats, step_mm: float) -> Volume:
    matrix = np.diag([step_mm] * 3 + [1])
    matrix[:3, 3] = low
    return Volume(np.broadcast_to(np.float32(0), ((high - low) // step_mm).clip(0).astype(int)[::-1] + 2), matrix)


def _resampled(volume: Volume, lattice: Volume) -> Lattice:
    """NaN outside the volume."""
    size, origin, spacing = lattice.array.shape[::-1], lattice.ijk_to_ras[:3, 3].tolist(), lattice.spacing.tolist()
    source, upright = _image(volume.array, volume), np.eye(3).ravel().tolist()
    image = sitk.Resample(source, size, sitk.Transform(), sitk.sitkLinear, origin, spacing, upright, np.nan)
    return np.asarray(sitk.GetArrayFromImage(image))


def _image(array: NDArray, place: Volume) -> Any:
    image = sitk.GetImageFromArray(array)
    image.SetOrigin(place.ijk_to_ras[:3, 3].tolist())
    image.SetSpacing(place.spacing.tolist())
    image.SetDirection((place.ijk_to_ras[:3, :3] / place.spacing).ravel().tolist())
    return image
