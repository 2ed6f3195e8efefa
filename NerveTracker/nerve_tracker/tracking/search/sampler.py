"""What every stage of one call to `track` shares: the scan's tiles, the rules and the threads."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ...compiled.threads import Team
from ...compiled.tiles import Tiler
from ...evidence.root_map import RootMap
from ...evidence.tube import SCRATCH
from ...study import AnyScan, traced_series
from ...volume import Floats, Region, apply_affine
from ..settings import Settings
from .offspring import BROOD, NO_WEIGHT, breed
from .rules import make_rules
from .tips import TIP

Tips = NDArray[np.void]

TWIN_RADII = 0.27
"""Two children that end closer than this are always the same guess."""

_SPARE_MM = 10.0
_MAP_VOXEL_MM = 0.8
_FEWER_IN_MAP = 3  # there a particle has only its bends to find
_NO_VOXELS = np.zeros((2, 2, 2), np.float32)
_WELL_SEEN_VOXELS = 1.85


class Search:
    """Draws particles, and weighs them by the network's `root_map` or, if that is empty, by the thesis's terms."""

    def __init__(
        self,
        scan: AnyScan,
        clicks: Floats,
        settings: Settings,
        region: Region | None,
        team: Team,
        root_map: RootMap,
    ) -> None:
        self.settings, self.region, self.team = settings, region, team
        self.slabs, self.root_map, self.learned = traced_series(scan), root_map, len(root_map.slabs) > 0
        self.tiler = Tiler(scan, clicks, sharpened=not self.learned)
        self.voxel_mm = _MAP_VOXEL_MM if self.learned else float(np.median(self.slabs.spacing))
        slabs = self.slabs[: 1 if self.learned else None]
        self.rules = [make_rules(settings, slab, self.voxel_mm, region, self.learned) for slab in slabs]
        self.scratches = np.zeros(team.size, SCRATCH)

    def bend_sigma(self, radius: float, fused: Floats) -> Floats:
        """A nerve that spans few voxels, or is fused with others, gives little evidence, so less should bend it."""
        resolved = min(radius / self.voxel_mm / _WELL_SEEN_VOXELS, 1.0)
        return np.asarray(self.settings.bend_sigma * resolved**0.83 / (1 + 0.6 * fused))

    def twin_radii(self, radius: float, fused: Floats, copies: NDArray[np.int64]) -> Floats:
        """Broods spread out in a bundle, to find each strand, and in the copies of a tip, to find both ways of a fork.

        Where a nerve is two voxels wide, any neighbour that it touches would pass for such a branch.
        """
        resolved = min(max(radius / self.voxel_mm - 1.2, 0.0), 1.0)
        return np.asarray(TWIN_RADII + 0.7 * fused + 0.25 * resolved * copies)

    def intensity_at(self, point: Floats) -> float:
        """The scan at a point, on the tiles' scale."""
        voxels, to_index = self.tiler.covering(point[None], 1.0, slab=int(self.slabs.slab_at(point)))
        return float(
            ndimage.map_coordinates(voxels, apply_affine(to_index, point)[:, None], order=1, mode="nearest")[0]
        )

    def children(self, tips: Tips, particles: int, step: int) -> Tips:
        """The best few children of each tip, of `particles` in all. At `step` 0 the tips are clicks."""
        each = particles // len(tips) // (_FEWER_IN_MAP if self.learned else 1)
        children = self._breed(tips, max(each, 10), step)
        return children.compress(children["weight"].ravel() > NO_WEIGHT)

    def weigh(self, tips: Tips) -> Floats:
        """The evidence for a straight particle across each tip. A first draw is always the most likely one."""
        return np.array(self._breed(tips, 1, 0)["evidence"][:, 0])

    def _breed(self, tips: Tips, each: int, step: int) -> Tips:
        """Each particle is weighed in the grid of the slab that holds its middle."""
        if len(self.rules) == 1:
            return self._breed_in(0, tips, each, step)
        middles = tips["position"] + (1.5 * tips["leg"][:, None] * tips["tangent"] if step else 0)
        owners, children = self.slabs.slab_at(middles), np.empty((len(tips), BROOD), TIP)
        for slab in np.unique(owners).tolist():
            own = np.flatnonzero(owners == slab)
            broods = self._breed_in(slab, tips.take(own), each, step)
            broods["parent"] = own[:, None]
            children[own] = broods
        # Past its last slice a tile only repeats, which shows the way to the next slab but is no evidence of a nerve.
        children["evidence"][self.slabs.between(children["position"])] = 0
        return children

    def _breed_in(self, slab: int, tips: Tips, each: int, step: int) -> Tips:
        rules, voxels = self.rules[slab], _NO_VOXELS
        if not self.learned:
            reach_mm = 3 * tips["leg"].max() + 2 * tips["radius"].max()
            voxels, rules["to_index"] = self.tiler.covering(tips["position"], reach_mm, _SPARE_MM, slab)
        children = np.zeros((len(tips), BROOD), TIP)
        data = voxels, self.root_map.cells, self.root_map.slabs, rules, self.scratches
        self.team.share(breed, len(tips), np.zeros(1, np.int64), tips, children, each, step, *data)
        return children
