"""Which point of each exemplar matches each point of the reference, and how the exemplar lies (section 2.1)."""

from dataclasses import dataclass

import numpy as np

from .. import curves
from ..mesh import Indices
from ..volume import Floats
from .features import RAYS, probe_offsets
from .geometry import MIRROR, Course, best_rotation, blurred
from .tones import View

_STRETCH = 1.5  # the cost of not advancing in step with the reference
_UNMATCHED = 2.0  # of a point past the other's end, beyond what a matched point typically costs
_MIRROR_MARGIN = 1.5


@dataclass(frozen=True, eq=False)
class Sample:
    """An exemplar in the model's frame. `matches` holds its point for each of the reference's."""

    course: Course
    view: View
    rotation: Floats  # from RAS
    matches: Indices


def signature(course: Course, view: View, pitch: float) -> Floats:
    """(n, 8) features that no roll changes, each in units of a telling difference. The first three are the tangent."""
    frames = np.stack(curves.frames(course.line), axis=1)
    tones = view.at(course.line[:, None] + probe_offsets(frames, course.shapes(frames), pitch))
    rings = tones[:, 1:].reshape(len(tones), -1, len(RAYS))
    looks = np.column_stack([rings[:, [0, 2, 3]].mean(axis=-1), rings[:, 3].std(axis=-1)])
    return blurred(np.column_stack([course.tangents / 0.25, np.log(course.radii) / 0.25, looks / 0.15]), 1.0)


def align(course: Course, view: View, directed: bool, reference: Course, wanted: Floats, pitch: float) -> Sample:
    """Lay an exemplar on the reference, whose signature is `wanted`: mirrored or reversed, if that fits better."""
    trials = []
    for way in (course,) if directed else (course, course.reversed()):
        own = signature(way, view, pitch)
        for rotation, handicap in ((np.eye(3), 1.0), (MIRROR, _MIRROR_MARGIN)):
            matches = np.linspace(0, len(own) - 1, len(wanted)).round().astype(int)
            side = rotation
            for _ in range(3):
                shared = (np.gradient(matches) > 0) | (np.ptp(matches) == 0)
                rotation = best_rotation(way.line[matches[shared]] @ side, reference.line[shared]) @ side
                turned = np.c_[own[:, :3] @ rotation.T, own[:, 3:]]
                cost, matches = match(np.minimum(((wanted[:, None] - turned) ** 2).sum(axis=-1), 12))
            tilt = 3 - np.trace(rotation @ side)  # heads lie much alike in a scanner
            trials.append(((cost / len(wanted) + 3 * tilt) * handicap, way, rotation, matches))
    _, way, rotation, matches = min(trials, key=lambda trial: trial[0])
    return Sample(way.turned(rotation), view.posed(rotation.T, np.zeros(3)), rotation, matches)


def in_mean_pose(samples: list[Sample]) -> list[Sample]:
    """Turn all from the reference's pose to their mean one, on the side of the body where most of them lie."""
    rotations = np.array([sample.rotation for sample in samples])
    mirrored = np.linalg.det(rotations) < 0
    left, _, right = np.linalg.svd(rotations[mirrored == (mirrored.mean() > 0.5)].sum(axis=0))
    back = (left @ right).T
    return [
        Sample(one.course.turned(back), one.view.posed(back.T, np.zeros(3)), back @ one.rotation, one.matches)
        for one in samples
    ]


def match(misfits: Floats) -> tuple[float, Indices]:
    """The cheapest rising choice of a column for each row, and its cost.

    A step may repeat or skip a column. Either line may run on past the other's end, since labelled extents differ.
    """
    rows, columns = misfits.shape
    diagonal = misfits[np.arange(rows), np.linspace(0, columns - 1, rows).astype(int)]
    spare = _UNMATCHED + min(np.median(diagonal), np.median(misfits.min(axis=1)) + 1)
    misfits = misfits.copy()
    misfits[:, [0, -1]] = np.minimum(misfits[:, [0, -1]], spare - _STRETCH)
    totals, steps = misfits[0] + _UNMATCHED * np.arange(columns), np.zeros((rows, columns), int)
    options = np.full((4, columns), np.inf)
    for row in range(1, rows):
        for step, cost in enumerate(_STRETCH * np.array([1, 0, 1, 4])):
            options[step, step:] = totals[: columns - step] + cost
        steps[row], totals = options.argmin(axis=0), options.min(axis=0) + misfits[row]
    totals += _UNMATCHED * np.arange(columns)[::-1]
    matches = [int(totals.argmin())]
    for row in range(rows - 1, 0, -1):
        matches.append(matches[-1] - steps[row, matches[-1]])
    return float(totals.min()), np.array(matches[::-1])
