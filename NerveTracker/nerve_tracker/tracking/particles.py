"""A particle is a short tube (thesis section 4.1). A tip is where a lineage of particles has got to."""

from typing import Any, NamedTuple

import numpy as np

from ..compiled.jit import helper, inlined
from ..compiled.vectors import Vector, between, float32, minus, mix, unit

DRAWS = 11
"""Standard normal numbers that, with its parent, make a particle."""

COMMITTED = 0.5
"""The share of a particle that becomes part of the tract. The rest only looks ahead."""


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


GOING, AT_SCAN_EDGE, AT_REGION_EDGE, AT_MAX_LENGTH, JOINED = range(5)

TIP = np.dtype(
    [
        ("position", "f8", 3),
        ("tangent", "f8", 3),
        ("normal", "f8", 3),
        ("ahead", "f8", 3),  # the far end of the particle
        ("heading", "f8", 3),  # the tangent, averaged over the last stretch where the nerve was clear
        ("curvature", "f8", 3),  # the recent turn of the tangent, per mm
        ("radius", "f8"),
        ("radius_ahead", "f8"),
        ("growth", "f8"),  # of the radius's logarithm, per mm
        ("stretch", "f8"),
        ("shear", "f8"),
        # What the lineage expects to see next:
        ("intensity", "f8"),  # the thesis's mu
        ("usual_intensity", "f8"),  # changes slowly, so that it outlasts a pinch
        ("usual_radius", "f8"),  # likewise
        ("usual_fit", "f8"),  # likewise
        ("spread", "f8"),  # of the intensities inside
        ("contrast", "f8"),  # between inside and outside, blind to sign
        ("polarity", "f8"),  # from -1 (always brighter than its surroundings) to 1 (always darker)
        ("leg", "f8"),  # mm, for the next particle
        ("bend_sigma", "f8"),  # likewise
        ("twin_radii", "f8"),  # likewise: of two children that end closer than this, only the better is kept
        ("evidence", "f8"),  # for the last particle; positive where a nerve is seen
        ("fused", "f8"),  # the share of its wall that neighbours hide
        ("weight", "f8"),  # its log posterior
        ("draws", "f8", DRAWS),
        # Its place in the tree of lineages:
        ("index", "i8"),
        ("parent", "i8"),
        ("score", "f8"),  # evidence, summed along the lineage
        ("regret", "f8"),  # weight given up against the particles around it, likewise
        ("peak", "f8"),  # the highest score so far
        ("unseen_mm", "f8"),  # since the nerve was last seen
        ("beyond_mm", "f8"),  # since the last click
        ("clicked_radius", "f8"),  # at the last click
        ("swollen_mm", "f8"),  # spent far wider than that, since it was last about as thin
        ("closest_mm", "f8"),  # to the next click, so far
        ("reached", "i8"),  # clicks passed
        ("stop", "i8"),  # GOING, or why not
    ],
    align=True,
)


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
