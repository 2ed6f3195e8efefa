"""Figures about a segmented nerve. No numba; scipy, which is slow to import, is imported where it is used."""

from ..spine.names import pair_sides
from .comparison import CenterlineComparison, Comparison, Distances, compare, compare_centerlines
from .contact import Contact, contact
from .edited import EditedNerve, follow_edits
from .figures import Figure, figures
from .ganglion import Ganglion
from .marks import Mark
from .narrowing import Narrowing
from .place import Place
from .profile import Profile
from .sections import Picture, Sections
from .sides import Difference, displacements, left_against_right
from .summary import Measures, measure
from .surroundings import Space

__all__ = [
    "CenterlineComparison",
    "Comparison",
    "Contact",
    "Difference",
    "Distances",
    "EditedNerve",
    "Figure",
    "Ganglion",
    "Mark",
    "Measures",
    "Narrowing",
    "Picture",
    "Place",
    "Profile",
    "Sections",
    "Space",
    "compare",
    "compare_centerlines",
    "contact",
    "displacements",
    "figures",
    "follow_edits",
    "left_against_right",
    "measure",
    "pair_sides",
]
