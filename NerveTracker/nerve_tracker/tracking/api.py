"""The tracker's public calls. They check their input first, and import the kernels only then."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ..study import AnyScan, traced_series
from ..volume import Region, Volume
from .clicks import Clicks
from .result import TrackResult
from .settings import Settings


def track(
    volume: AnyScan,
    seeds: ArrayLike,
    picks: ArrayLike = (),
    *,
    settings: Settings | None = None,
    region: Region | None = None,
) -> TrackResult:
    """Follow a nerve both ways from two seeds, and fit its wall.

    volume: a `Volume`, or a `Study`, whose first series bounds the nerve.
    seeds: (2, 3) RAS mm, anywhere inside the nerve. A root runs from the sac outwards, and another nerve from the
        first towards the second.
    picks: (m, 3) further points on it, in any order.
    region: a box at which the nerve stops.
    Raises `InputError` for clicks that cannot be used, and `NoNerveError` if no nerve passes through them all.
    """
    clicks = Clicks.checked(traced_series(volume), seeds, picks, region)
    from .tracker import run

    return run(volume, clicks, settings or Settings(), region)


def prepare(scan: AnyScan) -> None:
    """Do for a scan of thick slices what its first nerve would otherwise wait for."""
    if traced_series(scan).is_thick:
        from ..evidence.root_map import root_map

        root_map(scan, root_map(scan).canal)


def warm_up(progress: Callable[[float], None] | None = None) -> None:
    """Compile the kernels, or load them from the cache, so that the first real call is quick."""
    from ..compiled.jit import reporting

    _, j, i = np.indices((24, 13, 13)) - 6
    rod = (np.hypot(j, i) < 2.5).astype(float)
    rod[12, 3, 3] = np.nan  # so that the kernel that mends voxels is compiled too
    with reporting(progress or (lambda share: None)):
        track(Volume(rod, np.eye(4)), [[6, 6, 9], [6, 6, 14]])
