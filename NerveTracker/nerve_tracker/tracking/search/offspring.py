"""Sampling and weighing (thesis section 3.2): the best few distinct children of each tip."""

from statistics import NormalDist
from typing import Any

import numpy as np
from numpy import uint64

from ...compiled.jit import helper, kernel
from ...compiled.threads import claim
from ...compiled.vectors import between, blend, distance, load, minus, mix, square_to, store
from ...evidence.learned import learned_terms
from ...evidence.particle import DRAWS, Particle, axis_at, radius_at
from ...evidence.tube import BEST_FIT, SHARPNESS, View, strays, weigh
from ..prior import extend, straddle
from .tips import COMMITTED

BROOD = 3
"""Children that a tip may have."""

NO_WEIGHT = -1e9
"""Marks an empty place in a brood."""

_MOST_REFINED = 400  # by then the best particle has settled
_WORTH_REFINING = 7.0  # log odds behind the best
_NORMAL_BITS = 10
_NORMALS = np.array([NormalDist().inv_cdf((n + 0.5) / 2**_NORMAL_BITS) for n in range(2**_NORMAL_BITS)])


@kernel
def breed(
    first: int,
    _stride: int,
    taken: Any,
    tips: Any,
    children: Any,
    count: int,
    step: int,
    voxels: Any,
    cells: Any,
    slabs: Any,
    all_rules: Any,
    scratches: Any,
) -> None:
    """Draw `count` particles from each tip that no other thread has `taken`. At `step` 0 the tips are clicks.

    The first draws come from the dynamics, and the rest from ever closer around the best so far. Each tip has its own
    stream of random numbers, so the result does not depend on how the tips are shared between threads.
    """
    rules, scratch, draws = all_rules[0], scratches[first], scratches[first].draws
    unrefined = count - min(int(count * rules.refined_share), _MOST_REFINED)
    for _ in range(len(tips)):
        parent = claim(taken)
        if parent >= len(tips):
            break
        tip, brood = tips[parent], children[parent]
        state = uint64((int(rules.seed) << 32) + step * 1000 + parent + 1) * uint64(0x9E3779B97F4A7C15)
        for place in range(BROOD):
            brood[place].weight = NO_WEIGHT
        for n in range(count):
            if n < unrefined:
                state = _draw(draws, draws, 0.0, min(n / 20, 1.5), state)
                for d in range(4):
                    draws[d] *= max(1.0, 0.6 + 0.6 * tip.twin_radii)  # a brood that spreads out has to bend further
            else:
                around = brood[max(n % 4 - 1, 0)]
                around = around if around.weight > brood[0].weight - _WORTH_REFINING else brood[0]
                state = _draw(draws, around.draws, 1.0, 0.7 - 0.6 * (n - unrefined) / (count - unrefined), state)
            particle, cost = extend(tip, draws, rules) if step else straddle(tip, draws, rules)
            if SHARPNESS * BEST_FIT - cost < brood[BROOD - 1].weight:
                continue
            if rules.learned:
                log_odds, askew = learned_terms(particle, cells, slabs)
                view = View(rules.root_weight * log_odds / SHARPNESS, 0.5, 0.0, 1.0, -1.0, 0.0)  # a map looks alike
                cost += rules.direction_weight * askew
            elif step and brood[0].evidence > 0 and strays(particle, tip, voxels, rules):
                continue
            else:
                view = weigh(particle, tip, voxels, rules, scratch)
            weight = SHARPNESS * view.fit - cost
            place = _make_room(brood, particle, weight, tip.twin_radii) if weight > brood[BROOD - 1].weight else -1
            if place >= 0:
                child = brood[place]
                child.weight, child.parent = weight, parent
                for d in range(DRAWS):
                    child.draws[d] = draws[d]
                _inherit_shape(child, tip, particle)
                _inherit_looks(child, tip, view, rules)


