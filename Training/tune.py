"""Fit the tracker's constants on fresh simulations, or check them on others.

tune.py fit      rewrites nerve_tracker/fitted.py, starting from the values that it holds
tune.py check    prints how often nerves are whole, and the reliability of their confidence
"""

import argparse
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from unittest import mock

import numpy as np
from scipy import optimize, special

import nerve_tracker as nt
from constants import store
from nerve_tracker import fitted
from nerve_tracker.tracking.verdict import confidence
from nerve_tracker.volume import Floats
from trials import Trial, phantom_trials, study_trials

_FIRST_CHECKED = 1000
_WHOLE = 0.9  # followed
_FACTORS = (0.65, 1.5)
_BINS = (0, 0.2, 0.4, 0.6, 0.8, 0.9, 0.97, 1)


def fit_settings(trials: list[Trial], names: tuple[str, ...]) -> None:
    """Move each in turn, for as long as that gains more than the gain's standard error with each of two seeds."""

    @cache
    def scores(seed: int, **values: float) -> Floats:
        return np.array([trial.followed(trial.track(nt.Settings(seed=seed, **values))) for trial in trials])

    def gains(values: dict[str, float], seed: int) -> bool:
        gain = scores(seed, **values) - scores(seed, **fitted.SETTINGS)
        print(f"{name} {values[name]}: followed {scores(seed, **values).mean():.3f}, {gain.mean():+.3f}", flush=True)
        return bool(gain.mean() > gain.std() / np.sqrt(len(gain)))

    for name in names:
        for factor in _FACTORS:
            while True:
                values = {**fitted.SETTINGS, name: float(f"{fitted.SETTINGS[name] * factor:.2g}")}
                if not (gains(values, 0) and gains(values, 1)):  # among thirty tries, some gain once by luck
                    break
                fitted.SETTINGS = values


def fit_confidence(trials: list[Trial], by_network: bool) -> tuple[float, ...]:
    """Logistic regression, with a little ridge. Evidence can only raise the confidence, and the rest only lower it."""
    predictors, truths = map(np.concatenate, zip(*_labelled(trials, by_network), strict=True))

    def cost(weights: Floats) -> float:
        return float(
            -special.log_expit((2 * truths - 1) * (predictors @ weights)).sum() + 3 * weights[1:] @ weights[1:]
        )

    bounds = [(None, None), (0, None), *[(None, 0)] * (predictors.shape[1] - 2)]
    return tuple(optimize.minimize(cost, np.zeros(len(bounds)), bounds=bounds).x.round(3).tolist())


def _labelled(trials: list[Trial], by_network: bool) -> Iterator[tuple[Floats, Floats]]:
    """The predictors of each best tract before it is cut back, and whether its points are on the nerve."""
    for trial in trials:
        with mock.patch.object(confidence, "predictors", wraps=confidence.predictors) as spy:
            result = trial.track(nt.Settings(**fitted.SETTINGS))
        calls = [call.args for call in spy.call_args_list if call.args[0].behind == 0] if result else []
        for args in calls[-1:]:
            if args[0].nerve.by_network == by_network:
                truths = trial.on_nerve(args[0].nerve)
                known = np.isfinite(truths) & args[0].nerve.seen
                yield confidence.predictors(*args)[known], truths[known]


def fit(studies: list[Trial], scans: list[Trial]) -> None:
    fit_settings([trial for trial in studies if "3D" not in trial.kind], ("root_weight", "direction_weight"))
    fit_settings(scans, tuple(name for name in fitted.SETTINGS if name not in ("root_weight", "direction_weight")))
    store(ROOT_CONFIDENCE=fit_confidence(studies, True), TUBE_CONFIDENCE=fit_confidence(scans + studies, False))


def check(trials: list[Trial]) -> None:
    results = [trial.track() for trial in trials]
    print("| Clicks or kind | Nerves | Whole | Refused | Asks | Silent |\n|---|---|---|---|---|---|")
    for kind in dict.fromkeys(trial.kind for trial in trials):
        own = [(trial, result) for trial, result in zip(trials, results, strict=True) if trial.kind == kind]
        whole, refused, asks = np.array(
            [
                (trial.followed(result) >= _WHOLE, not result, bool(result and result.needs_pick))
                for trial, result in own
            ]
        ).T
        shares = (f"{flags.mean():.2f}" for flags in (whole, refused, asks, ~whole & ~refused & ~asks))
        print(f"| {kind} | {len(own)} | {' | '.join(shares)} |")
    pairs = [
        (one.nerve.confidence, trial.on_nerve(one.nerve)) for trial, one in zip(trials, results, strict=True) if one
    ]
    said, truths = map(np.concatenate, zip(*pairs, strict=True))
    print("\n| Confidence | Points | Its mean | On the nerve |\n|---|---|---|---|")
    for low, high in pairwise(_BINS):
        if (own := (said > low) & (said <= high) & np.isfinite(truths)).any():
            print(f"| {low}–{high} | {own.sum()} | {said[own].mean():.2f} | {truths[own].mean():.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("job", choices=["fit", "check"])
    parser.add_argument("--studies", type=int, default=12)
    parser.add_argument("--scans", type=int, default=30, help="of each kind")
    options = parser.parse_args()
    first = _FIRST_CHECKED * (options.job == "check")
    studies = [trial for seed in range(options.studies) for trial in study_trials(first + seed)]
    scans = [trial for seed in range(options.scans) for trial in phantom_trials(first + seed)]
    if options.job == "fit":
        fit(studies, scans)
    else:
        check(studies)
        check(scans)
