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

    particles: int = _between(100, 1_000_000, 1600)
    """Particles drawn at each step."""
    kept: int = _between(1, 100, 16)
    """Particles that survive each step."""
    min_diameter_mm: float = _between(0.5, 40, 1.5)
    """The least width of the nerve at the seeds."""
    max_diameter_mm: float = _between(0.5, 40, 15.0)
    """The greatest width of the nerve."""
    max_length_mm: float = _between(5, 1000, 400.0)
    """How far the nerve is followed beyond the clicks, each way."""
    max_gap_mm: float = _between(0, 30, 10.0)
    """How far the tracker looks across a stretch where it does not see the nerve."""
    leg_mm: float = _between(0.5, 30, 2.36)
    """L: the longest leg of a particle's control polygon."""
    bend_sigma: float = _between(0.01, 1, 0.211)
    """The spread of the bend between two legs, in radians."""
    radius_sigma: float = _between(0.01, 1, 0.247)
    """The spread of a particle's change in radius, as a share of the radius."""
    intensity_sigma: float = _between(0, 1, 0.0882)
    """The spread of a particle's change in intensity."""
    angle_midpoint: float = _between(0.1, 1.5, 0.487)
    """c: the angle, in radians, at which a gradient half agrees with the wall."""
    angle_width: float = _between(0.01, 1, 0.123)
    """w: the width of that sigmoid, in radians."""
    intensity_weight: float = _between(0, 1000, 46)
    """Lambda: the weight of the intensity term."""
    leg_spread: float = _between(-1000, 1000, 0)
    oval_sigma: float = _between(-1000, 1000, 0.0365)
    edge_weight: float = _between(-1000, 1000, 0.555)
    variance_weight: float = _between(-1000, 1000, 0.231)
    t_growth: float = _between(-1000, 1000, 0.774)
    t_bend: float = _between(-1000, 1000, 0.816)
    t_rad: float = _between(-1000, 1000, 0.213)
    t_oval: float = _between(-1000, 1000, 38.2)
    t_thin: float = _between(-1000, 1000, 0.33)
    t_floor: float = _between(-1000, 1000, 0.118)
    t_kappa: float = _between(-1000, 1000, 5.65)
    t_pol: float = _between(-1000, 1000, 0.534)
    t_polb: float = _between(-1000, 1000, 0.0341)
    t_base: float = _between(-1000, 1000, 0.316)
    t_ispread: float = _between(-1000, 1000, 6.46)
    t_vfloor: float = _between(-1000, 1000, 0.0982)
    t_dshare: float = _between(-1000, 1000, 0.259)
    t_dvox: float = _between(-1000, 1000, 0.754)
    t_sharp: float = _between(-1000, 1000, 40)
    t_seed: float = _between(-1000, 1000, 0)
    t_explore: float = _between(-1000, 1000, 0.272)
    t_worth: float = _between(-1000, 1000, 9.57)
    t_w0: float = _between(-1000, 1000, 0.752)
    t_w1: float = _between(-1000, 1000, 0.11)
    t_niche: float = _between(-1000, 1000, 0.388)
    t_trust: float = _between(-1000, 1000, 0.0985)
    t_gain: float = _between(-1000, 1000, 0.377)
    t_pgain: float = _between(-1000, 1000, 0.18)
    t_leg: float = _between(-1000, 1000, 0.728)
    t_sat: float = _between(-1000, 1000, 100)
    t_near: float = _between(-1000, 1000, 0.413)
    t_far: float = _between(-1000, 1000, 0.818)
    t_margin: float = _between(-1000, 1000, 5.88)
    t_a: float = _between(-1000, 1000, 0.0307)
    t_b: float = _between(-1000, 1000, 0.0568)
    t_c: float = _between(-1000, 1000, 0.3)
    t_d: float = _between(-1000, 1000, 0.0436)
    t_e: float = _between(-1000, 1000, 1.47)
    t_f: float = _between(-1000, 1000, 0)
    bend_persistence: float = _between(-1000, 1000, 0.718)
    t_cgain: float = _between(-1000, 1000, 0.418)
    texture_weight: float = _between(-1000, 1000, 0.884)
    t_rough: float = _between(-1000, 1000, 6.14)
    t_level: float = _between(-1000, 1000, 0.934)
    t_reach: float = _between(-1000, 1000, 1.57)
    t_seen: float = _between(-1000, 1000, -0.02)
    t_disc: float = _between(-1000, 1000, 0.0376)
    t_gang: float = _between(-1000, 1000, 46.1)
    t_branch: float = _between(-1000, 1000, 6)
    t_splice: float = _between(-1000, 1000, 1.63)
    t_join: float = _between(-1000, 1000, 6.77)
    t_half: float = _between(-1000, 1000, -0.02)
    t_slope: float = _between(-1000, 1000, 0.06)
    t_trim: float = _between(-1000, 1000, 0.0)
    t_shrink: float = _between(-1000, 1000, 0.9)
    t_show: float = _between(-1000, 1000, 25)
    t_doubt: float = _between(-1000, 1000, 10)
    t_slow: float = _between(-1000, 1000, 0.0304)
    t_wide: float = _between(-1000, 1000, 1.42)
    t_rleg: float = _between(-1000, 1000, 0.996)
    t_ovc: float = _between(-1000, 1000, 0.5)
    t_btail: float = _between(-1000, 1000, 0.311)
    t_thinw: float = _between(-1000, 1000, 0.182)
    t_thinr: float = _between(-1000, 1000, 0.592)
    t_sheet: float = _between(-1000, 1000, 0.529)
    t_gamma: float = _between(-1000, 1000, 0.819)
    t_rest: float = _between(-1000, 1000, 0.0292)
    t_few: float = _between(-1000, 1000, 0.18)
    t_trust0: float = _between(-1000, 1000, -0.0365)
    t_hopeless: float = _between(-1000, 1000, 20.8)
    t_share: float = _between(-1000, 1000, 8)
    t_wellseen: float = _between(-1000, 1000, 2)
    t_pow: float = _between(-1000, 1000, 0.768)
    t_stray: float = _between(-1000, 1000, 0.614)
    t_rabs: float = _between(-1000, 1000, 1.12)
    t_off: float = _between(-1000, 1000, 0.186)
    t_icap: float = _between(-1000, 1000, 0.548)
    t_rel: float = _between(-1000, 1000, 0.101)
    t_rcap: float = _between(-1000, 1000, 17.6)
    fit_wall: bool = _between(0, 1, True)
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
