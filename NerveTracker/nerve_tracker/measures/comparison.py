"""Score a segmentation against a reference: by their masks, or by their centerlines."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import curves
from ..errors import InputError
from ..nerve import Nerve
from ..study import AnyScan, grid_of
from ..volume import Floats, Volume

STEP_MM = 0.1
STRAY_MARGIN_MM = 1.5
WHOLE_FOLLOWED = 0.95
WHOLE_STRAY_MM = 5.0


@dataclass(frozen=True)
class Distances:
    """A summary of the distances from each surface voxel of either mask to the nearest one of the other."""

    mean: float
    median: float
    p90: float
    max: float


@dataclass(frozen=True)
class Comparison:
    """The overlap of two masks, and the distances between their surfaces in voxels and in mm."""

    dice: float
    voxels: Distances
    mm: Distances


@dataclass(frozen=True)
class CenterlineComparison:
    """How well a nerve follows a reference.

    followed: the share of the reference's stretch that the nerve passes within one radius of.
    stray_mm: the nerve's length that lies more than 1.5 mm outside the reference.
    diameter_bias_mm, diameter_error_mm: the mean signed (positive is too wide) and the mean absolute error of the
    equal-area diameter, where the reference was followed. NaN if it was nowhere.
    """

    followed: float
    stray_mm: float
    diameter_bias_mm: float
    diameter_error_mm: float

    @property
    def whole(self) -> bool:
        """True if at least 95% was followed, and at most 5 mm strayed."""
        return self.followed >= WHOLE_FOLLOWED and self.stray_mm <= WHOLE_STRAY_MM


def compare(mask: ArrayLike, reference: ArrayLike, volume: AnyScan) -> Comparison:
    """Compare two masks on a scan's grid. Any value but 0 and NaN is inside."""
    volume = grid_of(volume)
    (ours, our_box), (theirs, their_box) = (
        checked_mask(mask, "segmentation", volume),
        checked_mask(reference, "reference", volume),
    )
    shared = np.count_nonzero(is_inside(ours[our_box]) & is_inside(theirs[our_box]))
    dice = 2 * shared / (np.count_nonzero(is_inside(ours[our_box])) + np.count_nonzero(is_inside(theirs[their_box])))
    surfaces = _surface(ours, our_box), _surface(theirs, their_box)
    return Comparison(float(dice), _distances(*surfaces), _distances(*map(volume.to_ras, surfaces)))


def compare_centerlines(
    nerve: Nerve, reference_nerve: Nerve, stretch_mm: tuple[float, float] | None = None, *, voxel_mm: float = 0.5
) -> CenterlineComparison:
    """Compare a nerve, running either way, with a reference.

    `stretch_mm` is the part of the reference that must be followed (default: all). Straying counts everywhere, also
    past the reference's ends. Neither tolerance is less than `voxel_mm`, since a pinched root has next to no radius.
    """
    from scipy.spatial import KDTree

    line, radii = curves.resample(nerve.centerline, STEP_MM, nerve.radii)
    truth, true_radii, arc = curves.resample(
        reference_nerve.centerline, STEP_MM, reference_nerve.radii, reference_nerve.arc_mm
    )
    start, end = (0, np.inf) if stretch_mm is None else stretch_mm
    scored = (arc >= start) & (arc <= end)
    if not scored.any():
        raise InputError(
            f"The stretch from {start:g} to {end:g} mm holds none of the reference, which is {arc[-1]:.1f} mm long. "
            "Give a start and then an end within that length."
        )
    gaps, beside = KDTree(line).query(truth[scored])
    followed = gaps <= np.maximum(true_radii[scored], voxel_mm)
    errors = 2 * (radii[beside] - true_radii[scored])[followed] if followed.any() else np.array([np.nan])
    gaps, beside = KDTree(truth).query(line)
    strays = gaps > true_radii[beside] + max(STRAY_MARGIN_MM, voxel_mm)
    return CenterlineComparison(
        float(followed.mean()), float(strays.mean() * nerve.arc_mm[-1]), float(errors.mean()), float(abs(errors).mean())
    )


def checked_mask(mask: ArrayLike, what: str, volume: Volume) -> tuple[NDArray, tuple[slice, ...]]:
    """A mask as an array, and its bounding box with a margin of one voxel."""
    array = np.asarray(mask)
    if array.dtype.kind not in "buif":
        raise InputError(f"The {what} is not an array of numbers. Give it as a mask, such as nerve.mask(volume).")
    if array.shape != volume.array.shape:
        raise InputError(
            f"The {what} has the shape {array.shape}, and the scan {volume.array.shape}. Resample it to the scan."
        )
    columns, slices = np.zeros(array.shape[1:], bool), np.zeros(len(array), bool)
    for k, plane in enumerate(map(is_inside, array)):  # slice by slice, so that a large scan is never copied
        slices[k] = plane.any()
        columns |= plane
    if not slices.any():
        raise InputError(f"The {what} is empty. Choose a segment that lies in the scan.")
    spans = map(np.flatnonzero, (slices, columns.any(axis=1), columns.any(axis=0)))
    return array, tuple(slice(max(span[0] - 1, 0), span[-1] + 2) for span in spans)


def is_inside(values: NDArray) -> NDArray[np.bool_]:
    return values if values.dtype == bool else (values > 0) | (values < 0)


def _surface(array: NDArray, box: tuple[slice, ...]) -> Floats:
    """The indices of the voxels with a face on the outside. A cut by the scan's edge is no wall, unless it is all."""
    from scipy import ndimage

    inside = is_inside(array[box])
    wall = inside & ~ndimage.binary_erosion(inside, border_value=int(not inside.all()))
    return np.argwhere(wall) + np.array([side.start for side in box], float)


def _distances(ours: Floats, theirs: Floats) -> Distances:
    from scipy.spatial import KDTree

    gaps = np.concatenate([KDTree(theirs).query(ours)[0], KDTree(ours).query(theirs)[0]])
    return Distances(float(gaps.mean()), *np.percentile(gaps, [50, 90, 100]).tolist())
