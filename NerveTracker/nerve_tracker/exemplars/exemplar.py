"""A labelled scan to learn from."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from ..volume import Volume


@dataclass(frozen=True, eq=False)
class Exemplar:
    """A scan, and a mask of one unbranched structure in it.

    mask: the shape of the scan's array. Any value but 0 and NaN is inside.
    start: a RAS point near the end that comes first. Without it, the ends are matched to those of the other exemplars.
    name: what errors and validation call this exemplar. It is never stored in a model.
    """

    volume: Volume
    mask: ArrayLike
    start: ArrayLike | None = None
    name: str = ""
