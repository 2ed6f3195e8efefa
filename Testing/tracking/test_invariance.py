"""How a scan is stored makes no difference to the nerve."""

import pickle
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import nerve_tracker as nt
from nerve_tracker import curves, phantoms
from nerve_tracker.volume import apply_affine


@pytest.fixture(scope="module")
def case():
    phantom = phantoms.spinal_root(1)
    volume, seeds = phantom.volume, phantom.nerves[0].seeds
    return volume, seeds, nt.track(volume, seeds).nerve


def assert_same(nerve, usual):
    assert nerve.arc_mm[-1] == pytest.approx(usual.arc_mm[-1], abs=3)
    gaps, places = curves.nearest(nerve.centerline, usual.centerline[8:-8])
    assert gaps.max() < 0.15
    assert np.interp(places, nerve.arc_mm, nerve.radii) == pytest.approx(usual.radii[8:-8], abs=0.12)


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_the_number_of_threads_changes_nothing(case, threads):
    volume, seeds, usual = case
    assert np.array_equal(nt.track(volume, seeds, settings=nt.Settings(threads=threads)).nerve.wall, usual.wall)


def test_concurrent_calls_do_not_disturb_each_other(case):
    volume, seeds, usual = case
    with ThreadPoolExecutor(4) as pool:
        walls = list(pool.map(lambda _: nt.track(volume, seeds).nerve.wall, range(4)))
    assert all(np.array_equal(wall, usual.wall) for wall in walls)


@pytest.mark.parametrize(
    ("dtype", "scale", "offset"),
    [
        ("u1", 255, 0),
        (">i2", -3000, 100),
        ("u4", 1e4, 4e9),
        ("f2", 1, 0),
        ("f4", 1e-20, 0),
        ("f8", 1e200, 0),
        ("f8", 1, 1e9),
    ],
)
def test_neither_type_nor_scale_matters(case, dtype, scale, offset):
    volume, seeds, usual = case
    array = np.asfortranarray((volume.array / volume.array.max() * scale + offset).astype(dtype))
    array.flags.writeable = False
    assert_same(nt.track(nt.Volume(array, volume.ijk_to_ras), seeds).nerve, usual)


@pytest.mark.parametrize("seed", range(3))
def test_neither_pose_nor_axis_order_matters(case, seed):
    volume, seeds, usual = case
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.random(random_state=seed).as_matrix() * (-1) ** seed, [300, -200, 900]
    flip = np.diag([-1.0, 1, 1, 1])
    flip[0, 3] = volume.array.shape[2] - 1
    stored = nt.Volume(volume.array[:, :, ::-1].T, (pose @ volume.ijk_to_ras @ flip)[:, [2, 1, 0, 3]])
    nerve = nt.track(stored, apply_affine(pose, seeds)).nerve
    assert_same(nerve.transformed(lambda points: apply_affine(np.linalg.inv(pose), points)), usual)


@pytest.mark.parametrize("value", [np.nan, np.inf, -1e30, 30000])
def test_a_few_broken_voxels_change_nothing_even_on_the_nerve(case, value):
    volume, seeds, usual = case
    array = volume.array.astype(float)
    array.flat[np.random.default_rng(0).choice(array.size, 300)] = value
    array[tuple(volume.to_index([*seeds, *usual.centerline[10::20]]).round().astype(int).T)] = value
    before = array.copy()
    assert_same(nt.track(nt.Volume(array, volume.ijk_to_ras), seeds).nerve, usual)
    assert np.array_equal(array, before, equal_nan=True)


def test_only_the_voxels_near_the_nerve_are_prepared(case):
    volume, seeds, _ = case
    large = nt.Volume(np.pad(volume.array, [(0, 300 - volume.array.shape[0]), (0, 400), (0, 400)]), volume.ijk_to_ras)
    tracemalloc.start()
    nt.track(large, seeds)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < large.array.size / 2


def test_a_result_is_read_without_numba(case):
    volume, _, usual = case
    script = """
import pickle, sys
sys.modules["numba"] = None
nerve, volume = pickle.load(sys.stdin.buffer)
print(nerve.mask(volume).sum())
"""
    printed = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps((usual, volume)))
    assert int(printed) == usual.mask(volume).sum()
