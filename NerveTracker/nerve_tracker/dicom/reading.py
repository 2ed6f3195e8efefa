"""From a folder, or from what Slicer loaded of one, to a scan."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..series import Series
from ..study import Study
from ..volume import Volume, require_size
from . import choice
from .choice import Candidate
from .slabs import by_series, by_slab
from .slices import Slice, decoded, files_near, slices_of, whole_file


@dataclass(frozen=True, eq=False)
class Reading:
    """A study, and for each series the `origin`s of its slices.

    The `lines` on each series and the `patient`'s name hold text of the files', so they never go into results.
    """

    study: Study
    lines: list[str]
    origins: dict[str, set[str]]
    patient: str

    @property
    def is_one_volume(self) -> bool:
        return len(self.study.series) == len(self.study.first) == 1


@contextmanager
def _quietly() -> Iterator[None]:
    """pydicom warns of every value that bends the standard, and a reading's lines tell of a series left out."""
    with warnings.catch_warnings(action="ignore"):
        yield


@_quietly()
def read_study(path: str | PathLike[str], series: Sequence[str] = ()) -> Reading:
    """Read the series of a folder that help, or those named, the first leading. A file stands for its own series."""
    candidates = _candidates(Path(path))
    chosen = choice.named(candidates, series, str(path)) if series else choice.automatic(candidates, str(path))
    return _read(chosen, candidates)


@_quietly()
def read_series(path: Path, series: Sequence[str] = ()) -> Volume:
    """Read one evenly spaced series, as trained models need. Nothing is chosen for the user."""
    candidates = _candidates(path)
    chosen = choice.named(candidates, series, str(path)) if series else candidates
    if len(chosen) > 1:
        raise choice.listing(f"{path} holds {len(candidates)} series, and one is needed", candidates)
    if len(chosen[0].slabs) > 1:
        raise InputError(
            f"The slices of {path} are uneven or some are missing: they form {len(chosen[0].slabs)} slabs. "
            "A trained model needs one even stack. Export the whole series again, or give another."
        )
    return _pixels(chosen[0])[0]


@_quietly()
def read_loaded(volumes: Sequence[tuple[list[Slice], list[Path]]], shown: str, leading: bool) -> Reading | None:
    """The study of volumes that Slicer loaded: each as its slices and, if they are at hand, its files.

    The volume whose origin is `shown` must be among the series chosen, and with `leading` the first. Otherwise, or
    if it is all there is, there is no study to make.
    """
    candidates = [Candidate(*item) for item in by_series(s for one in volumes for s in _completed(*one)).items()]
    own = [one for one in candidates if any(piece.origin == shown for piece in one.slices)]
    if not own:
        return None
    try:
        chosen = own[:1] if leading else choice.automatic(candidates, "The study", [shown])
    except choice.OpenChoiceError as error:
        raise InputError("No series of this study is plainly the best. Choose the one to trace as the scan.") from error
    if not any(set(own[0].slices) & set(one.slices) for one in chosen):
        chosen = own[:1]
    return _read(chosen, candidates) if len(chosen) > 1 or len(chosen[0].slabs) > 1 else None


def _completed(loaded: list[Slice], files: list[Path]) -> list[Slice]:
    """Slicer keeps no slice's thickness, and may have stretched or resampled uneven slices. The files know."""
    stored = [replace(piece, origin=loaded[0].origin) for piece in slices_of(files)]
    if not len(stored) == len(files) == len(loaded) or len(by_slab(stored)) > 1:
        return stored or loaded
    pairs = list(zip(stored, loaded, strict=True))
    if all(np.allclose(old.corner, new.corner, atol=0.01) for old, new in pairs):
        return [replace(old, pixels=new.pixels, shape=new.shape) for old, new in pairs]
    return [replace(new, tags=old.tags, contrast=old.contrast, thickness_mm=old.thickness_mm) for old, new in pairs]


def _candidates(path: Path) -> list[Candidate]:
    slices = slices_of(files_near(path))
    if path.is_file():
        whole_file(path)
    else:
        _require_one_study(slices, path)
    candidates = [Candidate(*item) for item in by_series(slices).items()]
    if path.is_file():
        own = {(piece.tags, piece.contrast, piece.identity) for piece in slices_of([path])}
        candidates = [one for one in candidates if own & {(s.tags, s.contrast, s.identity) for s in one.slices}]
    if not candidates:
        raise InputError(f"{path} holds no DICOM series of two or more slices. Give a whole series, or a scan's file.")
    return candidates


def _require_one_study(slices: list[Slice], path: Path) -> None:
    """Names follow the first line, which is all that a batch keeps of a message."""
    for what, key in (("patients", "patient"), ("studies", "study")):
        examples = {getattr(piece.tags, key): piece for piece in slices if getattr(piece.tags, key)}
        if len(examples) > 1:
            lines = [f"{path} holds {len(examples)} {what}. Give a folder of one study, or one file of a series."]
            raise InputError("\n".join(lines + [f"  {name}  {piece.pixels[0]}" for name, piece in examples.items()]))


def _read(chosen: list[Candidate], candidates: list[Candidate]) -> Reading:
    require_size([sum(piece.shape[0] * piece.shape[1] for one in chosen for piece in one.slices)])
    by_name: dict[str, Candidate] = {}
    for one in chosen:
        twins = sum(other.name == one.name for other in by_name.values())
        by_name[f"{one.name} ({twins + 1})" if twins else one.name] = one
    study = Study({name: _pixels(one) for name, one in by_name.items()})
    lines = [f"{one}  {name}: {study.describe(name)}" for name, one in by_name.items()]
    used = {piece for one in chosen for piece in one.slices}
    lines += [f"{one}  passed over: {one.fault or 'not needed'}" for one in candidates if one.slices[0] not in used]
    origins = {name: {piece.origin for piece in one.slices} for name, one in by_name.items()}
    return Reading(study, lines, origins, chosen[0].slices[0].tags.patient)


def _pixels(one: Candidate) -> Series:
    require_size([len(one.slices), *one.slices[0].shape])
    images: dict[Path, NDArray] = {}
    pairs = zip(one.slabs, one.outline, strict=True)
    return Series(
        Volume(decoded(slab, images), blank.ijk_to_ras, blank.thickness_mm, _names(slab)) for slab, blank in pairs
    )


def _names(slab: list[Slice]) -> list[str]:
    """As a viewer numbers them, if the headers tell the slices apart."""
    framed = any(piece.identity[2] for piece in slab)
    names = [
        f"series {piece.tags.number}, " * bool(piece.tags.number)
        + (f"frame {piece.identity[2] + 1}" if framed else f"image {piece.identity[1]:.0f}")
        for piece in slab
    ]
    return names if len(set(names)) == len(names) and (framed or any(piece.identity[1] for piece in slab)) else []
