"""Selection: which children live on. The thesis keeps the ten heaviest; these are also kept apart from each other."""

import math
from typing import Any

from ...compiled.jit import helper, kernel
from ...compiled.vectors import Vector, distance, dot, load, map_point, minus, moved
from ...evidence.tube import SHARPNESS
from .tips import AT_MAX_LENGTH, AT_REGION_EDGE, AT_SCAN_EDGE, COMMITTED, JOINED

CLICK_REWARD = 40.0
"""What passing a click adds to a lineage's score, and at most takes off its regret."""

OWN_WIDTH = 1.6
"""Up to this many times its width at the last click, a tube is still the nerve that was clicked."""

WIDEST_BUNDLE_MM = 6.0
"""A tube that is wider than this is a ganglion or the cord, and not several roots that touch."""

_MOST_VARIANTS, _VARIANT_RADII = 4, 0.4
_SWOLLEN_RADIUS_MM, _SWOLLEN_TIMES, _LONGEST_GANGLION_MM = 2.8, 1.8, 32.0
_TOUCHING_MM = 1.75
_MOST_SHORTFALL, _BUNDLE_ADVANTAGE = 17.0, 20.0
_HOPELESS_REGRET, _STRAYING_REGRET = 40.0, 7.0

_WAITING, KEPT, _DROPPED = 0, 1, 2


@kernel
def select(tips: Any, children: Any, clicks: Any, all_rules: Any, fate: Any) -> None:
    """Carry each lineage's books over to its children, and set `fate` to KEPT for those that live on."""
    rules = all_rules[0]
    for child in children:
        # Not before now: drawn towards this credit, particles would shrink until all their wall was hidden.
        child.evidence += rules.fusion_weight * child.fused
        child.weight += SHARPNESS * rules.fusion_weight * child.fused
        _carry_over(tips[child.parent], child, clicks, rules)
    for child in children:
        child.regret += COMMITTED * _shortfall(child, children)
    for n in range(len(children)):
        if _hopeless(children[n], children, clicks, rules):
            fate[n] = _DROPPED

    branches = _keep(children, fate, int(rules.kept), rules.branch_spacing)
    _keep(children, fate, min(int(rules.kept) - branches, _MOST_VARIANTS), min(rules.branch_spacing, _VARIANT_RADII))


@helper
def _keep(children: Any, fate: Any, places: int, radii_apart: float) -> int:
    """Fill places with the best children that stand apart from those already kept. Returns how many there were."""
    for filled in range(places):
        best, most = -1, -math.inf
        for n in range(len(children)):
            rank = children[n].weight / 3 - children[n].regret  # the weight tells of the stretch ahead
            if fate[n] == _WAITING and rank > most and _stands_apart(children[n], children, fate, radii_apart):
                best, most = n, rank
        if best < 0:
            return filled
        fate[best] = KEPT
    return places


@helper
def _carry_over(tip: Any, child: Any, clicks: Any, rules: Any) -> None:
    start, end = load(tip.position), load(child.position)
    length = distance(start, end)
    child.parent, child.reached = tip.index, tip.reached
    child.score, child.regret = tip.score + child.evidence * length, tip.regret
    child.unseen_mm = tip.unseen_mm + length
    child.beyond_mm, child.closest_mm = tip.beyond_mm + length, tip.closest_mm
    child.clicked_radius = tip.clicked_radius
    while child.reached < len(clicks):
        click = load(clicks[child.reached])
        child.closest_mm = min(child.closest_mm, distance(click, end))
        widest = child.radius * (1 + math.hypot(child.stretch, child.shear))
        miss = _miss(click, start, end) / (widest + 0.2 + 0.5 * rules.voxel_mm)
        if miss > 1:
            break
        child.score += CLICK_REWARD
        child.clicked_radius = child.radius
        child.regret -= CLICK_REWARD * (1 - 0.5 * miss**2)
        child.reached, child.beyond_mm, child.closest_mm = child.reached + 1, 0.0, math.inf
    child.peak = max(tip.peak, child.score)
    if child.score > tip.peak:
        child.unseen_mm = 0.0
    elif child.evidence > 0:
        child.unseen_mm = tip.unseen_mm + 0.25 * length  # earning the gap back
    # The cord is clear. A faint tube that wide is more likely a spinal nerve together with its fat.
    swollen = child.radius > max(_SWOLLEN_RADIUS_MM, _SWOLLEN_TIMES * child.clicked_radius) and child.evidence > 0.1
    thin_again = child.radius < OWN_WIDTH * child.clicked_radius
    child.swollen_mm = 0.0 if thin_again else tip.swollen_mm + length * swollen
    if child.reached == len(clicks) and child.swollen_mm > _LONGEST_GANGLION_MM:
        child.stop = JOINED
    elif child.stop == AT_SCAN_EDGE:
        return
    elif _outside(rules.region_to_cube, end):
        child.stop = AT_REGION_EDGE
    elif child.reached == len(clicks) and child.beyond_mm >= rules.max_length_mm:
        child.stop = AT_MAX_LENGTH


