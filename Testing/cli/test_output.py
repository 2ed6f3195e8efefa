"""Results appear whole or not at all."""

import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import nerve_tracker as nt
from nerve_tracker import phantoms
from nerve_tracker.cli.output import OutputFolder
from nerve_tracker.scene import Tracker, files, markups
from nerve_tracker.scene.nodes import add_node
from nerve_tracker.scene.scan import add_volume

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")
SLOW_WRITER = """
import sys, time
from pathlib import Path
from nerve_tracker import cli
from nerve_tracker.cli import output, train

def write(options):
    with output.OutputFolder(options.out, ["a", "b"], True).writing() as staging:
        (staging / "a").write_text("new")
        print("writing \\u795e", flush=True)
        time.sleep(60)

train.run = write
cli.run()
"""


def contents(folder):
    return {path.name: path.is_file() and path.read_text() for path in folder.iterdir()}


@pytest.mark.parametrize("mishap", [KeyboardInterrupt(), PermissionError(errno.EACCES, "Open in a spreadsheet")])
@pytest.mark.parametrize("failing", range(5))
def test_a_failure_while_results_are_replaced_puts_the_earlier_ones_back(tmp_path, monkeypatch, mishap, failing):
    for name in "ab":
        (tmp_path / name).write_text("earlier")
    moves, replace = iter(range(99)), Path.replace

    def move(source, destination):
        if next(moves) == failing:
            raise mishap
        replace(source, destination)

    monkeypatch.setattr(Path, "replace", move)
    with pytest.raises(type(mishap)), OutputFolder(tmp_path, "acb", True).writing() as staging:
        for name in "abc":
            (staging / name).write_text("new")
    assert contents(tmp_path) == {"a": "earlier", "b": "earlier"}


@posix
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 130), ("SIGKILL", -9)])
def test_a_process_that_is_ended_leaves_the_earlier_results(tmp_path, name, status):
    (tmp_path / "a").write_text("earlier")
    with subprocess.Popen(
        [sys.executable, "-c", SLOW_WRITER, "train", "table.csv", "--out", tmp_path],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    ) as process:
        assert process.stdout.readline().startswith(b"writing")
        process.send_signal(getattr(signal, name))
        assert process.stderr.read() == (b"" if name == "SIGKILL" else b"nerve-tracker: Interrupted.\n")
    assert process.returncode == status
    left = contents(tmp_path)
    assert {key: left[key] for key in left if name != "SIGKILL" or not key.startswith(".")} == {"a": "earlier"}


def test_ctrl_c_waits_for_an_import_to_end(tmp_path):
    (tmp_path / "fragile.py").write_text("import signal\nsignal.raise_signal(signal.SIGINT)\nprint('imported')\n")
    script = SLOW_WRITER.replace("time.sleep(60)", "import fragile; [time.sleep(0.01) for _ in range(2000)]")
    command = [sys.executable, "-c", script, "train", "table.csv", "--out", "out"]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert (process.returncode, process.stdout.split()[-1]) == (130, b"imported")


@posix
def test_no_writer_passes_off_a_file_that_did_not_fit(tmp_path, worker):
    import resource

    phantom, scene = phantoms.fork(0), files.new_scene()
    scan, seeds = add_volume(scene, phantom.volume, "scan"), add_node(scene, "vtkMRMLMarkupsFiducialNode", "seeds")
    markups.write_points(seeds, phantom.nerves[0].seeds)
    out = Tracker(worker).track(scan, seeds)
    nodes = {"a.nrrd": scan, "a.seg.nrrd": out.segmentationNode, "a.vtk": out.modelNode, "a.mrk.json": out.curveNode}
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    for name, node in (nodes | {"a.mrb": scene}).items():
        save = files.save_scene if node is scene else files.save_node
        save(node, tmp_path / name)
        for share in (0.5, 0.95):
            room = int(share * (tmp_path / name).stat().st_size)
            with pytest.raises(nt.NerveTrackerError, match="disk full"):
                resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
                try:
                    save(node, tmp_path / f"{share}{name}")
                finally:
                    resource.setrlimit(resource.RLIMIT_FSIZE, limits)
