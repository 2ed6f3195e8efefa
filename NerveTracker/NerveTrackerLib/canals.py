"""Simulated canals to train on, and one to segment. They are computed, not downloaded."""

from typing import Any

import slicer
from slicer.i18n import tr as _

from nerve_tracker.scene import labelled, markups, views
from nerve_tracker.scene.nodes import add_node
from nerve_tracker.scene.scan import add_volume

from .engine import new_worker

_EXEMPLARS = 7


def load_canals() -> tuple[Any, Any]:
    """List seven labelled canals as exemplars. Returns a new one's volume and ends, which the slices show."""
    scene = slicer.mrmlScene
    with new_worker() as worker:  # not the engine's, which may be busy compiling
        jobs = [worker.submit("nerve_tracker.phantoms:canal", seed) for seed in range(_EXEMPLARS + 1)]
        for number, job in enumerate(jobs, 1):
            slicer.app.processEvents()
            while not job.wait(0.01):
                slicer.app.processEvents()
            if number <= _EXEMPLARS:
                labelled.enlist(labelled.add_phantom(scene, job.result(), _("Subject {}").format(number)))
    phantom = jobs[-1].result()
    node, (start, end) = add_volume(scene, phantom.volume, _("New subject")), phantom.nerves[0].seeds
    hints = add_node(scene, "vtkMRMLMarkupsFiducialNode", _("Ends of the new canal"))
    markups.write_points(hints, phantom.nerves[0].seeds, [_("start"), _("end")])
    hints.SetLocked(True)
    hints.GetDisplayNode().SetGlyphTypeFromString("Cross2D")
    hints.GetDisplayNode().SetGlyphScale(4)
    slicer.util.setSliceViewerLayers(background=node, fit=True)
    for view in slicer.util.getNodesByClass("vtkMRMLSliceNode"):
        view.JumpSliceByOffsetting(*(start if view.GetLayoutName() == "Red" else end))
    views.frame(scene, phantom.nerves[0].nerve.centerline)
    return node, hints
