"""Imports point one way, inside functions too."""

import ast
import importlib.util
from pathlib import Path

import nerve_tracker

ROOT = Path(nerve_tracker.__file__).parent
LAYERS = [
    {"errors", "volume", "series", "resolution", "registration", "study", "curves", "mesh", "nerve", "fitted"},
    {"compiled", "worker", "phantoms", "dicom", "spine"},
    {"surface", "measures", "evidence"},
    {"tracking"},
    {"exemplars", "report"},
    {"__init__"},
    {"scene"},
    {"cli"},
]
RANK = {part: rank for rank, layer in enumerate(LAYERS) for part in layer}
MRML, DESKTOP = {"slicer", "slicer_core", "vtk", "vtkmodules"}, {"qt", "ctk", "NerveTrackerLib", "NerveTracker"}


def imports():
    """Each import, as its file, the part of the package that holds it, and the words of the name imported."""
    for path in ROOT.rglob("*.py"):
        package, part = ".".join(path.relative_to(ROOT.parent).parts[:-1]), Path(path.relative_to(ROOT).parts[0]).stem
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((path, part, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                yield from ((path, part, [*module.split("."), alias.name]) for alias in node.names)


def test_each_part_imports_only_from_lower_layers():
    inner = [(path, part, words[1]) for path, part, words in imports() if words[0] == "nerve_tracker"]
    assert len(inner) > 100
    upward = {
        (path.name, part, target)
        for path, part, target in inner
        if target not in (part, "__version__") and RANK[target] > max(RANK[part] - 1, 0)
    }
    # The one exception: a retouched segment is measured along the axis that training would trace through it.
    assert upward <= {("edited.py", "measures", "exemplars")}


def test_only_the_scene_and_the_commands_know_mrml_and_nothing_knows_qt():
    found = {(part, words[0]) for _, part, words in imports() if words[0] in MRML | DESKTOP}
    assert ("scene", "slicer") in found
    assert not {(part, name) for part, name in found if name in DESKTOP or RANK[part] < RANK["scene"]}
