"""Sampling and weighing (thesis section 3.2): the best few distinct children of each tip."""

from statistics import NormalDist
from typing import Any

import numpy as np
from numpy import uint64

from ..compiled.jit import helper, kernel
from ..compiled.vectors import blend, distance, load, square_to, store
from .dynamics import extend, straddle
from .likelihood import View, strays, weigh
from .particles import COMMITTED, DRAWS, Particle, axis_at, copy_draws, radius_at

BROOD = 3
"""Children that a tip may have. Each row of `children` has one more place, for the particle being weighed."""

_NORMAL_BITS = 10
_NORMALS = np.array([NormalDist().inv_cdf((n + 0.5) / 2**_NORMAL_BITS) for n in range(2**_NORMAL_BITS)])


@kernel
def breed(
    first: int,
    stride: int,
    tips: Any,
    children: Any,
    count: int,
    step: int,
    voxels: Any,
    all_rules: Any,
    scratches: Any,
) -> None:
    """Draw `count` particles from every `stride`-th tip. At `step` 0 the tips are clicks.

    The first draws come from the dynamics, and the rest from ever closer around the best so far. Each tip has its own
    stream of random numbers, so the result does not depend on how the tips are shared between threads.
    """
    rules, scratch = all_rules[0], scratches[first]
    for parent in range(first, len(tips), stride):
        tip, brood = tips[parent], children[parent]
        draws = brood[BROOD].draws
        state = uint64(step * 1000 + parent + 1 + rules.t_seed * 1000000) * uint64(0x9E3779B97F4A7C15)
        for place in range(BROOD):
            brood[place].weight = -1e9
        explore = max(1 + int(count * rules.t_explore), count - 400)
        for n in range(count):
            around = brood[0 if n % 4 < 2 else n % 4 - 1]
            around = around if around.weight > brood[0].weight - rules.t_worth else brood[0]
            width = rules.t_w0 + (rules.t_w1 - rules.t_w0) * (n - explore) / (count - explore)
            for d in range(DRAWS):
                state = state * uint64(6364136223846793005) + uint64(1442695040888963407)
                normal = _NORMALS[state >> uint64(64 - _NORMAL_BITS)]
                draws[d] = normal * min(n / 20, rules.t_wide) if n < explore else around.draws[d] + normal * width
            particle, cost = extend(tip, draws, rules) if step else straddle(tip, draws, rules)
            if step and brood[0].weight > -1e9 and brood[0].evidence > 0 and strays(particle, tip, voxels, rules):
                continue
            view = weigh(particle, tip, voxels, rules, scratch)
            weight = rules.t_sharp * view.evidence - cost
            if weight > brood[BROOD - 1].weight:
                place = _make_room(brood, particle, weight, rules)
                if place >= 0:
                    _inherit(brood[place], tip, particle, view, rules)
                    copy_draws(draws, brood[place].draws)
                    brood[place].weight, brood[place].parent = weight, parent


@helper
def _make_room(brood: Any, particle: Particle, weight: float, rules: Any) -> int:
    """Keep the brood distinct and sorted, best first. Returns the particle's place, or -1 if it has a better twin."""
    leaving = BROOD - 1
    for place in range(BROOD):
        other = brood[place]
        apart = distance(load(other.ahead), particle.p3) + abs(other.radius_ahead - particle.r2)
        if other.weight > -1e9 and apart < rules.t_niche * max(other.radius_ahead, 1.0):
            leaving = place
            break
    if brood[leaving].weight >= weight:
        return -1
    while leaving and brood[leaving - 1].weight < weight:
        brood[leaving] = brood[leaving - 1]
        leaving -= 1
    return leaving


@helper
def _inherit(child: Any, tip: Any, particle: Particle, view: View, rules: Any) -> None:
    position, tangent = axis_at(particle, COMMITTED)
    store(child.position, position)
    store(child.tangent, tangent)
    store(child.normal, square_to(particle.normal, tangent))
    turn = blend(tangent, 1 / (1.5 * tip.leg), load(tip.tangent), -1 / (1.5 * tip.leg))
    gain = 0.0 if tip.contrast == 0 else rules.t_cgain
    store(child.curvature, blend(load(tip.curvature), 1 - gain, turn, gain))
    store(child.ahead, particle.p3)
    child.radius, flare = radius_at(particle, COMMITTED)
    child.radius_ahead, child.growth = particle.r2, flare / child.radius / (3 * tip.leg)
    child.stretch, child.shear = particle.stretch, particle.shear
    # The fewer voxels a tube spans, the better some tube fits by chance.
    child.evidence = view.evidence - rules.t_seen - rules.t_few / max(child.radius / rules.voxel_mm, 0.9)

    child.evidence -= rules.t_rel * tip.usual_evidence * min(max(2 - child.radius / (tip.usual_radius + 1e-9), 0.0), 1.0)

    # A lineage learns nothing from a stretch where it sees no nerve.
    first = tip.contrast == 0
    trust = min(max(child.evidence / rules.t_trust + rules.t_trust0, 0.0), 1.0)
    gain = 1.0 if first else rules.t_gain * trust
    child.intensity = tip.intensity + (view.intensity - tip.intensity) * (1.0 if first else rules.intensity_gain * trust)
    slow = 1.0 if first else rules.t_slow * trust * min(child.radius / tip.usual_radius, 1.0) ** 2
    child.usual_intensity = tip.usual_intensity + (view.intensity - tip.usual_intensity) * slow
    child.usual_radius = tip.usual_radius + (child.radius - tip.usual_radius) * slow
    child.usual_evidence = tip.usual_evidence + (view.evidence - tip.usual_evidence) * slow
    child.spread = tip.spread + (view.spread - tip.spread) * gain
    child.contrast = max(tip.contrast + (view.contrast - tip.contrast) * gain, 1e-9)
    child.polarity = tip.polarity + (view.polarity - tip.polarity) * (1.0 if first else rules.t_pgain * trust)
