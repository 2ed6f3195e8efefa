"""The parts of a root's course, which come in one order."""

import numpy as np
from numpy.typing import NDArray

from ..nerve import Part
from ..volume import Floats

WIDEST_FASCICLE_MM, WIDEST_ROOT_MM = 1.9, 6.0

_ORDER = np.array([Part.SAC, Part.RECESS, Part.FORAMEN, Part.GANGLION, Part.FORAMEN], np.int8)


def parts_along(probabilities: Floats, weights: Floats) -> NDArray[np.int8]:
    """The likeliest parts of a root that runs outwards, given (n, 4) probabilities that each count for a weight."""
    gains = weights[:, None] * np.log(probabilities[:, _ORDER] + 0.02)
    best = np.zeros((len(gains) + 1, len(_ORDER)))
    for n, gain in enumerate(gains):
        best[n + 1] = np.maximum.accumulate(best[n]) + gain
    stages, stage = [], len(_ORDER) - 1
    for row in best[:0:-1]:
        stages.append(stage := int(row[: stage + 1].argmax()))
    return _ORDER[stages[::-1]]
