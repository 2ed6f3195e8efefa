"""Time the library on fresh spine phantoms, on an otherwise idle machine.

python Testing/benchmarks/tracker_speed.py
"""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc

import numpy as np

import nerve_tracker as nt
from nerve_tracker import phantoms
from nerve_tracker.compiled.sampling import BATCH
from nerve_tracker.compiled.threads import Team
from nerve_tracker.evidence.root_map import RootMap
from nerve_tracker.tracking.search.sampler import Search
from nerve_tracker.tracking.search.start import fit_at


def seconds(work, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return np.median(times)


def to_mask(volume, truth, picked=False, **settings):
    volume = nt.Volume(volume.array, volume.ijk_to_ras)
    nt.track(volume, truth.seeds, [truth.pick] if picked else [], settings=nt.Settings(**settings)).nerve.mask(volume)


def show(name, cases, repeats=3, **options):
    times = [seconds(lambda case=case: to_mask(*case, **options), repeats) for case in cases]
    print(f"{name:44} mean {np.mean(times):.3f} s, slowest {max(times):.3f} s", flush=True)


def in_large_scan(volume, truth):
    """The same nerve, with the scan's voxels at the corner of 512 × 512 × 300 and zeros elsewhere."""
    padding = [(0, size - own) for size, own in zip((300, 512, 512), volume.array.shape, strict=True)]
    return nt.Volume(np.pad(volume.array, padding), volume.ijk_to_ras), truth


def roots(count, **options):
    return [(p.volume, p.nerves[0]) for p in (phantoms.spinal_root(20_000 + n, **options) for n in range(count))]


if __name__ == "__main__":
    nt.tracking.warm_up()
    usual, hard = roots(8), roots(4, crowded=True) + roots(4, area_lost=0.95)
    show("array to mask", usual)
    show("  on one thread", usual, threads=1)
    show("  crowded or pinched", hard)
    show("  with a pick, crowded or pinched", hard, picked=True)
    show("  on 0.3 × 0.3 × 0.6 mm voxels", roots(3, spacing=(0.3, 0.3, 0.6)))
    large = [in_large_scan(*case) for case in usual]
    show("  in 512 × 512 × 300", large)
    tracemalloc.start()
    to_mask(*large[0])
    print(f"  its peak memory, with the mask: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
    tracemalloc.stop()
    show("100,000 particles a step", usual[:4], 1, particles=100_000)
    show("  on one thread", usual[:4], 1, particles=100_000, threads=1)

    volume, truth = usual[0]
    with Team(1) as team:  # of so few particles at each click none is rejected early
        search = Search(volume, truth.seeds, nt.Settings(), None, team, RootMap())
        tip = fit_at(search, *truth.seeds)[:1].repeat(20_000)
        tip["leg"], tip["bend_sigma"] = 2.4, 0.2
        rate = 200_000 * BATCH / seconds(lambda: search.children(tip, 200_000, 0))
    print(f"likelihood samples a second a core: {rate / 1e6:.0f} million, {BATCH} a particle")

    with tempfile.TemporaryDirectory() as cache:
        start = [sys.executable, "-c", "import nerve_tracker as nt; nt.tracking.warm_up()"]
        for name in ("first start, compiling", "later start"):
            took = seconds(lambda: subprocess.run(start, env={**os.environ, "NUMBA_CACHE_DIR": cache}, check=True), 1)
            print(f"{name:44} {took:.1f} s")
