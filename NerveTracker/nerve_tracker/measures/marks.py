"""Why a figure is less sure than it looks."""

from enum import StrEnum


class Mark(StrEnum):
    """A caution that goes with a figure wherever it is shown."""

    WEAK = "low confidence"
    THIN = "too thin for the voxels"
    NOT_SEEN = "not seen"
    NOT_SCANNED = "between slabs"
    ESTIMATED = "wall not resolved"
    UNCLEAR = "unclear, or at an end"
    LOST = "lost"
    CUT = "cut by an end"


Marks = tuple[Mark, ...]
Stretch = tuple[float, float]
"""A start and an end, in mm along a nerve."""
