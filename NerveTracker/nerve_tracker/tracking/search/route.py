"""Following a nerve both ways from the seeds, through every click."""

import numpy as np

from ...errors import NoNerveError
from ..clicks import Clicks
from .branches import Branch, branches
from .grafting import graft
from .sampler import Search, Tips
from .start import fit_at, hopeless, turned
from .tree import Tree


def follow(search: Search, clicks: Clicks) -> tuple[list[Branch], list[Branch]]:
    """The branches that run from one place on the nerve against the seeds' direction, and those that run with it."""
    first, second = clicks.seeds
    at_first = fit_at(search, clicks.points[first], clicks.points[second])
    at_second = fit_at(search, clicks.points[second], clicks.points[first])
    start, way, fits = (
        (first, 1, at_first) if at_first["weight"][0] >= at_second["weight"][0] else (second, -1, at_second)
    )
    if hopeless(fits):
        raise no_nerve_at("the seeds")
    places = range(len(clicks.points))
    onward = _follow_one_way(search, fits, clicks, places[start::way])
    back = _follow_one_way(search, turned(onward[0].tips[:1]), clicks, places[start::-way])
    return (back, onward) if way == 1 else (onward, back)


def no_nerve_at(where: str) -> NoNerveError:
    return NoNerveError(f"The scan shows no nerve at {where}. Click inside the nerve, where it stands out clearly.")


def _follow_one_way(search: Search, fits: Tips, clicks: Clicks, places: range) -> list[Branch]:
    tree = Tree(search, clicks.points[list(places[1:])])
    tips: Tips | None = tree.plant(fits)
    while tips is not None:
        for _ in tree.grow(tips):
            pass
        reached = int(np.max(tree.tips["reached"]))
        if reached == len(tree.clicks):
            return branches(tree)
        tips = graft(tree, clicks.points[places[reached]])
    start, end = sorted(places[reached : reached + 2])
    raise NoNerveError(
        f"No nerve leads from {clicks.names[start]} to {clicks.names[end]}. Check that both are on the same nerve, "
        "or add a pick between them."
    )
