"""Time the scene logic and the command line on the sample scan, and the panel if SLICER names a desktop Slicer.

python Testing/benchmarks/interfaces.py
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from nerve_tracker import Volume, phantoms
from nerve_tracker.scene import Tracker, files, markups
from nerve_tracker.scene.nodes import add_node
from nerve_tracker.scene.scan import add_volume
from nerve_tracker.worker import Worker

HERE = Path(__file__).resolve().parent


def seconds(function, *arguments, **options):
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


def report(what, times):
    print(f"{what:<52} median {np.median(times):.3f} s, worst {max(times):.3f} s, of {len(times)}", flush=True)


def time_logic(phantom):
    array = phantom.volume.array
    large = np.pad(array, [(0, size - now) for size, now in zip((300, 512, 512), array.shape, strict=True)])
    with Worker() as worker:
        worker.submit("nerve_tracker.tracking:warm_up").result()
        for what, values in (("sample scan", array), ("512×512×300", large)):
            scene, tracker, times = files.new_scene(), Tracker(worker), []
            scan = add_volume(scene, Volume(values, phantom.volume.ijk_to_ras), "scan")
            seeds = add_node(scene, "vtkMRMLMarkupsFiducialNode", "seeds")
            for truth in phantom.nerves * 3:
                markups.write_points(seeds, truth.seeds)
                times.append(seconds(tracker.track, scan, seeds))
            report(f"seeds to nodes, {what}, first nerve", times[:1])
            report(f"seeds to nodes, {what}, later nerves", times[1:])


def time_command():
    command = [sys.executable, "-c", "from nerve_tracker.cli import main; raise SystemExit(main())"]
    with tempfile.TemporaryDirectory() as folder:
        options = {"cwd": folder, "check": True, "stdout": subprocess.DEVNULL}
        subprocess.run([*command, "demo", "--out", "."], **options)
        command += ["track", "sample.nrrd", "--seeds", "seeds.mrk.json", "--out"]
        report("nerve-tracker track", [seconds(subprocess.run, [*command, str(n)], **options) for n in range(5)])


def time_panel(slicer_path):
    with tempfile.TemporaryDirectory() as cache:  # empty, so that the first compilation is included
        command = [
            slicer_path,
            "--no-splash",
            "--disable-settings",
            "--python-script",
            HERE / "interfaces_in_slicer.py",
        ]
        command += ["--additional-module-paths", HERE.parents[1] / "NerveTracker"]
        subprocess.run(command, env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True)


if __name__ == "__main__":
    time_logic(phantoms.lumbar_scan())
    time_command()
    if os.environ.get("SLICER"):
        time_panel(os.environ["SLICER"])
