import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation

import nerve_tracker as nt
from nerve_tracker import phantoms
from nerve_tracker.measures import Mark, Sections, contact, figures, left_against_right, pair_sides
from nerve_tracker.phantoms.shapes import bump
from nerve_tracker.volume import apply_affine

LOST = (nt.StopReason.SCAN_EDGE, nt.StopReason.LOST)


def root(lost=0.0, pinch_mm=30):
    """A radius of 1.2 mm, a ganglion of 3.5 mm at 60 mm, and a spinal nerve of 2 mm."""

    def radius(at):
        trunk = 1.2 + 0.4 * (1 + np.tanh((at - 60) / 4))
        return (trunk + 1.9 * bump(at - 60, 10)) * np.sqrt(1.0001 - lost * bump(at - pinch_mm, 6))

    return radius


def test_an_oval_cylinder_has_its_textbook_figures(tube, ramp):
    found = nt.measure(tube().transformed(lambda points: points * [2, 1, 1]), ramp)
    profile = found.profile
    assert profile.area_mm2 == approx(np.pi * 1.5 * 3)
    assert profile.least_width_mm == approx(3, rel=0.01)
    assert profile.greatest_width_mm == approx(6, rel=0.01)
    assert profile.flattening == approx(0.5, abs=0.01)
    assert profile.signal == approx(-3 * profile.at_mm, abs=1e-6)
    assert (found.length_mm, found.tortuosity, found.volume_mm3) == approx((90, 1, np.pi * 4.5 * 90))
    assert (found.ganglion, found.narrowing, found.exit_angle_deg, found.marks) == (None, None, None, ())
    assert found.narrowing_text == "none found in the 90 mm traced"


def test_a_half_circle_has_its_curvature_and_tortuosity(ramp):
    turn = np.linspace(0, np.pi, 80)
    found = nt.measure(nt.Nerve.around(np.c_[10 * np.cos(turn), 0 * turn, -10 * np.sin(turn)], np.ones(80)), ramp)
    assert found.profile.curvature_per_mm == approx(0.1, rel=0.02)
    assert found.tortuosity == approx(np.pi / 2, rel=0.001)


@pytest.mark.parametrize("start_mm", [0, 45, 52])
def test_the_taper_beside_a_ganglion_is_no_narrowing(tube, ramp, start_mm):
    found = nt.measure(replace(tube(root()).trimmed(start_mm, 90), stop_reasons=LOST[1:] * 2), ramp)
    assert found.narrowing is None
    assert found.ganglion.center == approx([0, 0, -61], abs=0.6)  # the thicker nerve beyond shifts the top


@pytest.mark.parametrize(("lost", "pinch_mm"), [(0.25, 30), (0.6, 12), (0.9, 44), (0.5, 78)])
def test_a_narrowing_is_measured_against_the_lesser_side(tube, ramp, lost, pinch_mm):
    found = nt.measure(tube(root(lost, pinch_mm)), ramp)
    assert found.narrowing.percent == approx(100 * lost, abs=3)
    assert found.narrowing.position == approx([0, 0, -pinch_mm], abs=0.5)
    assert found.narrowing.length_mm == approx(6, abs=0.7)
    assert found.area_lost_percent.max() == approx(found.narrowing.percent, abs=1)
    assert found.ganglion.length_mm == approx(15, abs=1.2)


def test_the_nerve_between_a_ganglion_and_a_short_bulge_is_not_narrowed(tube, ramp):
    assert nt.measure(tube(lambda at: root()(at) + 0.4 * bump(at - 78, 5), length=100), ramp).narrowing is None


def test_the_nerve_between_two_pinches_is_no_ganglion(tube, ramp):
    assert nt.measure(tube(lambda at: 2 - bump(at - 35, 8) - bump(at - 55, 8)), ramp).ganglion is None


