"""A nerve that follows its segment after someone has retouched it."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import curves
from ..errors import InputError
from ..nerve import SIDES, Nerve, StopReason
from ..study import AnyScan, grid_of
from ..volume import Floats, Volume
from .comparison import checked_mask, is_inside
from .sections import outlines, reach_at, sample

_STEP_MM = 0.5
_SAME_END_MM = 3.0
_ANGLES = np.linspace(0, 2 * np.pi, SIDES, endpoint=False)


class EditedNerve(Nerve):
    """A nerve whose measures say that it was edited. `EditedNerve.of(nerve)` restores that to a stored one."""

    @classmethod
    def of(cls, nerve: Nerve) -> "EditedNerve":
        return cls(nerve.centerline, nerve.wall, nerve.confidence, nerve.stop_reasons, nerve.parts, nerve.interpolated)


def follow_edits(tracked: Nerve, mask: ArrayLike, volume: AnyScan) -> Nerve:
    """Rebuild a nerve from its retouched mask on the scan's grid. If no voxel differs, `tracked` is returned.

    Away from the edits it keeps the tracked wall, which is finer than the voxels, and its confidence. What was
    painted has confidence 1, and a stretch that was erased from the middle is not seen.
    """
    from scipy import ndimage
    from scipy.spatial import KDTree

    grid, before = _cropped(tracked, mask, grid_of(volume))
    changed = grid.to_ras(np.argwhere(grid.array != before))
    if not len(changed):
        return tracked
    line, rough_radii = _axis(tracked, grid)
    beside = curves.nearest(tracked.centerline, line)[1]
    if beside[0] > beside[-1]:
        line, rough_radii, beside = line[::-1], rough_radii[::-1], beside[::-1]
    edits = KDTree(changed)
    for end in (0, -1):  # voxels place an end less well than the tracker did
        tip, reach = tracked.centerline[end], tracked.radii[end] + _SAME_END_MM
        if np.linalg.norm(line[end] - tip) < _SAME_END_MM and edits.query(tip)[0] > reach:
            line[end], beside[end] = tip, tracked.arc_mm[end]

    old_line, old_wall = (curves.interpolate(beside, tracked.arc_mm, at) for at in (tracked.centerline, tracked.wall))
    clear = np.linalg.norm(old_wall - line[:, None], axis=-1).max(axis=1) + grid.spacing.max()
    untouched = edits.query(line)[0] > clear
    kept = ndimage.uniform_filter1d(untouched.astype(float), 5, mode="nearest")[:, None].clip(0, 1)
    # Past a tracked end every point has the same place on the old line, and only one of them can stay.
    distinct = ~untouched | (np.diff(beside, prepend=-1) > _STEP_MM / 4)
    line, kept, beside = (line + kept * (old_line - line))[distinct], kept[distinct], beside[distinct]

    axes = np.stack(curves.frames(line)[1:], axis=1)
    painted, present = _painted_reach(grid, line, axes, rough_radii[distinct])
    old = reach_at(outlines(old_wall[distinct], line, axes), _ANGLES) * np.sqrt(np.sinc(2 / SIDES))
    nearest_point = np.rint(np.interp(beside, tracked.arc_mm, np.arange(len(tracked.arc_mm)))).astype(int)
    confidence = np.where(untouched[distinct], tracked.confidence[nearest_point], present)
    moved = np.linalg.norm(line[[0, -1]] - tracked.centerline[[0, -1]], axis=1) > _SAME_END_MM
    first, last = (StopReason.CHOSEN if far else why for far, why in zip(moved, tracked.stop_reasons, strict=True))
    nerve = Nerve.around(line, painted + kept * (old - painted))
    parts, interpolated = tracked.parts[nearest_point], tracked.interpolated[nearest_point]
    return EditedNerve(nerve.centerline, nerve.wall, confidence, (first, last), parts, interpolated)


def _cropped(tracked: Nerve, mask: ArrayLike, volume: Volume) -> tuple[Volume, NDArray[np.bool_]]:
    """The edited mask, and the tracked one, in a box that holds both."""
    array, box = checked_mask(mask, "edited segment", volume)
    voxels = np.array(tracked.voxels(volume))
    corners = np.c_[voxels, [(side.start, side.stop) for side in box]]
    low, high = (corners.min(axis=1) - 2).clip(min=0), corners.max(axis=1) + 3
    after, matrix = is_inside(array[tuple(map(slice, low, high))]), volume.ijk_to_ras.copy()
    matrix[:3, 3] = volume.to_ras(low)
    before = np.zeros_like(after)
    before[tuple(voxels - low[:, None])] = True
    return Volume(after, matrix), before


def _axis(tracked: Nerve, grid: Volume) -> tuple[Floats, Floats]:
    """The mask's centerline and rough radii. Pieces are joined along the tracked nerve."""
    from scipy import ndimage

    from ..exemplars import Exemplar
    from ..exemplars.tracing import trace

    thread = curves.resample(tracked.centerline, grid.spacing.min() / 2)[0]
    voxels = np.rint(grid.to_index(thread[grid.contains(thread)])).astype(int).clip(0, np.array(grid.array.shape) - 1)
    pieces = ndimage.label(grid.array, np.ones((3, 3, 3)))[0][tuple(voxels.T)]
    joined, on = grid.array.copy(), np.flatnonzero(pieces)
    for n in np.flatnonzero(np.diff(pieces[on])):
        joined[tuple(voxels[on[n] : on[n + 1]].T)] = True
    try:
        course = trace(Exemplar(grid, joined), "the edited segment").course.resampled(_STEP_MM)
    except InputError as error:
        cause = str(error).partition(". ")[0]
        raise InputError(f"{cause}. Edit it into one unbranched tube, or undo the edit.") from error
    return course.line, course.radii


def _painted_reach(grid: Volume, line: Floats, axes: Floats, radii: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """(n, SIDES) how far the mask reaches along each ray, such that its area is kept, and (n,) if it is there."""
    from scipy import ndimage

    voxel, shares = grid.spacing.max(), (np.arange(24) + 0.5) / 24
    limit = 2 * radii + voxel
    rays = np.c_[np.cos(_ANGLES), np.sin(_ANGLES)] @ axes * limit[:, None, None]
    filled = np.nan_to_num(sample(grid, line[:, None, None] + rays[:, :, None] * shares[:, None]))
    squares = 2 * limit[:, None] ** 2 * (filled * shares).mean(axis=-1)
    # Within a voxel of an end, the interpolated mask fades.
    margin = min(int(np.ceil(1.5 * voxel / _STEP_MM)), (len(line) - 1) // 2)
    squares = squares[np.arange(len(line)).clip(margin, len(line) - 1 - margin)]
    present = np.pi * squares.mean(axis=1) > 0.25 * grid.spacing.min() ** 2
    return np.sqrt(ndimage.gaussian_filter(squares, 1.0, mode=("nearest", "wrap")) + 1e-4), present
