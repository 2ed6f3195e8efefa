"""Names and colours of nerves."""

import colorsys
from collections.abc import Collection
from itertools import count

import numpy as np

from .nodes import Color

LEVELS = tuple(f"{part}{n + 1}" for part, roots in (("L", 5), ("S", 5), ("C", 8), ("T", 12)) for n in range(roots))

DRAFT_COLOR = (244 / 255, 214 / 255, 49 / 255)
"""Slicer's yellow for nerves. No kept nerve has it."""


def unique_name(wanted: str, taken: Collection[str]) -> str:
    """The name on one line, numbered if another nerve has it. With no name, "Nerve 1", "Nerve 2" and so on."""
    name = " ".join("".join(letter if letter.isprintable() else " " for letter in wanted).split())
    choices = (f"Nerve {n}" if not name else name if n == 1 else f"{name} ({n})" for n in count(1))
    return next(choice for choice in choices if choice not in taken)


def unused_color(taken: Collection[Color]) -> Color:
    """The first colour that no nerve has. Golden-ratio steps of hue keep the first dozen far apart."""
    for n in count():
        hue = 0.24 + 0.83 * ((0.1 + 0.618034 * n) % 1)  # all round the circle, except the yellows
        color = colorsys.hsv_to_rgb(hue % 1, 0.68 + 0.14 * (n // 8 % 3), 0.88 - 0.06 * (n // 24 % 6))
        if n >= len(taken) or np.abs(np.array(list(taken)) - color).max(axis=1).min() > 0.004:
            break
    return color
