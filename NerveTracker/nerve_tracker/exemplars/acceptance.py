"""Whether the best path is the structure. There always is a best path, even between clicks that are on nothing."""

import numpy as np

from .. import curves
from ..errors import NoNerveError
from ..mesh import Indices
from ..volume import Floats
from .centring import weakest
from .geometry import Course, blurred
from .poses import Pose

UNLIKE = (
    "No path between the start and the end looks like the model's exemplars. Check that both clicks lie on "
    "the ends of the structure, and that this is the kind of scan that the model was trained on."
)
_LONGEST_STUB = 2.0  # pitches that look like nothing; a click on the wall gives less
_USUAL_TURN = np.radians(30)


def require_alike(pose: Pose, course: Course, localities: Indices, likeness: Floats) -> None:
    """Raise `NoNerveError` unless the path looks like the exemplars. The more they differ, the more is tolerated."""
    mean, least = pose.model.acceptable
    quarter = len(likeness) // 4 + 1
    # A neighbour that looks nearly right has no very weak place, but falls a little short over a long stretch.
    sustained = np.convolve(likeness, np.ones(quarter) / quarter, "valid").min()
    if likeness.mean() < mean or weakest(likeness) < least or sustained < 2 * mean - 0.9:
        raise NoNerveError(UNLIKE)

    # The way from a click beside the structure onto it is too short to show above. It also runs across the usual way.
    usual = curves.unit(pose.model.directions.sum(axis=0))[localities]
    turns = blurred(np.arccos((course.tangents * usual).sum(axis=1).clip(-1, 1)), 1.5)
    shortfall, reach = (least + 0.15 - likeness).clip(min=0), max(len(likeness) // 8, 3)
    names = ("second", "first") if pose.backwards else ("first", "second")
    for name, end in zip(names, (slice(reach), slice(-reach, None)), strict=True):
        if shortfall[end].sum() * max(turns[end].max() / _USUAL_TURN, 1) > _LONGEST_STUB:
            raise NoNerveError(
                f"The {name} click seems to lie beside the structure. Move it to the middle of that end."
            )


def confidence_of(likeness: Floats) -> Floats:
    """Noise evens out over a long stretch, so a shortfall there counts twice."""
    return np.minimum(blurred(likeness, 3.0), 2 * blurred(likeness, len(likeness) / 12) - 1).clip(0.01, 1)
