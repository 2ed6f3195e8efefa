"""What every stage of one call to `track` shares: the scan's tiles, the rules and the threads."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ..compiled.threads import Team
from ..compiled.tiles import Tiler
from ..volume import Floats, Region, Volume, apply_affine
from .likelihood import SCRATCH
from .offspring import BROOD, NO_WEIGHT, breed
from .particles import TIP
from .rules import make_rules
from .settings import Settings

Tips = NDArray[np.void]

_SPARE_MM = 10.0
_WELL_SEEN_VOXELS = 1.85


class Search:
    """Draws and weighs particles in one scan."""

    def __init__(self, volume: Volume, clicks: Floats, settings: Settings, region: Region | None, team: Team) -> None:
        self.volume, self.settings, self.region, self.team = volume, settings, region, team
        self.tiler = Tiler(volume, clicks)
        self.rules = make_rules(settings, volume, region)
        self.scratches = np.zeros(team.size, SCRATCH)

    def leg_mm(self, radius: Floats) -> Floats:
        """How long the legs of a particle of this radius are."""
        return np.maximum(self.settings.leg_mm, self.settings.leg_growth * radius)

    def bend_sigma(self, radius: float) -> float:
        """A nerve that spans few voxels gives little evidence, so less should bend it."""
        return float(
            self.settings.bend_sigma * min(radius / self.rules["voxel_mm"][0] / _WELL_SEEN_VOXELS, 1.0) ** 0.83
        )

    def intensity_at(self, point: Floats) -> float:
        """The scan at a point, on the tiles' scale."""
        voxels, to_index = self.tiler.covering(point[None], 1.0)
        return float(
            ndimage.map_coordinates(voxels, apply_affine(to_index, point)[:, None], order=1, mode="nearest")[0]
        )

    def children(self, tips: Tips, particles: int, step: int) -> Tips:
        """The best few children of each tip, of `particles` in all. At `step` 0 the tips are clicks."""
        children = self._breed(tips, max(particles // len(tips), 10), step)
        return children.compress(children["weight"].ravel() > NO_WEIGHT)

    def weigh(self, tips: Tips) -> Floats:
        """The evidence for a straight particle across each tip. A first draw is always the most likely one."""
        return np.array(self._breed(tips, 1, 0)["evidence"][:, 0])

    def _breed(self, tips: Tips, each: int, step: int) -> Tips:
        reach_mm = 3 * tips["leg"].max() + 2 * tips["radius"].max()
        voxels, self.rules["to_index"] = self.tiler.covering(tips["position"], reach_mm, _SPARE_MM)
        children = np.zeros((len(tips), BROOD), TIP)
        self.team.share(
            breed, len(tips), np.zeros(1, np.int64), tips, children, each, step, voxels, self.rules, self.scratches
        )
        return children
