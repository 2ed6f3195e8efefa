"""The graph of a posed model in a scan: for each locality a box, the costs of equation 1, and bounds on its length."""

import numpy as np

from .. import curves
from ..compiled.threads import Team
from ..mesh import Indices
from ..volume import Floats, Volume
from .features import fill_costs, probe_offsets
from .geometry import carried
from .graph import MOVE_LENGTHS, MOVES, Costs, Stage
from .model import Model
from .poses import OPTIONAL, Pose
from .tones import View, in_hounsfield_units, surroundings

_CORRIDOR = 0.07  # the room around the exemplars' courses, as a share of their length
_SLACK = 0.4  # by which a locality may be shorter or longer than in any exemplar
_TURN = 2.0  # the weight of the orientation; those of the image's features add up to 1
_REBATE = 0.5  # of the usual cost. Without it short paths win, and with all of it paths loiter


def view_of(volume: Volume, pose: Pose) -> View:
    """The scan in the model's frame and tones."""
    model, expected = pose.model, pose.courses.reshape(-1, 3) @ pose.rotation.T + pose.origin
    mean, std = model.levels
    if not (model.hounsfield and in_hounsfield_units(volume)):
        around = surroundings(volume, expected, 2 * (_radius(model) + model.pitch))
        mean, std = around.mean(), around.std()
    reach = 1.5 * _room(model) + 2 * np.exp(model.shapes[..., 0].max()) + 3 * model.pitch
    return View.around(volume, expected, reach, mean + std * model.knots).posed(pose.rotation, pose.origin)


def stages(view: View, pose: Pose, samples: list[Indices], team: Team) -> list[Stage]:
    """One stage for each locality, with the given samples of it."""
    model, found = pose.model, []
    for locality, (fewest, most) in enumerate(_bounds(pose)):
        courses, room = pose.courses[:, locality] / model.pitch, _room(model) / model.pitch
        low = np.round(courses.min(axis=(0, 1)) - room).astype(int)
        high = np.round(courses.max(axis=(0, 1)) + room).astype(int) + 1
        costs = _costs(model, view, samples[locality], locality, low, high, team)
        costs += _remoteness(courses, low, high) - np.float32(_REBATE * model.usual_costs[locality])
        found.append(Stage(low, costs, _turns(model, locality)[samples[locality]], fewest, most))
    return found


def _radius(model: Model) -> float:
    return float(np.exp(np.median(model.shapes[..., 0])))


def _room(model: Model) -> float:
    return max(_CORRIDOR * model.locality_lengths_mm.sum(axis=1).mean(), _radius(model) + 2 * model.pitch)


def _bounds(pose: Pose) -> list[list[int]]:
    """The fewest and most steps in each locality: the exemplars' range, widened for a structure that is unlike them."""
    steps, scale = pose.model.steps, np.median(pose.scales)
    shares = steps.mean(axis=0) / steps.mean(axis=0).sum()
    from_end = np.minimum(np.cumsum(shares), np.cumsum(shares[::-1])[::-1]) - shares
    required = 1 - ((OPTIONAL - from_end) / shares).clip(0, 1)
    fewest = np.floor(steps.min(axis=0) * (1 - _SLACK) * min(scale, 1) * required)
    most = np.ceil(steps.max(axis=0) * (1 + _SLACK) * max(scale, 1))
    most[[0, -1]] += np.ceil(0.12 * steps.sum(axis=1).mean())
    return np.column_stack([fewest, most]).astype(int).tolist()


def _costs(model: Model, view: View, samples: Indices, locality: int, low: Indices, high: Indices, team: Team) -> Costs:
    frames = carried(model.frames[locality], model.directions[samples, locality])
    offsets = probe_offsets(frames, model.shapes[samples, locality], model.pitch) / model.pitch
    pad = int(np.abs(offsets).max()) + 2
    lattice, seen = view.on_lattice(low - pad, high + pad, model.pitch)
    costs = np.empty((len(samples), *(high - low)), np.float32)

    def fill(first: int, stride: int) -> None:
        for n in range(first, len(samples), stride):
            fill_costs(lattice.tile.voxels, pad, offsets[n], model, (samples[n], locality), costs[n])

    team.share(fill, len(samples))
    costs[:, ~seen[pad:-pad, pad:-pad, pad:-pad]] = np.inf
    return costs


def _remoteness(courses: Floats, low: Indices, high: Indices) -> Costs:
    """A mild cost for lying aside of the exemplars' (samples, 5, 3) courses. It decides where the scan does not."""
    centre, heading = courses.mean(axis=(0, 1)), curves.unit((courses[:, -1] - courses[:, 0]).sum(axis=0))
    variance = (np.cross(courses - centre, heading) ** 2).sum(axis=-1).mean() / 2 + 0.5
    x, y, z = np.ix_(*map(np.arange, low, high))
    x, y, z = x - centre[0], y - centre[1], z - centre[2]
    aside = x * x + y * y + z * z - (heading[0] * x + heading[1] * y + heading[2] * z) ** 2
    return np.log1p(aside / (4 * variance), dtype=np.float32)


def _turns(model: Model, locality: int) -> Costs:
    """(samples, moves): equation 1's term for the orientation. A move that leads nowhere near it is no edge."""
    squared = 2 - 2 * model.directions[:, locality] @ (MOVES / MOVE_LENGTHS[:, None]).T
    bends = model.bends[:, locality, None]
    costs = _TURN * MOVE_LENGTHS * squared / (1 + 4 * bends)
    return np.where(squared < 1.4 + 4 * bends, costs, np.inf).astype(np.float32)
