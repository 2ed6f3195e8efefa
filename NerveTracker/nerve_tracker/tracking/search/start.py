"""A first fit of centre, direction, radius and appearance at a click."""

import numpy as np

from ... import curves
from ...volume import Floats
from .sampler import TWIN_RADII, Search, Tips
from .tips import TIP

_HOPELESS_FIT = -0.08
_SCALES = 8
_PARTICLES = 3600


def fit_at(search: Search, click: Floats, toward: Floats) -> Tips:
    """The distinct tubes that pass through a click, best first. They point about `toward` another click."""
    settings = search.settings
    guesses = np.zeros(_SCALES, TIP)
    chord, span = curves.unit(toward - click), np.linalg.norm(toward - click)
    guesses["position"], guesses["tangent"] = click, chord
    guesses["normal"] = curves.frames(np.array([click, toward]))[1][0]
    guesses["radius"] = np.geomspace(settings.min_diameter_mm * 0.6, settings.max_diameter_mm * 0.42, _SCALES)
    guesses["leg"] = settings.leg_mm
    guesses["twin_radii"] = TWIN_RADII
    # Clicks are off centre, which matters when they are close; the nerve bends, which matters when they are not.
    guesses["bend_sigma"] = np.minimum(0.5 * guesses["radius"] / span + 0.1 + 0.01 * span, 0.6)
    if search.learned:
        guesses["bend_sigma"] = 0.6
        fits = search.children(guesses, settings.particles, 0)
        return fits[np.argsort(-fits["weight"], kind="stable")[: settings.kept]]
    fits = search.children(guesses, _PARTICLES, 0)
    # The dural sac is a tube through the click too, but what was clicked does not look like its inside.
    unlike = (np.abs(search.intensity_at(click) - fits["intensity"]) - fits["spread"]) / fits["contrast"]
    fits["weight"] -= 20 * np.clip(unlike - 0.4, 0, 1) ** 2
    # A root goes before its bundle: each seed's chance of lying just where it does falls with the tube's area.
    fits["weight"] -= 4 * np.log(fits["radius"] / _thinnest_strand(fits))
    best = fits[fits["weight"].argmax()]
    fits = fits[(fits["radius"] < 2 * best["radius"]) | (fits["polarity"] * best["polarity"] > -0.3)]
    return fits[np.argsort(-fits["weight"], kind="stable")[: search.settings.kept]]


def _thinnest_strand(fits: Tips) -> Floats:
    """For each fit, the least radius of those that have a wall like its own. Faint texture inside a cord has not."""
    steps = fits["contrast"] * np.sign(fits["polarity"] + 1e-9)
    alike = (fits["evidence"] > 0) & (steps / steps[:, None] > 0.4)
    return np.asarray(np.minimum(np.where(alike, fits["radius"], np.inf).min(axis=1), fits["radius"]))


def hopeless(fits: Tips) -> bool:
    """Whether a click shows so little of any tube that tracking need not be tried."""
    return bool(fits["evidence"].max() < _HOPELESS_FIT)


def turned(tips: Tips) -> Tips:
    """The same tips, facing the other way."""
    back = tips.copy()
    back["ahead"] = 2 * back["position"] - back["ahead"]
    for name in ("tangent", "heading", "growth", "shear"):
        back[name] *= -1
    return back
