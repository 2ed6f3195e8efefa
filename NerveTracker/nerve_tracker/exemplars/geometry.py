"""Smooth courses, oval cross-sections and rotations."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from .. import curves
from ..nerve import SIDES, Nerve
from ..volume import Floats

MIRROR = np.diag([-1.0, 1.0, 1.0])


@dataclass(frozen=True, eq=False)
class Course:
    """A tube with oval sections. The wall lies `radius * exp(d @ oval @ d)` from the line, in the direction `d`.

    A tensor needs no frame, so ovals can be smoothed, turned and mirrored like any other value.
    """

    line: Floats  # (n, 3)
    radii: Floats  # (n,)
    ovals: Floats  # (n, 3, 3)

    @cached_property
    def tangents(self) -> Floats:
        return curves.unit(np.gradient(self.line, axis=0))

    @cached_property
    def length(self) -> float:
        return float(curves.arc_lengths(self.line)[-1])

    def reversed(self) -> "Course":
        return Course(self.line[::-1], self.radii[::-1], self.ovals[::-1])

    def resampled(self, step_mm: float) -> "Course":
        return Course(*curves.resample(self.line, step_mm, self.radii, self.ovals))

    def turned(self, rotation: Floats) -> "Course":
        return Course(self.line @ rotation.T, self.radii, rotation @ self.ovals @ rotation.T)

    def shapes(self, frames: Floats) -> Floats:
        """(n, 3) log radius, and the oval's cosine and sine terms in the frames (tangent, normal, binormal)."""
        flat = frames[..., 1:, :] @ self.ovals @ np.swapaxes(frames[..., 1:, :], -1, -2)
        return np.column_stack([np.log(self.radii), (flat[:, 0, 0] - flat[:, 1, 1]) / 2, flat[:, 0, 1]])

    @classmethod
    def from_shapes(cls, line: Floats, shapes: Floats, frames: Floats) -> "Course":
        cosine, sine = shapes[:, 1], shapes[:, 2]
        flat = np.stack([cosine, sine, sine, -cosine], axis=1).reshape(-1, 2, 2)
        return cls(line, np.exp(shapes[:, 0]), frames[:, 1:].transpose(0, 2, 1) @ flat @ frames[:, 1:])

    def as_nerve(self) -> Nerve:
        reach = outline(self.shapes(np.stack(curves.frames(self.line), axis=1)), ring(SIDES))
        return Nerve.around(self.line, reach * (self.radii / np.sqrt((reach**2).mean(axis=1)))[:, None])


def ring(count: int) -> Floats:
    """(count, 2) evenly spread unit vectors."""
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.column_stack([np.cos(angles), np.sin(angles)])


def outline(shapes: Floats, rays: Floats) -> Floats:
    """(..., m) distances to the wall of (..., 3) shapes, along (m, 2) rays."""
    u, v = rays.T
    return np.exp(shapes @ np.stack([np.ones(len(rays)), u * u - v * v, 2 * u * v]))


def blurred(values: Floats, width: float) -> Floats:
    """A Gaussian mean along the first axis. `width` is in samples."""
    weight = ndimage.gaussian_filter1d(np.ones(len(values)), width, mode="constant")
    total = ndimage.gaussian_filter1d(values, width, axis=0, mode="constant")
    return np.asarray(total / weight.reshape(-1, *[1] * (values.ndim - 1)))


def smoothed(line: Floats, width: float) -> Floats:
    """Smooth a line, keeping its ends. Adding back the smoothed residual keeps it from cutting bends."""
    pad = int(6 * width) + 1
    padded = np.pad(line, [(pad, pad), (0, 0)], mode="reflect", reflect_type="odd")
    once = blurred(padded, width)
    return (once + blurred(padded - once, width))[pad:-pad]


def turn_onto(source: Floats, target: Floats) -> Floats:
    """(..., 3, 3) least rotations that take unit vectors onto others."""
    skew = target[..., :, None] * source[..., None, :] - source[..., :, None] * target[..., None, :]
    return np.eye(3) + skew + skew @ skew / np.maximum(1 + (source * target).sum(-1), 1e-6)[..., None, None]


def carried(frames: Floats, tangents: Floats) -> Floats:
    """Tilt frames, whose rows are tangent, normal and binormal, onto other tangents."""
    return frames @ np.swapaxes(turn_onto(frames[..., 0, :], tangents), -1, -2)


def best_rotation(source: Floats, target: Floats) -> Floats:
    """The rotation that best lays one line on another (Kabsch). The roll of a straight line is left as it is."""
    source, target = source - source.mean(axis=0), target - target.mean(axis=0)
    left, _, right = np.linalg.svd(target.T @ source + 0.02 * (source**2).sum() * np.eye(3))
    return left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
