"""Reaching a click that no lineage passed, by tracking back from it until the two meet."""

import numpy as np

from ... import curves
from ...volume import Floats
from .sampler import Search, Tips
from .selection import CLICK_REWARD
from .start import fit_at, hopeless, turned
from .tips import GOING
from .tree import Tree

_LONGEST_BRIDGE_MM = 30.0
_CLEAR = 0.1
_ONE_SIDED = 8.0  # a pinch leaves two loose ends. A bridge with only one may start from a neighbour that goes on
_SURE_SPLICE, _DEAREST_JOIN = 1.6, 7.0  # minus log priors of the join


def graft(tree: Tree, previous: Floats) -> Tips | None:
    """Add a lineage that ends on the first click not yet reached, and return its tip. None if no nerve leads there."""
    search, reached = tree.search, tree.tips["reached"].max()
    stock = tree.tips[tree.tips["reached"] == reached]
    inward = Tree(search, previous[None])
    fits = fit_at(search, tree.clicks[reached], previous)
    if hopeless(fits):
        return None
    for tips in inward.grow(inward.plant(fits)):
        if (_splice_costs(stock, tips[:1], search)[0] < _SURE_SPLICE).any():
            break

    splices, lengths, bends = _splice_costs(stock, inward.tips, search)
    # A gap is bridged only from where a nerve was lost. Otherwise any root would lead to its neighbour.
    near_lost, far_lost = _lost_at(tree)[stock["index"], None], _lost_at(inward)
    bridges = np.where((near_lost | far_lost) & (lengths < _LONGEST_BRIDGE_MM), bends, np.inf)
    costs = np.minimum(splices, bridges)
    worth = _worth(stock)[:, None] + _worth(inward.tips) - costs - 1.2 * lengths
    worth -= _ONE_SIDED * ((bridges < splices) & (near_lost != far_lost))
    worth[costs > _DEAREST_JOIN] = -np.inf
    near, far = np.unravel_index(worth.argmax(), worth.shape)
    if worth[near, far] == -np.inf:
        return None

    tip = stock[near : near + 1]
    for scion in turned(inward.lineage(int(far))[::-1]):
        for name in ("regret", "score", "peak", "reached"):
            scion[name] = tip[name][0]
        scion["parent"], scion["stop"], scion["clicked_radius"] = tip["index"][0], 0, scion["radius"]
        scion["heading"] = scion["tangent"]
        tip = tree.add(np.array([scion]))
    tip["reached"], tip["regret"] = reached + 1, tip["regret"] - CLICK_REWARD
    tip["score"] = tip["peak"] = tip["peak"] + CLICK_REWARD
    return tip


def _worth(tips: Tips) -> Floats:
    passed = CLICK_REWARD * tips["reached"]
    return np.asarray(tips["score"] - passed - 0.3 * (tips["regret"] + passed))


def _splice_costs(stock: Tips, inward: Tips, search: Search) -> tuple[Floats, Floats, Floats]:
    """For each pair of tips: the cost of joining them if they are on one nerve, their distance, and the bending."""
    chords = inward["position"] - stock["position"][:, None]
    lengths = np.linalg.norm(chords, axis=-1) + 1e-9
    leaving, arriving = stock["tangent"][:, None], -inward["tangent"]
    middle = curves.unit(leaving + arriving)
    along = (chords * middle).sum(axis=-1)
    radius = (stock["radius"][:, None] + inward["radius"]) / 2
    sideways = np.sqrt(np.maximum(lengths**2 - along**2, 0))
    turns = ((arriving - leaving) ** 2).sum(axis=-1) + 12 * (np.maximum(sideways - 0.3 * radius, 0) / lengths) ** 2
    bends = turns / (2 * search.settings.bend_sigma**2) * search.settings.leg_mm / np.maximum(lengths, 3)
    bends = np.where(along > 0.5 * lengths + 0.5, bends, np.inf)
    same = (lengths < 5 + 2 * radius) & (sideways < 0.8 * radius + 0.2)
    return np.where(same, bends + 5 * np.log(stock["radius"][:, None] / inward["radius"]) ** 2, np.inf), lengths, bends


def _lost_at(tree: Tree) -> np.ndarray:
    """Which tips are on a nerve that was then lost: no lineage sees one straight ahead."""
    tips = tree.tips
    faint = tips["evidence"] < _CLEAR
    clear = tips[~faint]
    ahead = tips["position"] + tips["tangent"] * (2 + 2 * tips["radius"])[:, None]
    barren = ~np.isin(tips["index"], tips["parent"]) & (tips["stop"] == GOING)
    lost = ~faint & (np.isin(tips["index"], tips["parent"][faint]) | barren)
    lost[lost] = (curves.distances(ahead[lost], clear["position"]) > 1.5 + clear["radius"] / 2).all(axis=1)
    return np.asarray(lost | np.isin(tips["index"], tips["parent"][lost]))
