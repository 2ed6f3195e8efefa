"""Checking the user's clicks, and putting them in order along the nerve."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .. import curves
from ..errors import InputError
from ..series import Series
from ..volume import Floats, Region, as_points

MOST_PICKS = 50
_CLOSEST_SEEDS_MM = 0.5


@dataclass(frozen=True, eq=False)
class Clicks:
    """Seeds and picks, in the order in which a nerve that runs from the first seed to the second meets them."""

    points: Floats
    names: list[str]
    seeds: tuple[int, int]  # their places

    @classmethod
    def checked(cls, slabs: Series, seeds: ArrayLike, picks: ArrayLike, region: Region | None) -> "Clicks":
        seeds, picks = as_points(seeds, "seeds"), as_points(picks, "picks")
        if len(seeds) != 2:
            advice = (
                "Give further points as picks." if len(seeds) > 2 else "Click twice on it, a few millimetres apart."
            )
            raise InputError(f"A nerve needs two seeds, not {len(seeds)}. {advice}")
        if len(picks) > MOST_PICKS:
            raise InputError(f"There are {len(picks)} picks. Give at most {MOST_PICKS}; one or two are usually enough.")
        points = np.concatenate([seeds, picks])
        names = ["seed 1", "seed 2", *(f"pick {n + 1}" for n in range(len(picks)))]
        for name, point in zip(names, points, strict=True):
            place = f"{name.capitalize()}, at RAS ({', '.join(f'{x:.1f}' for x in point)}),"
            if not slabs.spans(point):
                raise InputError(f"{place} is outside the scan. Move it onto the nerve, or check that it is not LPS.")
            if region and not region.contains(point):
                raise InputError(f"{place} is outside the region of interest. Move it, or enlarge the region.")
        if np.linalg.norm(seeds[1] - seeds[0]) < _CLOSEST_SEEDS_MM:
            raise InputError("The two seeds coincide. Move one a few millimetres along the nerve.")

        order = [0, 1]
        for pick in 2 + np.argsort(-curves.nearest(seeds, picks)[0], kind="stable"):
            orders = [[*order[:place], int(pick), *order[place:]] for place in range(len(order) + 1)]
            order = min(orders, key=lambda order: curves.arc_lengths(points[order])[-1])
        return cls(points[order], [names[n] for n in order], (order.index(0), order.index(1)))
