"""From a rough tube to the real wall, at sub-voxel accuracy. Serves both methods; needs numba."""

from .fit import fit_wall
from .thinning import unthinned

__all__ = ["fit_wall", "unthinned"]
