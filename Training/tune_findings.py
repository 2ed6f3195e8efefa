"""Fit the model of the wall's error on fresh, degraded phantoms, or check the findings on others.

tune_findings.py fit      rewrites its constants in nerve_tracker/fitted.py
tune_findings.py check    prints the false narrowings by degradation, and the sensitivity by loss and slice thickness
"""

import argparse
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import cycle

import numpy as np
from scipy import optimize

import nerve_tracker as nt
from constants import store
from degrading import CHANGES
from nerve_tracker import curves, fitted, phantoms
from nerve_tracker.compiled.tiles import Tiler
from nerve_tracker.measures import Mark, Narrowing, uncertainty
from nerve_tracker.measures.profile import profile_of
from nerve_tracker.phantoms.truth import TrueNerve
from nerve_tracker.surface import fit_wall
from nerve_tracker.surface.thinning import coarseness_mm
from nerve_tracker.volume import Floats

_FIRST_CHECKED = 100_000
_FALSE_SHARE = 0.03  # of nerves
_QUANTILE = 0.95
_NEAR_MM = 4.0
_LOSSES, _THICKNESSES_MM = (0.2, 0.3, 0.4, 0.5, 0.7), (1.0, 2.0, 3.0)


@dataclass(frozen=True, eq=False)
class Traced:
    scan: nt.Volume
    nerve: nt.Nerve
    truth: TrueNerve

    def split(self, measures: nt.Measures) -> tuple[list[Narrowing], list[Narrowing]]:
        """The narrowings that are true, and those that are not."""
        place = self.truth.narrowing.position if self.truth.narrowing else np.inf
        true = [one for one in measures.narrowings if np.linalg.norm(one.position - place) < _NEAR_MM]
        return true, [one for one in measures.narrowings if one not in true]

    def missed(self, measures: nt.Measures) -> bool:
        near = np.linalg.norm(self.nerve.centerline - self.truth.narrowing.position, axis=1) < _NEAR_MM
        return bool(near.any() and measures.profile.assessed[near].all() and not self.split(measures)[0])


def traced(seed: int, changes: Iterable[str] = (), **options: object) -> Iterator[Traced]:
    """One root or, if its clicks are refused, none."""
    rng, phantom = np.random.default_rng([3, seed]), phantoms.spinal_root(200_000 + seed, **options)
    voxels = phantom.volume.array.astype(np.float32)
    for name in changes:
        voxels = CHANGES[name](voxels, phantom.volume.spacing[::-1], rng)
    scan = nt.Volume(voxels, phantom.volume.ijk_to_ras)
    try:
        yield Traced(scan, nt.track(scan, phantom.nerves[0].seeds).nerve, phantom.nerves[0])
    except nt.NoNerveError:
        return


def varied(seed: int) -> Iterator[Traced]:
    rng = np.random.default_rng([4, seed])
    pixel = rng.uniform(0.4, 1.1)
    return traced(
        seed,
        rng.choice([*CHANGES, "smoothed", "moved", "moved"], rng.choice([0, 1, 1, 1, 1, 2]), replace=False),
        area_lost=rng.choice([0, rng.uniform(0.25, 0.7), rng.uniform(0.7, 1)], p=[0.4, 0.52, 0.08]),
        crowded=rng.random() < 0.12,
        bright=rng.random() < 0.1,
        spacing=(pixel, pixel, rng.uniform(pixel, 2.4)) if rng.random() < 0.3 else None,
    )


def fit_error(roots: list[Traced]) -> tuple[float, ...]:
    """By quantile regression. An error that a whole nerve shares makes no narrowing, and is left out."""
    rows, errors = [], []
    for one in roots:
        marked, true = profile_of(one.nerve, one.scan)[0].marked, one.truth.nerve
        gaps, at = curves.nearest(true.centerline, one.nerve.centerline)
        on = (gaps < 3) & ~(marked[Mark.WEAK] | marked[Mark.NOT_SEEN] | marked[Mark.ESTIMATED])
        table = uncertainty.predictors(one.nerve, one.scan, None)
        if (on := on & uncertainty.is_measurable(table)).sum() > 20:
            error = (one.nerve.radii - np.interp(at, true.arc_mm, true.radii))[on]
            rows.append(table[on][::2])
            errors.append((error - np.median(error))[::2])
    predictors, error = np.concatenate(rows), np.concatenate(errors)

    def cost(weights: Floats) -> float:
        excess = np.log(np.abs(error) + 0.01) - predictors @ weights
        return float((0.05 * np.logaddexp(0, excess / 0.05) - (1 - _QUANTILE) * excess).mean())

    start = np.r_[-2, np.zeros(predictors.shape[1] - 1)]
    bounds = [(None, None) if name in ("constant", "smoothness") else (0, None) for name in uncertainty.PREDICTORS]
    return tuple(optimize.minimize(cost, start, bounds=bounds).x.round(3).tolist())


