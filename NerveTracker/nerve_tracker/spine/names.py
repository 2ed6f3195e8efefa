"""The level and the side in a nerve's name."""

import re
from collections.abc import Sequence

LEFT, RIGHT = 0, 1
_SIDES = {"left": LEFT, "lt": LEFT, "l": LEFT, "right": RIGHT, "rt": RIGHT, "r": RIGHT}


def level_and_side(name: str) -> tuple[str, int | None]:
    """The words of "Right L5" are ("L5", `RIGHT`). A name that has no side, or two, is all level."""
    words = re.findall(r"[^\W_]+", name)
    if len(sides := [word for word in words if word.casefold() in _SIDES]) != 1:
        return name, None
    return " ".join(word for word in words if word not in sides), _SIDES[sides[0].casefold()]


def pair_sides(names: Sequence[str]) -> list[tuple[int, int]]:
    """The indices (left, right) of names that differ only in their side, such as "L5 left" and "Right L5"."""
    levels: dict[str, tuple[list[int], list[int]]] = {}
    for index, (level, side) in enumerate(map(level_and_side, names)):
        if side is not None:
            levels.setdefault(level.casefold(), ([], []))[side].append(index)
    return [(left[0], right[0]) for left, right in levels.values() if len(left) == len(right) == 1]
