"""Training, validating and merging. The calls check their input first, and import the kernels only then."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError, NoNerveError
from ..measures.comparison import Comparison, compare
from ..nerve import Nerve
from ..study import AnyScan, grid_of
from ..tracking import TrackResult
from ..volume import Floats, Volume
from .exemplar import Exemplar
from .localities import MOST_LOCALITIES
from .model import MOST_EXEMPLARS, Match, Model

if TYPE_CHECKING:  # tracing imports scipy, which is slow
    from .tracing import Trace

FEWEST_EXEMPLARS = 2

Progress = Callable[[float], None]


@dataclass(frozen=True, eq=False)
class Trial:
    """An exemplar segmented by a model of the others. If that found no path, it has only a name and a `failure`."""

    name: str
    match: Match | None
    comparison: Comparison | None
    failure: str = ""


def train(exemplars: Iterable[Exemplar], localities: int | None = None, *, progress: Progress | None = None) -> Model:
    """Learn a structure from labelled scans, best about seven.

    localities: into how many stretches it is cut; by default, as many as look different.
    progress: is called with a share that rises to 1.
    Raises an `InputError` that names any exemplar that cannot be used.
    """
    traces = _traced(exemplars, localities, FEWEST_EXEMPLARS, "Training")
    from .training import fit

    report = progress or _ignore
    model = fit(traces, localities, report)
    report(1.0)
    return model


def validate(
    exemplars: Iterable[Exemplar], localities: int | None = None, *, progress: Progress | None = None
) -> list[Trial]:
    """Leave each exemplar out in turn, segment it from the two ends of its mask, and compare the result with that."""
    traces = _traced(exemplars, localities, FEWEST_EXEMPLARS + 1, "Validation")
    from .training import fit

    trials: list[Trial] = []
    report = progress or _ignore
    for left_out in traces:
        others = [one for one in traces if one is not left_out]
        model = fit(others, localities, lambda share: report((len(trials) + share) / len(traces)))
        trials.append(_trial(model, left_out))
        report(len(trials) / len(traces))
    return trials


def as_tracked(model: Model, volume: AnyScan, clicks: Floats) -> TrackResult:
    """Segment between two clicks, and answer as the tracker does."""
    if len(clicks) != 2:
        raise InputError(f"A trained model takes two points, one on each end of the structure, not {len(clicks)}.")
    return TrackResult((model.segment(volume, *clicks),), ())


def merged_mask(nerves: Iterable[Nerve], volume: AnyScan) -> NDArray[np.bool_]:
    """The union of several results as one mask, such as the two optic pathways that cross in the chiasm."""
    mask = np.zeros(grid_of(volume).array.shape, bool)
    for nerve in nerves:
        mask[nerve.voxels(volume)] = True
    return mask


def warm_up(progress: Progress | None = None) -> None:
    """Compile the kernels, or load them from the cache, so that the first real call is quick."""
    from ..compiled.jit import reporting

    _, j, i = np.indices((24, 13, 13)) - 6
    rod = Volume(np.hypot(j, i) < 2.5, np.eye(4))
    with reporting(progress or _ignore):
        train([Exemplar(rod, rod.array)] * 2).segment(rod, [6, 6, 1], [6, 6, 22])


def _traced(exemplars: Iterable[Exemplar], localities: int | None, fewest: int, job: str) -> list["Trace"]:
    listed = list(exemplars)
    if not all(isinstance(one, Exemplar) and isinstance(one.volume, Volume) for one in listed):
        raise InputError("Give each labelled scan as Exemplar(volume, mask), with a Volume.")
    names = [f"exemplar {n}" + (f" ({one.name})" if one.name else "") for n, one in enumerate(listed, 1)]
    if len(listed) < fewest:
        given = f"only {' and '.join(names)}" if names else "none"
        raise InputError(f"{job} needs at least {fewest} exemplars, and got {given}. About seven work well.")
    if len(listed) > MOST_EXEMPLARS:
        raise InputError(f"There are {len(listed)} exemplars. Give at most {MOST_EXEMPLARS}; about seven work well.")
    if localities is not None and not (isinstance(localities, Integral) and 1 <= localities <= MOST_LOCALITIES):
        raise InputError(f"The number of localities must be a whole number from 1 to {MOST_LOCALITIES}, or left out.")
    from .tracing import trace

    return list(map(trace, listed, names))


def _trial(model: Model, left_out: "Trace") -> Trial:
    volume = left_out.volume
    ends = volume.to_ras(volume.to_index(left_out.course.line[[0, -1]]).clip(0, np.array(volume.array.shape) - 1))
    try:
        match = model.match(volume, *ends)
    except NoNerveError as error:
        return Trial(left_out.name, None, None, str(error))
    label = np.zeros(volume.array.shape, bool)
    label[tuple(left_out.voxels.T)] = True
    return Trial(left_out.name, match, compare(match.nerve.mask(volume), label, volume))


def _ignore(share: float) -> None:
    pass
