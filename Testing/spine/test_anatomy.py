from dataclasses import replace

import numpy as np
import pytest

from nerve_tracker.nerve import Part
from nerve_tracker.phantoms.shapes import bump
from nerve_tracker.spine.ganglion import ganglion_of
from nerve_tracker.spine.parts import parts_along

COURSE = np.repeat([Part.SAC, Part.RECESS, Part.FORAMEN, Part.GANGLION, Part.FORAMEN], [80, 30, 15, 20, 36])


@pytest.mark.parametrize("seed", range(5))
def test_parts_come_in_order_whatever_single_points_say(seed):
    rng = np.random.default_rng(seed)
    said = np.where(rng.random(len(COURSE)) < 0.15, rng.integers(4, size=len(COURSE)), COURSE)
    found = parts_along(0.05 + 0.8 * np.eye(4)[said], np.ones(len(COURSE)))
    assert (found == COURSE).mean() > 0.95 and np.count_nonzero(np.diff(found)) == 4


@pytest.mark.parametrize("way", [1, -1])
def test_a_ganglion_that_the_network_saw_needs_no_swelling(tube, way):
    found = ganglion_of(tube(parts=COURSE[::way].astype(np.int8)))
    assert found.outwards == (way == 1) and found.middle_mm == pytest.approx(45 + way * 22.25)


def test_a_swelling_in_the_sac_is_no_ganglion(tube):
    nerve = tube(lambda at: 1.3 + 2 * bump(at - 40, 10))
    assert ganglion_of(nerve).middle_mm == pytest.approx(40, abs=0.3)
    for elsewhere in (Part.UNKNOWN, Part.RECESS):
        assert ganglion_of(replace(nerve, parts=np.where(nerve.arc_mm < 60, Part.SAC, elsewhere))) is None
