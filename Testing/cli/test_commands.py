import csv
import errno
import json
import shutil
import subprocess
import sys
from contextlib import nullcontext
from unittest import mock

import numpy as np
import pytest
from PIL import Image

import nerve_tracker as nt
from nerve_tracker import cli, phantoms
from nerve_tracker.cli import batch, main, results, track
from nerve_tracker.measures import compare
from nerve_tracker.scene import files, markups, nerves_in
from nerve_tracker.scene.nodes import add_node, nodes_of
from nerve_tracker.scene.scan import add_volume

TRACK = ["track", "sample.nrrd", "--seeds", "seeds.mrk.json", "--out", "new/out"]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The demo, run as a user runs it: in a process of its own, in a folder where it has run before."""
    folder = tmp_path_factory.mktemp("scans é")
    (folder / "nerve-tracker-demo").mkdir()
    command = [sys.executable, "-c", "from nerve_tracker.cli import run; run()", "demo"]
    return folder / "nerve-tracker-demo-2", subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.fixture(autouse=True)
def here(demo, tmp_path, monkeypatch, worker):
    """A folder with the demo's inputs. Commands share one worker, which saves each a second."""
    for name in ("sample.nrrd", "seeds.mrk.json", "reference.nrrd"):
        shutil.copy(demo[0] / name, tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(track, "Worker", lambda: nullcontext(worker))
    monkeypatch.setattr(track, "_PATIENCE_SECONDS", None)
    return tmp_path


def save_volume(volume, path):
    scene = files.new_scene()
    files.save_node(add_volume(scene, volume, "scan"), path)


def save_points(points, path, class_name="vtkMRMLMarkupsFiducialNode"):
    scene = files.new_scene()
    node = add_node(scene, class_name, "points")
    markups.write_points(node, np.array(points))
    files.save_node(node, path)


def summary(folder):
    return json.loads((folder / "summary.json").read_text("utf-8"))


def test_the_demo_quietly_writes_a_good_nerve_into_a_new_folder(demo, capfd):
    folder, process = demo
    assert process.returncode == 0
    assert all("Compiling" in line for line in process.stderr.splitlines())
    assert "L5 left" in process.stdout
    assert main(["compare", str(folder / "nerves.seg.nrrd"), "reference.nrrd", "--json"]) == 0
    assert json.loads(capfd.readouterr().out)["dice"] > 0.8


def test_the_scene_opens_ready_to_view_and_the_picture_shows_the_nerve(demo, reopen):
    scene = reopen(demo[0] / "scene.mrb")
    (nerve,) = nerves_in(scene)
    shown = {node.GetBackgroundVolumeID() for node in nodes_of(scene, "vtkMRMLSliceCompositeNode")}
    assert shown == {nerve.node("volume").GetID()}
    normals = [node.GetSliceToRAS() for node in nodes_of(scene, "vtkMRMLSliceNode")]
    assert [np.argmax([abs(normal.GetElement(row, 2)) for row in range(3)]) for normal in normals] == [2, 1, 0]
    pixels = np.asarray(Image.open(demo[0] / "preview.png")) / 255
    assert (np.abs(pixels - nerve.color).max(axis=-1) < 0.05).sum() > 500


@pytest.mark.parametrize(
    ("image", "seeds", "kind"),
    [("a é.nii.gz", "a.fcsv", "Fiducial"), ("a.mha", "a.mrk.json", "Line"), ("a.nii", "a.mrk.json", "Curve")],
)
def test_each_format_gives_the_same_nerve(here, demo, spine, capfd, image, seeds, kind):
    save_volume(spine.volume, here / image)
    if seeds.endswith("fcsv"):
        rows = [f"{n},{-r},{-a},{s},0,0,0,1,1,1,0,F,," for n, (r, a, s) in enumerate(spine.nerves[0].seeds)]
        (here / seeds).write_text(
            "\n".join(["# Markups fiducial file version = 5.0", "# CoordinateSystem = LPS", *rows, ""])
        )
    else:
        save_points(spine.nerves[0].seeds, here / seeds, f"vtkMRMLMarkups{kind}Node")
    assert main(["track", image, "--seeds", seeds, "--name", "../$x^ <b>", "--out", "out"]) == 0
    assert not capfd.readouterr().err
    assert sorted(path.name for path in (here / "out").iterdir()) == sorted(track.RESULT_FILES)
    assert summary(here / "out")["name"] == "../$x^ <b>"
    main(["compare", "out/nerves.seg.nrrd", str(demo[0] / "nerves.seg.nrrd"), "--segment", "../$X^ <b>", "--json"])
    assert json.loads(capfd.readouterr().out)["dice"] > 0.95


def test_contact_with_a_mask_is_measured_by_track_and_batch(here, spine, worker, capfd):
    place, grid = spine.nerves[0].narrowing.position, spine.volume
    points = grid.to_ras(np.moveaxis(np.indices(grid.array.shape), 0, -1))
    disc = np.linalg.norm(points - place - [0, 5, 0], axis=-1) < 4.5
    save_volume(nt.Volume(disc.astype(np.uint8), grid.ijk_to_ras), here / "Doe disc.nrrd")
    assert (
        main(["track", "sample.nrrd", "--seeds", "seeds.mrk.json", "--contact", "Doe disc.nrrd", "--out", "out"]) == 0
    )
    facts = summary(here / "out")
    assert facts["contact"]["distance_mm"] < 0.5 and 2 < facts["contact"]["length_mm"] < 10
    assert "Contact over" in capfd.readouterr().out and "Doe disc" not in (here / "out/report.html").read_text("utf-8")
    assert facts["narrowings"][0]["percent_range"][0] < 55 < facts["narrowings"][0]["percent_range"][1]

    (here / "table.csv").write_text("scan,seeds,Contact\nsample.nrrd,seeds.mrk.json,Doe disc.nrrd\n", "utf-8")
    with mock.patch.object(batch, "Worker", lambda **options: nullcontext(worker)):
        assert main(["batch", "table.csv", "--out", "cohort"]) == 0
    (row,) = csv.DictReader((here / "cohort/cohort.csv").read_text("utf-8-sig").splitlines())
    assert float(row["Contact with the other segment (mm)"]) == facts["contact"]["length_mm"]


def test_a_dicom_series_gives_the_same_nerve_through_track_and_batch(here, demo, spine, write_dicom, worker, capfd):
    scan = nt.Volume(np.rint(spine.volume.array * (3e4 / np.abs(spine.volume.array).max())), spine.volume.ijk_to_ras)
    first = write_dicom(scan, here / "Doe é")[0]
    write_dicom(nt.Volume(scan.array[:3], scan.ijk_to_ras), here / "Doe é", 1)
    command = ["track", "Doe é", "--seeds", "seeds.mrk.json", "--out", "out"]
    assert main(command) == 1
    assert "2 series" in capfd.readouterr().err
    assert main([*command, "--series", "3"]) == 0
    assert not capfd.readouterr().err
    main(["compare", "out/nerves.seg.nrrd", str(demo[0] / "nerves.seg.nrrd"), "--json"])
    assert json.loads(capfd.readouterr().out)["dice"] > 0.9

    (here / "table.csv").write_text(f"scan,seeds\n{first},seeds.mrk.json\nDoe é,seeds.mrk.json\n", "utf-8")
    with mock.patch.object(batch, "Worker", lambda **options: nullcontext(worker)):
        assert main(["batch", "table.csv", "--out", "cohort", "--jobs", "1"]) == 1
    table = (here / "cohort/cohort.csv").read_text("utf-8")
    assert "2 series" in table and "Doe" not in table and "IM3" not in table
    capfd.readouterr()
    main(["compare", "out/nerves.seg.nrrd", str(next(here.glob("cohort/scans/*/*.seg.nrrd"))), "--json"])
    assert json.loads(capfd.readouterr().out)["dice"] > 0.99


def test_doubt_is_reported_and_a_pick_settles_it(here, capfd):
    fork = phantoms.fork(0)
    save_volume(fork.volume, here / "sample.nrrd")
    save_points(fork.nerves[0].seeds, here / "seeds.mrk.json")
    save_points([fork.nerves[1].pick], here / "picks.mrk.json")
    assert main(TRACK) == 0
    assert "a rival tract parts" in capfd.readouterr().out
    assert summary(here / "new/out")["needs_pick"]
    assert main([*TRACK, "--picks", "picks.mrk.json", "--overwrite"]) == 0
    assert "DOUBT" not in capfd.readouterr().out
    assert not summary(here / "new/out")["needs_pick"]


def test_a_region_and_settings_reach_the_tracker(here, spine):
    scene = files.new_scene()
    roi = add_node(scene, "vtkMRMLMarkupsROINode", "region")
    markups.write_box(roi, spine.nerves[0].seeds)
    files.save_node(roi, here / "roi.mrk.json")
    assert main([*TRACK, "--region", "roi.mrk.json", "--max-gap-mm", "2"]) == 0
    assert "region edge" in summary(here / "new/out")["stop_reasons"]
    assert summary(here / "new/out")["settings"]["max_gap_mm"] == 2


def cut_short(path, volume):
    save_volume(volume, path)
    path.write_bytes(path.read_bytes()[:-400_000])


def save_vectors(path, volume):
    header = (
        "NRRD0004\ntype: uchar\ndimension: 4\nsizes: 3 9 9 9\nkinds: vector domain domain domain\nencoding: raw\n\n"
    )
    path.write_bytes(header.encode() + bytes(range(243)) * 9)


@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        ("none.nrrd", lambda path, volume: None, "no file"),
        ("text.nrrd", lambda path, volume: path.write_text("hello"), "Cannot read"),
        ("cut.nii.gz", cut_short, "cut short"),
        ("cut.nii", cut_short, "cut short"),
        ("cut.nrrd", cut_short, "Cannot read"),
        ("cut.mha", cut_short, "Cannot read"),
        ("vectors.nrrd", save_vectors, "one value a voxel"),
        ("even.nrrd", lambda path, volume: save_volume(nt.Volume(volume.array * 0, volume.ijk_to_ras), path), ""),
        ("text.mrk.json", lambda path, volume: path.write_text("{"), "Cannot read"),
        ("other.mrk.json", lambda path, volume: path.write_text("[1]"), "Cannot read"),
        ("one.mrk.json", lambda path, volume: save_points([(0, 0, 0)], path), "two seeds"),
        ("far.mrk.json", lambda path, volume: save_points([(900, 0, 0), (905, 0, 0)], path), "outside"),
    ],
)
def test_bad_input_gives_one_message_and_writes_nothing(here, spine, capfd, name, write, cause):
    write(here / name, spine.volume)
    before = set(here.iterdir())
    replaced = "seeds.mrk.json" if name.endswith("json") else "sample.nrrd"
    assert main([name if word == replaced else word for word in TRACK]) == 1
    out, err = capfd.readouterr()
    assert (out, len(err.splitlines())) == ("", 1)
    assert cause in err
    assert set(here.iterdir()) == before


