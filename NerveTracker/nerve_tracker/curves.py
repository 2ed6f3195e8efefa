"""Geometry of polylines, given as (n, 3) points in mm."""

import numpy as np
from numpy.typing import ArrayLike

from .volume import Floats


def unit(vectors: Floats) -> Floats:
    """Scale (..., 3) vectors to length 1; a null vector stays null."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def arc_lengths(line: Floats) -> Floats:
    """The distance along the line of each of its points, from 0."""
    return np.concatenate([[0.0], np.cumsum(np.linalg.norm(np.diff(line, axis=0), axis=1))])


def interpolate(at: ArrayLike, positions: Floats, values: Floats) -> Floats:
    """Interpolate (n, ...) values, given at rising positions, linearly along their first axis."""
    index = np.interp(np.asarray(at, float), positions, np.arange(len(positions)))
    below = np.minimum(index.astype(int), len(positions) - 2)
    share = (index - below).reshape(index.shape + (1,) * (values.ndim - 1))
    return values[below] * (1 - share) + values[below + 1] * share


def resample(line: Floats, step_mm: float, *values: Floats) -> tuple[Floats, ...]:
    """Space a line's points evenly, at most `step_mm` apart, keeping both ends. `values` at its points go along."""
    arc = arc_lengths(line)
    at = np.linspace(0, arc[-1], int(np.ceil(arc[-1] / step_mm)) + 1 if arc[-1] > step_mm else 2)
    return tuple(interpolate(at, arc, column) for column in (line, *values))


def frames(line: Floats) -> tuple[Floats, Floats, Floats]:
    """Right-handed unit frames (tangent, normal, binormal), each (n, 3), that do not twist along the line."""
    tangents = unit(np.gradient(line, axis=0))
    x, y, z = np.eye(3)[np.abs(tangents[0]).argmin()].tolist()
    normals = []
    for tx, ty, tz in tangents.tolist():  # plain floats: each step needs the last, and arrays of 3 are slow
        along = x * tx + y * ty + z * tz
        x, y, z = x - along * tx, y - along * ty, z - along * tz
        length = (x * x + y * y + z * z) ** 0.5 or 1.0
        x, y, z = x / length, y / length, z / length
        normals.append((x, y, z))
    normal = np.array(normals)
    return tangents, normal, np.cross(tangents, normal).astype(float)


def distances(points: Floats, others: Floats) -> Floats:
    """The (m, n) distances between (m, 3) and (n, 3) points."""
    return np.sqrt(sum((points[:, None, axis] - others[:, axis]) ** 2 for axis in range(3)))


def nearest(line: Floats, points: ArrayLike) -> tuple[Floats, Floats]:
    """For each of a few (m, 3) points: its distance from the line, and how far along the line that place is."""
    starts, legs = line[:-1], np.diff(line, axis=0)
    offsets = np.reshape(points, (-1, 1, 3)) - starts
    shares = ((offsets * legs).sum(-1) / np.maximum((legs**2).sum(-1), 1e-12)).clip(0, 1)
    gaps = np.linalg.norm(offsets - shares[..., None] * legs, axis=-1)
    rows, leg = np.arange(len(gaps)), gaps.argmin(axis=1)
    return gaps[rows, leg], arc_lengths(line)[leg] + shares[rows, leg] * np.linalg.norm(legs[leg], axis=-1)


def spline(points: Floats, tangents: Floats, step_mm: float) -> tuple[Floats, Floats]:
    """A cubic Hermite curve through points with unit tangents. Also returns each new point's place among the old."""
    chords = np.linalg.norm(np.diff(points, axis=0), axis=1)
    _, place = resample(points, step_mm, np.arange(len(points), dtype=float))
    leg = np.minimum(place.astype(int), len(chords) - 1)
    t, reach = (place - leg)[:, None], chords[leg, None] / 3
    start, end = points[leg], points[leg + 1]
    inner = (1 - t) * (start + reach * tangents[leg]) + t * (end - reach * tangents[leg + 1])
    return (1 - t) ** 3 * start + 3 * t * (1 - t) * inner + t**3 * end, place


def span(at: Floats, excess: Floats, peak: int) -> tuple[float, float]:
    """The stretch around a peak where `excess` stays positive."""
    ends = []
    for way in (-1, 1):
        places, values = at[peak::way], excess[peak::way]
        out = int(np.argmax(values <= 0))
        ends.append(float(np.interp(0, values[[out, out - 1]], places[[out, out - 1]]) if out else places[-1]))
    return ends[0], ends[1]
