"""Why no nerve is shown, in words that name the cause."""

import numpy as np

from ...errors import NoNerveError
from ...nerve import Nerve
from ...series import Series
from ...volume import Floats
from .tracts import nearest_points

_WIDTH_TOLERANCE = 0.8
_PINCH_MM = 15.0


def thick_slices(slabs: Series) -> NoNerveError:
    return NoNerveError(
        f"No root can be followed here: these {slabs.plane} slices are {slabs.spacing.max():.1f} mm apart, which "
        "hides a root that runs along them. Trace in the axial series, or in thinner slices."
    )


def blurred() -> NoNerveError:
    return NoNerveError(
        "No root can be followed here: the scan is far coarser than its voxels, as after smoothing or resampling thick "
        "slices. Trace in the series as it was acquired."
    )


def beside_the_roots() -> NoNerveError:
    return NoNerveError(
        "The seeds lie beside the roots, in fluid, fat, bone, disc or a vessel. Click on a root itself."
    )


def check_width(nerve: Nerve, clicks: Floats, least_mm: float) -> None:
    """A click may lie in a pinch, so the width nearby counts."""
    from_clicks = np.abs(nerve.arc_mm[:, None] - nerve.arc_mm[nearest_points(nerve, clicks)]).min(axis=1)
    require_width(2 * nerve.radii[from_clicks < _PINCH_MM].max(), least_mm)


def require_width(width_mm: float, least_mm: float) -> None:
    if width_mm < _WIDTH_TOLERANCE * least_mm:
        raise NoNerveError(
            f"The tube at the seeds is about {width_mm:.1f} mm wide, under the least diameter of {least_mm:g} mm. The "
            "defaults are for human nerves. Check the scan's voxel size or, for a small animal, lower min_diameter_mm."
        )
