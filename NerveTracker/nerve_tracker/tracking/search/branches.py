"""The distinct branches of a tree, scored again as whole tracts."""

from typing import NamedTuple

import numpy as np

from ... import curves
from .sampler import Tips
from .selection import OWN_WIDTH, WIDEST_BUNDLE_MM
from .tips import JOINED
from .tree import Tree

_MOST_BRANCHES = 16
_WIDEST_NERVE_MM = 5.2  # beyond its ganglion. A lineage that took in its fat as well must not end it
_LEAST_SCORE = 2.0  # evidence × mm that a branch has to gain by itself


class Branch(NamedTuple):
    """A lineage from its root to where its evidence peaks. It is `behind` the best by that log odds."""

    tips: Tips
    behind: float


def branches(tree: Tree) -> list[Branch]:
    """The lineages through the most clicks that end on different nerves, best first."""
    tips = tree.tips
    open_ends = (tips["reached"] == tips["reached"].max()) & (tips["score"] >= tips["peak"])
    worth = np.where(open_ends, tips["score"] - 0.05 * tips["regret"], -np.inf)
    # What one lineage has found to be too long for a ganglion is so for those that merged into it too.
    joined = np.zeros(len(tips), bool)
    swollen = tips["radius"] > np.maximum(OWN_WIDTH * tips["clicked_radius"], _WIDEST_NERVE_MM / 2)
    for index in np.flatnonzero(tips["stop"] == JOINED).tolist():
        joined |= _within(tips, tree.lineage(index)) & swollen
        joined[index] = True
    found: list[Tips] = []
    taken = np.zeros(len(tips), bool)
    while len(found) < _MOST_BRANCHES and worth.max() > -np.inf:
        lineage = tree.lineage(int(worth.argmax()))
        own = lineage[~taken[lineage["index"]]]
        worth[lineage["index"]] = -np.inf
        if found and own["score"][-1] - own["score"][0] < _LEAST_SCORE:
            continue
        found.append(_before_joining(lineage) if joined[lineage["index"][-1]] else lineage)
        taken |= _within(tips, lineage)
        worth[taken] = -np.inf
    return _ranked(found, tree.search.settings.ganglion_weight)


def _before_joining(lineage: Tips) -> Tips:
    """A swelling that goes on for longer than any ganglion is something else, so the nerve ends where it begins."""
    own = np.flatnonzero(lineage["radius"] < OWN_WIDTH * lineage["clicked_radius"])[-1]
    lineage["stop"][own] = JOINED
    return lineage[: own + 1]


def _within(tips: Tips, lineage: Tips) -> np.ndarray:
    """Which tips lie in a lineage's tube."""
    points = np.concatenate([lineage["position"], lineage["ahead"][-1:]])
    line, radii = curves.resample(points, 1.0, np.append(lineage["radius"], lineage["radius_ahead"][-1]))
    return np.asarray((curves.distances(tips["position"], line) < 1.2 * radii + 0.5).any(axis=1))


def _ranked(lineages: list[Tips], ganglion_weight: float) -> list[Branch]:
    """The winner is the lineage that does best against its strongest rival."""
    leads = np.array([[_lead(one, other) for other in lineages] for one in lineages])
    swelling = np.array([ganglion_weight * _swelling(lineage) for lineage in lineages])
    favour = leads + swelling[:, None] - swelling
    winner = (favour + np.diag(np.full(len(leads), np.inf))).min(axis=1).argmax()
    order = sorted(range(len(leads)), key=lambda n: (n != winner, favour[winner, n]))
    return [Branch(lineages[n], float(leads[winner, n])) for n in order]


def _lead(one: Tips, other: Tips) -> float:
    """The log odds of one lineage against another: settled where the two part, not by what each meets later."""
    common = min(len(one), len(other))
    shared = int((one["index"][:common] == other["index"][:common]).sum())

    def merit(lineage: Tips) -> float:
        regrets, gains = (np.diff(lineage[name], prepend=0)[shared:] for name in ("regret", "score"))
        heed = 0.04 + 0.96 * 0.82 ** np.maximum(np.arange(len(regrets)) - 3, 0)
        return float(heed @ (0.04 * gains * (np.arange(len(gains)) < 15) - regrets))

    return merit(one) - merit(other)


def _swelling(lineage: Tips) -> float:
    """From 0 to 1: how surely a lineage reaches a ganglion, by how wide it gets and for how long."""
    ratio = lineage["radius"] / np.minimum.accumulate(np.maximum(lineage["usual_radius"], 1.0))
    wide = np.clip(ratio - 1.8, 0, 1) * np.clip(lineage["evidence"] / 0.1, 0, 1)
    plain = wide[lineage["radius"] > WIDEST_BUNDLE_MM / 2].max(initial=0)
    # Beyond a ganglion the nerve stays thicker than its root. A modest swelling after which it does not was a bundle.
    last = np.flatnonzero((ratio < 1.15) & (lineage["evidence"] > 0.15)).max(initial=0)
    long = np.diff(curves.arc_lengths(lineage["position"][last:])) @ np.clip(2 * (ratio[last + 1 :] - 1.2), 0, 1) / 10
    return float(max(plain, (wide[last:].max() + min(long, 1)) / 2))
