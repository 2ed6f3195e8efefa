"""The shared surface step, as far as the exemplars' labels agree with it.

It finds the wall that the scan shows. Labels of a structure with no contrast, or with air in it, lie elsewhere.
"""

import numpy as np
from scipy.spatial import KDTree

from .. import curves
from ..compiled.tiles import Tiler
from ..mesh import Indices
from ..nerve import SIDES, Nerve
from ..surface import fit_wall
from ..volume import Floats, Volume
from .geometry import Course, blurred, ring

SHARES = (0.0, 0.25, 0.5, 0.75, 1.0)


def walled(course: Course, volume: Volume, share: float, pitch: float) -> Nerve:
    """The course's tube, moved by a share of the way to the fitted wall."""
    rough = course.as_nerve()
    return _between(rough, _fitted(rough, volume, pitch), share) if share else rough


def overlaps(course: Course, volume: Volume, voxels: Indices, pitch: float) -> Floats:
    """The Dice overlap with a label's (n, 3) voxels, for each of `SHARES`."""
    rough, grid = course.as_nerve(), volume.array.shape
    fitted, label = _fitted(rough, volume, pitch), np.ravel_multi_index(tuple(voxels.T), grid)
    masks = [np.unique(np.ravel_multi_index(_between(rough, fitted, share).voxels(volume), grid)) for share in SHARES]
    return np.array([2 * np.isin(mask, label).sum() / (len(mask) + len(label)) for mask in masks])


def _fitted(rough: Nerve, volume: Volume, pitch: float) -> tuple[Floats, Floats]:
    """The fitted axis and the (n, SIDES) reach of its wall, at the sections of the rough tube and along its rays."""
    line = rough.centerline
    fitted = fit_wall(rough, Tiler(volume, line[[0, len(line) // 2, -1]]))
    spokes = fitted.wall - fitted.centerline[:, None]
    axis, spokes = curves.resample(fitted.centerline, rough.arc_mm[-1] / len(line) / 4, spokes)
    nearest = KDTree(axis).query(line)[1]
    tangents, normal, binormal = curves.frames(line)
    shift = axis[nearest] - line
    shift -= (shift * tangents).sum(axis=1, keepdims=True) * tangents
    rays = ring(SIDES) @ np.stack([normal, binormal], axis=1)
    side = (rays @ curves.unit(spokes[nearest]).transpose(0, 2, 1)).argmax(axis=-1)
    reach = np.take_along_axis(np.linalg.norm(spokes[nearest], axis=-1), side, axis=1)
    # The surface step straightens hairpin bends. Where it leaves the learnt axis by a pitch, it is not believed.
    trust = 1 / (1 + blurred((shift**2).sum(axis=1, keepdims=True) / (0.7 * pitch) ** 2, 2.0) ** 2)
    own = np.linalg.norm(rough.wall - line[:, None], axis=-1)
    return line + blurred(trust * shift, 0.7), own + trust * (reach - own)


def _between(rough: Nerve, fitted: tuple[Floats, Floats], share: float) -> Nerve:
    (axis, reach), spokes = fitted, rough.wall - rough.centerline[:, None]
    line = rough.centerline + share * (axis - rough.centerline)
    reach = share * reach + (1 - share) * np.linalg.norm(spokes, axis=-1)
    return Nerve(line, line[:, None] + curves.unit(spokes) * reach[..., None], rough.confidence, rough.stop_reasons)
