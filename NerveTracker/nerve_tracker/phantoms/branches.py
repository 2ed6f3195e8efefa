"""Nerves that test a tracker's judgement: one that forks, and one that ends."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from .. import curves
from ..nerve import Nerve
from ..volume import Floats, apply_affine
from .canvas import Canvas, reposition
from .shapes import STEP_MM, wobble
from .truth import Phantom, describe


def fork(seed: int = 0) -> Phantom:
    """A trunk that parts into two equal branches. Both nerves hold the trunk and share their seeds."""
    rng = np.random.default_rng(seed)
    trunk, heading = _trunk(44, rng), rng.uniform(0, 2 * np.pi)
    spread = rng.uniform(0.3, 0.45) * 2 * np.logaddexp(0, (trunk[:, 2] - rng.uniform(-6, 2)) / 2)
    aside = np.outer(spread, [np.cos(heading), np.sin(heading), 0])
    radius = rng.uniform(1.3, 2.0)
    axes = [curves.resample(trunk + side * aside, STEP_MM)[0] for side in (1, -1)]
    branches = {f"branch {n}": Nerve.around(axis, np.full(len(axis), radius)) for n, axis in enumerate(axes, 1)}
    phantom = _on_textured_ground(branches, rng)
    first, second = phantom.nerves
    second = replace(second, seeds=first.seeds, scored_mm=(first.scored_mm[0], second.scored_mm[1]))
    return replace(phantom, nerves=(first, second))


def ending(seed: int = 0) -> Phantom:
    """A nerve that stops at least 15 mm inside the scan."""
    rng = np.random.default_rng(seed)
    axis = curves.resample(_trunk(rng.uniform(5, 19), rng), STEP_MM)[0]
    radii = rng.uniform(1.3, 2.2) * (1 + 0.08 * wobble(len(axis), 20, rng))
    return _on_textured_ground({"nerve": Nerve.around(axis, radii)}, rng)


def _trunk(top: float, rng: Generator) -> Floats:
    heights = np.arange(-44, top, STEP_MM)
    return np.c_[3.5 * wobble(len(heights), 30, rng), 3.5 * wobble(len(heights), 30, rng), heights]


def _on_textured_ground(nerves: dict[str, Nerve], rng: Generator) -> Phantom:
    pixel = rng.uniform(0.5, 0.62)
    canvas = Canvas([-21, -21, -36], [21, 21, 36], [pixel, pixel, rng.uniform(0.9, 1.3)])
    ground, inside = rng.permutation([0.35, 0.7]).tolist()
    canvas.image += ground + 0.06 * canvas.texture(6, rng) + 0.035 * canvas.texture(2, rng)
    for nerve in nerves.values():
        canvas.draw(canvas.footprint(nerve), inside)
    volume, motion = reposition(canvas.scan(rng.uniform(0.025, 0.045), rng), rng)
    move = partial(apply_affine, motion)
    return Phantom(volume, tuple(describe(name, one.transformed(move), volume, rng) for name, one in nerves.items()))
