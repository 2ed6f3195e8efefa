"""The distinct branches of a tree, scored again as whole tracts."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from .. import curves
from .search import Tips
from .tree import Tree

_MOST_BRANCHES = 8
_LEAST_SCORE = 2.0


class Branch(NamedTuple):
    """A lineage from its root to where its evidence peaks. It is `behind` the best by that log odds."""

    tips: Tips
    behind: float


def branches(tree: Tree) -> list[Branch]:
    """The lineages through the most clicks that end on different nerves, best first."""
    tips, S = tree.tips, tree.search.settings
    open_ends = (tips["reached"] == tips["reached"].max()) & (tips["score"] >= tips["peak"])
    worth = np.where(open_ends, tips["score"] - S.t_d * tips["regret"], -np.inf)
    found: list[Tips] = []
    taken = np.zeros(len(tips), bool)
    while len(found) < _MOST_BRANCHES and worth.max() > -np.inf:
        lineage = tree.lineage(int(worth.argmax()))
        own = lineage[~taken[lineage["index"]]]
        worth[lineage["index"]] = -np.inf
        if found and own["score"][-1] - own["score"][0] < _LEAST_SCORE:
            continue
        found.append(lineage)
        taken |= _within(tips, lineage)
        worth[taken] = -np.inf
    return _ranked(found, S)


def _within(tips: Tips, lineage: Tips) -> np.ndarray:
    line, radii = curves.resample(np.concatenate([lineage["position"], lineage["ahead"][-1:]]), 1.0, np.append(lineage["radius"], lineage["radius"][-1]))
    return (cdist(tips["position"], line) < 1.2 * radii + 0.5).any(axis=1)


def _ranked(lineages: list[Tips], S) -> list[Branch]:
    """The winner is the lineage that does best against its strongest rival."""
    leads = np.array([[_lead(one, other, S) for other in lineages] for one in lineages])
    swelling = np.array([S.t_gang * _swelling(lineage) for lineage in lineages])
    favour = leads + swelling[:, None] - swelling
    winner = (favour + np.diag(np.full(len(leads), np.inf))).min(axis=1).argmax()
    order = sorted(range(len(leads)), key=lambda n: (n != winner, favour[winner, n]))
    return [Branch(lineages[n], float(leads[winner, n])) for n in order]


def _lead(one: Tips, other: Tips, S) -> float:
    """The log odds of one lineage against another. They are settled where the two part, not by what each meets later."""
    common = min(len(one), len(other))
    shared = int((one["index"][:common] == other["index"][:common]).sum())

    def merit(lineage: Tips) -> float:
        regrets, gains = (np.diff(lineage[name], prepend=0)[shared:] for name in ("regret", "score"))
        heed = S.t_rest + (1 - S.t_rest) * S.t_gamma ** np.maximum(np.arange(len(regrets)) - 3, 0)
        return float(heed @ (S.t_disc * gains * (np.arange(len(gains)) < 15) - regrets))

    return merit(one) - merit(other)


def _swelling(lineage: Tips) -> float:
    """From 0 to 1: how surely a lineage reaches a ganglion."""
    ratio = lineage["radius"] / np.minimum.accumulate(np.maximum(lineage["usual_radius"], 1.0))
    return float((np.clip(ratio - 1.8, 0, 1) * np.clip(lineage["evidence"] / 0.1, 0, 1)).max())
