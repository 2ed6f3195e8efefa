"""From a path on the lattice to the structure's own axis and outline, between the voxels.

Training displaces each exemplar's sections at random, and regresses the way back on what the displaced section sees
(supervised descent). So it learns where the labels lie even where no edge marks them.
"""

import numpy as np
from numpy.random import Generator

from .. import curves
from ..mesh import Indices
from ..volume import Floats
from .geometry import Course, blurred, carried, ring, smoothed
from .tones import Tones, View

_RINGS = np.array([[0.5, 0.0], [0.9, 0.2], [1.1, 0.7], [1.3, 1.4], [1.6, 2.4]])  # in radii, plus pitches
_LEVELS = np.linspace(0, 1, 5, dtype=np.float32)[1:]
_DRAWS = 1500
# The displacements, in pitches, of three regressions: two undo them, and the last tells the axis from its surroundings.
_SCATTERS = (1.0, 0.4, np.resize([0.3, 2.0, 0.3, 6.0], (_DRAWS, 1)))
_ANSWERS = 6  # the shift (2), the shape (3), and whether the section is on the axis
_RIDGE = 0.03
_FAR_KINSHIP = 0.15
_SMOOTHING = 2.0  # pitches
_CLICK_LEEWAY = 0.6  # radii


def normal_equations(
    view: View, course: Course, localities: Indices, frames: Floats, radii: Floats, pitch: float, rng: Generator
) -> Floats:
    """One exemplar's (rounds, localities, m, m) sums of products of sights and corrections.

    radii: (samples, localities), those that a path may start from.
    """
    rounds = []
    for scatter in _SCATTERS:
        at = np.linspace(0, len(localities) - 1, _DRAWS).round().astype(int)
        own = localities[at]
        tilted = carried(frames[own], curves.unit(course.tangents[at] + rng.normal(0, 0.12, (_DRAWS, 3))))
        shift = rng.normal(0, scatter * pitch, (_DRAWS, 2))
        guess = radii[rng.integers(len(radii), size=_DRAWS), own] * np.exp(rng.normal(0, 0.05, _DRAWS))
        points = course.line[at] - (shift[:, None] @ tilted[:, 1:])[:, 0]
        shapes = Course(points, course.radii[at], course.ovals[at]).shapes(tilted) - [np.log(pitch), 0, 0]
        on_axis = np.exp(-((shift / pitch) ** 2).sum(axis=1, keepdims=True) / 2)
        rows = np.hstack([_sights(view, points, tilted, guess, pitch), shift / pitch, shapes, on_axis])
        rounds.append([(part := rows[own == locality]).T @ part for locality in range(len(frames))])
    return np.array(rounds) * len(localities) / _DRAWS


def correctors(sums: Floats) -> Floats:
    """Solve the exemplars' summed normal equations. Each locality borrows from the others, its neighbours most."""
    counts = np.maximum(sums[..., :1, :1], 1e-9)
    means = sums[..., :1, :] / counts
    scatter = sums - counts * means * np.swapaxes(means, -1, -2)
    apart = np.abs(np.subtract.outer(*[np.arange(sums.shape[1])] * 2))
    kinship = _FAR_KINSHIP + (1 - _FAR_KINSHIP) * 0.35**apart
    pooled = (kinship @ scatter.reshape(*sums.shape[:2], -1)).reshape(sums.shape)
    pooled /= (kinship @ counts[..., 0])[..., None]
    seen = sums.shape[-1] - _ANSWERS
    slopes = np.linalg.solve(pooled[..., :seen, :seen] + _RIDGE * np.eye(seen), pooled[..., :seen, seen:])
    slopes[..., :1, :] += means[..., seen:] - means[..., :seen] @ slopes
    return np.asarray(slopes, float)


def centred(
    view: View, line: Floats, radii: Floats, localities: Indices, frames: Floats, rounds: Floats, pitch: float
) -> Course:
    """Correct a path whose points are about a pitch apart. `radii` are those of the matched exemplars."""
    line, clicks, leeway = smoothed(line, _SMOOTHING), line[[0, -1]], _CLICK_LEEWAY * radii[[0, -1]]
    for slopes in rounds[[0, 0, 1, 1]]:
        tilted = carried(frames[localities], curves.unit(np.gradient(line, axis=0)))
        found = (_sights(view, line, tilted, radii, pitch)[:, None] @ slopes[localities])[:, 0]
        shift = pitch * (found[:, None, :2].clip(-1.5, 1.5) @ tilted[:, 1:])[:, 0]
        shift[[0, -1]] = blurred(shift, _SMOOTHING)[[0, -1]]
        line += shift
        astray = line[[0, -1]] - clicks
        line[[0, -1]] = clicks + astray / np.maximum(np.linalg.norm(astray, axis=1) / leeway, 1)[:, None]
        line = smoothed(line, _SMOOTHING)
    rough = Course.from_shapes(line, found[:, 2:5] + [np.log(pitch), 0, 0], tilted)
    return Course(line, blurred(rough.radii, 1.5 * _SMOOTHING), blurred(rough.ovals, 3 * _SMOOTHING))


def recognition(
    view: View, course: Course, localities: Indices, frames: Floats, rounds: Floats, pitch: float
) -> Floats:
    """(n,) about 1 where a section looks as if centred on the structure, and 0 where it looks like its surroundings."""
    sights = _sights(view, course.line, carried(frames[localities], course.tangents), course.radii, pitch)
    return (sights * rounds[-1, localities, :, -1]).sum(axis=1).clip(-0.2, 1.2)


def weakest(likeness: Floats) -> float:
    """The likeness of the worst tenth or so of a path."""
    return float(blurred(likeness, len(likeness) / 25).min())


def merit(likeness: Floats) -> float:
    """A path is as good as the mean of its whole and its weakest stretch."""
    return (float(likeness.mean()) + weakest(likeness)) / 2


def _sights(view: View, points: Floats, frames: Floats, radii: Floats, pitch: float) -> Tones:
    """(n, 166): 1, the log radius, and how far each of 41 tones in the section rises through each quarter."""
    reach = np.outer(radii, _RINGS[:, 0]) + pitch * _RINGS[:, 1]
    rays = ring(16).reshape(8, 2, 2).transpose(1, 0, 2)[np.arange(len(_RINGS)) % 2]  # staggered from ring to ring
    offsets = (reach[..., None, None] * rays).reshape(len(points), -1, 2) @ frames[:, 1:]
    tones = np.c_[view.at(points), view.at(points[:, None] + offsets)]
    rises = ((_LEVELS[:, None] - tones[:, None]) * len(_LEVELS)).clip(0, 1)
    return np.c_[np.ones(len(points)), np.log(radii / pitch), rises.reshape(len(points), -1)]
