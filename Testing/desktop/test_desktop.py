"""Runs each function of in_slicer.py in the real application, on a copy of only the files that CMake lists."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from nerve_tracker import Volume, phantoms
from nerve_tracker.cli import main

SCRIPT = Path(__file__).with_name("in_slicer.py")
MODULE = Path(__file__).parents[2] / "NerveTracker"

pytestmark = pytest.mark.skipif(not os.environ.get("SLICER"), reason="SLICER does not name a desktop Slicer")


@pytest.fixture(scope="module")
def inputs(tmp_path_factory, write_study, write_dicom, routine):
    """A DICOM study in tilted slabs, one in parallel slabs, and what the command writes of the first."""
    folder, root = tmp_path_factory.mktemp("inputs"), routine.nerves[0]
    write_study(folder / "tilted", PatientID="1")
    scan = phantoms.spinal_root(0, oblique=False, spacing=(0.5, 0.5, 2)).volume
    for first in (0, 15, 30):
        slab = Volume(scan.array[first : first + 13], scan.ijk_to_ras + np.outer([0, 0, 2 * first, 0], [0, 0, 0, 1]))
        tags = {"SeriesInstanceUID": "1.3.1", "StudyInstanceUID": "1.3", "PatientID": "2", "SliceThickness": 1.8}
        write_dicom(slab, folder / f"parallel/{first}", **tags)
    points = [{"position": point.tolist()} for point in (*root.seeds, root.pick)]
    seeds = folder / "seeds.mrk.json"
    seeds.write_text(
        json.dumps({"markups": [{"type": "Fiducial", "coordinateSystem": "RAS", "controlPoints": points}]})
    )
    assert main(["track", str(folder / "tilted"), "--seeds", str(seeds), "--out", str(folder / "out")]) == 0
    return folder


@pytest.fixture(scope="module")
def failures(tmp_path_factory, inputs):
    folder = tmp_path_factory.mktemp("extension é")
    for name in re.findall(r"^  (\S+\.\w+)$", (MODULE / "CMakeLists.txt").read_text("utf-8"), re.M):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(MODULE / name, folder / name)
    report = folder / "report.json"
    command = [os.environ["SLICER"], "--no-splash", "--disable-settings", "--ignore-slicerrc"]
    command += ["--additional-module-paths", folder, "--python-script", SCRIPT]
    process = subprocess.run(
        command, env=os.environ | {"REPORT": str(report), "INPUTS": str(inputs)}, capture_output=True, timeout=900
    )
    assert process.returncode == 0 and report.exists(), (process.stdout + process.stderr).decode(errors="replace")
    return json.loads(report.read_text("utf-8"))


@pytest.mark.parametrize("name", re.findall(r"^def check_(\w+)", SCRIPT.read_text("utf-8"), re.M))
def test_in_slicer(failures, name):
    assert not failures[name], failures[name]
