import numpy as np
import pytest

import nerve_tracker as nt

CUBE = np.zeros((4, 5, 6))


@pytest.mark.parametrize("seed", range(5))
def test_indices_and_points_map_back_and_forth(seed):
    rng = np.random.default_rng(seed)
    matrix = np.vstack([rng.normal(size=(3, 4)), [0, 0, 0, 1]])
    volume, kji = nt.Volume(CUBE, matrix), rng.uniform(-2, 8, (50, 3))
    assert np.allclose(volume.to_index(volume.to_ras(kji)), kji)
    assert np.allclose(volume.to_ras([0, 0, 1]), matrix[:3, 0] + matrix[:3, 3])
    inside = ((kji > -0.5) & (kji < np.array(CUBE.shape) - 0.5)).all(axis=1)
    assert (volume.contains(volume.to_ras(kji)) == inside).all()


@pytest.mark.parametrize(
    ("array", "matrix", "advice"),
    [
        (np.zeros((9, 9)), np.eye(4), "not 3D"),
        (np.zeros((1, 9, 9)), np.eye(4), "not 3D"),
        (np.zeros((9, 9, 9, 3)), np.eye(4), "several values"),
        (CUBE.astype(complex), np.eye(4), "real numbers"),
        (CUBE, np.eye(3), "4×4"),
        (CUBE, np.diag([1, 1, 0, 1]), "flat"),
        (CUBE, np.diag([1, np.nan, 1, 1]), "finite"),
        (CUBE, np.eye(4) + np.eye(4, k=-3), "transposed"),
    ],
)
def test_an_unusable_scan_is_refused_with_advice(array, matrix, advice):
    with pytest.raises(nt.InputError, match=advice):
        nt.Volume(array, matrix)


def test_a_region_follows_its_axes():
    diagonal = np.array([[1, -1, 0], [1, 1, 0], [0, 0, 2**0.5]]) / 2**0.5
    region = nt.Region([10, 0, 0], [20, 2, 2], diagonal)
    assert region.contains([[16, 6, 0], [16, -6, 0], [18, 8, 0]]).tolist() == [True, False, False]
    with pytest.raises(nt.InputError, match="flat"):
        nt.Region([0, 0, 0], [5, 0, 5])
