"""Time `nerve-tracker batch` on copies of small phantoms, and watch the memory of its largest process.

    python Testing/benchmarks/batch.py [SCANS]

Linux only, for the memory. Run the tracker once first, so that it is compiled.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from nerve_tracker import phantoms
from nerve_tracker.scene import files, markups
from nerve_tracker.scene.nodes import add_node
from nerve_tracker.scene.scan import add_volume

KINDS = 5


def write_study(folder, count):
    for seed in range(KINDS):
        phantom, scene = phantoms.spinal_root(seed, area_lost=0.5 * (seed % 2)), files.new_scene()
        seeds = add_node(scene, "vtkMRMLMarkupsFiducialNode", "seeds")
        markups.write_points(seeds, phantom.nerves[0].seeds)
        files.save_node(seeds, folder / f"{seed}.mrk.json")
        files.save_node(add_volume(scene, phantom.volume, "scan"), folder / f"{seed}.nrrd")
    for n in range(KINDS, count):
        os.link(folder / f"{n % KINDS}.nrrd", folder / f"{n}.nrrd")
    rows = (f"{n}.nrrd,{n % KINDS}.mrk.json,L5\n" for n in range(count))
    (folder / "table.csv").write_text("scan,seeds,name\n" + "".join(rows))


def memories_mb(pid):
    """Of a process and its children."""
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    status = "".join(Path(f"/proc/{each}/status").read_text() for each in (pid, *children))
    return [int(line.split()[1]) / 1024 for line in status.splitlines() if line.startswith("VmRSS")]


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    with tempfile.TemporaryDirectory() as folder:
        write_study(Path(folder), count)
        command = [Path(sys.executable).with_name("nerve-tracker"), "batch", "table.csv", "--out", "out"]
        start = time.perf_counter()
        with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
            for done, _ in enumerate(process.stderr, start=1):
                if done < count - 1 and done % max(count // 10, 1) == 0:
                    print(f"{done} scans: {time.perf_counter() - start:.1f} s, {max(memories_mb(process.pid)):.0f} MB")
        print(f"{count} scans: {time.perf_counter() - start:.1f} s, status {process.returncode}")
