import csv
import json
import zipfile

import numpy as np
import pytest

from nerve_tracker import curves
from nerve_tracker.cli import main
from nerve_tracker.scene import nerves_in
from nerve_tracker.scene.studies import study_of


@pytest.fixture
def folder(write_study, routine, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    points = [{"position": point.tolist()} for point in (*routine.nerves[0].seeds, routine.nerves[0].pick)]
    markup = {"type": "Fiducial", "coordinateSystem": "RAS", "controlPoints": points}
    (tmp_path / "seeds.mrk.json").write_text(json.dumps({"markups": [markup]}))
    write_study(tmp_path / "patient", SeriesDescription="Doe's T2")
    return tmp_path


def test_track_takes_a_patients_folder_and_copies_no_tag(folder, routine, reopen, capfd):
    assert main(["track", "patient", "--seeds", "seeds.mrk.json", "--out", "out"]) == 0
    assert "in 3 slabs  axial T2: the reference" in capfd.readouterr().out
    summary = json.loads((folder / "out/summary.json").read_text())
    assert summary["between_slabs_mm"] > 2 and summary["series"]["sagittal T2"].startswith("aligned by 4.")
    (nerve,) = nerves_in(scene := reopen(folder / "out/scene.mrb"))
    assert [len(one.slabs) for one in study_of(nerve.node("volume")).series] == [3, 1] and not nerve.retouched
    assert np.median(curves.nearest(routine.nerves[0].nerve.centerline, nerve.result.nerve.centerline)[0]) < 0.5
    with zipfile.ZipFile(folder / "out/scene.mrb") as bundle:
        assert not any(b"Doe's" in bundle.read(name) or "Doe" in name for name in bundle.namelist())
    scene.Clear(True)


def test_series_may_be_named_in_turn(folder):
    assert main(["track", "patient", "--series", "2", "--seeds", "seeds.mrk.json", "--out", "out"]) == 0
    assert list(json.loads((folder / "out/summary.json").read_text())["series"]) == ["axial T2"]
    assert main(["track", "patient", "--series", "2", "--series", "8", "--seeds", "seeds.mrk.json", "--out", "b"]) == 1


def test_a_batch_takes_studies_and_keeps_names_out_of_its_refusals(folder, write_study):
    for name in ("Doe", "Roe"):
        write_study(folder / "mixed" / name, PatientName=name)
    (folder / "table.csv").write_text("scan,seeds\npatient,seeds.mrk.json\nmixed,seeds.mrk.json\n")
    assert main(["batch", "table.csv", "--out", "out"]) == 1
    text = (folder / "out/cohort.csv").read_text("utf-8-sig")
    done, refused = csv.DictReader(text.splitlines())
    assert float(done["Length (mm)"]) > 80 and "sagittal T2: aligned" in done["Series"]
    assert "2 patients" in refused["Reason"] and "Roe" not in text
