"""From an exemplar's mask to its centerline and widths."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse import csgraph
from scipy.spatial import KDTree

from .. import curves
from ..errors import InputError
from ..measures.comparison import checked_mask, is_inside
from ..mesh import Indices
from ..volume import Floats, Volume, as_points
from .exemplar import Exemplar
from .geometry import Course, blurred, smoothed

MOST_VOXELS = 2_000_000
_UPWARDS = (0.0, 0.3, 1.0)  # and, for a level structure, forwards
_MOST_CELLS = 20_000
_STRAY_SHARE, _STRAY_VOXELS = 0.05, 10


@dataclass(frozen=True, eq=False)
class Trace:
    """An exemplar's course in RAS, and its voxels without the stray ones. `directed` if the user named the start."""

    name: str
    volume: Volume
    voxels: Indices
    course: Course
    directed: bool


def trace(exemplar: Exemplar, name: str) -> Trace:
    """Raises an `InputError`, with the name in it, unless the mask is one tube."""
    volume, what = exemplar.volume, f"mask of {name}"
    mask, box = checked_mask(exemplar.mask, what, volume)
    inside = is_inside(mask[box])
    if np.count_nonzero(inside) > MOST_VOXELS:
        raise InputError(f"The {what} has over {MOST_VOXELS:,} voxels. Check that it holds only the structure.")
    voxels, path = _longest_path(np.argwhere(inside) + [side.start for side in box], volume, what)
    course = _centred(path, volume.to_ras(voxels), abs(np.linalg.det(volume.ijk_to_ras)), what)
    if exemplar.start is not None:
        start = as_points(exemplar.start, f"start of {name}")
        gaps = np.linalg.norm(course.line[[0, -1]] - start[:1], axis=1) if len(start) == 1 else np.array([np.inf])
        if gaps.min() > course.length / 2:
            raise InputError(f"The start of {name} is not one point near an end of its mask. Is it LPS, not RAS?")
        course = course.reversed() if gaps.argmin() else course
    elif (course.line[-1] - course.line[0]) @ _UPWARDS > 0:
        course = course.reversed()  # so that which end is first does not hang on the order of the voxels
    return Trace(name, volume, voxels, course, exemplar.start is not None)


