"""The wall is found to a fraction of a voxel, and stays smooth where the scan shows none."""

import numpy as np
import pytest
from scipy import ndimage

import nerve_tracker as nt
from nerve_tracker.compiled.tiles import Tiler
from nerve_tracker.surface import fit_wall

FINE = 0.1


def scan(inside, spacing=(0.5, 0.5, 0.5), noise=0.05):
    """Image `inside(r, a, s)` on voxels that average it, over 12 × 12 × 24 mm around the origin."""
    s, a, r = np.meshgrid(*(np.arange(-half, half, FINE) + FINE / 2 for half in (12, 6, 6)), indexing="ij", sparse=True)
    fine = np.broadcast_to(inside(r, a, s), (240, 120, 120)).astype(np.float32)
    k, j, i = (round(size / FINE) for size in spacing[::-1])
    array = ndimage.gaussian_filter(fine.reshape(240 // k, k, 120 // j, j, 120 // i, i).mean(axis=(1, 3, 5)), 0.4)
    matrix = np.diag([*spacing, 1.0])
    matrix[:3, 3] = np.array(spacing) / 2 - [6, 6, 12]
    return nt.Volume(array + np.random.default_rng(0).normal(0, noise, array.shape), matrix)


def fitted(volume, radius, slope=0.0):
    """Fit from a round tube that is off centre and too thin, and drop the ends."""
    line = np.linspace([0.25 - 9 * slope, -0.2, -9], [0.25 + 9 * slope, -0.2, 9], 30)
    return fit_wall(nt.Nerve.around(line, np.full(30, 0.8 * radius)), Tiler(volume, line[[15]])).trimmed(2, 16)


@pytest.mark.parametrize(("radius", "bias"), [(0.75, 0.15), (1.3, 0.1), (3, 0.1)])
def test_a_round_tube_has_no_bias(radius, bias):
    nerve = fitted(scan(lambda r, a, s: np.hypot(r, a) < radius), radius)
    assert 2 * nerve.radii.mean() == pytest.approx(2 * radius, abs=bias)
    assert np.abs(nerve.centerline[:, :2]).max() < 0.06


def test_thick_slices_do_not_fatten_a_slanting_tube():
    volume = scan(lambda r, a, s: np.hypot((r - 0.4 * s) / np.hypot(1, 0.4), a) < 1.3, (0.5, 0.5, 3))
    nerve = fitted(volume, 1.3, slope=0.4)
    assert np.linalg.norm(nerve.wall - nerve.centerline[:, None], axis=-1).mean(axis=0) == pytest.approx(1.3, abs=0.12)


def test_a_flattened_section_keeps_its_widths():
    wall = fitted(scan(lambda r, a, s: np.hypot(r / 2.4, a / 1.3) < 1), 1.9).wall
    assert np.ptp(wall[..., :2], axis=1).mean(axis=0) == pytest.approx([4.8, 2.6], abs=0.25)


def test_a_narrowing_is_as_deep_as_it_is():
    nerve = fitted(scan(lambda r, a, s: np.hypot(r, a) < 1.6 - 0.8 * np.exp(-(s**2) / 12)), 1.5)
    assert nerve.radii == pytest.approx(1.6 - 0.8 * np.exp(-(nerve.centerline[:, 2] ** 2) / 12), abs=0.1)


def test_the_wall_does_not_leak_into_tissue_of_the_same_intensity():
    nerve = fitted(scan(lambda r, a, s: (np.hypot(r, a) < 1.5) | (r > 1.1)), 1.5)
    assert nerve.wall[..., 0].max() < 1.9
    assert nerve.radii == pytest.approx(1.5, abs=0.15)
