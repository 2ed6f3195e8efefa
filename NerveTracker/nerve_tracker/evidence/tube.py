"""How well the scan bears a particle out (thesis section 4.3).

The scan is probed along rays from the particle's axis: in the core, just inside the wall, on it and just outside.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy import int32, uint64

from ..compiled.jit import helper, inlined
from ..compiled.sampling import BATCH, PROBES, nearest_value, sample
from ..compiled.vectors import (
    Vector,
    between,
    blend,
    cross,
    distance,
    dot,
    float32,
    map_direction,
    map_point,
    mix,
    moved,
    square_to,
    unit,
)
from .particle import DRAWS, Particle, axis_at, in_float32, radius_at

RAYS = BATCH // 4
CORE, INNER, WALL, OUTER = range(0, BATCH, RAYS)
SIGMOID_STEPS = 256
SHARPNESS = 40.0
"""The log likelihood of a particle for each unit of its `fit`."""
BEST_FIT = 0.68
"""No scan gives more, so a particle that is too unlikely to win even then need not be weighed."""

_BY_CHANCE = 0.31  # about what a particle that was tuned to plain tissue scores
_NO_NERVE = -0.35  # below this the fit counts little, so that a gap is crossed straight and not by chasing noise
_NOTHING = -0.43  # no fit is worse than empty tissue's, or lineages would swerve round the place where a nerve resumes
_CLEAR_STEP = 5.3  # a step at the wall half counts when its square is this many variances of the inside
_CLEAR_TEXTURE = 6.5  # and a texture when it is this many times that of the core
_SHEET_COST = 0.53
_CONTRARY_COST, _CONTRARY_BY_CHANCE = 0.38, 0.09  # for steps against the nerve's polarity
_MARGIN_RADII, _MARGIN_VOXELS = 0.27, 0.77  # the inner and outer probes keep clear of the partial volume

# The rays spiral along the particle by the golden angle, which covers its wall evenly.
_TAUS = np.linspace(0.1, 1, RAYS, dtype=float32)
_ANGLES = np.arange(RAYS) * np.pi * (3 - np.sqrt(5))
_COS, _SIN = np.cos(_ANGLES).astype(float32), np.sin(_ANGLES).astype(float32)
_COS_TWICE, _SIN_TWICE = np.cos(2 * _ANGLES).astype(float32), np.sin(2 * _ANGLES).astype(float32)
_CORE_DEPTHS = np.resize([0.2, 0.6], RAYS).astype(float32)

SCRATCH = np.dtype(
    [
        ("probes", PROBES),
        ("normals", "f4", (3, RAYS)),
        ("step", "i4", RAYS),
        *((name, "f4", BATCH) for name in ("across", "along", "terms")),
        ("draws", "f8", DRAWS),
        ("gap", "u1", 4096),  # keeps the threads' records on different pages, out of each other's prefetching
    ],
    align=True,
)


class View(NamedTuple):
    """What the scan shows at a particle. Except `fit`, the fields mean what a tip's do."""

    fit: float
    intensity: float
    spread: float
    contrast: float
    polarity: float
    fused: float


@helper
def weigh(particle: Particle, tip: Any, voxels: Any, rules: Any, scratch: Any) -> View:
    """Weigh a particle against what its parent `tip` expects. A tip with no contrast expects nothing."""
    _lay_probes(particle, rules, scratch)
    sample(voxels, scratch.probes)
    _split_gradients(scratch, rules.gradient_metric)
    intensity, variance, contrast = _inside(scratch)
    spread = math.sqrt(variance)

    # An inside that is smoother than this nerve's usual is luck, and earns nothing.
    noise = max(variance, (variance + tip.spread**2) / 2) + (0.1 * contrast) ** 2 + (0.02 * tip.contrast) ** 2
    darker, brighter, smoother = _standing_out(scratch, intensity, _CLEAR_STEP * noise + 1e-12)
    polarity = (darker - brighter) / (darker + brighter + 1e-12)
    expected = tip.polarity if tip.contrast > 0 else polarity
    contrary = darker * max(-expected, 0.0) + brighter * max(expected, 0.0)
    smoother *= 0.9 + 1.2 * smoother  # a few rough spots are common; a rough ground all round is not
    edges = darker + brighter + rules.texture_weight * smoother - _SHEET_COST * _sheet_likeness(scratch)
    edges -= _CONTRARY_COST * (contrary - _CONTRARY_BY_CHANCE * abs(expected))

    fit = rules.edge_weight * edges + (1 - rules.edge_weight) * _gradient_agreement(scratch, rules) - _BY_CHANCE
    fused = 0.0
    if tip.contrast > 0:
        surprise = _surprise(particle, tip, intensity, spread, rules)
        fit -= surprise
        # Only a tube that looks like the nerve, and shows some wall of its own, can be the nerve among its neighbours.
        fused = _share_fused(scratch, tip) * max(1 - surprise / 0.15, 0.0) * min((darker + brighter) / 0.2, 1.0)
    return View(max(fit, mix(_NO_NERVE, fit, 0.2), _NOTHING), intensity, spread, contrast, polarity, fused)


