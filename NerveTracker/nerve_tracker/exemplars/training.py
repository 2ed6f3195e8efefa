"""From traced exemplars to a model (section 2.1)."""

from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np

from .. import curves
from ..errors import InputError, NoNerveError
from ..mesh import Indices
from ..volume import Floats
from . import centring
from .appearance import appearance, as_searched
from .correspondence import Sample, align, in_mean_pose, signature
from .features import probe_offsets
from .geometry import carried
from .localities import boundaries
from .model import Model
from .rehearsal import lessons, rehearse
from .tones import View, in_hounsfield_units, surroundings, tone_knots
from .tracing import Trace

_MOST_PITCHES = 120  # along the structure; this bounds the search's cost whatever the scan's resolution
_REHEARSALS = 8


def fit(traces: Sequence[Trace], count: int | None, progress: Callable[[float], None]) -> Model:
    rng = np.random.default_rng(0)
    voxel = np.median([trace.volume.spacing.prod() ** (1 / 3) for trace in traces])
    radius = float(np.median([np.median(trace.course.radii) for trace in traces]))
    lengths = np.array([trace.course.length for trace in traces])
    for trace, ratio in zip(traces, lengths / np.median(lengths), strict=True):
        if not 1 / 3 < ratio < 3:
            raise InputError(
                f"The mask of {trace.name} is {trace.course.length:.0f} mm long, and a typical one "
                f"{np.median(lengths):.0f} mm. Label the same structure in each, and check the scan's spacing."
            )
    pitch = float(max(min(voxel, lengths.min() / 12), radius / 3, np.median(lengths) / _MOST_PITCHES))
    hounsfield, levels, knots, views = _views(traces, radius, pitch)
    progress(0.2)

    samples, features = _aligned(traces, views, pitch)
    cuts = boundaries(features, count)
    owners = [_localities_of(sample, cuts) for sample in samples]
    reference = next(sample for sample in samples if np.array_equal(sample.matches, np.arange(len(features))))
    frames = np.stack(curves.frames(reference.course.line), axis=1)[(cuts[:-1] + cuts[1:]) // 2]
    courses, steps, directions, bends = _geometry(samples, owners, frames, pitch)
    frames = carried(frames, curves.unit(directions.sum(axis=0)))
    progress(0.4)

    shapes = _shapes(samples, owners, carried(frames, directions), steps > 0)
    offsets = probe_offsets(carried(frames, directions), shapes, pitch)
    lattices = [as_searched(sample, offsets, pitch) for sample in samples]
    appearances = []
    for locality, frame in enumerate(frames):
        points = [sample.course.line[owner == locality] for sample, owner in zip(samples, owners, strict=True)]
        reach = float(np.exp(shapes[:, locality, 0].mean()))
        appearances.append(appearance(lattices, points, offsets[:, locality], frame, reach, pitch, rng))
    means, variances, weights, usual = (np.stack(part, axis=1) for part in zip(*appearances, strict=True))
    progress(0.6)

    equations = (
        centring.normal_equations(sample.view, sample.course, owner, frames, np.exp(shapes[..., 0]), pitch, rng)
        for sample, owner in zip(samples, owners, strict=True)
    )
    rehearsed = list(islice(equations, _REHEARSALS))
    sums = sum(equations, np.sum(rehearsed, axis=0))
    progress(0.8)

    starts = np.exp(shapes[..., 0].mean(axis=0))
    rehearsals = [
        rehearse(traces[n], samples[n], starts[owners[n]], owners[n], frames, centring.correctors(sums - own), pitch)
        for n, own in enumerate(rehearsed)
    ]
    statistics = (frames, courses, steps, directions, bends, shapes, means, variances, weights, usual[0])
    return Model(pitch, float(hounsfield), levels, knots, *statistics, centring.correctors(sums), **lessons(rehearsals))


def _views(traces: Sequence[Trace], radius: float, pitch: float) -> tuple[bool, Floats, Floats, list[View]]:
    """Put all scans on one scale of tones."""
    around = []
    for trace in traces:
        try:
            around.append(surroundings(trace.volume, trace.course.line, 2 * (radius + pitch)))
        except NoNerveError as error:
            raise InputError(f"The scan of {trace.name} is constant around its mask. Is it the right scan?") from error
    hounsfield = all(in_hounsfield_units(trace.volume) for trace in traces)
    own = np.array([(values.mean(), values.std()) for values in around])
    levels = np.median(own, axis=0)
    if hounsfield:
        own[:] = levels
    knots = tone_knots(np.concatenate([(values - mean) / std for values, (mean, std) in zip(around, own, strict=True)]))
    views = [
        View.around(trace.volume, trace.course.line, 4 * trace.course.radii.max() + 8 * pitch, mean + std * knots)
        for trace, (mean, std) in zip(traces, own, strict=True)
    ]
    return hounsfield, levels, knots, views


def _aligned(traces: Sequence[Trace], views: Sequence[View], pitch: float) -> tuple[list[Sample], Floats]:
    """Align all with one of the longer exemplars. Also returns their mean signature at each of its points."""
    courses = [trace.course.resampled(pitch) for trace in traces]
    eligible = [n for n, trace in enumerate(traces) if trace.directed] or list(range(len(traces)))
    chosen = sorted(eligible, key=lambda n: courses[n].length)[len(eligible) * 3 // 4]
    reference, wanted = courses[chosen], signature(courses[chosen], views[chosen], pitch)
    samples = [
        Sample(course, view, np.eye(3), np.arange(len(wanted)))
        if course is reference
        else align(course, view, trace.directed, reference, wanted, pitch)
        for trace, course, view in zip(traces, courses, views, strict=True)
    ]
    samples = in_mean_pose(samples)
    return samples, np.mean([signature(one.course, one.view, pitch)[one.matches] for one in samples], axis=0)


def _localities_of(sample: Sample, cuts: Indices) -> Indices:
    """The locality of each of a sample's points. What overhangs the reference joins the first or the last."""
    points = np.arange(len(sample.course.line))
    owners = np.searchsorted(sample.matches[cuts[1:-1]], points, side="right")
    owners[-1] = owners[-2]  # the last point also matches all that the sample lacks
    return owners


def _geometry(samples: Sequence[Sample], owners: Sequence[Indices], frames: Floats, pitch: float) -> tuple[Floats, ...]:
    """The course, lattice steps, mean direction and its variance, of each sample and locality."""
    size = (len(samples), len(frames))
    courses, steps, bends = np.zeros((*size, 5, 3)), np.zeros(size), np.zeros(size)
    directions = np.tile(frames[:, 0], (len(samples), 1, 1))
    for n, locality in np.ndindex(size):
        line = samples[n].course.line - samples[n].course.line[0]
        first, last = np.searchsorted(owners[n], [locality, locality + 1]).clip(max=len(line) - 1)
        courses[n, locality] = curves.interpolate(np.linspace(first, last, 5), np.arange(len(line), dtype=float), line)
        if last > first:
            legs = np.diff(line[first : last + 1], axis=0)
            steps[n, locality] = np.abs(legs).max(axis=1).sum() / pitch
            directions[n, locality] = curves.unit(legs.sum(axis=0))
            bends[n, locality] = ((curves.unit(legs) - directions[n, locality]) ** 2).sum(axis=1).mean()
    return courses, steps, directions, bends


def _shapes(samples: Sequence[Sample], owners: Sequence[Indices], frames: Floats, present: np.ndarray) -> Floats:
    """The mean cross-section of each sample and locality. A sample that lacks a locality gets the others' mean."""
    shapes = np.zeros((*present.shape, 3))
    for n, (sample, owner) in enumerate(zip(samples, owners, strict=True)):
        np.add.at(shapes[n], owner, sample.course.shapes(frames[n, owner]) / np.bincount(owner)[owner, None])
    known = present[..., None]
    return np.where(known, shapes, (shapes * known).sum(axis=0) / known.sum(axis=0))
