import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from scipy import ndimage

from nerve_tracker import InputError, Nerve, Volume, curves
from nerve_tracker.phantoms import ending, fork, lumbar_scan, spinal_root, thesis_nerve
from nerve_tracker.phantoms.canvas import Canvas

KINDS = {
    "smooth": thesis_nerve,
    "irregular": partial(thesis_nerve, irregular=True, ground="perlin"),
    "root": spinal_root,
    "pinched": partial(spinal_root, area_lost=1.0, pinch_at="ganglion", crowded=True),
    "fork": fork,
    "ending": ending,
}


def signal(volume, points):
    return ndimage.map_coordinates(volume.array, volume.to_index(np.atleast_2d(points)).T, float, order=1)


def scored(truth):
    return truth.nerve.trimmed(*truth.scored_mm)


@pytest.mark.parametrize("kind", KINDS)
def test_a_seed_fixes_the_phantom(kind):
    first, again, other = (KINDS[kind](seed) for seed in (3, 3, 4))
    assert np.array_equal(first.volume.array, again.volume.array)
    assert np.array_equal(first.nerves[0].seeds, again.nerves[0].seeds)
    assert not np.array_equal(first.volume.array, other.volume.array)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", KINDS)
def test_clicks_and_the_scored_stretch_lie_on_the_nerve_in_the_scan(kind, seed):
    phantom = KINDS[kind](seed)
    for truth in phantom.nerves:
        gaps, at = curves.nearest(truth.nerve.centerline, [*truth.seeds, truth.pick])
        assert (gaps <= 0.51 * np.interp(at, truth.nerve.arc_mm, truth.nerve.radii)).all()
        assert 3 <= np.linalg.norm(truth.seeds[1] - truth.seeds[0]) <= 6
        assert at[[0, 2]] == pytest.approx([truth.scored_mm[0], truth.scored_mm[1] - 4], abs=0.3)
        assert phantom.volume.contains(scored(truth).centerline).all()


@pytest.mark.parametrize("radius", [0.15, 0.6, 2.5])
def test_a_painted_tube_has_its_true_volume_even_when_thinner_than_a_voxel(radius):
    canvas = Canvas([-12] * 3, [12] * 3, [0.5, 0.5, 1.5])
    tube = Nerve.around(np.linspace([-5, -3, -8], [4, 4, 8], 50), np.full(50, radius))
    canvas.draw(canvas.footprint(tube), 1.0)
    assert canvas.averaged().array.sum() * 0.375 == pytest.approx(np.pi * radius**2 * tube.arc_mm[-1], rel=0.03)


@pytest.mark.parametrize("ground", ["gaussian", "perlin"])
def test_thesis_nerve_has_the_mean_of_its_ground_and_less_noise(ground):
    phantom = thesis_nerve(ground=ground)
    array, mask = phantom.volume.array, phantom.nerves[0].nerve.mask(phantom.volume)
    core, far = array[ndimage.binary_erosion(mask)], array[~ndimage.binary_dilation(mask)]
    assert [core.mean(), core.std(), far.mean(), far.std()] == pytest.approx([0.5, 0.05, 0.5, 0.23], abs=0.007)


@pytest.mark.parametrize("seed", range(6))
def test_thesis_nerves_have_the_printed_widths_and_fill_their_labels(seed):
    for irregular, widest in ((False, 10), (True, 25)):
        phantom = thesis_nerve(seed, irregular=irregular)
        nerve, array = phantom.nerves[0].nerve, phantom.volume.array
        widths = np.linalg.norm(nerve.wall[:, :16] - nerve.wall[:, 16:], axis=-1) / 0.6
        assert 3.7 <= widths.min() < widths.max() <= widest + 0.1
        # A half-filled voxel is 1/8 on black and 5/8 on white.
        painted, label = array > 0.125 if np.median(array) == 0 else array < 0.625, nerve.mask(phantom.volume)
        assert (painted ^ label).sum() < 0.06 * label.sum()


def test_a_supplied_ground_shows_behind_the_nerve_however_small_it_is():
    ramp = Volume(np.broadcast_to(np.arange(60, dtype=np.int16), (3, 4, 60)), np.eye(4))
    row = thesis_nerve(ground=ramp).volume.array[0, 0]
    assert row == pytest.approx(np.linspace(0, 1, len(row)), abs=0.01)