def _longest_path(voxels: Indices, volume: Volume, what: str) -> tuple[Indices, Floats]:
    """The voxels of the main piece, and the shortest way between its two farthest ones."""
    stride = int(np.ceil((len(voxels) / _MOST_CELLS) ** (1 / 3)))
    _, first, cell_of = np.unique(
        np.ravel_multi_index(tuple(voxels.T // stride), volume.array.shape), return_index=True, return_inverse=True
    )
    cells = voxels[first] // stride
    points, tree = volume.to_ras(cells * stride + (stride - 1) / 2), KDTree(cells)
    for reach in (1, 2):  # a thin mask may miss a voxel here and there
        a, b = tree.query_pairs(reach, p=np.inf, output_type="ndarray").T
        lengths = np.linalg.norm(points[a] - points[b], axis=1) * np.abs(cells[a] - cells[b]).max(axis=1, initial=0)
        graph = sparse.csr_matrix((lengths, (a, b)), shape=(len(cells), len(cells)))
        pieces, piece_of = csgraph.connected_components(graph, directed=False)
        if pieces == 1:
            break
    sizes = np.bincount(piece_of[cell_of])
    large = np.count_nonzero(sizes > max(_STRAY_VOXELS, _STRAY_SHARE * sizes.max()))
    if large > 1 or sizes.max() < 0.75 * len(voxels):
        raise InputError(f"The {what} is in {pieces} pieces. Join them, or erase all but the structure.")
    one_end = int(np.argmax(piece_of == sizes.argmax()))
    for _ in range(2):
        distances, before = csgraph.dijkstra(graph, directed=False, indices=one_end, return_predecessors=True)
        one_end = int(np.where(np.isfinite(distances), distances, -1).argmax())
    path = [one_end]
    while before[path[-1]] >= 0:
        path.append(before[path[-1]])
    return voxels[piece_of[cell_of] == sizes.argmax()], points[path]


def _centred(path: Floats, points: Floats, voxel_mm3: float, what: str) -> Course:
    """Move a path to the centroids of the mask's cross-sections, whose moments then give the widths."""
    voxel, length = voxel_mm3 ** (1 / 3), curves.arc_lengths(path)[-1]
    radius = np.sqrt(len(points) * voxel_mm3 / np.pi / max(length, voxel))
    if length < max(5 * radius, 8 * voxel):
        raise InputError(f"The {what} is too short for its width to be a tube. Label a longer stretch.")
    every = len(points) // (2 * _MOST_CELLS) + 1
    points, point_mm3 = np.random.default_rng(0).permutation(points)[::every], voxel_mm3 * every
    step = max(voxel, radius / 2) / 2
    width, margin = max(1.2 * voxel, 0.7 * radius) / step, int(np.ceil(max(radius, voxel) / step))
    line = smoothed(curves.resample(path, step)[0][margin:-margin], 2 * width)
    strayings = []
    for _ in range(4):
        line = curves.resample(line, step)[0]
        tangents, spacing = curves.unit(np.gradient(line, axis=0)), np.linalg.norm(line[1] - line[0])
        section = KDTree(line).query(points)[1]
        along = ((points - line[section]) * tangents[section]).sum(axis=1)
        offsets = points - line[section] - along[:, None] * tangents[section]
        strayings.append(np.linalg.norm(offsets, axis=1))
        beyond = [section + along / spacing < -0.5, section + along / spacing > len(line) - 0.5]
        within = ~(beyond[0] | beyond[1])
        lifted = np.c_[offsets, np.ones(len(points))]
        core = within & (strayings[-1] < 2 * radius + voxel)  # a branch must not pull the line
        near = blurred(_sums(lifted[core], section[core], len(line)), width)
        line = smoothed(line + near[:, :3] / (near[:, 3:] + 1e-9), width)

    products = (lifted[:, :, None] * lifted[:, None]).reshape(-1, 16)
    moments = blurred(_sums(products[within], section[within], len(line)), 1.5 * width).reshape(-1, 4, 4) + 1e-9
    areas = moments[:, 3, 3] * point_mm3 / spacing
    radii = np.maximum(np.sqrt(areas / np.pi), voxel / 3)
    usual = np.maximum(ndimage.median_filter(radii, 8 * margin + 1, mode="nearest"), np.median(radii))
    aside = strayings[1] > 2.5 * usual[section] + 1.5 * voxel  # later rounds creep into a branch
    if aside.sum() > max(_STRAY_VOXELS, 0.01 * len(points)):
        place = ", ".join(f"{x:.1f}" for x in np.median(points[aside], axis=0))
        raise InputError(f"The {what} branches near RAS ({place}). Erase the branch, or train a model for each.")

    across = np.eye(3) - tangents[:, :, None] * tangents[:, None]
    spread = across @ moments[:, :3, :3] @ across + across * moments[:, 3:, 3:] * voxel**2 / 12
    ovals = spread / np.trace(spread, axis1=1, axis2=2)[:, None, None] - across / 2
    # Each end lies where a square cut would hold the same volume.
    extra = [past.sum() * point_mm3 / (np.pi * radii[end] ** 2) for past, end in zip(beyond, (0, -1), strict=True)]
    first, last = np.minimum(extra, 3 * margin * step) + spacing / 2
    line = np.vstack([line[0] - first * tangents[0], line, line[-1] + last * tangents[-1]])
    padded = np.arange(-1, len(radii) + 1).clip(0, len(radii) - 1)
    return Course(line, radii[padded], ovals[padded]).resampled(step)


def _sums(values: Floats, groups: Indices, count: int) -> Floats:
    return np.column_stack([np.bincount(groups, column, count) for column in values.T]).astype(float)
