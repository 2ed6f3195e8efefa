"""3-vectors as tuples, which kernels keep in registers. No float64 literal appears, so float32 stays float32."""

import math
from typing import Any

import numpy as np

from .jit import helper, inlined

Vector = tuple[float, float, float]

float32: Any = np.float32
"""In a kernel it mixes with `float`, which a type checker would refuse."""

_ONE, _TINY = float32(1), float32(1e-24)


@helper
def mix(a: float, b: float, share: float) -> float:
    """The number a `share` of the way from `a` to `b`."""
    return a + (b - a) * share


@helper
def load(row: Any) -> Vector:
    return row[0], row[1], row[2]


@helper
def store(row: Any, a: Vector) -> None:
    row[0], row[1], row[2] = a


@helper
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@helper
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@helper
def blend(a: Vector, share_a: float, b: Vector, share_b: float) -> Vector:
    return a[0] * share_a + b[0] * share_b, a[1] * share_a + b[1] * share_b, a[2] * share_a + b[2] * share_b


@helper
def moved(point: Vector, direction: Vector, length: float) -> Vector:
    return blend(point, _ONE, direction, length)


@helper
def minus(a: Vector, b: Vector) -> Vector:
    return moved(a, b, -_ONE)


@helper
def between(a: Vector, b: Vector, share: float) -> Vector:
    return moved(a, minus(b, a), share)


@helper
def distance(a: Vector, b: Vector) -> float:
    return math.sqrt(dot(minus(a, b), minus(a, b)))


@helper
def unit(a: Vector) -> Vector:
    scale = _ONE / math.sqrt(dot(a, a) + _TINY)
    return a[0] * scale, a[1] * scale, a[2] * scale


@inlined
def square_to(a: Vector, direction: Vector) -> Vector:
    """The unit vector nearest to `a` that is square to a unit direction."""
    return unit(moved(a, direction, -dot(a, direction)))


@inlined
def map_direction(affine: Any, a: Vector) -> Vector:
    x, y, z = a
    return (
        affine[0, 0] * x + affine[0, 1] * y + affine[0, 2] * z,
        affine[1, 0] * x + affine[1, 1] * y + affine[1, 2] * z,
        affine[2, 0] * x + affine[2, 1] * y + affine[2, 2] * z,
    )


@inlined
def map_point(affine: Any, point: Vector) -> Vector:
    return moved(map_direction(affine, point), (affine[0, 3], affine[1, 3], affine[2, 3]), _ONE)
