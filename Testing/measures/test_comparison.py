import tracemalloc
from dataclasses import astuple

import numpy as np
import pytest
from scipy import ndimage

from nerve_tracker import InputError, Nerve, Volume
from nerve_tracker.measures import compare, compare_centerlines


def grid(shape, spacing=(1, 1, 1)):
    return Volume(np.broadcast_to(0, shape), np.diag([*spacing, 1]))


def rod(start, end, radius=2.0):
    return Nerve.around(np.linspace(start, end, 50), np.full(50, radius))


@pytest.mark.parametrize("seed", range(5))
def test_masks_score_as_with_distance_maps_of_the_whole_scan(seed):
    rng = np.random.default_rng(seed)
    spacing, masks = rng.uniform(0.4, 3, 3), np.zeros((2, 16, 18, 20), bool)
    masks[0, :10, 3:14, 4:16], masks[1, 4:14, 5:, 2:14] = rng.random((10, 11, 12)) < 0.9, True
    result = compare(*masks, grid(masks.shape[1:], spacing))
    assert result.dice == pytest.approx(2 * masks.all(axis=0).sum() / masks.sum())
    walls = [mask & ~ndimage.binary_erosion(mask, border_value=1) for mask in masks]
    for found, sampling in ((result.voxels, 1), (result.mm, spacing[::-1])):
        gaps = np.concatenate([ndimage.distance_transform_edt(~a, sampling)[b] for a, b in (walls, walls[::-1])])
        assert astuple(found) == pytest.approx((gaps.mean(), np.median(gaps), np.percentile(gaps, 90), gaps.max()))


def test_label_values_and_nan_do_not_matter():
    mask = np.zeros((6, 6, 6), bool)
    mask[1:4, 2:5, 2:4] = True
    for same in (mask * np.uint8(7), np.where(mask, 1.0, np.nan)):
        result = compare(same, mask, grid(mask.shape))
        assert (result.dice, result.mm.max) == (1, 0)


def test_a_mask_that_fills_the_scan_has_its_border_as_surface():
    full, center = np.ones((5, 5, 5)), np.pad([[[1]]], 2)
    assert compare(full, center, grid(full.shape)).voxels.max == pytest.approx(12**0.5)


def test_a_large_scan_is_not_copied():
    masks = np.zeros((2, 100, 256, 256), np.uint8)
    masks[0, 2:8, 2:8, 2:8] = masks[1, -8:-2, -8:-2, -8:-2] = 1
    tracemalloc.start()
    result = compare(*masks, grid(masks.shape[1:]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.dice == 0
    assert peak < masks[0].nbytes / 5


@pytest.mark.parametrize(
    ("mask", "reference", "message"),
    [
        (np.zeros((4, 4, 4)), np.ones((4, 4, 4)), "segmentation is empty"),
        (np.ones((4, 4, 4)), np.zeros((4, 4, 4)), "reference is empty"),
        (np.ones((4, 4, 4)), np.ones((4, 4, 5)), "reference has the shape"),
        (rod([0, 0, 0], [0, 0, 3]), np.ones((4, 4, 4)), "not an array"),
    ],
)
def test_an_unusable_mask_is_named(mask, reference, message):
    with pytest.raises(InputError, match=message):
        compare(mask, reference, grid((4, 4, 4)))


@pytest.mark.parametrize("radius", [1.7, 2.4])
def test_diameter_bias_is_signed_whichever_way_the_nerve_runs(radius):
    result = compare_centerlines(rod([1, 0, 50], [1, 0, 0], radius), rod([0, 0, 0], [0, 0, 50]))
    assert astuple(result) == pytest.approx((1, 0, 2 * (radius - 2), 2 * abs(radius - 2)))
    assert result.whole


def test_only_the_stretch_must_be_followed():
    half, reference = rod([0, 0, 0], [0, 0, 23]), rod([0, 0, 0], [0, 0, 50])
    assert compare_centerlines(half, reference).followed == pytest.approx(0.5, abs=0.01)
    assert not compare_centerlines(half, reference).whole
    assert compare_centerlines(half, reference, (5, 20)).whole
    with pytest.raises(InputError, match="holds none"):
        compare_centerlines(half, reference, (60, 70))


def test_running_past_the_end_is_straying():
    result = compare_centerlines(rod([0, 0, 0], [0, 0, 63.5]), rod([0, 0, 0], [0, 0, 50]), (5, 20))
    assert result.stray_mm == pytest.approx(10, abs=0.15)
    assert not result.whole


def test_a_thread_is_followed_within_a_voxel_and_a_miss_has_no_diameter():
    near, thread = rod([0.4, 0, 0], [0.4, 0, 50]), rod([0, 0, 0], [0, 0, 50], 0.01)
    assert compare_centerlines(near, thread).followed == 1
    missed = compare_centerlines(near, thread, voxel_mm=0.3)
    assert missed.followed == 0
    assert np.isnan(missed.diameter_bias_mm)
