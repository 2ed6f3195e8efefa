import csv
import shutil
from contextlib import nullcontext

import pytest

import nerve_tracker as nt
from nerve_tracker import phantoms
from nerve_tracker.cli import batch, main, track
from nerve_tracker.cli.batch_table import read_table
from nerve_tracker.scene import files, markups
from nerve_tracker.scene.nodes import add_node
from nerve_tracker.scene.scan import add_volume

BATCH = ["batch", "study/table.csv", "--out", "out", "--jobs", "1"]
TABLE = """case,scan,seeds,name,reference
A,Doe Jane.nrrd,left.mrk.json,L5 left,mask.nrrd
B,Roe.nrrd,fork.mrk.json,=1+1,
C,Poe John.nrrd,left.mrk.json,L5 left,
A,Doe Jane.nrrd,right.mrk.json,L5 right,line.mrk.json
A,Doe Jane.nrrd,,L4 left,
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory, spine):
    folder, scene, fork = tmp_path_factory.mktemp("study"), files.new_scene(), phantoms.fork(0)
    left, right = spine.nerves[:2]
    mask = nt.Volume(left.nerve.mask(spine.volume).view("uint8"), spine.volume.ijk_to_ras)
    for name, volume in (("Doe Jane", spine.volume), ("Roe", fork.volume), ("mask", mask)):
        files.save_node(add_volume(scene, volume, name), folder / f"{name}.nrrd")
    line = right.nerve.trimmed(*right.scored_mm).centerline[::8]
    for name, points in (("left", left.seeds), ("right", right.seeds), ("fork", fork.nerves[0].seeds), ("line", line)):
        node = add_node(scene, "vtkMRMLMarkupsFiducialNode", name)
        markups.write_points(node, points)
        files.save_node(node, folder / f"{name}.mrk.json")
    (folder / "table.csv").write_text(TABLE)
    return folder


@pytest.fixture
def here(study, tmp_path, monkeypatch, worker):
    shutil.copytree(study, tmp_path / "study")
    monkeypatch.chdir(tmp_path)
    for command in (batch, track):
        monkeypatch.setattr(command, "Worker", lambda **options: nullcontext(worker))
    return tmp_path


def cohort(here):
    return list(csv.DictReader((here / "out/cohort.csv").read_text("utf-8-sig").splitlines()))


def stamps(here):
    return {path: path.stat().st_mtime_ns for path in here.glob("out/scans/*/*")}


def test_a_cohort_goes_on_past_failures_scores_and_lists_doubt_first(here, capsys):
    assert main(BATCH) == 1
    assert "Poe John.nrrd" in capsys.readouterr().err
    left, fork, missing, right, unseeded = cohort(here)
    assert [row["Row"] for row in cohort(here)] == list("23456")
    assert float(left["Dice"]) > 0.8
    assert float(left["Area lost (%)"]) == pytest.approx(55, abs=10)
    assert (float(right["Followed (0 to 1)"]), float(right["Stray (mm)"])) == pytest.approx((1, 0), abs=0.05)
    assert (fork["Status"], fork["Nerve"]) == ("in doubt", "'=1+1")
    assert (missing["Status"], missing["Reason"]) == ("failed", "There is no file [the scan].")
    assert "no seeds" in unseeded["Reason"]
    assert "Left minus right" in (here / "out" / left["Report"]).read_text("utf-8")
    index = (here / "out/index.html").read_text("utf-8")
    assert index.index("=1+1") < index.index("no seeds") < index.index("L5 right")
    for path in (here / "out").rglob("*.*"):
        assert not any(name in f"{path.relative_to(here)}{path.read_bytes()}" for name in ("Doe Jane", "Poe John"))


def test_a_second_run_does_only_what_is_missing_and_replaces_nothing_unasked(here, capsys):
    table = here / "study/table.csv"
    table.write_text(TABLE.rpartition("A,Doe")[0])
    assert main(BATCH) == 1
    before = stamps(here)
    shutil.copy(here / "study/Doe Jane.nrrd", here / "study/Poe John.nrrd")
    (here / "out/scans/.nerve-tracker-killed").mkdir()
    assert main(BATCH) == 0
    assert before.items() < stamps(here).items()
    assert not list(here.glob("out/scans/.*"))

    before = stamps(here)
    table.write_text(table.read_text().replace("=1+1", "renamed"))
    assert main(BATCH) == 1
    assert "row 3" in capsys.readouterr().err
    assert stamps(here) == before
    assert main([*BATCH, "--overwrite"]) == 0
    assert cohort(here)[1]["Nerve"] == "renamed"
    assert len({path.parent for path, _ in stamps(here).items() - before.items()}) == 1


def test_a_retouched_segmentation_survives_a_new_row(here):
    table = here / "study/table.csv"
    table.write_text("scan,seeds\nDoe Jane.nrrd,left.mrk.json\n")
    assert main(BATCH) == 0
    (segmentation,) = here.glob("out/scans/*/nerves.seg.nrrd")
    segmentation.write_bytes(b"retouched")
    table.write_text(table.read_text() + "Doe Jane.nrrd,right.mrk.json\n")
    assert main(BATCH) == 1
    assert segmentation.read_bytes() == b"retouched"


@pytest.mark.parametrize("identify", [[], ["--identify"]])
def test_track_writes_the_report_and_names_the_scan_only_if_asked(here, identify):
    assert main(["track", "study/Doe Jane.nrrd", "--seeds", "study/left.mrk.json", "--out", "out", *identify]) == 0
    for name in ("report.html", "measures.csv"):
        text = (here / "out" / name).read_text("utf-8")
        assert "of the area lost" in text
        assert ("Doe Jane" in text) == bool(identify)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("scan,seeds,name\nd/é.nrrd,a.fcsv,L5 é\n", "utf-8"),
        ("Study, 2027\r\n\r\nNerve ;SCAN;Notes;Seeds file;\r\nL5 é;d\\é.nrrd;x, y;a.fcsv;\r\n;;;;\r\n", "cp1252"),
        ("Image\tMarkups\tName\r d/é.nrrd \ta.fcsv\tL5 é\r# end\r", "utf-16"),
        ('sep=,\n"scan", "seeds", "name"\n"d/é.nrrd", a.fcsv, "L5 é"\nscan,seeds,name\n', "utf-8-sig"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    (tmp_path / "t.csv").write_bytes(text.encode(encoding))
    (case,) = read_table(tmp_path / "t.csv")
    assert (case.name, case.fault) == ("L5 é", "")
    assert case.files == {"scan": tmp_path / "d/é.nrrd", "seeds": tmp_path / "a.fcsv"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a.nrrd,a.fcsv\n", "no header"),
        ("", "no header"),
        ("scan,seeds\n", "no rows"),
        ("scan,image,seeds\na,b,c\n", "two columns"),
        ('scan,seeds,name\na,b,"L5\nc,d,L4\n', "quote"),
        ("PK\3\4\0\0\0\1\0", "CSV UTF-8"),
    ],
)
def test_an_unusable_table_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(nt.InputError, match=cause):
        read_table(tmp_path / "t.csv")
