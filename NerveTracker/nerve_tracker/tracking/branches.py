"""The distinct branches of a tree, scored again as whole tracts."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from .. import curves
from .search import Tips
from .tree import Tree

_MOST_BRANCHES = 6
_LEAST_SCORE = 2.0


class Branch(NamedTuple):
    """A lineage from its root to where its evidence peaks. `merit` is a log posterior, up to a constant."""

    tips: Tips
    merit: float


def branches(tree: Tree) -> list[Branch]:
    """The lineages through the most clicks that end on different nerves, best first."""
    tips, S = tree.tips, tree.search.settings
    open_ends = (tips["reached"] == tips["reached"].max()) & (tips["score"] >= tips["peak"])
    worth = np.where(open_ends, tips["score"] - S.t_d * tips["regret"], -np.inf)
    found: list[Branch] = []
    taken = np.zeros(len(tips), bool)
    while len(found) < _MOST_BRANCHES and worth.max() > -np.inf:
        lineage = tree.lineage(int(worth.argmax()))
        own = lineage[~taken[lineage["index"]]]
        worth[lineage["index"]] = -np.inf
        if found and own["score"][-1] - own["score"][0] < _LEAST_SCORE:
            continue
        found.append(Branch(lineage, _merit(lineage, S)))
        taken |= _within(tips, lineage)
        worth[taken] = -np.inf
    return sorted(found, key=lambda branch: -branch.merit)


def _within(tips: Tips, lineage: Tips) -> np.ndarray:
    line, radii = curves.resample(np.concatenate([lineage["position"], lineage["ahead"][-1:]]), 1.0, np.append(lineage["radius"], lineage["radius"][-1]))
    return (cdist(tips["position"], line) < 1.2 * radii + 0.5).any(axis=1)


def _merit(lineage: Tips, S) -> float:
    end = lineage[-1]
    swelling = np.clip(lineage["radius"].max() / lineage["radius"][0] - 1.8, 0, 1)
    return float(-end["regret"] + S.t_disc * end["score"] + S.t_gang * swelling - (0 if end["stop"] else S.t_e))
