"""The structure that a command measures contact with."""

from collections.abc import Callable
from pathlib import Path

from ..errors import InputError
from ..measures import Contact, Measures
from ..measures.remote import contact_with
from ..scene import files, masks
from ..scene.nodes import Scene

type Contacts = Callable[[Measures], dict[str, Contact]]

NAME = "the other segment"
"""A file's name, or a segment's, may be the patient's."""


def load_contacts(scene: Scene, path: Path | None, segment: str | None) -> Contacts:
    """Read the mask now, so that a bad file stops the command before it tracks."""
    if path is None:
        if segment:
            raise InputError("A contact segment is named, but not its file. Give the file too.")
        return lambda _: {}
    mask, matrix = masks.voxels_of(masks.merged(files.load_segmentation(scene, path), segment or None))
    return lambda measures: {NAME: contact_with(measures, mask, matrix, None)}
