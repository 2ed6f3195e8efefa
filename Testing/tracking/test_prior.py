"""The dynamics of thesis section 4.2."""

from dataclasses import replace

import numba
import numpy as np
import pytest

import nerve_tracker as nt
from nerve_tracker.evidence.particle import DRAWS
from nerve_tracker.tracking.prior import extend
from nerve_tracker.tracking.search.rules import make_rules
from nerve_tracker.tracking.search.tips import TIP


@numba.njit
def draw(tips, draws, rules):
    particle = extend(tips[0], draws, rules[0])[0]
    return np.array((particle.p0, particle.p1, particle.p2, particle.p3)), particle.r0


def sample(settings, count):
    tips = np.zeros(1, TIP)
    tips["position"], tips["tangent"], tips["normal"] = [1, 2, 3], [0, 0.6, 0.8], [1, 0, 0]
    tips["radius"], tips["leg"], tips["bend_sigma"] = 2, settings.leg_mm, settings.bend_sigma
    rules = make_rules(settings, nt.Volume(np.zeros((2, 2, 2)), np.eye(4)), 1.0, None)
    drawn = [draw(tips, draws, rules) for draws in np.random.default_rng(0).normal(size=(count, DRAWS))]
    return np.array([points for points, _ in drawn]), np.array([radius for _, radius in drawn])


def test_position_tangent_and_radius_are_continuous():
    points, radii = sample(nt.Settings(), 50)
    first = points[:, 1] - points[:, 0]
    assert np.allclose(points[:, 0], [1, 2, 3])
    assert np.allclose(first / np.linalg.norm(first, axis=1, keepdims=True), [0, 0.6, 0.8])
    assert (radii == 2).all()


@pytest.mark.parametrize("sigma", [0.1, 0.4])
def test_bends_are_von_mises_fisher_and_the_thesis_legs_uniform(sigma):
    legs = np.diff(sample(replace(nt.Settings.thesis(), bend_sigma=sigma), 4000)[0], axis=1)
    lengths = np.linalg.norm(legs, axis=-1)
    drops = 1 - (legs[:, 1:] * legs[:, :-1]).sum(axis=-1) / (lengths[:, 1:] * lengths[:, :-1])
    assert drops.mean() == pytest.approx(sigma**2, rel=0.05)
    assert drops.std() == pytest.approx(sigma**2, rel=0.08)
    assert np.percentile(lengths, [10, 50, 90]) == pytest.approx([1.5, 7.5, 13.5], abs=0.3)
