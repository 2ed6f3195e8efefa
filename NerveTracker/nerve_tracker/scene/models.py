"""Trained models in a scene, so that the nerves they made can still be edited when it reopens."""

import base64
import hashlib
import io
from functools import lru_cache

import numpy as np
import slicer

from ..errors import InputError
from ..exemplars import Model
from ..exemplars.model import read_model
from .nodes import Node, Scene, nodes_of

_DIGEST = "NerveTracker.Model"


def models_in(scene: Scene) -> list[Node]:
    """The hidden nodes that hold a model each, oldest first."""
    return [node for node in nodes_of(scene, "vtkMRMLScriptedModuleNode") if node.GetAttribute(_DIGEST)]


def store_model(scene: Scene, model: Model, name: str = "") -> Node:
    """The node of a model. It is added unless the scene holds that model already."""
    digest = hashlib.sha256(b"".join(np.asarray(part, float).tobytes() for part in vars(model).values())).hexdigest()
    for node in models_in(scene):
        if node.GetAttribute(_DIGEST) == digest:
            return node
    node = slicer.vtkMRMLScriptedModuleNode()
    node.SetName(scene.GenerateUniqueName(name or "Trained model"))
    node.SetAttribute(_DIGEST, digest)
    node.SetParameter("file", base64.b64encode(model.to_bytes()).decode())
    return scene.AddNode(node)


def model_of(node: Node | None) -> Model | None:
    """What `store_model` stored."""
    return node and _decoded(node.GetParameter("file"))


@lru_cache(maxsize=4)  # a drag asks again and again
def _decoded(text: str) -> Model:
    try:
        content = base64.b64decode(text)
    except ValueError as error:
        raise InputError("The scene's model is damaged. Load it from its file, or train anew.") from error
    return read_model(io.BytesIO(content), "The scene's model")
