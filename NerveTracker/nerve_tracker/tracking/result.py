"""What tracking returns."""

from dataclasses import dataclass
from enum import StrEnum

from ..nerve import Nerve
from ..volume import Floats


class DoubtKind(StrEnum):
    """Why the scan does not settle the nerve's course at some place."""

    RIVAL = "a rival tract parts"
    WEAK = "the nerve is hard to tell from its surroundings"
    GAP = "the nerve is not seen for a stretch"
    LOST = "the nerve is lost"


@dataclass(frozen=True, eq=False)
class Doubt:
    """A place on the best tract, in RAS mm, beyond which a pick is wanted."""

    kind: DoubtKind
    position: Floats


@dataclass(frozen=True, eq=False)
class TrackResult:
    """All distinct tracts through the clicks, best first, and what is in doubt about the best."""

    candidates: tuple[Nerve, ...]
    doubts: tuple[Doubt, ...]

    @property
    def nerve(self) -> Nerve:
        """The best tract."""
        return self.candidates[0]

    @property
    def needs_pick(self) -> bool:
        """True when the scan does not settle which way the nerve goes."""
        return bool(self.doubts)
