"""A routine lumbar study: thick axial slabs, tilted against each other, and a sagittal series after a movement."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy import ndimage
from scipy.spatial.transform import Rotation

from ..series import Series
from ..volume import Floats, Volume, apply_affine
from .anatomy import MYELOGRAPHY, paint_spine
from .canvas import Canvas
from .roots import cauda_equina, exiting_root
from .truth import TrueNerve, describe

_T1 = replace(MYELOGRAPHY, csf=0.15, fat=0.95, nerve=0.4, ganglion=0.42)
_CENTRE = np.array([0.0, 8.0, 11.0])
_NOISE = 0.025


@dataclass(frozen=True, eq=False)
class StudyPhantom:
    """`series` is what `Study` takes, and `to_reference` what it should find. `nerves` are in the first's frame."""

    series: dict[str, Series]
    to_reference: dict[str, Floats]
    nerves: tuple[TrueNerve, ...]


def lumbar_study(seed: int = 0, *, gap_mm: float = 0.0, moved_mm: float = 4.5) -> StudyPhantom:
    """An "axial T2" in three slabs and a "sagittal T1", with both L5 and both L4 roots, which are healthy.

    gap_mm: between the slabs, at their centres. Being tilted, they also overlap on one side and part on the other.
    moved_mm: how far the patient moved between the series, while turning by a degree or two.
    """
    rng = np.random.default_rng(seed)
    roots = [exiting_root(level, side, rng) for level in ("L5", "L4", "S1") for side in ("left", "right")]
    cauda, paintings = cauda_equina(roots, 8, 0, rng), []
    for tissues in (MYELOGRAPHY, _T1):
        canvas = Canvas([-42, -30, -44], [42, 46, 66], [0.6, 0.6, 0.6])
        paint_spine(canvas, roots, cauda, tissues, 2.2, np.random.default_rng([seed, 1]))
        paintings.append(canvas.averaged())

    slabs, step_mm = [], 3.3
    count = int((100 - 2 * gap_mm) / 3 / step_mm)
    for place in (-1, 0, 1):
        tilt = Rotation.from_rotvec(rng.uniform(-2, 2, 3) + np.array([5 * place, 0, 0]), degrees=True).as_matrix()
        centre = _CENTRE + np.array([0, 0, place * (count * step_mm + gap_mm)])
        slabs.append(_slab(paintings[0], centre, tilt * [-0.5, -0.5, step_mm], (count, 140, 160), 3.0, rng))
    sagittal = _slab(paintings[1], _CENTRE, np.array([[0, 0, 4.4], [-0.6, 0, 0], [0, -0.6, 0]]), (17, 176, 120), 4, rng)

    motion, way = np.eye(4), rng.normal(size=3)
    motion[:3, :3] = Rotation.from_rotvec(rng.uniform(-1.5, 1.5, 3), degrees=True).as_matrix()
    motion[:3, 3] = _CENTRE - motion[:3, :3] @ _CENTRE + moved_mm * way / np.linalg.norm(way)
    series = {"axial T2": Series(slabs), "sagittal T1": Series([sagittal.moved(motion)])}
    scanned = Volume(paintings[0].array[12:-12], paintings[0].ijk_to_ras + np.outer([0, 0, 7.2, 0], [0, 0, 0, 1]))
    nerves = (describe(root.name, root.nerve, scanned, rng, ganglion_mm=root.ganglion_mm) for root in roots[:4])
    return StudyPhantom(series, {"axial T2": np.eye(4), "sagittal T1": np.linalg.inv(motion)}, tuple(nerves))


def _slab(
    painting: Volume, centre: Floats, axes: Floats, shape: Sequence[int], thickness_mm: float, rng: Generator
) -> Volume:
    """Slices that each average their thickness, with Rician noise. The columns of `axes` are the steps i, j and k."""
    ijk_to_ras = np.eye(4)
    ijk_to_ras[:3] = np.c_[axes, centre - axes @ (np.array(shape)[::-1] - 1) / 2]
    points = apply_affine(ijk_to_ras, np.moveaxis(np.indices(shape)[::-1], 0, -1))
    layers = np.outer(np.linspace(-0.4, 0.4, 5) * thickness_mm, axes[:, 2] / np.linalg.norm(axes[:, 2]))
    index = np.moveaxis(painting.to_index(points + layers[:, None, None, None]), -1, 0)
    signal = ndimage.map_coordinates(painting.array, index, order=1, mode="nearest").mean(axis=0)
    real, imaginary = _NOISE * rng.standard_normal((2, *shape))
    return Volume((1000 * np.hypot(signal + real, imaginary)).astype(np.int16), ijk_to_ras, thickness_mm)
