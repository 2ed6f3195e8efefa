import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation

import nerve_tracker as nt
from nerve_tracker import phantoms
from nerve_tracker.measures import Sections, contact, figures
from nerve_tracker.phantoms.shapes import bump
from nerve_tracker.volume import apply_affine

LOST = (nt.StopReason.SCAN_EDGE, nt.StopReason.LOST)


def test_an_oval_cylinder_has_its_textbook_figures(tube, ramp):
    found = nt.measure(tube().transformed(lambda points: points * [2, 1, 1]), ramp)
    profile = found.profile
    assert profile.area_mm2 == approx(np.pi * 1.5 * 3)
    assert profile.least_width_mm == approx(3, rel=0.01)
    assert profile.greatest_width_mm == approx(6, rel=0.01)
    assert profile.flattening == approx(0.5, abs=0.01)
    assert profile.signal == approx(-3 * profile.at_mm, abs=1e-6)
    assert (found.length_mm, found.tortuosity, found.volume_mm3) == approx((90, 1, np.pi * 4.5 * 90))
    assert (found.ganglion, found.narrowing, found.exit_angle_deg) == (None, None, None)


def test_a_half_circle_has_its_curvature_and_tortuosity(ramp):
    turn = np.linspace(0, np.pi, 80)
    found = nt.measure(nt.Nerve.around(np.c_[10 * np.cos(turn), 0 * turn, -10 * np.sin(turn)], np.ones(80)), ramp)
    assert found.profile.curvature_per_mm == approx(0.1, rel=0.02)
    assert found.tortuosity == approx(np.pi / 2, rel=0.001)


def test_the_nerve_between_two_pinches_is_no_ganglion(tube, ramp):
    assert nt.measure(tube(lambda at: 2 - bump(at - 35, 8) - bump(at - 55, 8)), ramp).ganglion is None


def test_the_exit_angle_is_the_bend_from_root_to_ganglion(root, tube, ramp):
    at = np.arange(0, 90.1, 0.5)
    line = np.c_[(at - 35).clip(0) * np.sin(0.2), 0 * at, -at.clip(max=35) - (at - 35).clip(0) * np.cos(0.2)]
    assert nt.measure(nt.Nerve.around(line, root()(at)), ramp).exit_angle_deg == approx(np.degrees(0.2))
    assert nt.measure(tube(root()).trimmed(45, 90), ramp).exit_angle_deg is None


@pytest.mark.parametrize("seed", range(3))
def test_figures_do_not_depend_on_pose_or_direction(spine, seed):
    nerve, motion = spine.nerves[0].nerve.trimmed(65, 160), np.eye(4)
    motion[:3, :3] = Rotation.random(random_state=seed).as_matrix() * [-1, 1, 1]
    moved = nerve.transformed(lambda points: apply_affine(motion, points))
    before = nt.measure(nerve, spine.volume)
    after = nt.measure(moved.reversed(), nt.Volume(spine.volume.array, motion @ spine.volume.ijk_to_ras))
    for ours, theirs in zip(figures(before), figures(after), strict=True):
        assert ours.value is not None, ours.label
        expected = before.length_mm - ours.value if ours.label.endswith(" at") else ours.value
        assert theirs.value == approx(expected, 0.02), ours.label


@pytest.mark.parametrize(("seed", "area_lost"), [(1, 0.0), (2, 0.5)])
def test_two_clicks_give_the_true_ganglion_and_narrowing(seed, area_lost):
    phantom = phantoms.spinal_root(seed, area_lost=area_lost)
    truth = phantom.nerves[0]
    found = nt.measure(nt.track(phantom.volume, truth.seeds).nerve, phantom.volume)
    assert np.linalg.norm(found.ganglion.center - truth.ganglion.center) < 3
    assert found.ganglion.volume_mm3 == approx(truth.ganglion.volume_mm3, rel=0.1)
    voxel = abs(np.linalg.det(phantom.volume.ijk_to_ras))
    assert found.ganglion.nerve.mask(phantom.volume).sum() * voxel == approx(found.ganglion.volume_mm3, rel=0.1)
    assert [one.percent for one in found.narrowings] == approx([100 * area_lost] * bool(area_lost), abs=10)


@pytest.mark.parametrize(("face", "gap", "length"), [(4.85, 3.35, 0), (1.85, 0.35, 10.5), (-0.15, 0, 11)])
def test_distance_and_contact_are_taken_to_the_faces_of_voxels(tube, ramp, face, gap, length):
    r, _, s = np.moveaxis(ramp.to_ras(np.stack(np.indices(ramp.array.shape), axis=-1)), -1, 0)
    near = contact(nt.measure(tube(), ramp), (r > face) & (abs(s + 40) < 5), ramp)
    assert near.nearest_mm == approx(gap, abs=0.02)
    assert near.length_mm == approx(length, abs=0.6)
    assert near.at_mm == approx(40, abs=1)


def test_sections_show_the_scan_where_they_say(root, tube, ramp):
    sections = Sections(tube(root()), ramp)
    across, along, plane = sections.across(60), sections.along(90), sections.plane(60)
    x, y = np.meshgrid(across.x_mm, across.y_mm)
    assert across.image == approx(apply_affine(plane, np.stack([x, y, 0 * x], axis=-1)) @ [1, 2, 3])
    assert approx(np.array([[0, 0, -1], [0, 0, -60]])) == plane[:3, 2:].T
    assert np.hypot(*across.outline.T) == approx(3.5, rel=0.01)
    assert along.image[:, round(60 / sections.step_mm)] == approx(across.image[:, len(across.x_mm) // 2])
    assert along.outline[:, 1].max() == approx(sections.nerve.radii.max(), rel=0.01)


def test_straightening_keeps_the_nerve_on_its_image(spine):
    nerve = spine.nerves[0].nerve.trimmed(70, 150)
    volume, straight = Sections(nerve, spine.volume).straightened()
    assert straight.radii == approx(nerve.radii)
    assert nt.measure(straight, volume).profile.signal == approx(nt.measure(nerve, spine.volume).profile.signal, 0.05)


def test_the_documented_example_runs(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs/measures.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    exec(page.split("```python")[1].split("```")[0], {})
    assert "of the area lost" in capsys.readouterr().out
    assert (tmp_path / "l5-report/report.html").exists()


def test_unusable_input_is_refused_with_its_cause(tube, ramp):
    with pytest.raises(nt.InputError, match="outside the scan"):
        nt.measure(tube().transformed(lambda points: points + 500), ramp)
    with pytest.raises(nt.InputError, match=r"result\.nerve"):
        nt.measure(nt.TrackResult((tube(),), ()), ramp)
    with pytest.raises(nt.InputError, match="empty"):
        contact(nt.measure(tube(), ramp), 0 * ramp.array, ramp)
    with pytest.raises(nt.InputError, match="samples"):
        Sections(tube(), ramp, step_mm=0.001)
    assert nt.measure(tube(length=0.5), ramp).length_mm == 0.5


def test_measuring_and_reporting_need_only_what_slicer_ships(tmp_path):
    script = (
        "import sys; sys.modules.update(numba=None, matplotlib=None, charset_normalizer=None)\n"
        "import nerve_tracker as nt; from nerve_tracker import measures, phantoms, report\n"
        "scan = phantoms.fork(0); mask = scan.nerves[0].nerve.trimmed(0, 30).mask(scan.volume)\n"
        "found = nt.measure(measures.follow_edits(scan.nerves[0].nerve, mask, scan.volume), scan.volume)\n"
        "report.write_report([report.Entry('a', found, scan.volume, ())], '.')"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert (tmp_path / "report.html").stat().st_size > 5000