def test_a_root_lost_in_a_pinch_never_reads_as_healthy(tube, ramp):
    found = nt.measure(tube(root(0.9), length=29, stop_reasons=LOST), ramp)
    assert found.narrowing.percent > 70
    assert {Mark.LOST, Mark.THIN} <= set(found.narrowing.marks)
    even = nt.measure(tube(length=29, stop_reasons=LOST), ramp)
    assert even.narrowing_text == "lost at 29 mm, not assessed beyond"
    assert all(Mark.LOST in figure.marks for figure in figures(even) if figure.value is not None)


@pytest.mark.parametrize("points", [1, 10])
def test_a_bridged_gap_has_no_size_and_is_the_worst_narrowing(tube, ramp, points):
    confidence = np.ones(181)
    confidence[60 : 60 + points] = 0
    found = nt.measure(tube(confidence=confidence), ramp)
    assert np.isnan(found.profile.area_mm2).sum() == points
    assert (found.narrowing.percent, found.narrowing.marks) == (100, (Mark.NOT_SEEN,))
    assert found.narrowing_text.startswith("not seen from 29.8 to")


def test_only_figures_taken_in_a_doubtful_stretch_are_marked(tube, ramp):
    found = nt.measure(tube(root(0.5), confidence=np.where(np.arange(181) > 110, 0.3, 1)), ramp)
    assert (found.narrowing.marks, found.ganglion.marks) == ((), (Mark.WEAK,))
    assert "too thin for the voxels over 90.0 mm" in nt.measure(tube(lambda at: 0.45 + 0 * at), ramp).narrowing_text
    assert Mark.CUT in nt.measure(tube(root(), length=64), ramp).ganglion.marks


def test_the_exit_angle_is_the_bend_from_root_to_ganglion(tube, ramp):
    at = np.arange(0, 90.1, 0.5)
    line = np.c_[(at - 35).clip(0) * np.sin(0.2), 0 * at, -at.clip(max=35) - (at - 35).clip(0) * np.cos(0.2)]
    assert nt.measure(nt.Nerve.around(line, root()(at)), ramp).exit_angle_deg == approx(np.degrees(0.2))
    assert nt.measure(tube(root()).trimmed(45, 90), ramp).exit_angle_deg is None


@pytest.mark.parametrize("seed", range(3))
def test_figures_do_not_depend_on_pose_or_direction(spine, seed):
    nerve, motion = spine.nerves[0].nerve.trimmed(65, 160), np.eye(4)
    motion[:3, :3] = Rotation.random(random_state=seed).as_matrix() * [-1, 1, 1]
    moved = nerve.transformed(lambda points: apply_affine(motion, points))
    moved = replace(moved, centerline=moved.centerline[::-1], wall=moved.wall[::-1, ::-1])
    before = nt.measure(nerve, spine.volume)
    after = nt.measure(moved, nt.Volume(spine.volume.array, motion @ spine.volume.ijk_to_ras))
    for ours, theirs in zip(figures(before), figures(after), strict=True):
        assert ours.value is not None
        assert theirs.value == approx(before.length_mm - ours.value if ours.label.endswith(" at") else ours.value, 0.01)


@pytest.mark.parametrize(("seed", "area_lost"), [(1, 0.0), (2, 0.5)])
def test_two_clicks_give_the_true_ganglion_and_narrowing(seed, area_lost):
    phantom = phantoms.spinal_root(seed, area_lost=area_lost)
    truth = phantom.nerves[0]
    found = nt.measure(nt.track(phantom.volume, truth.seeds).nerve, phantom.volume)
    assert np.linalg.norm(found.ganglion.center - truth.ganglion.center) < 3
    assert found.ganglion.volume_mm3 == approx(truth.ganglion.volume_mm3, rel=0.1)
    voxel = abs(np.linalg.det(phantom.volume.ijk_to_ras))
    assert found.ganglion.nerve.mask(phantom.volume).sum() * voxel == approx(found.ganglion.volume_mm3, rel=0.1)
    assert (found.narrowing.percent if found.narrowing else 0) == approx(100 * area_lost, abs=10)


