"""Which series of a study help to trace roots, and which leads."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..errors import InputError
from ..series import Series
from ..volume import Volume
from .slabs import by_slab, centre, placement, thickness_of
from .slices import Slice

_MOST_OTHERS = 3
_COARSEST_PIXEL_MM, _THICKEST_MM = 1.5, 7.0
_ROOT_SLANT = np.radians(20)  # against the canal, in the recess
_COMPARABLE, _EQUAL = 1.5, 1.1  # ratios of resolution
_CONTRASTS = ("T2", "STIR", "", "PD", "T1")  # best first: a root shows best against bright fluid
_WORDS = {"STIR": "stir|tirm", "T2": "t2|ciss|fiesta", "PD": "pd", "T1": "t1"}
_LOCALISER = re.compile(r"locali[sz]er|scout|survey|(?<![a-z])loc(?![a-z])", re.I)
_COMPUTED = re.compile(r"'(PROJECTION IMAGE|MIP\w*|MPR|REFORMATTED|ADC|DIFFUSION|P|PHASE|SUB\w*)'")


class OpenChoiceError(InputError):
    """The user has to choose among series. Each of `choices` describes one, and starts with its number."""

    choices: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Candidate:
    """A series, and the `key` by which a user names it."""

    key: str
    slices: list[Slice]

    @cached_property
    def slabs(self) -> list[list[Slice]]:
        return by_slab(self.slices)

    @cached_property
    def outline(self) -> Series:
        """The slabs, blank."""
        return Series(
            Volume(np.broadcast_to(0, (len(slab), *slab[0].shape)), placement(slab), thickness_of(slab))
            for slab in self.slabs
        )

    @property
    def plane(self) -> str:
        return "3D" if self.outline.spacing.max() <= _COARSEST_PIXEL_MM else self.outline.plane

    @cached_property
    def contrast(self) -> str:
        """One of `_CONTRASTS`: by the description if that is plain, or else by the sequence's times."""
        text, times = self.slices[0].tags.description, self.slices[0].contrast
        said = [name for name, words in _WORDS.items() if re.search(rf"(?<![a-z])e?({words})(?![0-9])", text, re.I)]
        if "STIR" in said or len(said) == 1:
            return said[0]
        if 100 <= times.inversion <= 300:
            return "STIR"
        if not times.echo or times.echo >= 60:
            return "T2" if times.echo else ""
        return "T1" if times.inversion or 0 < times.repetition < 1000 else "PD" if times.repetition else ""

    @property
    def name(self) -> str:
        """It holds no text of the files', so that it can go into results."""
        return f"{self.plane} {self.contrast or 'series'}"

    @cached_property
    def section_mm(self) -> float:
        """The voxel's size across a root, which runs near the body's axis, in the worst direction."""
        turns = np.linspace(0, 2 * np.pi, 8, endpoint=False)
        across = np.c_[np.cos(turns), np.sin(turns), np.full(8, np.tan(_ROOT_SLANT))] * np.cos(_ROOT_SLANT)
        slab = max(self.outline, key=lambda slab: slab.array.size)
        edges = slab.voxel_edges
        if self.plane == "axial":  # it is tilted with the canal
            edges = np.diag(np.linalg.norm(edges, axis=0))
        return float(np.linalg.norm(across @ edges, axis=1).max())

    @property
    def fault(self) -> str:
        """Why it does not help, if it does not."""
        first = self.slices[0]
        if _LOCALISER.search(first.tags.description + first.contrast.image_type):
            return "a localiser"
        if first.tags.modality not in ("MR", "") or _COMPUTED.search(first.contrast.image_type):
            return "not an anatomical MRI"
        if self.outline.spacing[:2].max() > _COARSEST_PIXEL_MM or self.outline[0].thickness_mm > _THICKEST_MM:
            return "too coarse"
        return ""

    def __str__(self) -> str:
        first, count = self.slices[0], len(self.slabs)
        size = f"{first.shape[1]} x {first.shape[0]} x {len(self.slices)}" + f" in {count} slabs" * (count > 1)
        return f"{self.key:>7}  {first.tags.description:<24}  {size}"


def automatic(candidates: Sequence[Candidate], source: str, shown: Collection[str] = ()) -> list[Candidate]:
    """The series that leads, then those that help. One that the user is looking at, by its `origin`, breaks a tie."""
    useful = _joined([one for one in candidates if not one.fault] or candidates)
    finest = min(one.section_mm for one in useful)
    ranked = sorted(useful, key=lambda one: (_CONTRASTS.index(one.contrast), one.section_mm))
    lead = next(one for one in ranked if one.section_mm <= _COMPARABLE * finest)
    tied = [one for one in ranked if one.contrast == lead.contrast and one.section_mm <= _EQUAL * lead.section_mm]
    if len(tied) > 1:
        tied = [one for one in tied if any(piece.origin in shown for piece in one.slices)]
        if len(tied) != 1:
            raise listing(f"{source} holds {len(candidates)} series, and none is plainly the best", candidates)
    others = {one.name: one for one in ranked[::-1] if one.name != tied[0].name}  # of each kind, the finest
    return [tied[0], *[one for one in ranked if one in others.values()][:_MOST_OTHERS]]


def named(candidates: Sequence[Candidate], wanted: Sequence[str], source: str) -> list[Candidate]:
    """The series that a user gave by number, description or `name`, in that order."""
    chosen = []
    for text in wanted:
        word = " ".join(text.split()).casefold()
        matches = [one for one in candidates if word in (one.key, one.slices[0].tags.description.casefold())]
        matches = matches or [one for one in _joined(candidates) if word in (one.key, one.name.casefold())]
        if len(matches) != 1:
            raise listing(f"{source} has no single series {text!r}", candidates)
        chosen += matches
    return list({one.key: one for one in chosen}.values())


def listing(fault: str, candidates: Sequence[Candidate]) -> OpenChoiceError:
    lines = [f"{fault}. Give one file of the series as the scan, or its number as --series."]
    for one in candidates:
        pixels = one.slices[0].pixels
        lines.append(f"{one}  {pixels[0] if isinstance(pixels, tuple) else ''}".rstrip())
    error = OpenChoiceError("\n".join(lines))
    error.choices = [str(one) for one in candidates]
    return error


def _joined(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Some scanners store each slab, or each half of the spine, as a series of its own."""
    whole: list[Candidate] = []
    for one in candidates:
        if (n := next((n for n, other in enumerate(whole) if _continues(one, other)), None)) is None:
            whole.append(one)
        else:
            whole[n] = Candidate(f"{whole[n].key}+{one.key}", whole[n].slices + one.slices)
    return whole


def _continues(one: Candidate, other: Candidate) -> bool:
    alike = one.name == other.name and np.allclose(one.outline.spacing, other.outline.spacing, rtol=0.1)
    first, second = one.slices[0], other.slices[0]
    if not (alike and one.plane == "axial" and first.contrast.image_type == second.contrast.image_type):
        return False
    return all(_share_within(part, rest) < 0.5 for part, rest in ((one, other), (other, one)))


def _share_within(one: Candidate, other: Candidate) -> float:
    return float(other.outline.contains([centre([piece]) for piece in one.slices]).mean())
