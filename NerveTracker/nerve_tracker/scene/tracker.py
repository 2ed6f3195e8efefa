"""From a volume node and markups to a nerve in the scene, by way of the worker."""

from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..exemplars import Model
from ..tracking import Settings, TrackResult
from ..volume import Floats
from ..worker import Job, Worker
from .models import store_model
from .nodes import Node
from .opening import FileFinder, from_dicom, opening_loaded
from .scan import Scan
from .scene_nerve import SceneNerve
from .studies import aligned_points, scan_node, scan_of, studies_made_from
from .tasks import finished


@dataclass(frozen=True)
class TrackOutput:
    """What tracking put in the scene, named as Slicer names things. `result` is in world coordinates."""

    segmentationNode: Node
    segmentId: str
    modelNode: Node
    curveNode: Node
    result: TrackResult
    sceneNerve: SceneNerve


class Tracker:
    """Tracks in a worker. It remembers the last scan, so that the worker is sent its voxels only once."""

    def __init__(self, worker: Worker, file_of: FileFinder | None = None) -> None:
        self.worker, self.file_of = worker, file_of
        self._scan: Scan | None = None

    def scan(self, volume_node: Node) -> Scan:
        """The node as it is now. The same object comes back while the node is unchanged."""
        if not (self._scan and self._scan.shows(volume_node)):
            self._scan = scan_of(volume_node)
        return self._scan

    def traced_node(self, node: Node, *, create: bool = True) -> Node:
        """The scan of the nerves that a script traces in a volume: that, or its study if it is part of a series."""
        if create:
            node = finished(opening_loaded(node, self.worker, self.file_of, leading=True))
        elif from_dicom(node):
            node = next((study.node for study in studies_made_from(node)), node)
        return scan_node(node)

    def send_ahead(self, volume_node: Node) -> Job:
        """Hand the worker a scan before its first nerve is asked for, to cross the pipe and be mapped."""
        return self.worker.submit("nerve_tracker.tracking:prepare", self.scan(volume_node).volume)

    def forget_scan(self) -> None:
        """Let go of the last scan's voxels."""
        self._scan = None

    def submit(
        self, scan: Scan, clicks: Floats, settings: Settings, region_node: Node | None, model: Model | None = None
    ) -> Job:
        """Start tracking through world points: two seeds, then picks. `Scan.result_in_world` takes the job's result."""
        points, region = scan.from_world(clicks), scan.region(region_node)
        if model:
            return self.worker.submit("nerve_tracker.exemplars.api:as_tracked", model, scan.volume, points)
        return self.worker.submit(
            "nerve_tracker:track", scan.volume, points[:2], points[2:], settings=settings, region=region
        )

    def track(
        self,
        volume_node: Node,
        seeds_node: Node,
        picks_node: Node | None = None,
        name: str = "",
        settings: Settings | None = None,
        region_node: Node | None = None,
        model: Model | None = None,
    ) -> TrackOutput:
        """Track one nerve, wait for it, and add it to the scene as a kept nerve. A failure adds nothing.

        Points of `seeds_node` after its first two are picks. The nodes given are not changed.
        With a trained `model`, the two seeds are the ends of its structure.
        """
        volume_node, settings = self.traced_node(volume_node), settings or Settings()
        scan, seeds = self.scan(volume_node), aligned_points(seeds_node, volume_node)
        if len(seeds) < 2:
            raise InputError(
                f"Place two seeds on the nerve: {len(seeds)} of them {'is' if len(seeds) else 'are'} placed."
            )
        clicks = np.concatenate([seeds, aligned_points(picks_node, volume_node)])
        result = scan.result_in_world(self.submit(scan, clicks, settings, region_node, model).result())

        nerve = SceneNerve.create(volume_node, name)
        nerve.set_search(settings, region_node)
        nerve.set_model(model and store_model(volume_node.GetScene(), model))
        nerve.set_clicks(clicks)
        nerve.keep()
        nerve.show(result, scan)
        nerve.set_visible(True)
        return TrackOutput(
            nerve.node("segmentation"), nerve.segment_id, nerve.node("tube"), nerve.node("centerline"), result, nerve
        )
