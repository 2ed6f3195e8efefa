"""The panel's choices, which are saved with the scene, and their two-way link with the workflow."""

from dataclasses import fields, replace
from typing import Annotated, Any

import slicer
from slicer.parameterNodeWrapper import Default, WithinRange, parameterNodeWrapper

from nerve_tracker import Settings
from nerve_tracker.scene import Workflow
from nerve_tracker.scene.nodes import is_alive, modifying

_SHOWN = ("min_diameter_mm", "max_diameter_mm", "max_length_mm", "max_gap_mm", "particles", "kept")


@parameterNodeWrapper
class Parameters:
    """The scan, the region, and the shown fields of `Settings` with their own types, defaults and ranges."""

    __annotations__ = {
        "volume": slicer.vtkMRMLScalarVolumeNode,
        "region": slicer.vtkMRMLMarkupsROINode,
        **{
            field.name: Annotated[field.type, WithinRange(*field.metadata["range"]), Default(field.default)]
            for field in fields(Settings)
            if field.name in _SHOWN
        },
    }


class ParameterLink:
    """Whichever side changed since the last `sync` is copied to the other."""

    def __init__(self, parameter_node: Any, ui: Any, workflow: Workflow) -> None:
        wrapper: Any = Parameters  # the decorator adds its methods
        self.parameters = wrapper(parameter_node)
        self._tag = self.parameters.connectGui(ui)
        self._workflow = workflow
        self._seen: dict[str, Any] = {}

    def close(self) -> None:
        self.parameters.disconnectGui(self._tag)

    def sync(self) -> None:
        shown = self._read()
        changed = {name: value for name, value in shown.items() if name not in self._seen or value != self._seen[name]}
        if "volume" in changed and (shown["volume"] or self._seen):
            self._workflow.choose(shown["volume"])
        settings, region = self._workflow.search
        values = {name: changed[name] for name in _SHOWN if name in changed}
        thinnest, thickest = (values.get(name, getattr(settings, name)) for name in _SHOWN[:2])
        if thinnest > thickest:  # the limit that was moved pushes the other along
            values.update(dict.fromkeys(_SHOWN[:2], thinnest if _SHOWN[0] in values else thickest))
        if values or "region" in changed:
            self._workflow.set_search(replace(settings, **values), changed.get("region", region))

        settings, region = self._workflow.search
        volume = self._workflow.volume_node if is_alive(self._workflow.volume_node) else None
        self._seen = {"volume": volume, "region": region} | {name: getattr(settings, name) for name in _SHOWN}
        if self._seen != shown:
            with modifying(self.parameters.parameterNode):
                for name, value in self._seen.items():
                    self.parameters.setValue(name, value)

    def _read(self) -> dict[str, Any]:
        return {name: self.parameters.getValue(name) for name in self.parameters.allParameters}
