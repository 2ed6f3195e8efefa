"""The particle filter, and the tree of every lineage that it kept for a while."""

from collections.abc import Iterator

import numpy as np

from ...volume import Floats
from .sampler import Search, Tips
from .selection import KEPT, select
from .tips import AT_SCAN_EDGE, GOING, TIP

_LEAST_DRAWN = 8  # fewer tips are drawn more than once, which gives every thread work


class Tree:
    """Lineages that run one way from a click, and have to pass further `clicks` in turn."""

    def __init__(self, search: Search, clicks: Floats) -> None:
        self.search, self.clicks = search, np.ascontiguousarray(clicks)
        self._store, self._count = np.zeros(256, TIP), 0

    @property
    def tips(self) -> Tips:
        """All tips so far. A tip's `index` is its place here, after its parent's."""
        return self._store[: self._count]

    def add(self, tips: Tips) -> Tips:
        """Store tips whose `parent` is set."""
        first, self._count = self._count, self._count + len(tips)
        if self._count > len(self._store):
            self._store = np.resize(self._store, 2 * self._count)
        added = self._store[first : self._count]
        added[:] = tips
        added["index"] = np.arange(first, self._count)
        return added

    def plant(self, fits: Tips) -> Tips:
        """Store fits at the first click, as the roots of lineages."""
        roots = self.add(fits)
        roots["regret"], roots["score"], roots["peak"] = 2 * (roots["weight"].max() - roots["weight"]), 0, 0
        roots["parent"], roots["closest_mm"], roots["clicked_radius"] = -1, np.inf, roots["radius"]
        roots["reached"] = roots["stop"] = roots["beyond_mm"] = roots["unseen_mm"] = roots["swollen_mm"] = 0
        return roots

    def grow(self, tips: Tips) -> Iterator[Tips]:
        """Sample, weigh and select until every lineage has stopped. Yields the tips that each step adds."""
        search, step = self.search, 0
        while len(tips):
            step += 1
            copies, originals = np.divmod(np.arange(max(len(tips), _LEAST_DRAWN)), len(tips))
            tips = tips.take(originals)  # far quicker than [] on records
            tips["twin_radii"] = search.twin_radii(tips["usual_radius"][0], tips["fused"], copies)
            tips["leg"] = search.settings.leg_mm
            tips["bend_sigma"] = search.bend_sigma(tips["usual_radius"][0], tips["fused"])
            children = search.children(tips, search.settings.particles, step)
            children["stop"][~search.slabs.spans(children["position"])] = AT_SCAN_EDGE
            fate = np.zeros(len(children), np.int8)
            select(tips, children, self.clicks, search.rules[0], fate)
            order = np.argsort(children["regret"], kind="stable")
            tips = self.add(children.take(order[fate[order] == KEPT]))
            yield tips
            tips = tips.compress(tips["stop"] == GOING)

    def lineage(self, index: int) -> Tips:
        """The tips from a root up to this one."""
        parents, chain = self.tips["parent"].tolist(), []
        while index >= 0:
            chain.append(index)
            index = parents[index]
        return self.tips[chain[::-1]]
