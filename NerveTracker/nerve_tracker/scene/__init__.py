"""Arrays to and from MRML nodes, and the editing workflow. Needs MRML, from Slicer or `slicer-core`; no Qt."""

from .scene_nerve import SceneNerve, nerves_in
from .tracker import Tracker, TrackOutput
from .workflow import Step, Workflow

__all__ = ["SceneNerve", "Step", "TrackOutput", "Tracker", "Workflow", "nerves_in"]
