"""What a report is told about each nerve."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from .. import curves
from ..measures import Contact, Figure, Measures, figures
from ..measures.sections import Warp
from ..study import AnyScan
from ..tracking import Doubt, Settings


@dataclass(frozen=True, eq=False)
class Entry:
    """A measured nerve in its scan. `doubts` is the tracker's `result.doubts`; `contacts` go by the segments' names."""

    name: str
    measures: Measures
    volume: AnyScan
    doubts: Sequence[Doubt]
    settings: Settings | None = None
    contacts: Mapping[str, Contact] = field(default_factory=dict)
    to_scan: Warp | None = None

    @property
    def doubts_mm(self) -> list[float]:
        """How far along the nerve each doubt lies."""
        return [float(curves.nearest(self.measures.nerve.centerline, doubt.position)[1][0]) for doubt in self.doubts]

    @property
    def doubts_text(self) -> str:
        return "; ".join(
            f"{doubt.kind} {self.measures.profile.places(at)}"
            for doubt, at in zip(self.doubts, self.doubts_mm, strict=True)
        )

    def figures(self, segments: Sequence[str]) -> list[Figure]:
        """Its own figures, then its distance from each of the named segments and its contact with it."""
        return figures(self.measures) + self.contact_figures(segments)

    def contact_figures(self, segments: Sequence[str]) -> list[Figure]:
        rows = []
        for name in segments:
            near = self.contacts.get(name)
            marks = near.marks if near else ()
            rows.append(Figure(f"Distance to {name}", "mm", near.nearest_mm if near else None, 1, marks))
            rows.append(Figure(f"Contact with {name}", "mm", near.length_mm if near else None, 0, marks))
        return rows


def segments_of(entries: Sequence[Entry]) -> list[str]:
    """The segments that any of the nerves was measured against."""
    return list(dict.fromkeys(name for entry in entries for name in entry.contacts))
