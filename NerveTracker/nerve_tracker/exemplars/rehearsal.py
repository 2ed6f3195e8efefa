"""Trying the last steps on each exemplar as if it were new, to learn how far each can be trusted."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import curves
from ..mesh import Indices
from ..volume import Floats
from .centring import centred, merit, recognition, weakest
from .correspondence import Sample
from .tracing import Trace
from .walls import SHARES, overlaps


class Rehearsal(NamedTuple):
    squared_error: float  # of the centred axis
    scores: Floats  # of its recognition
    overlaps: Floats  # with the label, for each share of the surface step


def rehearse(
    trace: Trace, sample: Sample, radii: Floats, localities: Indices, frames: Floats, correctors: Floats, pitch: float
) -> Rehearsal:
    """`correctors` were learnt without this exemplar."""
    course = centred(sample.view, sample.course.line, radii, localities, frames, correctors, pitch)
    return Rehearsal(
        float(np.mean(curves.nearest(sample.course.line, course.line)[0] ** 2)),
        recognition(sample.view, course, localities, frames, correctors, pitch),
        overlaps(course.turned(sample.rotation.T), trace.volume, trace.voxels, pitch),
    )


def lessons(rehearsals: Sequence[Rehearsal]) -> dict[str, Any]:
    """The model's last fields. The more its exemplars differ, the more a model tolerates."""
    usual = max(float(np.mean([one.scores.mean() for one in rehearsals])), 0.05)
    likenesses = [one.scores / usual for one in rehearsals]
    merits, marks = np.array(list(map(merit, likenesses))), np.array([(one.mean(), weakest(one)) for one in likenesses])
    return {
        "usual_score": usual,
        "convincing": float(min(merits.mean() - merits.std(), 0.87)),
        "acceptable": np.clip(marks.mean(axis=0) - 3 * marks.std(axis=0), [0.55, 0.05], [0.78, 0.55]),
        "axis_error": float(np.sqrt(np.mean([one.squared_error for one in rehearsals]))),
        "wall_share": SHARES[np.sum([one.overlaps for one in rehearsals], axis=0).argmax()],
    }
