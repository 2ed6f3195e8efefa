from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import nerve_tracker as nt
from nerve_tracker import curves

LINE = np.linspace([0.0, 0, -10], [0, 0, 10], 41)


def grid(seed, spacing=(0.3, 0.4, 0.5)):
    """A tilted grid around the origin, mirrored for odd seeds."""
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.random(random_state=seed).as_matrix() * spacing * (-1) ** seed
    matrix[:3, 3] = matrix[:3, :3] @ [-30, -30, -30]
    return nt.Volume(np.zeros((60, 60, 60)), matrix)


def signed_volume(nerve):
    vertices, triangles = nerve.mesh()
    return np.linalg.det(vertices[triangles]).sum() / 6


@pytest.mark.parametrize("seed", range(4))
def test_the_mask_is_the_voxels_inside_the_wall_on_any_grid(seed):
    volume = grid(seed)
    points = volume.to_ras(np.moveaxis(np.indices(volume.array.shape), 0, -1))
    depth = np.minimum(2.5 - np.hypot(points[..., 0], points[..., 1]), 10 - np.abs(points[..., 2]))
    mask = nt.Nerve.around(LINE, np.full(41, 2.5)).mask(volume)
    assert mask[depth > 0.02].all()
    assert not mask[depth < -0.4].any()
    assert mask.sum() == pytest.approx((depth > 0).sum(), rel=0.01)


def test_a_tube_that_overlaps_itself_has_no_hole():
    turn = np.linspace(0, 3 * np.pi, 80)
    nerve, volume = nt.Nerve.around(np.c_[4 * np.cos(turn), 4 * np.sin(turn), 0 * turn], np.full(80, 2.0)), grid(0)
    points = volume.to_ras(np.moveaxis(np.indices(volume.array.shape), 0, -1))
    assert nerve.mask(volume)[np.hypot(np.hypot(points[..., 0], points[..., 1]) - 4, points[..., 2]) < 1.9].all()


def test_a_thread_shows_in_the_mask_only_where_it_is_seen():
    thread, volume = nt.Nerve.around(LINE + 0.3, np.full(41, 0.02)), grid(0, (1, 1, 1))
    assert thread.mask(volume).sum() >= 20
    assert not replace(thread, confidence=np.zeros(41)).mask(volume).any()


def test_a_nerve_outside_the_scan_has_an_empty_mask():
    assert not nt.Nerve.around(LINE + 500, np.ones(41)).mask(grid(0)).any()


def test_the_mesh_is_closed_and_faces_outwards_also_when_mirrored():
    nerve = nt.Nerve.around(LINE, np.full(41, 2.0))
    triangles = nerve.mesh()[1]
    edges = {(a, b) for corners in triangles.tolist() for a, b in zip(corners, np.roll(corners, 1), strict=True)}
    assert all((b, a) in edges for a, b in edges)
    for copy in (nerve, nerve.transformed(lambda points: points * [-1, 1, 1])):
        assert signed_volume(copy) == pytest.approx(np.pi * 4 * 20)


def test_radii_are_of_equal_area():
    oval = nt.Nerve.around(LINE, np.ones(41)).transformed(lambda points: points * [4, 1, 1])
    assert oval.radii == pytest.approx(2)


def test_trimming_marks_only_the_end_that_moved():
    nerve = replace(nt.Nerve.around(LINE, np.ones(41)), stop_reasons=(nt.StopReason.LOST, nt.StopReason.SCAN_EDGE))
    trimmed = nerve.trimmed(5, 99)
    assert trimmed.arc_mm[-1] == pytest.approx(15)
    assert trimmed.stop_reasons == (nt.StopReason.CHOSEN, nt.StopReason.SCAN_EDGE)
    with pytest.raises(nt.InputError, match="Trim less"):
        nerve.trimmed(12, 8)


def test_frames_stay_orthonormal_and_do_not_twist_along_a_helix():
    turn = np.linspace(0, 12, 400)
    frames = np.stack(curves.frames(np.c_[np.cos(turn), np.sin(turn), turn]), axis=1)
    assert np.allclose(frames @ frames.transpose(0, 2, 1), np.eye(3))
    assert np.abs((np.diff(frames[:, 1], axis=0) * frames[:-1, 2]).sum(axis=1)).max() < 1e-3
