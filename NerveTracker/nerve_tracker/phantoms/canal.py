"""A nerve in a bony canal, in CT: what a trained model is for. Each seed is another subject with the same anatomy."""

from functools import partial

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy import ndimage

from .. import curves
from ..nerve import Nerve
from ..volume import Floats, Volume, apply_affine
from .canvas import Canvas, reposition
from .shapes import bump, sections, spline, wobble
from .truth import Phantom, TrueNerve, click_near

_BONE, _SOFT, _AIR = 1400.0, 50.0, -1000.0

# After a right facial nerve: forwards to the first genu, back along the middle ear, and down from the second.
_COURSE = np.array(
    [
        [-8, 3, 8],
        [-5, 6, 8.5],
        [-2, 8, 8],
        [0, 5.5, 7],
        [2, 0, 6],
        [3.5, -5, 4.5],
        [4.5, -7, 0],
        [5, -7, -5],
        [6, -6, -10],
    ]
)


def canal(seed: int = 0, *, thin: bool = False, left: bool = False, spacing: ArrayLike = (0.3, 0.3, 0.4)) -> Phantom:
    """A canal with two sharp bends in aerated bone. It grazes an air cavity, and a vessel cuts its second bend short.

    thin: 0.6 mm wide, not 1.1 to 2 mm. left: the mirror image.
    The nerve's two seeds are clicks on its start and its end.
    """
    rng = np.random.default_rng(seed)
    axis = spline(_COURSE * rng.uniform(0.92, 1.08) + rng.normal(0, 0.45, _COURSE.shape))
    along = np.linspace(0, 1, len(axis))
    radii = np.full(len(axis), 0.3) if thin else 0.55 + 0.2 * along + 0.35 * bump(along - 0.2, 0.12)
    radii *= rng.uniform(0.9, 1.15) * (1 + 0.05 * wobble(len(axis), 8, rng))
    nerve = Nerve.around(axis, sections(radii, rng.uniform(1, 1.25), rng.uniform(0, np.pi), 0.02, rng))

    volume, motion = reposition(_temporal_bone(nerve, spacing, rng), rng)
    side = np.diag([-1.0 if left else 1.0, 1, 1, 1])
    nerve = nerve.transformed(partial(apply_affine, side @ motion))
    length = float(nerve.arc_mm[-1])
    start, middle, end = (click_near(nerve, at, rng) for at in (0, length / 2, length))
    truth = TrueNerve("canal", nerve, np.array([start, end]), middle, (0.0, length))
    return Phantom(Volume(volume.array, side @ volume.ijk_to_ras), (truth,))


def _temporal_bone(nerve: Nerve, spacing: ArrayLike, rng: Generator) -> Volume:
    canvas = Canvas([-13, -12, -15], [12, 13, 14], spacing)
    canvas.image += _BONE + 120 * canvas.texture(3, rng)
    for filling, rarity in ((_SOFT, 1.3), (_AIR, 0.9)):
        canvas.fill(0.7 * (canvas.texture(1.7, rng) - rarity), filling)
    canvas.draw(canvas.footprint(nerve, 0.35), _BONE, 0.35)

    def at(*shares: float) -> Floats:
        return curves.interpolate(np.array(shares) * nerve.arc_mm[-1], nerve.arc_mm, nerve.centerline)

    ear = spline(at(0.33, 0.42, 0.5) + np.array([2.3 + nerve.radii.mean(), 0, 0]))
    canvas.draw(canvas.footprint(Nerve.around(ear, 1.2 + bump(np.linspace(-1, 1, len(ear)), 1.3))), _AIR)
    vessel = spline(at(0.4, 0.85))
    canvas.draw(canvas.footprint(Nerve.around(vessel, np.full(len(vessel), 0.9 * nerve.radii.mean()))), _SOFT)
    canvas.draw(canvas.footprint(nerve), _SOFT)

    ideal = canvas.averaged()
    blurred = ndimage.gaussian_filter(ideal.array, rng.uniform(0.18, 0.25) / canvas.spacing[::-1])
    noisy = blurred + rng.normal(0, rng.uniform(50, 90), blurred.shape)
    return Volume(noisy.clip(min=-1024).astype(np.int16), ideal.ijk_to_ras)
