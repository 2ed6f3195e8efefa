"""The image features of section 2, and their part of equation 1. Each is a weighted sum of tones on eight rays."""

import itertools
from typing import Any

import numpy as np

from ..compiled.jit import helper, kernel
from ..volume import Floats
from .geometry import outline, ring
from .model import Model
from .tones import Tones

RAYS = ring(8)

WORST = 9.0
"""No feature costs more than at three deviations, so that one air cell beside the structure cannot divert the path."""


def _mixtures() -> Floats:
    probes = np.eye(1 + 4 * len(RAYS))
    centre, (core, inner, outer, context) = probes[:1], probes[1:].reshape(4, len(RAYS), -1)
    vesselness = context.mean(axis=0) - centre  # the Laplacian square to the expected direction
    return np.vstack([probes, core - centre, outer - inner, vesselness])


MIXTURES = _mixtures()
"""(features, probes): the tones, their derivatives at 0.1 and 1.0 widths, and the directed vesselness."""


def probe_offsets(frames: Floats, shapes: Floats, pitch: float) -> Floats:
    """(..., 33, 3): the centre, then rings at 0.2, 0.9 and 1.1 widths, and one clear of the wall's blur."""
    reach = outline(shapes, RAYS)
    rings = np.stack([0.2 * reach, 0.9 * reach, 1.1 * reach, 1.4 * reach + pitch], axis=-2)
    offsets = (rings[..., None] * (RAYS @ frames[..., 1:, :])[..., None, :, :]).reshape(*reach.shape[:-1], -1, 3)
    return np.concatenate([np.zeros_like(offsets[..., :1, :]), offsets], axis=-2)


def misfits(features: Floats, means: Floats, variances: Floats) -> Floats:
    return np.minimum((features - means) ** 2 / variances, WORST)


def fill_costs(tones: Tones, pad: int, offsets: Floats, model: Model, which: tuple[int, int], costs: Tones) -> None:
    """The weighted misfit to one (sample, locality) at each point of a lattice, but for `pad` points on each side.

    `offsets` are the probes', in pitches. They are the same everywhere, so each probe is a fixed stencil.
    """
    corners = np.array(list(itertools.product((0, 1), repeat=3)))
    below = np.floor(offsets)[:, None]
    shares = (1 - np.abs(offsets[:, None] - below - corners)).prod(axis=-1).astype(np.float32)
    taps = (below.astype(int) + corners) @ (np.array(tones.strides) // tones.itemsize)
    scale = 1 / np.sqrt(model.variances[which])
    terms = MIXTURES * scale[:, None], model.means[which] * scale, model.weights[which]
    scratch = np.empty((len(offsets) + 2, tones[0].size), np.float32)
    _fill(tones.ravel(), tones.shape, pad, (taps, shares), tuple(term.astype("f4") for term in terms), scratch, costs)


@kernel
def _fill(tones: Any, shape: Any, pad: int, stencils: Any, terms: Any, scratch: Any, costs: Any) -> None:
    (taps, shares), (mixtures, means, weights) = stencils, terms
    row, rows = shape[2], max(256 // shape[2], 1)  # as many rows at a time as stay in the first-level cache
    for k in range(costs.shape[0]):
        for j in range(0, costs.shape[1], rows):
            taken = min(rows, costs.shape[1] - j)
            first, count = ((k + pad) * shape[1] + j + pad) * row + pad, taken * row - 2 * pad
            for probe in range(len(taps)):
                _interpolate(tones, first, taps[probe], shares[probe], scratch[probe, :count])
            total = scratch[-1, :count]
            total[:] = 0
            for feature in range(len(means)):
                if weights[feature] > 0:
                    _add_misfit(scratch, mixtures[feature], means[feature], weights[feature], total)
            for n in range(taken):
                source, target = total[n * row :], costs[k, j + n]
                for i in range(len(target)):
                    target[i] = source[i]


@helper
def _interpolate(tones: Any, first: int, taps: Any, shares: Any, out: Any) -> None:
    a, b, c, d = tones[first + taps[0] :], tones[first + taps[2] :], tones[first + taps[4] :], tones[first + taps[6] :]
    a0, a1, b0, b1, c0, c1, d0, d1 = shares
    for n in range(len(out)):
        near = a0 * a[n] + a1 * a[n + 1] + b0 * b[n] + b1 * b[n + 1]
        out[n] = near + c0 * c[n] + c1 * c[n + 1] + d0 * d[n] + d1 * d[n + 1]


@helper
def _add_misfit(scratch: Any, mixture: Any, mean: float, weight: float, total: Any) -> None:
    deviation = scratch[-2, : len(total)]
    deviation[:] = -mean
    for probe in range(len(mixture)):
        share, tone = mixture[probe], scratch[probe]
        if share != 0:
            for n in range(len(total)):
                deviation[n] += share * tone[n]
    for n in range(len(total)):
        squared = deviation[n] * deviation[n]
        total[n] += weight * (squared if squared < np.float32(WORST) else np.float32(WORST))
