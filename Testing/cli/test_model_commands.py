import csv
import json
import shutil
from contextlib import nullcontext
from pathlib import Path

import matplotlib.image
import pytest

import nerve_tracker as nt
from nerve_tracker.cli import main, track, validate

TRAIN = ["train", "table.csv", "--out", "models/canal.ntmodel"]
SEGMENT = ["segment", "new.nrrd", "--model", "models/canal.ntmodel", "--seeds", "ends.mrk.json", "--out", "out"]


@pytest.fixture(scope="module")
def canals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("canals é")
    assert main(["demo", "--canals", "--out", str(folder)]) == 0
    return folder


@pytest.fixture(autouse=True)
def here(canals, tmp_path, monkeypatch, worker):
    shutil.copytree(canals, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(track, "Worker", lambda: nullcontext(worker))
    monkeypatch.setattr(track, "_PATIENCE_SECONDS", None)


def write_table(*rows, header="case,scan,mask,segment,start"):
    Path("table.csv").write_text("\n".join([header, *rows]), "utf-8")


def test_a_trained_model_segments_a_new_scan_with_the_results_of_track(capfd):
    shutil.copy("exemplars.csv", "table.csv")
    assert main(TRAIN) == 0
    assert nt.load_model("models/canal.ntmodel").exemplar_count == 7
    assert "Training: 0%" in capfd.readouterr().err
    assert main(TRAIN) == 1 and "--overwrite" in capfd.readouterr().err

    assert main(SEGMENT) == 0
    assert {path.name for path in Path("out").iterdir()} == set(track.RESULT_FILES)
    assert json.loads(Path("out/summary.json").read_text("utf-8"))["settings"] is None
    assert not capfd.readouterr().err
    main(["compare", "out/nerves.seg.nrrd", "new.seg.nrrd", "--json"])
    assert json.loads(capfd.readouterr().out)["dice"] > 0.88


def test_validate_writes_a_table_and_a_plot_in_which_names_stay_text(capfd):
    rows = [f"{name};canal-{n}.nrrd;canal-{n}.seg.nrrd" for n, name in enumerate(("=1+1", "$\\frac$", "", "d"), 1)]
    write_table(*rows, header="Our canals\n\nCase;Image;Label file")
    assert main(["validate", "table.csv", "--out", "out"]) == 0
    table = list(csv.DictReader(Path("out/validation.csv").read_text("utf-8-sig").splitlines()))
    assert [row["Exemplar"] for row in table] == ["'=1+1", "$\\frac$", "row 6", "d"]
    assert all(bool(row["Refusal"]) != bool(row["Dice"]) for row in table)
    assert sum(float(row["Dice"] or 0) > 0.85 and float(row["Mean error (voxels)"]) < 0.5 for row in table) >= 3
    assert matplotlib.image.imread("out/validation.png").std() > 0.1
    assert "Mean of" in capfd.readouterr().out


def test_refused_exemplars_are_shown_as_such(monkeypatch, capfd):
    monkeypatch.setattr(validate, "work_on", lambda *_: [nt.Trial("", None, None, "No path.")] * 7)
    assert main(["validate", "exemplars.csv", "--out", "out"]) == 0
    said = capfd.readouterr().out
    assert said.count("Refused. No path.") == 7 and "Mean of" not in said


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("", "at least 2 exemplars"),
        ("b,canal-2.nrrd", "Row 3 of table.csv: The row has no mask"),
        ("b,canal-2.nrrd,absent.nrrd", "Row 3: There is no file"),
        ("b,canal-2.nrrd,canal-2.seg.nrrd,chorda", "has no segment 'chorda'"),
        ("b,canal-2.nrrd,canal-2.seg.nrrd,,exemplars.csv", "Row 3: Cannot read"),
    ],
)
def test_a_bad_table_gets_one_message_and_no_model(row, message, capfd):
    write_table("a,canal-1.nrrd,canal-1.seg.nrrd,canal,ends.mrk.json", row)
    assert main(TRAIN) == 1
    assert message in capfd.readouterr().err.splitlines()[-1]
    assert not Path("models").exists()


def test_no_input_is_replaced_and_a_damaged_model_is_refused(capfd):
    assert main(["train", "exemplars.csv", "--out", "canal-3.seg.nrrd", "--overwrite"]) == 1
    assert "would replace" in capfd.readouterr().err
    assert main([*SEGMENT[:3], "new.nrrd", *SEGMENT[4:]]) == 1
    assert "not a NerveTracker model" in capfd.readouterr().err and not Path("out").exists()
