import numba
import numpy as np
import pytest
from scipy import ndimage

from nerve_tracker.compiled.sampling import BATCH, PROBES, sample


@numba.njit
def run(voxels, probes):
    sample(voxels, probes[0])


@pytest.mark.parametrize("seed", range(3))
def test_samples_and_slopes_are_trilinear_and_repeat_beyond_the_edge(seed):
    rng = np.random.default_rng(seed)
    voxels, points = (
        rng.random((5, 6, 7), np.float32),
        rng.integers(-2, 8, (3, BATCH)) + rng.uniform(0.1, 0.9, (3, BATCH)),
    )
    probes = np.zeros(1, PROBES)
    probes["k"], probes["j"], probes["i"] = points
    run(voxels, probes)

    def expected(at):
        return ndimage.map_coordinates(voxels, at, float, order=1, mode="nearest")

    assert probes["value"][0] == pytest.approx(expected(points), abs=0.003)
    inside = ((points > 0) & (points < np.c_[[4, 5, 6]])).all(axis=0)
    slopes = np.array([(expected(points + 0.05 * step[:, None]) - expected(points)) / 0.05 for step in np.eye(3)])
    assert probes["slopes"][0][:, inside] == pytest.approx(slopes[:, inside], abs=1e-3)
