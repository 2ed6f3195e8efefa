"""How a model may lie between two clicks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from .. import curves
from ..errors import NoNerveError
from ..volume import Floats
from .geometry import MIRROR, best_rotation, blurred, turn_onto
from .model import Model

OPTIONAL = 0.18
"""The share of the length, at either end, that the clicks may leave out."""

_SHORTEST, _LONGEST = 0.6, 1.5  # of the exemplars' shortest and longest distance from end to end
_MOST_TILT, _ROLL = np.radians([60, 28])


@dataclass(frozen=True, eq=False)
class Pose:
    """The model, with a stretch of its structure (as shares of its length) laid between two clicks."""

    model: Model
    clicks: Floats
    mirrored: bool
    backwards: bool  # the first click is on the model's end
    stretch: tuple[float, float] = (0.0, 1.0)
    roll: float = 0.0

    @property
    def origin(self) -> Floats:
        """The model's point `p` lies at `rotation @ p + origin`."""
        return self.clicks[int(self.backwards)]

    @cached_property
    def rotation(self) -> Floats:
        side = MIRROR if self.mirrored else np.eye(3)
        roll = Rotation.from_rotvec(self.roll * self._heading).as_matrix()
        return roll @ turn_onto(side @ curves.unit(self.chord), self._heading) @ side

    @cached_property
    def chord(self) -> Floats:
        """Where the structure ends, in the model's frame. It starts at 0."""
        usual = curves.unit((self._anchors[:, 1] - self._anchors[:, 0]).sum(axis=0))
        return usual * np.linalg.norm(self.clicks[1] - self.clicks[0])

    @property
    def tilt(self) -> float:
        usual = curves.unit(self.chord) @ (MIRROR if self.mirrored else np.eye(3))
        return float(np.arccos(np.clip(usual @ self._heading, -1, 1)))

    @cached_property
    def scales(self) -> Floats:
        """The distance between the clicks, over that in each exemplar."""
        spans = np.linalg.norm(self._anchors[:, 1] - self._anchors[:, 0], axis=1)
        return np.linalg.norm(self.chord) / np.maximum(spans, self.model.pitch)

    @cached_property
    def courses(self) -> Floats:
        """The model's courses, each turned and scaled to join the clicks."""
        first, last = self._anchors.transpose(1, 0, 2)
        maps = turn_onto(curves.unit(last - first), curves.unit(self.chord)) * self.scales[:, None, None]
        return (self._lengthened - first[:, None, None]) @ maps.transpose(0, 2, 1)[:, None]

    def variants(self) -> list["Pose"]:
        """What two clicks cannot tell: a roll about the line between them, or another extent than the exemplars'."""
        fixed = (self.model, self.clicks, self.mirrored, self.backwards)
        rolled = [Pose(*fixed, roll=roll) for roll in (_ROLL, -_ROLL)]
        return rolled + [Pose(*fixed, stretch) for stretch in ((OPTIONAL, 1), (0, 1 - OPTIONAL), (-0.1, 1.1))]

    def tempered(self, line: Floats, confidence: Floats) -> Floats:
        """Weigh a line that the scan shows against the exemplars' mean course, each by its precision.

        A structure with clear walls stays where it is. The scan's errors have long tails (Student's t, reweighted).
        """
        usual, spread = self._usual
        towards = blurred(_nearest_on(usual, line) - line, 1.5)
        pull, errors = np.zeros_like(line), self.model.axis_error / confidence.clip(min=0.25)[:, None]
        for _ in range(6):
            variance = errors**2 + (pull**2).sum(axis=1, keepdims=True)
            pull = towards * variance / (variance + spread)
        return line + pull

    def oddness(self, line: Floats) -> float:
        """A line's squared distance from the mean course, however it lies, over that of a typical exemplar."""
        usual, spread = self._usual
        line = line[:: len(line) // 40 + 1]
        for _ in range(6):
            nearest = _nearest_on(usual, line)
            line = (line - line.mean(axis=0)) @ best_rotation(line, nearest).T + nearest.mean(axis=0)
        return float(np.mean(curves.nearest(usual, line)[0] ** 2)) / spread

    @cached_property
    def _usual(self) -> tuple[Floats, float]:
        """The mean course, and the squared distance from it that a new subject can be expected to have."""
        each, count = (
            _at_shares(self.courses, np.linspace(max(self.stretch[0], 0), min(self.stretch[1], 1), 50)),
            len(self.courses),
        )
        spread = np.mean(curves.nearest(each.mean(axis=0), each)[0] ** 2) * (count + 1) / (count - 1)
        return each.mean(axis=0), float(spread + self.model.pitch**2 / 4)

    @property
    def _heading(self) -> Floats:
        return curves.unit(self.clicks[int(not self.backwards)] - self.origin)

    @cached_property
    def _anchors(self) -> Floats:
        return _at_shares(self._lengthened, np.array(self.stretch))

    @cached_property
    def _lengthened(self) -> Floats:
        """The model's courses, run straight on where the stretch reaches past their ends."""
        courses, lengths = self.model.courses.copy(), self.model.locality_lengths_mm.sum(axis=1, keepdims=True)
        courses[:, 0, 0] += min(self.stretch[0], 0) * lengths * self.model.directions[:, 0]
        courses[:, -1, -1] += max(self.stretch[1] - 1, 0) * lengths * self.model.directions[:, -1]
        return courses


def poses(model: Model, clicks: Floats, mirror: bool | None) -> list[Pose]:
    """The likely poses, on either side of the body and either way round, the least tilted first."""
    spans, span = np.linalg.norm(model.courses[:, -1, -1], axis=1), np.linalg.norm(clicks[1] - clicks[0])
    if not _SHORTEST * spans.min() <= span <= _LONGEST * spans.max():
        raise NoNerveError(
            f"The start and end are {span:.1f} mm apart, and those of the model's exemplars {spans.min():.1f} to "
            f"{spans.max():.1f} mm. Click on the two ends of the structure that the model was trained on."
        )
    sides = (False, True) if mirror is None else (bool(mirror),)
    found = sorted(
        (Pose(model, clicks, side, way) for side in sides for way in (False, True)), key=lambda one: one.tilt
    )
    if found[0].tilt > _MOST_TILT:
        raise NoNerveError(
            f"The line from start to end lies {np.degrees(found[0].tilt):.0f}° from that of the model's exemplars. "
            "Check the clicks, and that the scan's orientation is the patient's."
        )
    return [pose for pose in found if pose.tilt <= _MOST_TILT]


def _at_shares(courses: Floats, shares: Floats) -> Floats:
    """(samples, shares, 3) points at shares of each course's length."""
    lines = courses.reshape(len(courses), -1, 3)
    arcs = map(curves.arc_lengths, lines)
    return np.array([curves.interpolate(shares * arc[-1], arc, line) for line, arc in zip(lines, arcs, strict=True)])


def _nearest_on(line: Floats, points: Floats) -> Floats:
    return curves.interpolate(curves.nearest(line, points)[1], curves.arc_lengths(line), line)
