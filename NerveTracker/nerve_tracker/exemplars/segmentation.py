"""From a model and two clicks to a nerve (section 2.2)."""

from dataclasses import dataclass, replace

import numpy as np

from .. import curves
from ..compiled.threads import Team
from ..errors import NoNerveError
from ..mesh import Indices
from ..volume import Floats, Volume
from .acceptance import UNLIKE, confidence_of, require_alike
from .centring import centred, merit, recognition
from .geometry import Course, blurred
from .graph import optimal_path
from .model import Match, Model
from .poses import Pose, poses
from .stages import stages, view_of
from .walls import walled

_SCOUTS = 2  # samples that are enough to tell a good pose from a bad one
_CLEARLY = 0.1  # by how much a less likely pose has to do better
_RIVAL_TILT = np.radians(25)
_ODD_FROM, _ODD_PRICE = 0.6, 0.2


@dataclass(frozen=True, eq=False)
class _Found:
    """A centred optimal path in a pose's frame, with the locality, the exemplar and the likeness at each point."""

    pose: Pose
    course: Course
    localities: Indices
    exemplars: Indices
    likeness: Floats


def segment(model: Model, volume: Volume, clicks: Floats, mirror: bool | None) -> Match:
    with Team() as team:

        def best_of(likely: list[Pose], handicap: float) -> _Found | None:
            if len(likely) == 1:
                return _search(volume, likely[0], model.exemplar_count, team)
            scouts = [_search(volume, pose, _SCOUTS, team) for pose in likely]
            first = np.argmax([_merit(scout) for scout in scouts] - np.linspace(0, handicap, len(likely)))
            full = _search(volume, likely[first], model.exemplar_count, team)
            # An odd exemplar can lead the full search along a neighbour, which the typical ones pass by.
            return scouts[first] if _merit(scouts[first]) > _merit(full) + _CLEARLY else full

        likely = poses(model, clicks, mirror)
        best = best_of([pose for pose in likely if pose.tilt <= likely[0].tilt + _RIVAL_TILT], _CLEARLY)
        if _merit(best) < model.convincing:
            tried = best.pose if best else likely[0]
            rival = best_of(tried.variants() + [pose for pose in likely if pose is not tried], 0)
            best = rival if _merit(rival) > _merit(best) + _CLEARLY else best
    if best is None:
        raise NoNerveError(UNLIKE)
    require_alike(best.pose, best.course, best.localities, best.likeness)
    pose, order = best.pose, slice(None, None, -1 if best.pose.backwards else 1)
    clarity, confidence = blurred(best.likeness, 3.0).clip(0.01, 1), confidence_of(best.likeness)
    course = replace(best.course, line=pose.tempered(best.course.line, clarity)).turned(pose.rotation)
    course = Course(course.line[order] + pose.origin, course.radii[order], course.ovals[order])
    nerve = replace(walled(course, volume, model.wall_share, model.pitch), confidence=confidence[order])
    return Match(nerve, best.localities[order], best.exemplars[order], float(best.likeness.mean()), pose.mirrored)


def _merit(found: _Found | None) -> float:
    """A vessel beside a nerve may look just like it. Only its course gives it away."""
    if found is None:
        return -np.inf
    return merit(found.likeness) - _ODD_PRICE * max(found.pose.oddness(found.course.line) - _ODD_FROM, 0)


def _search(volume: Volume, pose: Pose, most_samples: int, team: Team) -> _Found | None:
    model, view = pose.model, view_of(volume, pose)
    samples = [_typical_first(model, locality)[:most_samples] for locality in range(model.locality_count)]
    end = np.round(pose.chord / model.pitch).astype(int)
    path = optimal_path(stages(view, pose, samples, team), np.zeros(3, int), end, team)
    if path is None or len(path.points) < 2:
        return None
    corners = np.vstack([np.zeros(3), path.points[:-1] * model.pitch, pose.chord])
    line, place = curves.resample(corners, model.pitch, np.arange(-1, len(path.points), dtype=float))
    steps = place.round().astype(int).clip(min=0)
    localities = path.stages[steps]
    exemplars = np.array([samples[locality][n] for locality, n in zip(localities, path.samples[steps], strict=True)])
    radii = blurred(np.exp(model.shapes[exemplars, localities, 0]), 1.5)
    course = centred(view, line, radii, localities, model.frames, model.correctors, model.pitch)
    scores = recognition(view, course, localities, model.frames, model.correctors, model.pitch)
    return _Found(pose, course, localities, exemplars, scores / model.usual_score)


def _typical_first(model: Model, locality: int) -> Indices:
    """The samples that have the locality."""
    present = np.flatnonzero(model.steps[:, locality])
    means, weights = model.means[present, locality], model.weights[present, locality]
    oddness = (weights * (means - means.mean(axis=0)) ** 2 / model.variances[present, locality]).sum(axis=1)
    return present[np.argsort(oddness, kind="stable")]