@helper
def _draw(draws: Any, around: Any, share: float, width: float, state: Any) -> Any:
    """Fill in normal draws about a `share` of others. Returns the next state of Knuth's MMIX generator."""
    for d in range(DRAWS):
        state = state * uint64(6364136223846793005) + uint64(1442695040888963407)
        draws[d] = share * around[d] + width * _NORMALS[state >> uint64(64 - _NORMAL_BITS)]
    return state


@helper
def _make_room(brood: Any, particle: Particle, weight: float, twin_radii: float) -> int:
    """Keep the brood distinct and sorted, best first. Returns the particle's place, or -1 if it has a better twin."""
    leaving = BROOD - 1
    for place in range(BROOD):
        other = brood[place]
        apart = distance(load(other.ahead), particle.p3) + abs(other.radius_ahead - particle.r2)
        if other.weight > NO_WEIGHT and apart < twin_radii * max(other.radius_ahead, 1.0):
            leaving = place
            break
    if brood[leaving].weight >= weight:
        return -1
    while leaving and brood[leaving - 1].weight < weight:
        brood[leaving] = brood[leaving - 1]
        leaving -= 1
    return leaving


@helper
def _inherit_shape(child: Any, tip: Any, particle: Particle) -> None:
    position, tangent = axis_at(particle, COMMITTED)
    store(child.position, position)
    store(child.tangent, tangent)
    store(child.normal, square_to(particle.normal, tangent))
    store(child.ahead, particle.p3)
    gain = 0.38 if tip.contrast > 0 else 0.0
    turn = minus(tangent, load(tip.tangent))
    store(child.curvature, blend(load(tip.curvature), 1 - gain, turn, gain / (3 * COMMITTED * tip.leg)))
    child.radius, flare = radius_at(particle, COMMITTED)
    child.radius_ahead, child.growth = particle.r2, flare / child.radius / (3 * tip.leg)
    child.stretch, child.shear = particle.stretch, particle.shear


@helper
def _inherit_looks(child: Any, tip: Any, view: View, rules: Any) -> None:
    """Judge whether a nerve is seen. A lineage learns its looks only where one is."""
    # The fewer voxels a tube spans, the better some tube fits by chance.
    child.evidence = view.fit if rules.learned else view.fit + 0.02 - 0.18 / max(child.radius / rules.voxel_mm, 0.9)
    child.fused = view.fused if rules.fusion_weight else 0.0
    recent, looks, sign, usual = 1.0, 1.0, 1.0, 1.0
    if tip.contrast > 0:
        # A clear nerve may grow faint as it swells, but a faint tube of its size or less is more likely something else.
        width = child.radius / tip.usual_radius
        child.evidence -= 0.1 * tip.usual_fit * min(max(2 - width, 0.0), 1.0)
        if _is_the_ground(view, tip, width):
            child.evidence = min(child.evidence, -0.1)
        trust = min(max(child.evidence / 0.08 + 0.1, 0.0), 1.0)
        recent, looks, sign = rules.intensity_gain * trust, 0.34 * trust, 0.16 * trust
        usual = 0.034 * trust * min(width, 1.0) ** 2
    steer = 1.0 if tip.contrast == 0 else 0.3 * min(max(child.evidence / 0.2, 0.0), 1.0)
    store(child.heading, between(load(tip.heading), load(child.tangent), steer))
    child.intensity = mix(tip.intensity, view.intensity, recent)
    child.spread = mix(tip.spread, view.spread, looks)
    child.contrast = max(mix(tip.contrast, view.contrast, looks), 1e-9)
    child.polarity = mix(tip.polarity, view.polarity, sign)
    child.usual_intensity = mix(tip.usual_intensity, view.intensity, usual)
    child.usual_radius = mix(tip.usual_radius, child.radius, usual)
    child.usual_fit = mix(tip.usual_fit, view.fit, usual)


@helper
def _is_the_ground(view: View, tip: Any, width: float) -> bool:
    """Whether a tube is the lineage's negative: the fluid between dark roots makes bright tubes of about their size."""
    towards_ground = (view.intensity - tip.intensity) * tip.polarity > 0.1 * tip.contrast
    return view.polarity * tip.polarity < -0.2 and towards_ground and width < 2 and view.contrast < 2 * tip.contrast