@helper
def _miss(click: Vector, start: Vector, end: Vector) -> float:
    """How far from a click a step passes. One that is not yet level with it has not passed."""
    step = minus(end, start)
    along = dot(minus(click, start), step) / (dot(step, step) + 1e-12)
    return math.inf if along > 1 else distance(click, moved(start, step, max(along, 0.0)))


@helper
def _outside(to_cube: Any, point: Vector) -> bool:
    x, y, z = map_point(to_cube, point)
    return max(abs(x), abs(y), abs(z)) > 1


@helper
def _shortfall(child: Any, children: Any) -> float:
    """How much lighter a child is than the best that it touches. A faint nerve owes nothing to a clear one nearby."""
    level = 0.0
    for other in children:
        if distance(load(child.position), load(other.position)) < child.radius + other.radius + _TOUCHING_MM:
            # A tube round a whole bundle shows more wall than any root in it can.
            wider = min(max(other.radius / child.radius - 1.3, 0.0), 1.0)
            level = max(level, other.weight - _BUNDLE_ADVANTAGE * wider * child.fused)
    return min(level - child.weight, _MOST_SHORTFALL)


@helper
def _hopeless(child: Any, children: Any, clicks: Any, rules: Any) -> bool:
    position = load(child.position)
    if child.unseen_mm > rules.max_gap_mm + 3 * child.radius and child.evidence < 0:
        return True
    if dot(load(child.tangent), load(child.heading)) < 0:
        return True  # it has turned round, and would run back along itself
    if child.reached < len(clicks) and distance(position, load(clicks[child.reached])) > child.closest_mm + 8:
        return True  # it is heading away from its next click
    for other in children:
        if other.reached > child.reached and other.beyond_mm > 4:
            return True  # it missed a click that another has left behind
        if other.reached == child.reached and child.regret > other.regret + _HOPELESS_REGRET:
            return True
        # Leaving a nerve that plainly goes on is no way to look across a gap.
        nearby = distance(position, load(other.position)) < 4 + 2 * other.radius
        if child.evidence < 0 and nearby and _own_regret(other) < _own_regret(child) - _STRAYING_REGRET:
            return True
        if _lines_the_wall(child, other):
            return True
    return False


@helper
def _lines_the_wall(child: Any, other: Any) -> bool:
    """Whether a tube is only a piece of a clearer one, which is too wide to be a bundle."""
    inside = distance(load(child.position), load(other.position)) + 0.5 * child.radius < other.radius
    alike = abs(child.intensity - other.intensity) < 0.3 * other.contrast
    wider = other.radius > max(WIDEST_BUNDLE_MM / 2, 1.5 * child.radius)
    return inside and alike and wider and other.evidence > max(child.evidence + 0.1, 0.2)


@helper
def _own_regret(tip: Any) -> float:
    """Without what the clicks took off: a click beside a nerve must not draw a lineage out of it."""
    return tip.regret + CLICK_REWARD * tip.reached


@helper
def _stands_apart(child: Any, children: Any, fate: Any, radii: float) -> bool:
    for n in range(len(children)):
        if fate[n] == KEPT:
            other = children[n]
            offset = minus(load(child.ahead), load(other.ahead))
            along = dot(offset, load(other.tangent))
            # Lineages drift along the nerve against each other, which does not make them different.
            apart = math.sqrt(max(dot(offset, offset) - 0.9 * along**2, 0.0)) + abs(
                child.radius_ahead - other.radius_ahead
            )
            if apart < radii * max(other.radius_ahead, 1.0):
                return False
    return True
