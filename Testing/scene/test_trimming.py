import pytest

from nerve_tracker.scene.trimming import Trim


@pytest.mark.parametrize("stretch", [(20, 90), (0, 60), (20, 60)])
def test_a_cut_keeps_its_side_when_the_nerve_is_turned_round(tube, stretch):
    trim = Trim.between(tube(), *stretch)
    assert trim.stretch(tube()) == pytest.approx(stretch)
    assert trim.stretch(tube().reversed()) == pytest.approx((90 - stretch[1], 90 - stretch[0]))
