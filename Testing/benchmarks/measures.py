"""Score `nt.measure`, from two clicks, on fresh phantoms and on folders of cases.

    python Testing/benchmarks/measures.py [--phantoms N] [--each] [FOLDER ...]

A folder holds one subfolder a case, with `image.nii.gz` and `case.json` (`seeds`, `centerline`, `radii`, `scored_mm`).
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np

import nerve_tracker as nt
from nerve_tracker import curves, phantoms
from nerve_tracker.scene import files
from nerve_tracker.scene.scan import Scan


def score(volume, seeds, truth, scored_mm, ganglion_volume=None):
    """The truth is read from the reference's radii alone, with none of the code under test."""
    nerve = nt.track(volume, seeds).nerve
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        found = nt.measure(nerve, volume)
        seconds.append(time.perf_counter() - start)
    areas = np.pi * truth.radii**2
    dips = 100 * (1 - areas / np.minimum(np.maximum.accumulate(areas), np.maximum.accumulate(areas[::-1])[::-1]))
    dip = dips.max() if dips.max() > 15 else 0
    percent = found.narrowing.percent if found.narrowing else 0
    floor = truth.centerline[dips >= dips.max() - 0.1].mean(axis=0)
    off = np.linalg.norm(found.narrowing.position - floor) if found.narrowing and dip else np.nan
    center = np.linalg.norm(found.ganglion.center - truth.centerline[areas.argmax()]) if found.ganglion else np.nan
    gaps, at = curves.nearest(truth.centerline, nerve.centerline)
    on = (gaps < 1) & (at > scored_mm[0]) & (at < scored_mm[1]) & nerve.seen
    area_errors = found.profile.area_mm2[on] / np.interp(at[on], truth.arc_mm, areas) - 1
    sized = found.ganglion and ganglion_volume
    return {
        "ganglion ok": float(center <= 3),
        "off mm": center,
        "narrowing ok": float(abs(percent - dip) <= 10 and off <= 3 if dip else percent <= 15),
        "points off": abs(percent - dip),
        "dip off mm": off,
        "reads healthy": float(dip > 0 and found.narrowing_text.startswith("none")),
        "area err %": 100 * np.abs(area_errors).mean(),
        "volume err %": 100 * abs(found.ganglion.volume_mm3 / ganglion_volume - 1) if sized else np.nan,
        "ms": 1000 * min(seconds),
    }


def folder_cases(folder):
    for path in sorted(folder.glob("*/case.json")):
        case, scene = json.loads(path.read_text()), files.new_scene()
        truth = nt.Nerve.around(np.array(case["centerline"]), case["radii"])
        scan = Scan(files.load_volume(scene, path.with_name("image.nii.gz")))
        yield scan.volume, case["seeds"], truth, case["scored_mm"]


def phantom_cases(count, least, most):
    for seed, lost in enumerate(np.linspace(least, most, count), start=int(1000 * (1 + most))):
        phantom = phantoms.spinal_root(seed, area_lost=lost)
        root = phantom.nerves[0]
        yield phantom.volume, root.seeds, root.nerve, root.scored_mm, root.ganglion.volume_mm3


def show(name, values):
    print(f"{name:24}" + "".join(f"{value:>14}" if isinstance(value, str) else f"{value:14.2f}" for value in values))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--phantoms", type=int, default=10, help="of each kind")
    parser.add_argument("--each", action="store_true", help="also print a row for each case")
    options = parser.parse_args()
    sets = {folder.name: folder_cases(folder) for folder in options.folders}
    if options.phantoms:
        kinds = {"healthy": (0, 0), "herniated": (0.3, 0.65), "pinched": (0.7, 1)}
        sets |= {f"{kind} phantoms": phantom_cases(options.phantoms, *lost) for kind, lost in kinds.items()}
    for number, (name, cases) in enumerate(sets.items()):
        rows = [score(*case) for case in cases]
        if not number:
            show("means", rows[0])
        for index, row in enumerate(rows if options.each else ()):
            show(f"  {index}", row.values())
        show(f"{name} ({len(rows)})", np.ma.masked_invalid([list(row.values()) for row in rows]).mean(0).filled(np.nan))
