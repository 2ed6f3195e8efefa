"""A particle is a short tube (thesis section 4.1)."""

from typing import Any, NamedTuple

from ..compiled.jit import helper, inlined
from ..compiled.vectors import Vector, between, float32, minus, mix, unit

DRAWS = 11
"""Standard normal numbers that, with its parent, make a particle."""


class Particle(NamedTuple):
    """Control points of the axis (4.1) and of the radius (4.2), and an oval section with `normal` as its first axis."""

    p0: Vector
    p1: Vector
    p2: Vector
    p3: Vector
    r0: float
    r1: float
    r2: float
    normal: Vector
    stretch: float
    shear: float


@inlined
def axis_at(particle: Particle, tau: float) -> tuple[Vector, Vector]:
    """The point on the axis and its unit tangent, by de Casteljau's construction."""
    a = between(particle.p0, particle.p1, tau)
    b = between(particle.p1, particle.p2, tau)
    c = between(particle.p2, particle.p3, tau)
    near, far = between(a, b, tau), between(b, c, tau)
    return between(near, far, tau), unit(minus(far, near))


@inlined
def radius_at(particle: Particle, tau: float) -> tuple[float, float]:
    """The radius and its derivative by tau."""
    near, far = mix(particle.r0, particle.r1, tau), mix(particle.r1, particle.r2, tau)
    return mix(near, far, tau), (far - near) + (far - near)


@helper
def in_float32(particle: Any) -> Any:
    """The same particle, in numbers that vectorise twice as wide."""
    p0, p1, p2, p3, r0, r1, r2, normal, stretch, shear = particle
    return Particle(
        _single(p0),
        _single(p1),
        _single(p2),
        _single(p3),
        float32(r0),
        float32(r1),
        float32(r2),
        _single(normal),
        float32(stretch),
        float32(shear),
    )


@helper
def _single(a: Vector) -> Any:
    return float32(a[0]), float32(a[1]), float32(a[2])
