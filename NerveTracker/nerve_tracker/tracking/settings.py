"""The tracker's parameters. docs/methods.md relates them to the thesis's symbols."""

import math
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any

from ..errors import InputError


def _between(low: float, high: float, default: float) -> Any:
    return field(default=default, metadata={"range": (low, high)})


@dataclass(frozen=True)
class Settings:
    """One set of defaults serves every scan. Each field's `metadata["range"]` holds its limits."""

    particles: int = _between(100, 1_000_000, 2000)
    """Particles drawn at each step."""
    kept: int = _between(1, 100, 10)
    """Particles that survive each step."""
    min_diameter_mm: float = _between(0.5, 40, 1.5)
    """The least width of the nerve at the seeds."""
    max_diameter_mm: float = _between(0.5, 40, 15.0)
    """The greatest width of the nerve."""
    max_length_mm: float = _between(5, 1000, 400.0)
    """How far the nerve is followed beyond the clicks, each way."""
    max_gap_mm: float = _between(0, 30, 10.0)
    """How far the tracker looks across a stretch where it does not see the nerve."""
    leg_mm: float = _between(0.5, 30, 2.0)
    """L: the longest leg of a particle's control polygon."""
    bend_sigma: float = _between(0.01, 1, 0.2)
    """The spread of the bend between two legs, in radians."""
    radius_sigma: float = _between(0.01, 1, 0.1)
    """The spread of a particle's change in radius, as a share of the radius."""
    intensity_sigma: float = _between(0, 1, 0.05)
    """The spread of a particle's change in intensity."""
    angle_midpoint: float = _between(0.1, 1.5, math.pi / 4)
    """c: the angle, in radians, at which a gradient half agrees with the wall."""
    angle_width: float = _between(0.01, 1, 0.05)
    """w: the width of that sigmoid, in radians."""
    intensity_weight: float = _between(0, 1000, 50.0)
    """Lambda: the weight of the intensity term."""
    threads: int = _between(0, 256, 0)
    """0 uses every core. The result does not depend on it."""

    def __post_init__(self) -> None:
        for setting in fields(self):
            value, (low, high) = getattr(self, setting.name), setting.metadata["range"]
            kind, noun = (Integral, "whole number") if setting.type is int else (Real, "number")
            if not (isinstance(value, kind) and low <= value <= high):
                raise InputError(f"Set {setting.name} to a {noun} from {low} to {high}, not {value!r}.")
        if self.min_diameter_mm > self.max_diameter_mm:
            raise InputError("Set min_diameter_mm no higher than max_diameter_mm.")
