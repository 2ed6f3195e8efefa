"""Clicks on the nerves of fresh simulations, and how a result compares with the truth."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import nerve_tracker as nt
from nerve_tracker import curves, phantoms
from nerve_tracker.nerve import Part
from nerve_tracker.study import AnyScan, traced_series
from nerve_tracker.volume import Floats
from simulator import random_spine
from simulator.roots import Root
from simulator.study import fine_scan, routine_study

_CLICK_SPREAD_MM = 0.4
_ALIKE = 0.4  # of the radius
_PHANTOMS = {
    "healthy": lambda seed, rng: phantoms.spinal_root(seed, noise=rng.uniform(0.02, 0.1), bright=rng.random() < 0.2),
    "herniated": lambda seed, rng: phantoms.spinal_root(seed, area_lost=rng.uniform(0.3, 0.65)),
    "crowded": lambda seed, rng: phantoms.spinal_root(seed, crowded=True, area_lost=rng.choice([0, 0.45])),
    "pinched": lambda seed, rng: phantoms.spinal_root(
        seed, area_lost=rng.uniform(0.7, 1), pinch_at=rng.choice(["canal", "ganglion"])
    ),
    "coarse": lambda seed, rng: phantoms.spinal_root(
        seed, spacing=rng.uniform(0.9, 1.2, 3), crowded=rng.random() < 0.5
    ),
    "fork": lambda seed, rng: phantoms.fork(seed),
    "thesis": lambda seed, rng: phantoms.thesis_nerve(
        seed, irregular=rng.random() < 0.5, ground=str(rng.choice(["blank", "gaussian", "perlin"]))
    ),
}


@dataclass(frozen=True, eq=False)
class Trial:
    """A result is on the nerve within its radius, or `least_reach_mm`, and has to pass the points that are `scored`."""

    kind: str
    scan: AnyScan
    seeds: Floats
    picks: Floats
    line: Floats
    radii: Floats
    least_reach_mm: float
    scored: NDArray[np.intp]

    @property
    def reach(self) -> Floats:
        return self.radii.clip(min=self.least_reach_mm)

    def track(self, settings: nt.Settings | None = None) -> nt.TrackResult | None:
        try:
            return nt.track(self.scan, self.seeds, self.picks, settings=settings)
        except nt.NoNerveError:
            return None

    def on_nerve(self, nerve: nt.Nerve) -> Floats:
        """At each point of a result: 1 on the true nerve and about as wide, 0 if not, and NaN past its ends."""
        gaps = curves.distances(nerve.centerline, self.line)
        beside = gaps.argmin(axis=1)
        alike = np.abs(nerve.radii - self.radii[beside]) < np.maximum(_ALIKE * self.radii[beside], _CLICK_SPREAD_MM)
        return np.where(beside % (len(self.line) - 1), (gaps < self.reach).any(axis=1) & alike, np.nan)

    def followed(self, result: nt.TrackResult | None) -> float:
        if result is None:
            return 0.0
        gaps = curves.distances(self.line[self.scored], result.nerve.centerline).min(axis=1)
        return float((gaps < self.reach[self.scored]).mean())


def study_trials(seed: int) -> list[Trial]:
    """A routine study of a random spine and, for every third, a 3D scan."""
    rng = np.random.default_rng([1, seed])  # training draws from [0, n]
    spine = random_spine(rng)
    scans = {"Routine": routine_study(spine, rng)} | ({} if seed % 3 else {"3D": fine_scan(spine, rng)})
    return [trial for name, scan in scans.items() for root in spine.roots for trial in _clicked(name, scan, root, rng)]


def _clicked(name: str, scan: AnyScan, root: Root, rng: np.random.Generator) -> Iterator[Trial]:
    """At the ends of a stretch from high in the sac to the ganglion, and near where the root leaves the sac."""
    leaves, ganglion = (root.parts == Part.SAC).sum(), np.flatnonzero(root.parts == Part.GANGLION)
    first, scanned = leaves - rng.integers(20, 55), traced_series(scan).contains(root.line)
    if first < 0 or not len(ganglion) or not scanned[[first, last := int(ganglion.mean())]].all():
        return
    scored = first + np.flatnonzero(scanned[first : last + 1])
    near = [scored[scored <= leaves - 5][-1], scored[scored > leaves][0]]
    for clicks, at in (("ends", [first, last]), ("near", near)):
        seeds = root.line[at] + rng.normal(0, _CLICK_SPREAD_MM, (2, 3))
        if traced_series(scan).spans(seeds).all():
            yield Trial(f"{name}, {clicks}", scan, seeds, np.empty((0, 3)), root.line, root.radii, 2.0, scored)


def phantom_trials(seed: int) -> list[Trial]:
    """A 3D scan of each kind, with two nearby clicks. The hard ones come with a pick as well."""
    rng, found = np.random.default_rng([2, seed]), []
    for kind, make in _PHANTOMS.items():
        phantom = make(100_000 + seed, rng)
        truth, arc = phantom.nerves[0], phantom.nerves[0].nerve.arc_mm
        scored = np.flatnonzero((arc >= truth.scored_mm[0]) & (arc <= truth.scored_mm[1]))
        known = truth.nerve.centerline, truth.nerve.radii, 1.0, scored
        found.append(Trial(kind, phantom.volume, truth.seeds, np.empty((0, 3)), *known))
        if kind in ("crowded", "pinched"):
            found.append(Trial(f"{kind}, with a pick", phantom.volume, truth.seeds, truth.pick[None], *known))
    return found