def fit_thinning(count: int) -> float:
    """By least squares, on clean scans with coarse voxels."""
    fitted.WALL_THINNING, pairs = 0.0, []
    for seed in range(count):
        pixel, thickness = np.random.default_rng([5, seed]).uniform([0.5, 1.5], [0.9, 3.5])
        phantom = phantoms.spinal_root(150_000 + seed, spacing=(pixel, pixel, thickness))
        true = phantom.nerves[0].nerve.trimmed(*phantom.nerves[0].scored_mm)
        wall = fit_wall(true, tiler := Tiler(phantom.volume, phantom.nerves[0].seeds))
        pairs.append((coarseness_mm(wall, tiler.slabs).mean(), true.radii.mean() - wall.radii.mean()))
    coarse, lost = np.transpose(pairs)
    return round(float(coarse @ lost / (coarse @ coarse)), 3)


def fit(roots: list[Traced]) -> None:
    fitted.RADIUS_ERROR = fit_error(roots)

    def is_enough(errors: float) -> bool:
        fitted.DECISION_ERRORS = errors
        return bool(np.mean([bool(one.split(nt.measure(one.nerve, one.scan))[1]) for one in roots]) <= _FALSE_SHARE)

    tried = np.arange(0.4, 1.9, 0.05).round(2).tolist()
    fitted.DECISION_ERRORS = tried[bisect_left(tried, True, hi=len(tried) - 1, key=is_enough)]
    scores = []
    for one in roots:
        calibre = profile_of(one.nerve, one.scan)[1]
        for found in one.split(nt.measure(one.nerve, one.scan))[0][:1]:
            dip = min(calibre.dips, key=lambda dip, found=found: abs(calibre.at[dip] - found.at_mm))
            true_radius = calibre.reference[dip] * np.sqrt(1 - one.truth.narrowing.percent / 100)
            scores.append((true_radius - calibre.radius[dip]) / calibre.spread(dip))
    store(RANGE_ERRORS=round(float(np.quantile(np.abs(scores), _QUANTILE)), 2))


def check(count: int) -> None:
    seeds = iter(range(_FIRST_CHECKED, 2 * _FIRST_CHECKED))
    print("| Scan | Nerves | False narrowing | Assessed | Found | Missed | In its range |\n" + "|---" * 7 + "|")
    for changes in ([], *([name] for name in CHANGES)):
        losses = zip(range(count), cycle([0, 0.4, 0, 0.6]))
        _show(
            changes[0] if changes else "as it is",
            [r for _, lost in losses for r in traced(next(seeds), changes, area_lost=lost)],
        )
    print(
        "\n| Slices, mm | " + " | ".join(f"{loss:.0%}" for loss in _LOSSES) + " |\n" + "|---" * (1 + len(_LOSSES)) + "|"
    )
    for thickness in _THICKNESSES_MM:
        shares = []
        for loss in _LOSSES:
            roots = [
                r
                for _ in range(count // 3)
                for r in traced(next(seeds), area_lost=loss, spacing=(0.55, 0.55, thickness))
            ]
            shares.append(np.mean([bool(one.split(nt.measure(one.nerve, one.scan))[0]) for one in roots]))
        print(f"| {thickness:g} | " + " | ".join(f"{share:.1f}" for share in shares) + " |", flush=True)


def _show(name: str, roots: list[Traced]) -> None:
    pairs = [(one, nt.measure(one.nerve, one.scan)) for one in roots]
    narrowed = [(one, measures) for one, measures in pairs if one.truth.narrowing]
    found = [(one.truth.narrowing.percent, *true.percent_range) for one, m in narrowed for true in one.split(m)[0][:1]]
    columns = (
        [bool(one.split(measures)[1]) for one, measures in pairs],
        [measures.profile.assessed.mean() for _, measures in pairs],
        [bool(one.split(measures)[0]) for one, measures in narrowed],
        [one.missed(measures) for one, measures in narrowed],
        [low <= percent <= high for percent, low, high in found],
    )
    print(
        f"| {name.capitalize()} | {len(roots)} | "
        + " | ".join(f"{np.mean(c):.2f}" if c else "" for c in columns)
        + " |",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("job", choices=["fit", "check"])
    parser.add_argument("--count", type=int, help="phantoms in all to fit (default: 400), or in each row to check (30)")
    options = parser.parse_args()
    if options.job == "fit":
        fitted.WALL_THINNING = fit_thinning(24)
        fit([one for seed in range(options.count or 400) for one in varied(seed)])
    else:
        check(options.count or 30)
