"""Whole scans of a random spine, for tuning and checking the tracker."""

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from nerve_tracker import Study, Volume
from nerve_tracker.evidence.network import PIXEL_MM
from nerve_tracker.series import PLANES
from nerve_tracker.volume import Floats, apply_affine

from . import tissues as t
from .scanner import Stack, scan
from .spine import Spine

_MIDDLE = np.array([0.0, -6.0, -112.0])
_HEIGHT_MM = 196.0
_MISALIGNED_MM = 0.4  # each way, after registration


def routine_study(spine: Spine, rng: Generator) -> Study:
    """An axial T2 in one to five slabs, and a sagittal T1 and T2. Its frame is the spine's own."""
    count, thickness = rng.choice([1, 1, 3, 5]), rng.uniform(3, 5)
    step, gap = thickness * rng.uniform(1, 1.2), rng.uniform(-2, 9) * (count > 1)
    look, axial = rng.integers(2**32), []
    for place in np.arange(count) - (count - 1) / 2:
        turn = Rotation.from_rotvec(rng.normal(0, [7, 2, 2]), degrees=True).as_matrix()
        centre, slices = _MIDDLE + np.array([0, 0, place * _HEIGHT_MM / count]), int((_HEIGHT_MM / count - gap) / step)
        axial.append(_slab(spine, centre, turn @ PLANES["axial"], (slices, 160, 192), step, thickness, t.T2, look))
    series, moves = {"axial T2": axial}, {}
    for name, sequence in (("sagittal T1", t.T1), ("sagittal T2", t.T2)):
        centre = _MIDDLE + np.array([rng.uniform(-2, 2), 0, 0])
        series[name] = [_slab(spine, centre, PLANES["sagittal"], (15, 400, 160), 4.4, 4, sequence, rng.integers(2**32))]
        moves[name] = np.eye(4)
        moves[name][:3, 3] = rng.normal(0, _MISALIGNED_MM, 3)
    return Study(series, moves)


def fine_scan(spine: Spine, rng: Generator) -> Volume:
    """A 3D T2 of the lower half, with thin axial slices."""
    step, centre = rng.uniform(0.9, 1.3), _MIDDLE + np.array([0, 6, -25])
    return _slab(spine, centre, PLANES["axial"], (int(120 / step), 112, 160), step, step, t.T2, rng.integers(2**32))


def _slab(
    spine: Spine, centre: Floats, axes: Floats, shape: tuple, step: float, thickness: float, sequence: int, look: int
) -> Volume:
    """Slabs with the same `look` have the same contrast and noise level."""
    rng, matrix = np.random.default_rng(look), np.eye(4)
    edges = axes * [PIXEL_MM, PIXEL_MM, step]
    matrix[:3] = np.c_[edges, centre - edges @ (np.array(shape[::-1]) - 1) / 2]
    places = apply_affine(matrix, np.moveaxis(np.indices((1, *shape[1:]))[::-1, 0], 0, -1))
    stack = Stack(places, np.outer(np.arange(shape[0]), edges[:, 2]), thickness * axes[:, 2])
    signals = t.random_signals(sequence, 1.0, rng)
    return Volume(scan(spine, stack, signals, rng, noise=rng.uniform(0.015, 0.07)), matrix, thickness)
