"""Registration and tracking on simulated routine studies and, given a patient's folder and clicks, the command."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import nerve_tracker as nt
from nerve_tracker import measures, phantoms
from nerve_tracker.volume import apply_affine


def timed(function, *arguments):
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start


def simulated(count):
    errors, registering, tracking, whole = [], [], [], []
    for seed in range(100, 100 + count):
        phantom = phantoms.lumbar_study(seed, gap_mm=seed % 3 * 3, moved_mm=seed % 11)
        study, seconds = timed(nt.Study, phantom.series)
        registering.append(seconds)
        points = np.concatenate([(root.seeds[0], root.pick) for root in phantom.nerves])
        error = study.to_reference["sagittal T1"] @ np.linalg.inv(phantom.to_reference["sagittal T1"])
        errors.append(np.linalg.norm(apply_affine(error, points) - points, axis=1).max())
        for root in phantom.nerves:
            try:
                result, seconds = timed(nt.track, study, root.seeds, [root.pick])
            except nt.NerveTrackerError:
                whole.append(False)
                continue
            tracking.append(seconds)
            whole.append(measures.compare_centerlines(result.nerve, root.nerve, root.scored_mm).whole)
    print(f"Registration, worst point of the roots: median {np.median(errors):.2f} mm, at most {max(errors):.2f} mm")
    print(f"Median seconds: {np.median(registering):.2f} a series, {np.median(tracking):.3f} a root")
    print(f"Whole, with a pick: {sum(whole)} of {len(whole)}")


def command(folder, seeds):
    with tempfile.TemporaryDirectory() as out:
        line = [Path(sys.executable).with_stem("nerve-tracker"), "track", folder, "--seeds", seeds, "--out", out]
        seconds = [timed(subprocess.check_output, [*line, "--overwrite"])[1] for _ in range(9)]
    print(f"The command: median {np.median(seconds):.1f} s, from {min(seconds):.1f} to {max(seconds):.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--patient", nargs=2, metavar=("FOLDER", "SEEDS"))
    options = parser.parse_args()
    nt.tracking.warm_up()
    simulated(options.count)
    if options.patient:
        command(*options.patient)
