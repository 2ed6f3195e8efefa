import numpy as np
import pytest
from scipy import ndimage

import nerve_tracker as nt

NOISE = np.random.default_rng(0).normal(size=(50, 50, 50))
SEEDS = [[25, 25, 20], [25, 25, 26]]


@pytest.mark.parametrize(
    ("seeds", "picks", "advice"),
    [
        ([], [], "two seeds, not 0"),
        (SEEDS[:1], [], "two seeds, not 1"),
        ([*SEEDS, [1, 1, 1]], [], "as picks"),
        ([SEEDS[0], SEEDS[0]], [], "coincide"),
        ([SEEDS[0], [-25, -25, 26]], [], "Seed 2.*outside the scan"),
        (SEEDS, [[25, 25, 90]], "Pick 1.*outside the scan"),
        ([[1, 2], [3, 4]], [], "three finite numbers"),
        ([SEEDS[0], [1, np.nan, 1]], [], "three finite numbers"),
        ("seeds", [], "list of points"),
        (None, [], "list of points"),
        (SEEDS, [[9, 9, 9]] * 51, "at most 50"),
    ],
)
def test_unusable_clicks_are_refused_with_advice(seeds, picks, advice):
    with pytest.raises(nt.InputError, match=advice):
        nt.track(nt.Volume(NOISE, np.eye(4)), seeds, picks)


def test_a_seed_outside_the_region_is_refused():
    with pytest.raises(nt.InputError, match="region of interest"):
        nt.track(nt.Volume(NOISE, np.eye(4)), SEEDS, region=nt.Region([25, 25, 20], [5, 5, 5]))


@pytest.mark.parametrize("value", [0, 7, np.nan])
def test_a_constant_scan_is_refused(value):
    with pytest.raises(nt.NoNerveError, match="constant"):
        nt.track(nt.Volume(np.full((50, 50, 50), value), np.eye(4)), SEEDS)


@pytest.mark.parametrize("spacing", [(0.5, 0.5, 0.5), (1, 1, 1), (0.5, 0.5, 3)])
@pytest.mark.parametrize("blur", [0, 0.7, (0.7, 2, 2)])
def test_seeds_in_noise_give_no_nerve(spacing, blur):
    volume = nt.Volume(ndimage.gaussian_filter(NOISE, blur), np.diag([*spacing, 1]))
    for first in np.random.default_rng(1).uniform(15, 30, (4, 3)):
        with pytest.raises(nt.NoNerveError):
            nt.track(volume, volume.to_ras([first, first + 3]))


@pytest.mark.parametrize("size", [12, 40])
def test_the_edge_of_a_small_scan_of_noise_is_no_nerve(size):
    volume = nt.Volume(np.random.default_rng(0).normal(size=(size,) * 3), np.eye(4))
    for first in ([size / 2, size / 2, size / 2 - 5], [0, 0, 0], [0, size / 2, 1]):
        with pytest.raises(nt.NoNerveError):
            nt.track(volume, [first, np.add(first, [0, 0, 10])])


@pytest.mark.parametrize("tissue", ["ramp", "flat beside an edge", "on an edge"])
def test_seeds_in_plain_tissue_give_no_nerve(tissue):
    i = np.indices(NOISE.shape)[2]
    array = {"ramp": i / 10, "flat beside an edge": 1.0 * (i > 29), "on an edge": 1.0 * (i > 25) + NOISE / 50}[tissue]
    with pytest.raises(nt.NoNerveError):
        nt.track(nt.Volume(array, np.eye(4)), SEEDS)


@pytest.mark.parametrize(
    "setting", [{"particles": 10**9}, {"kept": 2.5}, {"leg_mm": np.nan}, {"max_gap_mm": "5"}, {"min_diameter_mm": 20}]
)
def test_a_setting_out_of_range_is_named(setting):
    with pytest.raises(nt.InputError, match=next(iter(setting))):
        nt.Settings(**setting)
