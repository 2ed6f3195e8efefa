"""`nerve-tracker demo --canals`: inputs for `train`, `validate` and `segment`."""

from pathlib import Path

from ..phantoms import canal
from ..scene import files, markups
from ..scene.labelled import add_phantom
from ..scene.nodes import add_node
from .output import OutputFolder, quiet

_CASES = [f"canal-{n + 1}" for n in range(7)]
_TABLE, _NEW, _ENDS = "exemplars.csv", "new", "ends.mrk.json"


def write_canals(path: Path, overwrite: bool) -> None:
    images = [f"{case}{extension}" for case in (*_CASES, _NEW) for extension in (".nrrd", ".seg.nrrd")]
    scene = files.new_scene()
    with OutputFolder(path, (*images, _TABLE, _ENDS), overwrite).writing() as staging, quiet():
        for seed, case in enumerate((*_CASES, _NEW)):
            phantom = canal(seed)
            labelled = add_phantom(scene, phantom, case)
            files.save_node(labelled.volume_node, staging / f"{case}.nrrd")
            files.save_node(labelled.segmentation_node, staging / f"{case}.seg.nrrd")
        ends = add_node(scene, "vtkMRMLMarkupsFiducialNode", "ends")
        markups.write_points(ends, phantom.nerves[0].seeds, ["start", "end"])
        files.save_node(ends, staging / _ENDS)
        rows = "".join(f"{case},{case}.nrrd,{case}.seg.nrrd\n" for case in _CASES)
        (staging / _TABLE).write_text(f"case,scan,mask\n{rows}", "utf-8")
    print(f"Seven labelled canals and a new one are in {path}. There, try:")
    print(f"  nerve-tracker train {_TABLE} --out canal.ntmodel")
    print(f"  nerve-tracker segment {_NEW}.nrrd --model canal.ntmodel --seeds {_ENDS} --out result")
