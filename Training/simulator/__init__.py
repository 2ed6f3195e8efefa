"""Random spines as maps of tissues, and the slices that a scanner would take of them.

A spine is painted straight, in mm: x to the right, y forwards and z upwards, with the canal's middle on the z axis.
The scanner bends it, so that one painting serves many poses.
"""

from .examples import Examples, examples
from .spine import Spine, no_spine, random_spine

__all__ = ["Examples", "Spine", "examples", "no_spine", "random_spine"]
