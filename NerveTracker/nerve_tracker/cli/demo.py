"""`nerve-tracker demo`."""

from argparse import Namespace
from itertools import count
from pathlib import Path

from .output import OutputFolder, quiet
from .track import RESULT_FILES, wait_for, warming_worker

_SCAN, _SEEDS, _REFERENCE = "sample.nrrd", "seeds.mrk.json", "reference.nrrd"


def run(options: Namespace) -> None:
    fresh = (Path("nerve-tracker-demo" + (f"-{n}" if n > 1 else "")) for n in count(1))
    path = options.out or next(path for path in fresh if not path.exists())
    if options.canals:
        from .canals import write_canals

        return write_canals(path, options.overwrite)
    folder = OutputFolder(path, (*RESULT_FILES, _SCAN, _SEEDS, _REFERENCE), options.overwrite)
    with warming_worker() as (worker, warm_up):
        from ..phantoms import lumbar_scan
        from ..scene import Tracker, files, markups
        from ..scene.nodes import add_node, remove_node
        from ..scene.scan import add_volume
        from ..volume import Volume
        from . import results

        phantom, scene = lumbar_scan(), files.new_scene()
        truth, volume = phantom.nerves[0], phantom.volume
        scan, seeds = add_volume(scene, volume, "Sample scan"), add_node(scene, "vtkMRMLMarkupsFiducialNode", "seeds")
        reference = add_volume(scene, Volume(truth.nerve.mask(volume).view("uint8"), volume.ijk_to_ras), "reference")
        markups.write_clicks(seeds, truth.seeds)
        wait_for(warm_up)
        output = Tracker(worker).track(scan, seeds, name=truth.name)
    with folder.writing() as staging, quiet():
        for node, name in ((scan, _SCAN), (seeds, _SEEDS), (reference, _REFERENCE)):
            files.save_node(node, staging / name)
        remove_node(seeds)
        remove_node(reference)
        facts = results.write(output, staging)
    print(results.describe(facts, path))
