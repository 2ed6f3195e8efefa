"""What a nerve's shape is expected to be, and the step that weighs this against the scan's pull."""

import numpy as np
from scipy import linalg

from ..volume import Floats
from .tube import BASIS, ORDERS, STEP_MM, THINNEST_MM, Tube, smooth

_TRUST = 0.25  # errors of neighbouring voxels go together, so each counts for less than one
_DAMPING = 0.5
_OVERSHOOT = 1.5  # the levels on both sides absorb part of any error in the wall, so plain steps fall short
# What is expected before the scan shows more. The first two are shares of the radius, the others per mm.
_OVAL, _LUMPS, _SIDESTEP, _SWELLING = 0.03, 0.01, 0.015, 0.008

_COUNT = len(ORDERS)
_ROWS, _COLUMNS = np.tril_indices(_COUNT)
_PRODUCTS = (BASIS[_ROWS] * BASIS[_COLUMNS]).T


def improved(tube: Tube, pull: Floats, information: Floats, widest_mm: float) -> Tube:
    """One Gauss-Newton step for all sections at once. Where the scan has no information, the shape stays smooth."""
    shape = tube.shape
    bends = np.diff(shape, 2, axis=0) / STEP_MM**2
    bends[:, 1:3] += _unexpected_curvature(tube)
    to_round, to_straight = _stiffness(shape, bends)

    gradient = _TRUST * pull @ BASIS.T - to_round * shape
    gradient -= np.diff(np.pad(to_straight * bends, [(2, 2), (0, 0)]), 2, axis=0) / STEP_MM**2
    links = np.pad(to_straight, [(2, 2), (0, 0)]) / STEP_MM**4
    banded = np.zeros((2 * _COUNT + 1, len(shape), _COUNT))
    banded[_ROWS - _COLUMNS, :, _COLUMNS] = _TRUST * (information @ _PRODUCTS).T
    banded[0] += to_round + links[:-2] + 4 * links[1:-1] + links[2:] + _DAMPING
    banded[_COUNT] = -2 * (links[1:-1] + links[2:])
    banded[2 * _COUNT] = links[2:]
    step = linalg.solveh_banded(banded.reshape(len(banded), -1), gradient.ravel(), lower=True, check_finite=False)

    step = step.reshape(shape.shape) * _OVERSHOOT
    farthest = smooth(np.abs(step @ BASIS).max(axis=1), 1.5)
    shape = shape + step / np.maximum(farthest / (0.25 + 0.1 * shape[:, 0]), 1)[:, None]
    shape[:, 0] = shape[:, 0].clip(THINNEST_MM, widest_mm / 2)
    return Tube(tube.axis, tube.frames, shape)


def _unexpected_curvature(tube: Tube) -> Floats:
    """The axis's curvature, less that of the nerve around it: a steady curve costs nothing, a sidestep much."""
    own = (tube.frames[1:-1, 1:] @ np.diff(tube.axis, 2, axis=0)[..., None])[..., 0] / STEP_MM**2
    return own - smooth(own + np.diff(tube.shape[:, 1:3], 2, axis=0) / STEP_MM**2, 4.0)


def _stiffness(shape: Floats, bends: Floats) -> tuple[Floats, Floats]:
    """The precisions of each coefficient and of its second derivative.

    They slacken where the nerve has proved to swell or to be out of round, so one setting fits root and ganglion.
    """
    radius = smooth(np.maximum(shape[:, :1], 0.5), 3.0)
    power = smooth(shape[:, 3::2] ** 2 + shape[:, 4::2] ** 2, 3.0).repeat(2, axis=1) / 2
    variance = (np.where(ORDERS[3:] == 2, _OVAL, _LUMPS * (radius / 1.5) ** 0.5) * radius) ** 2 + power
    length = 4 + 0.3 * radius
    to_round, to_straight = np.zeros(shape.shape), np.empty(bends.shape)
    to_round[:, 3:] = STEP_MM / (2.8 * length * variance)
    to_straight[:, 3:] = (to_round[:, 3:] * length**4)[1:-1]
    to_straight[:, 1:3] = STEP_MM / 3 / _SIDESTEP**2
    to_straight[:, 0] = STEP_MM / 3 / (_SWELLING**2 + smooth(bends[:, 0] ** 2, 2.0))
    return to_round, to_straight
