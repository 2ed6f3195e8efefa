"""A long sitting leaves nothing behind."""

import gc
import tracemalloc

from nerve_tracker import phantoms
from nerve_tracker.scene.scan import add_volume


def test_two_hundred_nerves_leak_no_nodes_or_memory(scene, tracker, points, census, monkeypatch):
    phantom = phantoms.fork(0)
    scan, seeds = add_volume(scene, phantom.volume, "scan"), points(phantom.nerves[0].seeds)
    submit, jobs = tracker.submit, []

    def once(*arguments):  # the same answer each time keeps this quick
        jobs[:] = jobs or [submit(*arguments)]
        return jobs[0]

    def trace(count):
        for _ in range(count):
            tracker.track(scan, seeds).sceneNerve.remove()
        gc.collect()
        return census(), tracemalloc.get_traced_memory()[0]

    monkeypatch.setattr(tracker, "submit", once)
    nodes, _ = trace(180)
    tracemalloc.start()
    try:
        (_, before), (nodes_after, after) = trace(2), trace(18)
    finally:
        tracemalloc.stop()
    assert nodes_after == nodes == trace(0)[0]
    assert after - before < 18 * 5_000
