"""The probability that each point of a tract is on the nerve that was clicked, and about as wide as it."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import special

from ...nerve import Nerve
from ...surface.tube import STEP_MM
from ...volume import Floats
from .tracts import Tract, apart, nearest_points

LEAST_CONFIDENCE = 0.01
"""0 would say that the scan shows something else there."""

_CLEAR_LOG_ODDS = 1.5
_RIVAL_LOG_ODDS = 4.0  # lineages overlap, so a lead counts for less than it says


def with_confidence(tracts: list[Tract], clicks: Floats, weights: tuple[float, ...]) -> list[Nerve]:
    """The nerves of tracts whose evidence is in about log odds. `weights` are those of a logistic regression."""
    nerves = []
    for tract in tracts:
        rivals = [other._replace(behind=other.behind - tract.behind) for other in tracts if other is not tract]
        odds = predictors(tract, rivals, nearest_points(tract.nerve, clicks)) @ weights
        nerves.append(replace(tract.nerve, confidence=tract.nerve.seen * special.expit(odds).clip(LEAST_CONFIDENCE)))
    return nerves


def predictors(tract: Tract, rivals: list[Tract], clicked: NDArray[np.intp]) -> Floats:
    """(n, 7) a constant, the evidence at each point, and what could have led astray since the nearest click.

    A wrong turn matters less between two clicks, where the tract had to come back, than beyond the last.
    """
    points = np.arange(len(tract.evidence))
    travelled = np.c_[np.cumsum((_CLEAR_LOG_ODDS - tract.evidence).clip(0)), points] * STEP_MM
    faint, far = np.sqrt(np.abs(travelled[:, None] - travelled[clicked]).min(axis=1)).T
    beyond = (points < clicked.min()) | (points > clicked.max())
    return np.c_[
        np.ones(len(points)), tract.evidence, faint, far, beyond * faint, beyond * far, contested(tract, rivals)
    ]


def contested(tract: Tract, rivals: list[Tract]) -> Floats:
    """From 0 to 1: how strong the strongest rival is that does not pass each point."""
    shares = [apart(tract.nerve, rival.nerve) * special.expit(-rival.behind / _RIVAL_LOG_ODDS) for rival in rivals]
    return np.asarray(np.max([np.zeros(len(tract.evidence)), *shares], axis=0))
