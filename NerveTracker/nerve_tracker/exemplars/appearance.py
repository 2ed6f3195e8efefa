"""The means, variances and valley-filter weights of the features in each sample and locality (section 2.1)."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from ..volume import Floats
from .correspondence import Sample
from .features import MIXTURES, RAYS, misfits
from .tones import View

_JITTERS = 4  # the lattice misses the axis by up to half a pitch
_NOISE = 0.02  # the least deviation of a feature, in tones


def as_searched(sample: Sample, offsets: Floats, pitch: float) -> View:
    """The search reads a resampled scan, which is a little more blurred. So must training."""
    line, margin = sample.course.line / pitch, 3 * np.abs(offsets).max() / pitch
    low, high = (line.min(axis=0) - margin).astype(int), (line.max(axis=0) + margin + 2).astype(int)
    return sample.view.on_lattice(low, high, pitch)[0]


def appearance(
    views: Sequence[View],
    points: Sequence[Floats],
    offsets: Floats,
    frame: Floats,
    radius: float,
    pitch: float,
    rng: Generator,
) -> tuple[Floats, ...]:
    """One locality's means, variances and weights for each sample, and the usual cost of a sample under another."""
    present = [n for n, own in enumerate(points) if len(own)]
    aside = (np.resize([0.7, 1.8], (len(RAYS), 1)) * radius + pitch) * RAYS @ frame[1:]
    on, off = {}, {}
    for n in present:
        jittered = points[n][:, None] + rng.uniform(-0.5, 0.5, (len(points[n]), _JITTERS, 3)) * pitch
        on[n], off[n] = (
            views[n].at(places.reshape(-1, 1, 3) + offsets[n]) @ MIXTURES.T
            for places in (jittered, points[n][:, None] + aside)
        )
    overall = np.concatenate(list(on.values()))
    means, variances = (np.tile(value, (len(points), 1)) for value in (overall.mean(axis=0), overall.var(axis=0)))
    valleys = np.zeros(means.shape)
    for n in present:
        # A few points of one scan understate how a feature varies, so half of each variance is that of all samples.
        means[n], variances[n] = on[n].mean(axis=0), (on[n].var(axis=0) + variances[n]) / 2
    variances += _NOISE**2
    for n in present:
        # The valley filter: how much worse a feature fits a width away from the axis than on it.
        inside, outside = (misfits(seen[n], means[n], variances[n]).mean(axis=0) for seen in (on, off))
        valleys[n] = outside - inside
    weights = np.maximum(valleys + valleys[present].mean(axis=0), 0) + 1e-9
    weights /= weights.sum(axis=1, keepdims=True)
    costs = []
    for place, n in enumerate(present):
        others = np.roll(present, -place)[1:8] if len(present) > 1 else present
        each = misfits(on[n], means[others, None], variances[others, None]).mean(axis=1)
        costs.append((each * weights[others]).sum(axis=1).min())
    return means, variances, weights, np.mean(costs, keepdims=True)
