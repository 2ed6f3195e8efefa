import numpy as np
import pytest
from pytest import approx

import nerve_tracker as nt
from nerve_tracker import curves
from nerve_tracker.measures import Mark, compare, follow_edits
from nerve_tracker.phantoms.shapes import bump

LOST = (nt.StopReason.LOST, nt.StopReason.LOST)


def test_an_untouched_segment_is_not_edited(tube, ramp):
    nerve = tube()
    assert not nt.measure(follow_edits(nerve, nerve.mask(ramp), ramp), ramp).edited


def test_a_painted_swelling_and_an_erased_dent_are_measured(tube, ramp, showing):
    wanted = tube(lambda at: 1.5 + 2 * bump(at - 60, 10) - 0.5 * bump(at - 25, 7))
    found = nt.measure(follow_edits(tube(stop_reasons=LOST), wanted.mask(ramp), ramp), scan := showing(wanted))
    truth = nt.measure(wanted, scan)
    assert found.edited
    assert found.ganglion.volume_mm3 == approx(truth.ganglion.volume_mm3, rel=0.07)
    assert found.narrowing.percent == approx(truth.narrowing.percent, abs=7)
    assert found.profile.diameter_mm[:20] == approx(3, abs=0.01), "far from the edits the tracked wall stays"
    assert found.nerve.stop_reasons == LOST
    assert nt.measure(found.nerve.trimmed(0, 40), ramp).edited


@pytest.mark.parametrize("length", [40, 100])
def test_an_end_follows_erasing_and_painting(tube, ramp, length):
    tracked = tube(length=70, stop_reasons=LOST, confidence=np.full(141, 0.3))
    nerve = follow_edits(tracked, tube(length=length).mask(ramp), ramp)
    assert nerve.centerline[[0, -1], 2] == approx([0, -length], abs=1)
    assert nerve.radii == approx(1.5, abs=0.1)
    assert nerve.confidence[[0, -1]] == approx([0.3, 1])
    assert nerve.stop_reasons == (nt.StopReason.LOST, nt.StopReason.CHOSEN)


def test_a_stretch_erased_from_the_middle_is_not_seen(tube, ramp):
    mask = tube().mask(ramp)
    mask[60:68] = False
    found = nt.measure(follow_edits(tube(), mask, ramp), ramp)
    assert found.length_mm == approx(90, abs=1)
    assert found.profile.marked_mm(Mark.NOT_SEEN) == approx(8, abs=1.5)


def test_a_painted_detour_moves_the_centerline(tube, ramp):
    line = tube().centerline + 8 * bump(tube().arc_mm - 45, 20)[:, None] * [1, 0, 0]
    mask = nt.Nerve.around(line, np.full(len(line), 1.5)).mask(ramp)
    nerve = follow_edits(tube(), mask, ramp)
    assert curves.nearest(line, nerve.centerline)[0].max() < 0.4
    assert compare(nerve.mask(ramp), mask, ramp).dice > 0.93


@pytest.mark.parametrize("seed", range(4))
def test_one_changed_voxel_leaves_a_real_root_as_it_was(spine, seed):
    tracked, volume = spine.nerves[seed].nerve.trimmed(70, 155), spine.volume
    tracked = tracked.trimmed(*tracked.arc_mm[volume.contains(tracked.centerline)][[4, -5]])
    mask = tracked.mask(volume)
    mask[tuple(np.random.default_rng(seed).choice(np.argwhere(mask)))] = False
    before, after = nt.measure(tracked, volume), nt.measure(follow_edits(tracked, mask, volume), volume)
    assert (after.length_mm, after.volume_mm3) == approx((before.length_mm, before.volume_mm3), rel=0.02)
    assert np.nanmax(after.area_lost_percent) == approx(np.nanmax(before.area_lost_percent), abs=8)


def test_a_mask_that_is_no_tube_is_refused(tube, ramp):
    with pytest.raises(nt.InputError, match="empty"):
        follow_edits(tube(), 0 * ramp.array, ramp)
    mask = tube().mask(ramp)
    mask[20:80, 2:7, 2:7] = True
    with pytest.raises(nt.InputError, match=r"2 pieces\. Edit it into one"):
        follow_edits(tube(), mask, ramp)
