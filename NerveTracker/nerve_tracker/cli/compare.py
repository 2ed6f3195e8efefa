"""`nerve-tracker compare`."""

import json
from argparse import Namespace
from dataclasses import asdict, astuple

from ..measures import compare
from ..scene import files, masks
from .output import quiet


def run(options: Namespace) -> None:
    scene = files.new_scene()
    with quiet():
        ours = masks.merged(files.load_segmentation(scene, options.segmentation), options.segment)
        theirs = masks.merged(files.load_segmentation(scene, options.reference), options.reference_segment)
        score = compare(*masks.on_common_grid(ours, theirs))
    if options.json:
        print(json.dumps(asdict(score), indent=2))
        return
    print(f"Dice {score.dice:.3f}")
    print("Surface distance" + "".join(f"{name:>8}" for name in asdict(score.mm)))
    for unit, distances in (("voxels", score.voxels), ("mm", score.mm)):
        print(f"  {unit:<14}" + "".join(f"{value:8.2f}" for value in astuple(distances)))