def test_left_is_set_against_right_only_where_the_extent_does_not_matter(tube, ramp):
    left, right = nt.measure(tube(root()), ramp), nt.measure(tube(lambda at: 0.9 * root()(at), length=80), ramp)
    rows = {row.left.label: row for row in left_against_right(left, right)}
    assert rows["Ganglion width"].left_minus_right == approx(0.7, abs=0.02)
    assert rows["Ganglion width"].percent_of_mean == approx(100 * 0.1 / 0.95, abs=0.1)
    assert rows["Length"].left_minus_right is rows["Area lost"].left_minus_right is None
    assert pair_sides(["Right L5", "L4 left", "l5_LEFT", "S1 L", "S1 R", "L4", "L3 right"]) == [(2, 0), (3, 4)]


@pytest.mark.parametrize(("face", "gap", "length"), [(4.85, 3.35, 0), (1.85, 0.35, 10.5), (-0.15, 0, 11)])
def test_distance_and_contact_are_taken_to_the_faces_of_voxels(tube, ramp, face, gap, length):
    r, _, s = np.moveaxis(ramp.to_ras(np.stack(np.indices(ramp.array.shape), axis=-1)), -1, 0)
    near = contact(nt.measure(tube(), ramp), (r > face) & (abs(s + 40) < 5), ramp)
    assert near.nearest_mm == approx(gap, abs=0.02)
    assert near.length_mm == approx(length, abs=0.6)
    assert near.at_mm == approx(40, abs=1)


def test_sections_show_the_scan_where_they_say(tube, ramp):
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


def test_a_gap_does_not_hide_a_narrowing_elsewhere(tube, ramp):
    nerve = tube(lambda at: 2 - 0.6 * np.exp(-(((at - 60) / 4) ** 2)))
    gapped = replace(nerve, confidence=1.0 * (abs(nerve.arc_mm - 25) > 2))
    measures = nt.measure(gapped, ramp)
    assert measures.narrowing.percent == 100
    assert measures.seen_narrowing.percent == pytest.approx(51, abs=2)
    assert "of the area lost at 60 mm; not seen from" in measures.narrowing_text


def test_a_weak_stretch_does_not_read_as_free_of_narrowing(tube, ramp):
    confidence = np.where(np.abs(tube().arc_mm - 40) < 3, 0.1, 1.0)
    text = nt.measure(tube(confidence=confidence), ramp).narrowing_text
    assert text == "not assessed from 37.2 to 42.8 mm (low confidence); none found elsewhere"


def test_every_narrowing_is_listed_with_the_worst_first(tube, ramp):
    def radius(at):
        return 2 * np.sqrt(1 - 0.4 * np.exp(-(((at - 28) / 3) ** 2)) - 0.6 * np.exp(-(((at - 62) / 3) ** 2)))

    m = nt.measure(tube(radius), ramp)
    assert [(round(one.at_mm), round(one.percent, -1)) for one in m.narrowings] == [(62, 60), (28, 40)]
    assert m.narrowing is m.narrowings[0]


@pytest.mark.parametrize(("inside", "behind", "expected"), [(30, 100, 1), (30, 20, 0.5), (200, 20, np.nan)])
def test_the_free_share_of_the_wall_is_what_fluid_touches(tube, ramp, inside, behind, expected):
    points = ramp.to_ras(np.moveaxis(np.indices(ramp.array.shape), 0, -1))
    ground = np.where(points[..., 1] > 0, 100, behind)
    scan = nt.Volume(np.where(np.hypot(points[..., 0], points[..., 1]) < 1.5, inside, ground), ramp.ijk_to_ras)
    assert nt.measure(tube(), scan).profile.free == pytest.approx(np.full(181, expected), abs=0.07, nan_ok=True)
