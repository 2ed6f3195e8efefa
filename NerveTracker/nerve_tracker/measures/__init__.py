"""Figures about a segmented nerve."""

from .comparison import CenterlineComparison, Comparison, Distances, compare, compare_centerlines

__all__ = ["CenterlineComparison", "Comparison", "Distances", "compare", "compare_centerlines"]
