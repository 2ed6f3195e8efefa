"""A first fit of centre, direction, radius and appearance at a click."""

import numpy as np

from .. import curves
from ..volume import Floats
from .particles import TIP
from .search import Search, Tips

HOPELESS_FIT = -0.08
"""Below this evidence at a click, tracking is not even tried."""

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
    guesses["leg"] = search.leg_mm(guesses["radius"])
    # Clicks are off centre, which matters when they are close; the nerve bends, which matters when they are not.
    guesses["bend_sigma"] = np.minimum(0.5 * guesses["radius"] / span + 0.1 + 0.01 * span, 0.6)
    fits = search.children(guesses, _PARTICLES, 0)
    # The dural sac is a tube through the click too, but what was clicked does not look like its inside.
    unlike = (np.abs(search.intensity_at(click) - fits["intensity"]) - fits["spread"]) / fits["contrast"]
    fits["weight"] -= 20 * np.clip(unlike - 0.4, 0, 1) ** 2
    best = fits[fits["weight"].argmax()]
    fits = fits[(fits["radius"] < 2 * best["radius"]) | (fits["polarity"] * best["polarity"] > -0.3)]
    return fits[np.argsort(-fits["weight"], kind="stable")[: search.settings.kept]]


def turned(tips: Tips) -> Tips:
    """The same tips, facing the other way."""
    back = tips.copy()
    back["ahead"] = 2 * back["position"] - back["ahead"]
    for name in ("tangent", "heading", "growth", "shear"):
        back[name] *= -1
    return back
