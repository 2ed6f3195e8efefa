import numpy as np
import pytest

from nerve_tracker.phantoms import canal


@pytest.mark.parametrize("thin", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_a_canal_is_darker_than_its_bone_and_clicked_at_its_ends(seed, thin):
    phantom = canal(seed, thin=thin)
    volume, truth = phantom.volume, phantom.nerves[0]
    assert volume.contains(truth.nerve.wall).all()
    assert np.median(volume.array[truth.nerve.mask(volume)]) < np.median(volume.array) - 200
    gaps = np.linalg.norm(truth.seeds - truth.nerve.centerline[[0, -1]], axis=1)
    assert (gaps <= 0.51 * truth.nerve.radii[[0, -1]]).all()


def test_the_left_canal_mirrors_the_right():
    right, left = canal(1), canal(1, left=True)
    assert np.array_equal(left.nerves[0].nerve.mask(left.volume), right.nerves[0].nerve.mask(right.volume))
    assert left.nerves[0].nerve.centerline == pytest.approx(right.nerves[0].nerve.centerline * [-1, 1, 1])
