"""Score the tracker on simulated scans, and measure what each departure from the thesis gains.

python Testing/benchmarks/tracker_accuracy.py thesis [--count 20] [--ground IMAGE]
python Testing/benchmarks/tracker_accuracy.py spine [--count 20]
python Testing/benchmarks/tracker_accuracy.py departures YARDSTICK     # the folder that holds score.py
"""

import argparse
import contextlib
import importlib
import io
import sys
import time
from pathlib import Path

import numpy as np

import nerve_tracker as nt
from nerve_tracker import measures, phantoms
from nerve_tracker.scene import files
from nerve_tracker.scene.scan import Scan
from nerve_tracker.tracking.settings import DEPARTURES

FIRST_SEED = 10_000  # the defaults were tuned on lower seeds only, except that these forks guided the spread of broods
COLUMNS = ["whole", "asks", "silent", "dice", "median vox", "p90 vox", "bias mm"]


def score(phantom, picked=False):
    volume, truth = phantom.volume, phantom.nerves[0]
    try:
        result = nt.track(volume, truth.seeds, [truth.pick] if picked else [])
    except nt.NoNerveError:
        return [0, 0, 0, 0, np.nan, np.nan, np.nan]
    course = measures.compare_centerlines(result.nerve, truth.nerve, truth.scored_mm)
    shape = measures.compare(result.nerve.mask(volume), truth.nerve.mask(volume), volume)
    silent = not course.whole and not result.needs_pick
    walls = [shape.voxels.median, shape.voxels.p90, course.diameter_bias_mm] if course.whole else [np.nan] * 3
    return [course.whole, result.needs_pick, silent, shape.dice, *walls]


def table(kinds, count):
    """Surface distances and bias are means over the nerves that are whole; the rest, over all."""
    print(f"| kind | {' | '.join(COLUMNS)} |\n{'|---' * (len(COLUMNS) + 1)}|")
    for name, run in kinds.items():
        means = np.nanmean(np.array([run(FIRST_SEED + n) for n in range(count)], float), axis=0)
        print(f"| {name} | {' | '.join(f'{mean:.2f}' for mean in means)} |", flush=True)


def thesis(options):
    scene = files.new_scene()
    scan = Scan(files.load_volume(scene, options.ground)) if options.ground else phantoms.lumbar_scan()
    grounds = {"blank": "blank", "Gaussian": "gaussian", "Perlin": "perlin", "anatomy": scan.volume}

    def kind(irregular, ground):
        return lambda seed: score(phantoms.thesis_nerve(seed, irregular=irregular, ground=ground))

    shapes = {"smooth": False, "irregular": True}
    table({f"{s}, {g}": kind(shapes[s], grounds[g]) for s in shapes for g in grounds}, options.count)


def spine(options):
    def kind(picked=False, **ranges):
        def run(seed):
            rng = np.random.default_rng(seed)
            drawn = {
                name: at[seed % len(at)] if isinstance(at, list) else rng.uniform(*at) for name, at in ranges.items()
            }
            return score(phantoms.spinal_root(seed, **drawn), picked)

        return run

    pinched = {"area_lost": (0.7, 1), "pinch_at": ["canal", "ganglion"]}
    kinds = {
        "healthy": kind(),
        "herniated, 30–65% lost": kind(area_lost=(0.3, 0.65)),
        "bright (neurography)": kind(bright=[True]),
        "noise 6–10%, contrast 0.6–1": kind(noise=(0.06, 0.1), contrast=(0.6, 1)),
        "0.3 × 0.3 × 0.6 mm": kind(spacing=[(0.3, 0.3, 0.6)]),
        "0.8 × 0.8 × 3 mm": kind(spacing=[(0.8, 0.8, 3)]),
        "crowded": kind(crowded=[True]),
        "crowded, with a pick": kind(True, crowded=[True]),
        "pinched, 70–100% lost": kind(**pinched),
        "pinched, with a pick": kind(True, **pinched),
        "fork": lambda seed: score(phantoms.fork(seed)),
    }
    table(kinds, options.count)


def departures(options):
    sys.path.insert(0, str(options.yardstick))
    yardstick = importlib.import_module("score")
    sets = [folder for folder in sorted((yardstick.CASES / "track").iterdir()) if folder.name != "fork"]
    variants = {"defaults": nt.Settings(), **{f"`{name}=0`": nt.Settings(**{name: 0}) for name in DEPARTURES}}
    variants["`Settings.thesis()`"] = nt.Settings.thesis()
    print("| settings | whole | Dice |\n|---|---|---|")
    for name, settings in variants.items():

        def run(case, others, clicks, settings=settings):
            start, volume = time.perf_counter(), nt.Volume(case.array, case.ijk_to_ras)
            nerve = nt.track(volume, case.seeds, settings=settings).nerve
            return nerve.centerline, nerve.radii, nerve.mask(volume), time.perf_counter() - start

        with contextlib.redirect_stdout(io.StringIO()):
            rows = yardstick.score(sets, run).values()
        whole, dice = (np.mean([row[column] for row in rows if column in row]) for column in ("whole", "dice"))
        print(f"| {name} | {whole:.2f} | {dice:.2f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("job", choices=["thesis", "spine", "departures"])
    parser.add_argument("yardstick", nargs="?", type=Path)
    parser.add_argument("--count", type=int, default=20, help="scans of each kind")
    parser.add_argument("--ground", type=Path, help="an MRI for the anatomical ground (default: the sample scan)")
    options = parser.parse_args()
    {"thesis": thesis, "spine": spine, "departures": departures}[options.job](options)
