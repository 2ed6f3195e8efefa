"""Several nerves as one segment, as for the two optic pathways that cross in the chiasm."""

from collections.abc import Sequence

import numpy as np

from ..errors import InputError
from . import segments
from .labelled import Labelled
from .nodes import add_node
from .scene_nerve import SceneNerve
from .studies import scan_of


def merge(nerves: Sequence[SceneNerve], name: str = "") -> Labelled:
    """Add a segmentation whose one segment is the union of the nerves', with any retouching. The nerves stay."""
    if len(set(nerves)) < 2:
        raise InputError("Choose two different nerves to merge.")
    parts = [Labelled(nerve.node("volume"), nerve.node("segmentation"), nerve.segment_id) for nerve in nerves]
    for nerve, part in zip(nerves, parts, strict=True):
        if not part.exists:
            raise InputError(f"{nerve.name} has no scan or no segment. Segment it again to merge it.")
        if part.volume_node is not parts[0].volume_node:
            raise InputError(f"{nerves[0].name} and {nerve.name} lie in different scans. Merge nerves of one scan.")
    scan, name = scan_of(parts[0].volume_node), name or " + ".join(nerve.name for nerve in nerves)
    union = np.logical_or.reduce([part.mask(scan) for part in parts])
    node = add_node(scan.node.GetScene(), "vtkMRMLSegmentationNode", name)
    segments.lay_on(node, scan)
    segment_id = segments.add_segment(node, name, nerves[0].color)
    segments.write_voxels(node, segment_id, np.unravel_index(np.flatnonzero(union), union.shape), scan)
    return Labelled(scan.node, node, segment_id)
