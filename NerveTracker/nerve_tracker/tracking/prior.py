"""How a particle follows from its parent (thesis section 4.2), as a function of standard normal draws.

Draws 0 to 3 are the two bends, 4 and 5 the radius, 6 and 7 the oval, and 8 to 10 the legs' lengths.
"""

import math
from typing import Any

from ..compiled.jit import helper
from ..compiled.vectors import Vector, blend, cross, dot, load, moved, square_to
from ..evidence.particle import Particle

_MOST_OVAL = 0.4  # the widths are then 7 to 3
_OVAL_COST = 42.0
_USUAL_ROOT_RADIUS_MM = 1.5
_GROWTH_KEPT = 0.8
_THINNEST = 0.33  # the least radius, as a share of the least diameter at the seeds
_RADIUS_STEP_FLOOR_MM = 1.1  # a thread steps as a nerve of this radius does, so that it can widen again


@helper
def extend(tip: Any, draws: Any, rules: Any) -> tuple[Particle, float]:
    """The next particle of a lineage, and minus its log prior. Position, tangent and radius are continuous."""
    p0, first, normal = load(tip.position), load(tip.tangent), load(tip.normal)
    ongoing = rules.bend_persistence * tip.leg / tip.bend_sigma
    x, y = ongoing * dot(load(tip.curvature), normal), ongoing * dot(load(tip.curvature), cross(first, normal))
    second = _bent(first, normal, x + draws[0], y + draws[1], tip.bend_sigma)
    third = _bent(second, square_to(normal, second), x + draws[2], y + draws[3], tip.bend_sigma)
    p1 = moved(p0, first, _leg(tip, draws[8], rules))
    p2 = moved(p1, second, _leg(tip, draws[9], rules))
    p3 = moved(p2, third, _leg(tip, draws[10], rules))

    sigma = rules.radius_sigma * max(1.0, _RADIUS_STEP_FLOOR_MM / tip.radius)
    r1 = _allowed(tip.radius * _grown(tip.growth * tip.leg * _GROWTH_KEPT + draws[4] * sigma), rules)
    r2 = _allowed(r1 * _grown(draws[5] * sigma), rules)
    stretch, shear = _oval(tip.stretch + draws[6] * rules.oval_sigma, tip.shear + draws[7] * rules.oval_sigma)

    # Bends and swellings have long tails: most of a root is even, but its foramen and ganglion are not.
    bends = _squares(draws, 0) + _squares(draws, 2)
    cost = 0.82 * bends / (1 + math.sqrt(bends) / 3) + 0.35 * (math.sqrt(1 + _squares(draws, 4)) - 1)
    cost += 0.5 * _squares(draws, 6) + _OVAL_COST * (stretch**2 + shear**2)
    return Particle(p0, p1, p2, p3, tip.radius, r1, r2, normal, stretch, shear), cost


@helper
def straddle(click: Any, draws: Any, rules: Any) -> tuple[Particle, float]:
    """A straight particle across a click, whose tip holds a guess of direction and radius, and minus its log prior."""
    tangent = _bent(load(click.tangent), load(click.normal), draws[0], draws[1], click.bend_sigma)
    normal = square_to(load(click.normal), tangent)
    radius = _allowed(click.radius * _grown(draws[4] * 0.15), rules)
    offset = blend(normal, draws[2], cross(tangent, normal), draws[3])
    middle = moved(load(click.position), offset, 0.3 * radius)
    p0, p1 = moved(middle, tangent, -1.5 * click.leg), moved(middle, tangent, -0.5 * click.leg)
    p2, p3 = moved(middle, tangent, 0.5 * click.leg), moved(middle, tangent, 1.5 * click.leg)
    taper = _grown(click.growth * 1.5 * click.leg + draws[5] * 0.12)
    stretch, shear = _oval(click.stretch + draws[6] * 0.12, click.shear + draws[7] * 0.12)

    # A click is as likely anywhere in the inner half of the nerve, and unlikely near its wall.
    cost = 0.5 * (_squares(draws, 0) + draws[5] ** 2) + 0.6 * _squares(draws, 2) ** 2
    cost += _OVAL_COST * (stretch**2 + shear**2)
    return Particle(p0, p1, p2, p3, radius / taper, radius, radius * taper, normal, stretch, shear), cost


@helper
def _squares(draws: Any, first: int) -> float:
    return draws[first] * draws[first] + draws[first + 1] * draws[first + 1]


@helper
def _bent(direction: Vector, normal: Vector, x: float, y: float, sigma: float) -> Vector:
    """A von Mises-Fisher draw of concentration 1 / sigma²: 1 - cos(bend) is exponential, as x² + y² is."""
    drop = min(sigma * sigma * (x * x + y * y) / 2, 1.9)
    sideways = math.sqrt(drop * (2 - drop) / (x * x + y * y + 1e-12))
    return blend(direction, 1 - drop, blend(normal, x, cross(direction, normal), y), sideways)


@helper
def _leg(tip: Any, draw: float, rules: Any) -> float:
    if rules.leg_evenness == 1:
        return tip.leg
    return tip.leg * (1 - (1 - rules.leg_evenness) / 2 * math.erfc(draw / math.sqrt(2)))  # the draw, made uniform


@helper
def _grown(step: float) -> float:
    """A cheap stand-in for exp: positive, and opposite steps cancel."""
    return step + math.sqrt(1 + step * step)


@helper
def _allowed(radius: float, rules: Any) -> float:
    if rules.learned:  # the map shows only the axis
        return _USUAL_ROOT_RADIUS_MM
    return min(max(radius, rules.min_diameter_mm * _THINNEST), rules.max_diameter_mm / 2)


@helper
def _oval(stretch: float, shear: float) -> tuple[float, float]:
    scale = _MOST_OVAL / max(math.sqrt(stretch**2 + shear**2), _MOST_OVAL)
    return stretch * scale, shear * scale