def test_sample_scan_has_named_roots_in_their_anatomical_places():
    phantom = lumbar_scan()
    roots = {truth.name: truth for truth in phantom.nerves}
    assert list(roots) == ["L5 left", "L5 right", "L4 left", "L4 right"]
    assert [name for name in roots if roots[name].narrowing] == ["L5 left"]
    assert roots["L4 left"].ganglion.center[2] > roots["L5 left"].ganglion.center[2] + 25
    for name, truth in roots.items():
        assert (truth.ganglion.center[0] > 0) == name.endswith("right")
        assert truth.scored_mm[1] == truth.ganglion.stretch_mm[1]
        assert np.median(signal(phantom.volume, scored(truth).centerline)) < 450


@pytest.mark.parametrize("site", ["canal", "ganglion"])
@pytest.mark.parametrize("lost", [0.4, 1.0])
def test_a_pinch_takes_the_stated_area(lost, site):
    healthy, pinched = (spinal_root(1, area_lost=share, pinch_at=site).nerves[0] for share in (0, lost))
    at = pinched.narrowing.at_mm
    before, after = (np.interp(at, one.nerve.arc_mm, one.nerve.radii) for one in (healthy, pinched))
    assert healthy.narrowing is None
    assert 100 * (1 - (after / before) ** 2) == pytest.approx(pinched.narrowing.percent, abs=2)
    assert pinched.narrowing.percent == 100 * lost
    assert (0 < pinched.ganglion.stretch_mm[0] - at < 6) == (site == "ganglion")


@pytest.mark.parametrize("bright", [False, True])
def test_the_image_shows_the_root_where_the_truth_is_in_tilted_and_mirrored_scans(bright):
    handedness = set()
    for seed in range(4):
        phantom = spinal_root(seed, bright=bright)
        nerve = scored(phantom.nerves[0])
        around = nerve.wall + 0.8 * curves.unit(nerve.wall - nerve.centerline[:, None])
        outside = np.median(signal(phantom.volume, around.reshape(-1, 3)).reshape(len(around), -1), axis=1)
        assert np.mean((signal(phantom.volume, nerve.centerline) > outside) == bright) > 0.95
        handedness.add(np.sign(np.linalg.det(phantom.volume.ijk_to_ras)))
    assert handedness == {-1, 1}


def test_spacing_noise_and_contrast_are_as_asked():
    make = partial(spinal_root, spacing=(0.7, 0.8, 2), oblique=False)
    clean, noisy, faint = make(noise=0), make(noise=0.05), make(noise=0, contrast=0.5)
    assert clean.volume.ijk_to_ras[:3, :3] == pytest.approx(np.diag([0.7, 0.8, 2]))
    assert (noisy.volume.array - clean.volume.array)[clean.volume.array > 500].std() == pytest.approx(50, rel=0.05)
    center = clean.nerves[0].ganglion.center
    assert signal(faint.volume, center) / signal(clean.volume, center) == pytest.approx(0.5 / 0.38, rel=0.02)


def test_a_fork_shares_its_seeds_and_parts():
    first, second = fork().nerves
    assert np.array_equal(first.seeds, second.seeds)
    assert first.nerve.radii.mean() == pytest.approx(second.nerve.radii.mean())
    assert np.linalg.norm(first.pick - second.pick) > 10


def test_an_ending_stops_inside_the_scan_and_is_dark_or_bright():
    polarities = set()
    for phantom in map(ending, range(6)):
        line = phantom.nerves[0].nerve.centerline
        beyond = line[-1] + np.outer(np.arange(2, 14), curves.unit(line[-1] - line[-2]))
        assert phantom.volume.contains(beyond).all()
        step = signal(phantom.volume, line[-30:-3]).mean() - signal(phantom.volume, beyond).mean()
        assert abs(step) > 150
        polarities.add(step > 0)
    assert polarities == {False, True}


@pytest.mark.parametrize(
    "option",
    [{"area_lost": 70}, {"pinch_at": "disc"}, {"noise": -1}, {"contrast": np.nan}, {"spacing": (0.01, 1, 1)}],
)
def test_a_bad_option_is_named(option):
    with pytest.raises(InputError, match=next(iter(option))):
        spinal_root(**option)


def test_an_unknown_ground_is_refused():
    with pytest.raises(InputError, match="perlin"):
        thesis_nerve(ground="marble")


def test_phantoms_need_no_numba():
    code = "import sys, nerve_tracker.phantoms as p; p.ending(); sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
