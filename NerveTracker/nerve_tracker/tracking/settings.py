"""The tracker's parameters. docs/tracking.md relates them to the thesis's symbols."""

import math
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any

from ..errors import InputError
from ..fitted import SETTINGS

LEAST_DIAMETER_MM = 0.5
DEPARTURES = (
    "leg_evenness", "bend_persistence", "oval_sigma", "edge_weight", "texture_weight", "variance_weight",
    "fusion_weight", "refined_share", "branch_spacing", "ganglion_weight", "fit_wall",
)  # fmt: skip


def _between(low: float, high: float, default: float) -> Any:
    return field(default=default, metadata={"range": (low, high)})


@dataclass(frozen=True)
class Settings:
    """One set of defaults serves every scan. Each field's `metadata["range"]` holds its limits."""

    min_diameter_mm: float = _between(LEAST_DIAMETER_MM, 40, 1.5)
    """The least width of the nerve at the seeds."""
    max_diameter_mm: float = _between(0.5, 40, 15.0)
    """The greatest equal-area diameter. A stretch that reaches it is marked as weak."""
    max_length_mm: float = _between(5, 1000, 400.0)
    """How far the nerve is followed beyond the clicks, each way."""
    max_gap_mm: float = _between(0, 30, 17.0)
    """How far the tracker looks across a stretch where it does not see the nerve."""
    threads: int = _between(0, 256, 0)
    """0 uses every core. The result does not depend on it."""
    seed: int = _between(0, 2**31 - 1, 0)
    """Of the random draws. A result that changes much with it is not settled by the scan."""

    # The learned term.
    root_weight: float = _between(0.1, 40, SETTINGS["root_weight"])
    """The log likelihood of a particle for each unit of the network's log odds that it lies on a root."""
    direction_weight: float = _between(0, 400, SETTINGS["direction_weight"])
    """The concentration of a particle's direction about the network's."""

    # The thesis's parameters.
    particles: int = _between(100, 1_000_000, 2000)
    """Particles drawn at each step."""
    kept: int = _between(1, 100, 16)
    """The most particles that survive a step."""
    leg_mm: float = _between(0.5, 30, SETTINGS["leg_mm"])
    """L: the length of each of the three legs of a particle's control polygon."""
    bend_sigma: float = _between(0.01, 1, SETTINGS["bend_sigma"])
    """The spread of the bend between two legs, in radians."""
    radius_sigma: float = _between(0.01, 1, SETTINGS["radius_sigma"])
    """The spread of a step in radius, as a share of the radius."""
    intensity_sigma: float = _between(0, 1, SETTINGS["intensity_sigma"])
    """The spread of a step in intensity, as a share of the contrast."""
    angle_midpoint: float = _between(0.1, 1.5, SETTINGS["angle_midpoint"])
    """c: the angle, in radians, at which a gradient half agrees with the wall."""
    angle_width: float = _between(0.01, 1, SETTINGS["angle_width"])
    """w: the width of that sigmoid, in radians."""
    intensity_weight: float = _between(0, 1000, SETTINGS["intensity_weight"])
    """Lambda: the weight of the intensity term."""

    # Departures from the thesis. Each is off at 0.
    leg_evenness: float = _between(0, 1, 1.0)
    """The shortest leg that is drawn, as a share of the longest."""
    bend_persistence: float = _between(0, 1, 0.67)
    """How much of a nerve's recent curvature is expected to go on."""
    oval_sigma: float = _between(0, 0.3, 0.034)
    """The spread of a step in how oval the section is."""
    edge_weight: float = _between(0, 1, SETTINGS["edge_weight"])
    """The share of the likelihood that goes to how far the wall stands out, and not to the gradient's direction."""
    texture_weight: float = _between(0, 2, SETTINGS["texture_weight"])
    """What a change of texture at the wall counts for, against a change of intensity."""
    variance_weight: float = _between(0, 2, SETTINGS["variance_weight"])
    """The cost of an inside that is less even than the lineage's, as a tube round two strands is."""
    fusion_weight: float = _between(0, 1, SETTINGS["fusion_weight"])
    """What a wall that a neighbour hides counts for, where a wall that is seen counts about 1."""
    refined_share: float = _between(0, 0.9, 0.68)
    """The share of the particles that are drawn around the best so far."""
    branch_spacing: float = _between(0, 5, SETTINGS["branch_spacing"])
    """Survivors this many radii apart are kept before any that are closer."""
    ganglion_weight: float = _between(0, 100, SETTINGS["ganglion_weight"])
    """The log odds in favour of a rival that reaches a ganglion. They choose the tract, but lift no doubt."""
    fit_wall: bool = _between(False, True, True)
    """Whether the real wall is fitted after tracking."""

    @classmethod
    def thesis(cls, **changes: Any) -> "Settings":
        """The values printed in the thesis, with every departure that has a setting switched off."""
        printed = {
            "particles": 100_000, "kept": 10, "leg_mm": 15.0, "bend_sigma": 0.2, "radius_sigma": 0.1,
            "intensity_sigma": 0.05, "angle_midpoint": math.pi / 4, "angle_width": 0.05, "intensity_weight": 50.0,
        }  # fmt: skip
        return cls(**{**printed, **dict.fromkeys(DEPARTURES, False), **changes})

    def __post_init__(self) -> None:
        for setting in fields(self):
            value, (low, high) = getattr(self, setting.name), setting.metadata["range"]
            kind, noun = (Integral, "whole number") if setting.type is int else (Real, "number")
            if not (isinstance(value, kind) and low <= value <= high):
                raise InputError(f"Set {setting.name} to a {noun} from {low} to {high}, not {value!r}.")
        if self.min_diameter_mm > self.max_diameter_mm:
            raise InputError("Set min_diameter_mm no higher than max_diameter_mm.")
