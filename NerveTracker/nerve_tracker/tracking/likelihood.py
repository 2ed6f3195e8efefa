"""How well the scan bears a particle out (thesis section 4.3).

The scan is probed along rays from the particle's axis: in the core, just inside the wall, on it and just outside.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy import float32, int32, uint64

from ..compiled.jit import helper, inlined
from ..compiled.sampling import BATCH, PROBES, nearest_value, sample
from ..compiled.vectors import Vector, between, blend, cross, distance, dot, map_direction, map_point, moved, square_to, unit
from .particles import Particle, axis_at, in_float32, radius_at

RAYS = BATCH // 4
CORE, INNER, WALL, OUTER = range(0, BATCH, RAYS)
SIGMOID_STEPS = 256

# The rays spiral along the particle by the golden angle, which covers its wall evenly.
_TAUS = np.linspace(0.1, 1, RAYS, dtype=float32)
_ANGLES = np.arange(RAYS) * np.pi * (3 - np.sqrt(5))
_COS, _SIN = np.cos(_ANGLES).astype(float32), np.sin(_ANGLES).astype(float32)
_COS_TWICE, _SIN_TWICE = np.cos(2 * _ANGLES).astype(float32), np.sin(2 * _ANGLES).astype(float32)
_CORE_DEPTHS = np.resize([0.2, 0.6], RAYS).astype(float32)

SCRATCH = np.dtype([("probes", PROBES), ("normals", "f4", (3, RAYS)), ("step", "i4", RAYS), *((name, "f4", BATCH) for name in ("across", "along", "terms"))], align=True)


class View(NamedTuple):
    """What the scan shows at a particle. The fields mean what a tip's do."""

    evidence: float
    intensity: float
    spread: float
    contrast: float
    polarity: float


@helper
def weigh(particle: Particle, tip: Any, voxels: Any, rules: Any, scratch: Any) -> View:
    """Weigh a particle against what its parent `tip` expects. A tip with no contrast expects nothing."""
    _lay_probes(particle, rules, scratch)
    sample(voxels, scratch.probes)
    _split_gradients(scratch, rules.gradient_metric)
    intensity, variance, contrast = _inside(scratch)
    spread = math.sqrt(variance)

    noise = max(variance, (variance + tip.spread**2) / 2) + (rules.t_floor * contrast) ** 2 + (0.02 * tip.contrast) ** 2
    agreement = _gradient_agreement(scratch, rules)
    darker, brighter, rougher = _standing_out(scratch, intensity, rules.t_kappa * noise + 1e-12, rules)
    polarity = (darker - brighter) / (darker + brighter + 1e-12)
    expected = tip.polarity if tip.contrast > 0 else polarity
    edges = darker + brighter - rules.t_pol * (darker * max(-expected, 0.0) + brighter * max(expected, 0.0))
    edges -= rules.t_sheet * _sheet_likeness(scratch)
    edges += rules.t_polb * abs(expected) + rules.texture_weight * rougher

    evidence = rules.edge_weight * edges + (1 - rules.edge_weight) * agreement - rules.t_base
    if tip.contrast > 0:
        step = min(abs(intensity - tip.intensity), abs(intensity - tip.usual_intensity))
        surprise = step / (tip.contrast + rules.t_ispread * tip.spread)
        evidence -= rules.t_thinw * max(rules.t_thinr - (particle.r1 + particle.r2) / (2 * tip.usual_radius), 0.0)
        evidence -= min(rules.intensity_stiffness * surprise**2, rules.t_icap)  # equation 4.5
        evidence -= rules.variance_weight * max(spread / (tip.spread + rules.t_vfloor * tip.contrast) - 1, 0.0)
    return View(evidence, intensity, spread, contrast, polarity)


@helper
def strays(particle: Particle, tip: Any, voxels: Any, rules: Any) -> bool:
    """A test on two voxels: does the far half of the axis lie in tissue that is plainly not this nerve?"""
    limit = rules.t_stray * tip.contrast + 3 * tip.spread
    for point in (particle.p3, between(particle.p2, particle.p3, 0.4)):
        value = nearest_value(voxels, map_point(rules.to_index, point))
        if min(abs(value - tip.intensity), abs(value - tip.usual_intensity)) > limit:
            return True
    return False


@helper
def _lay_probes(particle: Particle, rules: Any, scratch: Any) -> None:
    shape, probes, normals = in_float32(particle), scratch.probes, scratch.normals
    one, share, voxels = float32(1), float32(rules.t_dshare), float32(rules.t_dvox)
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
        margin = max(share, voxels / np.sqrt(dot(spoke, spoke)))  # clear of the partial volume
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
    for level in (CORE, WALL, OUTER):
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
def _standing_out(scratch: Any, intensity: float, half_seen: float, rules: Any) -> tuple[float, float, float]:
    """The shares of the wall where the inside is clearly darker, brighter, or only smoother than the outside.

    A step whose square is `half_seen` counts half. No step counts more than once, however strong.
    """
    inside, half, terms = float32(intensity), float32(half_seen), scratch.terms
    smooth = _mean(scratch.along, CORE, RAYS) * float32(rules.t_rough) + float32(1e-6)
    for ray in range(RAYS):
        step, rough = scratch.probes.value[OUTER + ray] - inside, scratch.along[OUTER + ray]
        clear = step * step / (step * step + half)
        terms[ray] = clear
        terms[RAYS + ray] = math.copysign(clear, step)
        terms[2 * RAYS + ray] = max(float32(0), rough * rough / (rough * rough + smooth * smooth) - clear)
    either, signed = _mean(terms, 0, RAYS), _mean(terms, RAYS, RAYS)
    return (either + signed) / 2, (either - signed) / 2, _mean(terms, 2 * RAYS, RAYS) * 1.0


@helper
def _sheet_likeness(scratch: Any) -> float:
    """Large when the wall stands out on two opposite sides only, as that of a membrane does."""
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