def test_earlier_results_are_replaced_only_when_asked_and_inputs_never(here, capfd):
    (here / "new/out").mkdir(parents=True)
    (here / "new/out/tube.vtk").write_text("earlier")
    assert main(TRACK) == 1
    assert "--overwrite" in capfd.readouterr().err
    assert (here / "new/out/tube.vtk").read_text() == "earlier"

    seeds = shutil.copy("seeds.mrk.json", "centerline.mrk.json")
    assert main(["track", "sample.nrrd", "--seeds", seeds, "--out", ".", "--overwrite"]) == 1
    assert (here / seeds).read_bytes() == (here / "seeds.mrk.json").read_bytes()


@pytest.mark.parametrize(("mishap", "status"), [(KeyboardInterrupt(), 130), (OSError(errno.ENOSPC, "No space"), 1)])
def test_an_interrupted_write_leaves_nothing(here, monkeypatch, mishap, status):
    def fail(*arguments):
        raise mishap

    monkeypatch.setattr(results, "save_preview", fail)
    before = set(here.iterdir())
    assert main(TRACK) == status
    assert set(here.iterdir()) == before


def test_compare_matches_the_library_whatever_the_grids_direction(here, spine, capfd):
    volume, mask = spine.volume, spine.nerves[0].nerve.mask(spine.volume)
    moved = np.roll(mask, 2, axis=2)
    turned = volume.ijk_to_ras[:, [1, 0, 2, 3]]
    save_volume(nt.Volume(moved.swapaxes(1, 2).astype("uint8") * 3, turned), here / "moved.nii.gz")
    assert main(["compare", "moved.nii.gz", "reference.nrrd", "--segment", "3", "--json"]) == 0
    score, expected = json.loads(capfd.readouterr().out), compare(moved, mask, volume)
    assert (score["dice"], score["mm"]["mean"]) == pytest.approx((expected.dice, expected.mm.mean), abs=1e-3)

    assert main(["compare", "moved.nii.gz", "reference.nrrd", "--segment", "L1"]) == 1
    assert "Choose one of" in capfd.readouterr().err


def test_without_the_extra_the_command_says_what_to_install(monkeypatch, capfd):
    monkeypatch.setitem(sys.modules, "slicer_core", None)
    assert main(TRACK) == 1
    assert cli.INSTALL in capfd.readouterr().err
