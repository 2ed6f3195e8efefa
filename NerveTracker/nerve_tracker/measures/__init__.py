"""Figures about a segmented nerve. No numba; scipy, which is slow to import, is imported where it is used."""

from .comparison import CenterlineComparison, Comparison, Distances, compare, compare_centerlines
from .contact import Contact, contact
from .edited import EditedNerve, follow_edits
from .figures import Difference, Figure, figures, left_against_right, pair_sides
from .ganglion import Ganglion
from .marks import Mark
from .narrowing import Narrowing
from .profile import Profile
from .sections import Picture, Sections
from .summary import Measures, measure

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
    "Profile",
    "Sections",
    "compare",
    "compare_centerlines",
    "contact",
    "figures",
    "follow_edits",
    "left_against_right",
    "measure",
    "pair_sides",
]
