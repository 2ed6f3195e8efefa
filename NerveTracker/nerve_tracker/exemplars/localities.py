"""Cutting the structure into stretches that each look alike throughout (section 2.1)."""

import numpy as np

from ..errors import InputError
from ..mesh import Indices
from ..volume import Floats

MOST_LOCALITIES = 20
_FEWEST_POINTS = 3
_EVENNESS = 2.0
_PRICE = 0.08  # the variance, in telling differences squared, that one more locality has to explain


def boundaries(features: Floats, count: int | None) -> Indices:
    """The indices, from 0 to n, that cut (n, k) features into `count` localities, or as many as are worth having.

    The least variance within localities is also the most between them. Dynamic programming finds it exactly.
    """
    points = len(features)
    most = min(MOST_LOCALITIES, points // _FEWEST_POINTS)
    if count is not None and count > most:
        raise InputError(f"The structure is too short for {count} localities. Ask for at most {most}.")
    sums = np.vstack([np.zeros(features.shape[1]), np.cumsum(features, axis=0)])
    lengths = np.arange(points + 1) - np.arange(points + 1)[:, None]
    explained = ((sums - sums[:, None]) ** 2).sum(axis=-1) / np.maximum(lengths, 1) / points
    costs = np.where(lengths >= _FEWEST_POINTS, _EVENNESS * (lengths / points) ** 2 - explained, np.inf)
    totals, choices, wholes = np.r_[0, np.full(points, np.inf)], [], []
    for _ in range(count or most):
        options = totals[:, None] + costs + _PRICE
        totals = options.min(axis=0)
        choices.append(options.argmin(axis=0))
        wholes.append(totals[-1])
    cuts = [points]
    for choice in choices[: count or int(np.argmin(wholes)) + 1][::-1]:
        cuts.append(choice[cuts[-1]])
    return np.array(cuts[::-1])
