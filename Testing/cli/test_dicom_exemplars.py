from contextlib import nullcontext

import numpy as np

import nerve_tracker as nt
from nerve_tracker import phantoms
from nerve_tracker.cli import main, track
from nerve_tracker.measures import compare
from nerve_tracker.scene import files, masks
from nerve_tracker.scene.scan import add_volume


def test_a_model_is_trained_on_dicom_folders_and_segments_one(tmp_path, monkeypatch, worker, write_dicom):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(track, "Worker", lambda: nullcontext(worker))
    scene = files.new_scene()
    for n in range(3):
        phantom = phantoms.canal(n)
        volume, truth = phantom.volume, phantom.nerves[0]
        write_dicom(nt.Volume(volume.array * (3e4 / np.abs(volume.array).max()), volume.ijk_to_ras), tmp_path / f"{n}")
        mask = nt.Volume(truth.nerve.mask(volume).view("uint8"), volume.ijk_to_ras)
        files.save_node(add_volume(scene, mask, "mask"), tmp_path / f"{n}.nii.gz")
    (tmp_path / "table.csv").write_text("scan,mask\n0,0.nii.gz\n1,1.nii.gz\n2,2.nii.gz\n")
    (tmp_path / "ends.fcsv").write_text(
        "\n".join(["# CoordinateSystem = RAS", *(f"a,{r},{a},{s}" for r, a, s in truth.seeds)])
    )
    assert main(["train", "table.csv", "--out", "model"]) == 0
    assert main(["segment", "2", "--series", "3", "--model", "model", "--seeds", "ends.fcsv", "--out", "out"]) == 0
    ours, theirs = (files.load_segmentation(scene, tmp_path / name) for name in ("out/nerves.seg.nrrd", "2.nii.gz"))
    assert compare(*masks.on_common_grid(masks.merged(ours), masks.merged(theirs))).dice > 0.8
