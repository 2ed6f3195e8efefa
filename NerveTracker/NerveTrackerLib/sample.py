"""The simulated sample scan. It is computed, not downloaded."""

from typing import Any

import slicer
from slicer.i18n import tr as _

from nerve_tracker.scene import views
from nerve_tracker.scene.scan import add_volume

from . import RESOURCES
from .engine import new_worker

NAME = "NerveTrackerLumbar"


def register_sample() -> None:
    """List the scan in the Sample Data module."""
    import SampleData

    SampleData.SampleDataLogic.registerCustomSampleDataSource(
        category="NerveTracker",
        sampleName=NAME,
        uris=[None],
        fileNames=[None],
        nodeNames=[NAME],
        thumbnailFileName=str(RESOURCES / "Icons" / "SampleScan.png"),
        customDownloader=lambda source: load_sample(),
    )


def load_sample() -> Any:
    """Add the scan to the scene, with the slices on a root. Slicer stays responsive meanwhile."""
    with new_worker() as worker:  # not the engine's, which may be busy compiling
        job = worker.submit("nerve_tracker.phantoms:lumbar_scan")
        while not job.wait(0.01):
            slicer.app.processEvents()
    phantom = job.result()
    node = add_volume(slicer.mrmlScene, phantom.volume, _("Simulated lumbar MRI"))
    slicer.util.setSliceViewerLayers(background=node, fit=True)
    for view in slicer.util.getNodesByClass("vtkMRMLSliceNode"):
        view.JumpSliceByOffsetting(*phantom.nerves[0].seeds.mean(axis=0))
    views.frame(slicer.mrmlScene, phantom.volume.to_ras([(0, 0, 0), phantom.volume.array.shape]))
    return node
