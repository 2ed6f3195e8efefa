"""Accuracy, time and memory of trained models on canal phantoms: python Testing/benchmarks/trained_models.py"""

import time
import tracemalloc

import numpy as np

import nerve_tracker as nt
from nerve_tracker import exemplars, measures, phantoms


def labelled(seeds, **options):
    subjects = [phantoms.canal(seed, **options) for seed in seeds]
    return [nt.Exemplar(one.volume, one.nerves[0].nerve.mask(one.volume)) for one in subjects]


def timed(name, call):
    wall, cpu = time.perf_counter(), time.process_time()
    result = call()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    tracemalloc.start()
    call()
    print(f"{name:36} {wall:5.2f} s, {cpu:5.2f} s of CPU, {tracemalloc.get_traced_memory()[1] / 1e6:4.0f} MB")
    tracemalloc.stop()
    return result


def accuracy(thin):
    """Two models of seven subjects, each tried on ten others."""
    rows, refused = [], 0
    for first in (1000, 2000):
        model = nt.train(labelled(range(first, first + 7), thin=thin))
        for seed in range(first + 7, first + 17):
            phantom = phantoms.canal(seed, thin=thin, left=seed % 2 == 1)
            volume, truth = phantom.volume, phantom.nerves[0]
            try:
                nerve = model.segment(volume, *truth.seeds)
            except nt.NoNerveError:
                refused += 1
                continue
            score = measures.compare(nerve.mask(volume), truth.nerve.mask(volume), volume)
            whole = measures.compare_centerlines(nerve, truth.nerve, voxel_mm=0.3).whole
            rows.append((whole, score.dice, score.voxels.mean, score.voxels.max))
    whole, dice, mean, worst = np.mean(rows, axis=0)
    print(f"{thin=}: {refused} refused; whole {whole:.2f}, Dice {dice:.2f}, mean {mean:.2f}, max {worst:.2f} voxels")


def speed():
    known, phantom = labelled(range(28)), phantoms.canal(99)
    small, clicks = phantom.volume, phantom.nerves[0].seeds
    padding = [(0, full - size) for full, size in zip((300, 512, 512), small.array.shape, strict=True)]
    large = nt.Volume(np.pad(small.array, padding, mode="symmetric"), small.ijk_to_ras)
    for count in (28, 14, 7):
        model = timed(f"train on {count}", lambda count=count: nt.train(known[:count]))
        timed(f"segment with {count}", lambda model=model: model.segment(small, *clicks))
    timed("segment in 512×512×300", lambda: model.segment(large, *clicks))
    timed("refuse, after trying every pose", lambda: refusal(model, small, clicks + np.array([-3, 3, 0])))
    label = phantom.nerves[0].nerve.mask(large)
    timed("train on 7 of 512×512×300", lambda: nt.train([nt.Exemplar(large, label)] * 7))


def refusal(model, volume, clicks):
    try:
        model.segment(volume, *clicks)
    except nt.NoNerveError:
        return
    raise AssertionError("clicks off the canal gave a tube")


if __name__ == "__main__":
    exemplars.warm_up()
    accuracy(thin=False)
    accuracy(thin=True)
    speed()