@helper
def _surprise(particle: Particle, tip: Any, intensity: float, spread: float, rules: Any) -> float:
    """How unlike its lineage a particle is: in intensity (equation 4.5), in evenness, and by being far thinner."""
    step = _intensity_step(intensity, tip) / (tip.contrast + 5.7 * tip.spread)
    shrinkage = 2 / 3 - (particle.r1 + particle.r2) / (2 * tip.usual_radius)
    surprise = min(rules.intensity_stiffness / SHARPNESS * step * step, 0.55)  # bounded, so that a gap can be crossed
    unevenness = spread / (tip.spread + 0.09 * tip.contrast) - 1
    return surprise + rules.variance_weight * max(unevenness, 0.0) + 0.16 * max(shrinkage, 0.0)


@helper
def _intensity_step(intensity: float, tip: Any) -> float:
    return min(abs(intensity - tip.intensity), abs(intensity - tip.usual_intensity))


@helper
def strays(particle: Particle, tip: Any, voxels: Any, rules: Any) -> bool:
    """A test on two voxels: does the far half of the axis lie in tissue that is plainly not this nerve?"""
    limit = 0.6 * tip.contrast + 3 * tip.spread
    for point in (particle.p3, between(particle.p2, particle.p3, 0.4)):
        value = nearest_value(voxels, map_point(rules.to_index, point))
        if _intensity_step(value, tip) > limit:
            return True
    return False


@helper
def _lay_probes(particle: Particle, rules: Any, scratch: Any) -> None:
    shape, probes, normals = in_float32(particle), scratch.probes, scratch.normals
    one, share, voxels = float32(1), float32(_MARGIN_RADII), float32(_MARGIN_VOXELS)
    per_mm = float32(1 / (distance(particle.p0, particle.p3) + 1e-9))
    for ray in range(RAYS):
        centre, tangent = axis_at(shape, _TAUS[ray])
        radius, flare = radius_at(shape, _TAUS[ray])
        u = square_to(shape.normal, tangent)
        v, cos, sin = cross(tangent, u), _COS[ray], _SIN[ray]
        bulge_u, bulge_v = shape.stretch * cos + shape.shear * sin, shape.shear * cos - shape.stretch * sin
        spoke = map_direction(rules.to_index, blend(u, radius * (cos + bulge_u), v, radius * (sin + bulge_v)))
        normal = unit(moved(blend(u, cos - bulge_u, v, sin - bulge_v), tangent, -flare * per_mm))
        normals[0, ray], normals[1, ray], normals[2, ray] = map_direction(rules.to_index, normal)

        centre = map_point(rules.to_index, centre)
        margin = max(share, voxels / np.sqrt(dot(spoke, spoke)))
        inner = max(one - margin, float32(0.4))
        _lay(probes, CORE + ray, moved(centre, spoke, inner * _CORE_DEPTHS[ray]))
        _lay(probes, INNER + ray, moved(centre, spoke, inner))
        _lay(probes, WALL + ray, moved(centre, spoke, one))
        _lay(probes, OUTER + ray, moved(centre, spoke, one + margin))


@helper
def _lay(probes: Any, n: int, index: Vector) -> None:
    probes.k[n], probes.j[n], probes.i[n] = index


