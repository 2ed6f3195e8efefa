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
    radius_sigma: float = _between(0.01, 1, 0.15)
    """The spread of a particle's change in radius, as a share of the radius."""
    intensity_sigma: float = _between(0, 1, 0.08)
    """The spread of a particle's change in intensity."""
    angle_midpoint: float = _between(0.1, 1.5, 0.6)
    """c: the angle, in radians, at which a gradient half agrees with the wall."""
    angle_width: float = _between(0.01, 1, 0.15)
    """w: the width of that sigmoid, in radians."""
    intensity_weight: float = _between(0, 1000, 50.0)
    """Lambda: the weight of the intensity term."""
    leg_spread: float = _between(-1000, 1000, 0)
    oval_sigma: float = _between(-1000, 1000, 0.03)
    edge_weight: float = _between(-1000, 1000, 0.7)
    variance_weight: float = _between(-1000, 1000, 0.1)
    t_growth: float = _between(-1000, 1000, 0.7)
    t_bend: float = _between(-1000, 1000, 1)
    t_rad: float = _between(-1000, 1000, 0.3)
    t_oval: float = _between(-1000, 1000, 25)
    t_thin: float = _between(-1000, 1000, 0.33)
    t_floor: float = _between(-1000, 1000, 0.12)
    t_kappa: float = _between(-1000, 1000, 6)
    t_pol: float = _between(-1000, 1000, 0.8)
    t_polb: float = _between(-1000, 1000, 0.04)
    t_base: float = _between(-1000, 1000, 0.33)
    t_ispread: float = _between(-1000, 1000, 3)
    t_vfloor: float = _between(-1000, 1000, 0.05)
    t_dshare: float = _between(-1000, 1000, 0.22)
    t_dvox: float = _between(-1000, 1000, 0.9)
    t_sharp: float = _between(-1000, 1000, 40)
    t_seed: float = _between(-1000, 1000, 0)
    t_explore: float = _between(-1000, 1000, 0.4)
    t_worth: float = _between(-1000, 1000, 8)
    t_w0: float = _between(-1000, 1000, 0.6)
    t_w1: float = _between(-1000, 1000, 0.15)
    t_niche: float = _between(-1000, 1000, 0.8)
    t_trust: float = _between(-1000, 1000, 0.1)
    t_gain: float = _between(-1000, 1000, 0.3)
    t_pgain: float = _between(-1000, 1000, 0.2)
    t_leg: float = _between(-1000, 1000, 0.8)
    t_sat: float = _between(-1000, 1000, 100)
    t_near: float = _between(-1000, 1000, 0.4)
    t_far: float = _between(-1000, 1000, 1.5)
    t_margin: float = _between(-1000, 1000, 8)
    t_a: float = _between(-1000, 1000, 0)
    t_b: float = _between(-1000, 1000, 0)
    t_c: float = _between(-1000, 1000, 0.4)
    t_d: float = _between(-1000, 1000, 0.05)
    t_e: float = _between(-1000, 1000, 0)
    t_f: float = _between(-1000, 1000, 0)
    bend_persistence: float = _between(-1000, 1000, 0.7)
    t_cgain: float = _between(-1000, 1000, 0.4)
    texture_weight: float = _between(-1000, 1000, 0.8)
    t_rough: float = _between(-1000, 1000, 5)
    t_level: float = _between(-1000, 1000, 2)
    t_reach: float = _between(-1000, 1000, 1.0)
    t_seen: float = _between(-1000, 1000, 0.05)
    t_disc: float = _between(-1000, 1000, 0.1)
    t_gang: float = _between(-1000, 1000, 10)
    t_branch: float = _between(-1000, 1000, 6)
    t_splice: float = _between(-1000, 1000, 2)
    t_join: float = _between(-1000, 1000, 10)
    t_half: float = _between(-1000, 1000, 0.05)
    t_slope: float = _between(-1000, 1000, 0.06)
    t_trim: float = _between(-1000, 1000, 0.05)
    t_shrink: float = _between(-1000, 1000, 0.9)
    t_show: float = _between(-1000, 1000, 25)
    t_doubt: float = _between(-1000, 1000, 10)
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
