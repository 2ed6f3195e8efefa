"""Runs each function of in_slicer.py in the real application, on a copy of only the files that CMake lists."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).with_name("in_slicer.py")
MODULE = Path(__file__).parents[2] / "NerveTracker"

pytestmark = pytest.mark.skipif(not os.environ.get("SLICER"), reason="SLICER does not name a desktop Slicer")


@pytest.fixture(scope="module")
def failures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("extension é")
    for name in re.findall(r"^  (\S+\.\w+)$", (MODULE / "CMakeLists.txt").read_text("utf-8"), re.M):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(MODULE / name, folder / name)
    report = folder / "report.json"
    command = [os.environ["SLICER"], "--no-splash", "--disable-settings", "--ignore-slicerrc"]
    command += ["--additional-module-paths", folder, "--python-script", SCRIPT]
    process = subprocess.run(command, env=os.environ | {"REPORT": str(report)}, capture_output=True, timeout=900)
    assert process.returncode == 0 and report.exists(), (process.stdout + process.stderr).decode(errors="replace")
    return json.loads(report.read_text("utf-8"))


@pytest.mark.parametrize("name", re.findall(r"^def check_(\w+)", SCRIPT.read_text("utf-8"), re.M))
def test_in_slicer(failures, name):
    assert not failures[name], failures[name]