@helper
def _split_gradients(scratch: Any, metric: Any) -> None:
    """Square the gradient at each probe, apart across and along the wall."""
    kk, jj, ii, kj, ki, ji = metric[0], metric[1], metric[2], metric[3], metric[4], metric[5]
    for level in range(0, BATCH, RAYS):
        for ray in range(RAYS):
            n = uint64(level + ray)
            k, j, i = scratch.probes.slopes[0, n], scratch.probes.slopes[1, n], scratch.probes.slopes[2, n]
            across = k * scratch.normals[0, ray] + j * scratch.normals[1, ray] + i * scratch.normals[2, ray]
            scratch.across[n] = across * across
            scratch.along[n] = k * (k * kk + j * kj + i * ki) + j * (j * jj + i * ji) + i * i * ii - across * across


@inlined
def _mean(values: Any, first: int, count: int) -> Any:
    total = float32(0)
    for n in range(count):
        total += values[uint64(first + n)]
    return total / float32(count)


@helper
def _inside(scratch: Any) -> tuple[float, float, float]:
    """The mean and variance of the probes inside the wall, and the mean step from there to those outside."""
    values, terms = scratch.probes.value, scratch.terms
    mean = _mean(values, CORE, 2 * RAYS)
    for n in range(BATCH):
        terms[n] = abs(values[n] - mean)
    squares = float32(0)
    for n in range(2 * RAYS):
        squares += terms[n] * terms[n]
    return mean * 1.0, squares / (2 * RAYS), _mean(terms, OUTER, RAYS) * 1.0


@helper
def _standing_out(scratch: Any, intensity: float, half_seen: float) -> tuple[float, float, float]:
    """The shares of the wall where the inside is clearly darker, brighter, or only smoother than the outside.

    A step whose square is `half_seen` counts half. No step counts more than once, however strong.
    """
    inside, half, terms = float32(intensity), float32(half_seen), scratch.terms
    # A tube that is too wide has the rough ground just inside its wall, which must not count in its favour.
    smooth = max(_mean(scratch.along, CORE, RAYS), _mean(scratch.along, INNER, RAYS) * float32(0.45))
    smooth = smooth * float32(_CLEAR_TEXTURE) + float32(1e-6)
    for ray in range(RAYS):
        step, rough = scratch.probes.value[OUTER + ray] - inside, scratch.along[OUTER + ray]
        clear = step * step / (step * step + half)
        terms[ray] = clear
        terms[RAYS + ray] = math.copysign(clear, step)
        terms[2 * RAYS + ray] = max(float32(0), rough * rough / (rough * rough + smooth * smooth) - clear)
    either, signed = _mean(terms, 0, RAYS), _mean(terms, RAYS, RAYS)
    return (either + signed) / 2, (either - signed) / 2, _mean(terms, 2 * RAYS, RAYS) * 1.0


@helper
def _share_fused(scratch: Any, tip: Any) -> float:
    """The share of the wall that has more of the nerve outside it. None, if its intensity does not tell the nerve."""
    own, alike, total = float32(tip.intensity), float32((0.3 * tip.contrast + tip.spread) ** 2 + 1e-12), float32(0)
    for ray in range(RAYS):
        step = scratch.probes.value[OUTER + ray] - own
        total += max(float32(1) - step * step / alike, float32(0))
    return total / RAYS * min(max((abs(tip.polarity) - 0.6) / 0.25, 0.0), 1.0)


@helper
def _sheet_likeness(scratch: Any) -> float:
    """Large when `_standing_out` found a wall on two opposite sides only, as a membrane has."""
    x, y = float32(0), float32(0)
    for ray in range(RAYS):
        x += scratch.terms[ray] * _COS_TWICE[ray]
        y += scratch.terms[ray] * _SIN_TWICE[ray]
    return math.sqrt(x * x + y * y) / RAYS


@helper
def _gradient_agreement(scratch: Any, rules: Any) -> float:
    """One minus equation 4.4, on the wall. The sigmoid is tabulated by the angle's squared cosine, so sign is lost."""
    for ray in range(RAYS):
        across, along = scratch.across[WALL + ray], abs(scratch.along[WALL + ray])
        scratch.step[ray] = int32(across / (across + along + float32(1e-12)) * float32(SIGMOID_STEPS - 1))
    total = float32(0)
    for ray in range(RAYS):
        total += rules.sigmoid[np.uint32(scratch.step[ray])]
    return total / RAYS
