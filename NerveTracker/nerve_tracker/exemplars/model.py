"""A trained model, and its file. Neither needs numba."""

# ruff: noqa: RUF009 (`_array` makes a dataclass field)

import io
import zipfile
import zlib
from dataclasses import dataclass, field, fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..mesh import Indices
from ..nerve import Nerve
from ..study import AnyScan, single_volume
from ..volume import Floats, as_points

FORMAT_VERSION = 1
MOST_EXEMPLARS = 100
KNOTS = 17
_VERSION_KEY = "nerve_tracker_model"
_MOST_BYTES = 32 * 2**20
_DAMAGE = (OSError, zipfile.error, zlib.error, KeyError, ValueError, TypeError, EOFError, RuntimeError, MemoryError)


@dataclass(frozen=True, eq=False)
class Match:
    """A segmented structure and, for each point of its centerline, the locality and the exemplar that it matched.

    likeness: 1 if it looks as much like the exemplars as they do like each other, and 0 if only as their surroundings.
    mirrored: True if it lies on the other side of the body from the model's.
    """

    nerve: Nerve
    localities: Indices
    exemplars: Indices
    likeness: float
    mirrored: bool


def _array(*shape: str | int, least: float = -1e30, most: float = 1e30) -> Any:
    return field(repr=False, metadata={"shape": shape, "range": (least, most)})


@dataclass(frozen=True, eq=False)
class Model:
    """Statistics of S exemplars in L localities, in a frame near RAS. docs/trained-models.md describes each field."""

    pitch: float = _array(least=1e-6)
    hounsfield: float = _array(least=0, most=1)
    levels: Floats = _array(2)
    knots: Floats = _array(KNOTS)
    frames: Floats = _array("L", 3, 3, least=-1.001, most=1.001)
    courses: Floats = _array("S", "L", 5, 3)
    steps: Floats = _array("S", "L", least=0, most=1000)
    directions: Floats = _array("S", "L", 3, least=-1.001, most=1.001)
    bends: Floats = _array("S", "L", least=0, most=4)
    shapes: Floats = _array("S", "L", 3, least=-15, most=15)
    means: Floats = _array("S", "L", 50)
    variances: Floats = _array("S", "L", 50, least=1e-9)
    weights: Floats = _array("S", "L", 50, least=0, most=1)
    usual_costs: Floats = _array("L")
    correctors: Floats = _array(3, "L", 166, 6)
    usual_score: float = _array(least=0.01)
    convincing: float = _array()
    acceptable: Floats = _array(2)
    axis_error: float = _array(least=0)
    wall_share: float = _array(least=0, most=1)

    @property
    def exemplar_count(self) -> int:
        return self.steps.shape[0]

    @property
    def locality_count(self) -> int:
        return self.steps.shape[1]

    @property
    def locality_lengths_mm(self) -> Floats:
        """(exemplars, localities); 0 where an exemplar's label stops short of the locality."""
        return np.linalg.norm(np.diff(self.courses, axis=2), axis=-1).sum(axis=-1)

    def segment(self, volume: AnyScan, start: ArrayLike, end: ArrayLike, *, mirror: bool | None = None) -> Nerve:
        """The structure between two RAS points, one on each of its ends. Its points run from `start` to `end`.

        mirror: whether it lies on the other side of the body from the model's. By default the scan decides.
        Raises `InputError` for clicks that cannot be used, and `NoNerveError` if the structure does not join them.
        """
        return self.match(volume, start, end, mirror=mirror).nerve

    def match(self, volume: AnyScan, start: ArrayLike, end: ArrayLike, *, mirror: bool | None = None) -> Match:
        """As `segment`, with the localities and exemplars that were matched."""
        volume = single_volume(volume)
        ends = [as_points(point, name) for point, name in ((start, "start"), (end, "end"))]
        for point, name in zip(ends, ("start", "end"), strict=True):
            if len(point) != 1:
                raise InputError(f"The {name} must be one point, not {len(point)}. Click once on each end.")
            if not volume.contains(point[0]):
                raise InputError(f"The {name} is outside the scan. Move it, or check that it is RAS and not LPS.")
        from .segmentation import segment

        return segment(self, volume, np.concatenate(ends), mirror)

    def to_bytes(self) -> bytes:
        """The contents of the model's file."""
        content = io.BytesIO()
        arrays = {_VERSION_KEY: FORMAT_VERSION} | {part.name: getattr(self, part.name) for part in fields(self)}
        np.savez_compressed(content, **arrays)  # type: ignore[arg-type]
        return content.getvalue()

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to exactly this path. A failure leaves an older file there as it was."""
        target = Path(path)
        draft = target.parent / f".{target.name}.part"
        try:
            draft.write_bytes(self.to_bytes())
            draft.replace(target)
        except OSError as error:
            if draft.is_file():
                draft.unlink()
            raise InputError(f"Could not write {target}: {error.strerror}. Choose another place.") from error


def load_model(path: str | PathLike[str]) -> Model:
    """Read a file that `Model.save` wrote. Raises `InputError` for any other."""
    return read_model(path, str(path))


def read_model(source: str | PathLike[str] | io.BytesIO, what: str) -> Model:
    """Read a model's file or its contents, or raise an error about `what`."""
    try:
        with zipfile.ZipFile(source) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
                raise ValueError("too large")

            def read(name: str) -> Floats:
                return np.lib.format.read_array(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False)

            version = int(read(_VERSION_KEY))
            if version > FORMAT_VERSION:
                raise InputError(f"{what} is a model of a newer format ({version}). Update NerveTracker to use it.")
            return _checked(Model(**{part.name: read(part.name) for part in fields(Model)}))  # type: ignore[arg-type]
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"Could not read {what}: {error.strerror}. Choose a model file.") from error
    except _DAMAGE as error:
        raise InputError(f"{what} is damaged, or is not a NerveTracker model. Copy it again, or train anew.") from error


def _checked(model: Model) -> Model:
    sizes: dict[str | int, int] = dict(zip("SL", model.steps.shape, strict=True))
    for part in fields(model):
        array, (least, most) = getattr(model, part.name), part.metadata["range"]
        shape = tuple(sizes.get(size, size) for size in part.metadata["shape"])
        if array.dtype.kind != "f" or array.shape != shape or not ((array >= least) & (array <= most)).all():
            raise ValueError(part.name)
    extent = max(np.abs(model.courses).max(), 10 * np.exp(model.shapes[..., 0].max()))
    if (
        extent > 500 * model.pitch
        or len(model.steps) < 2
        or not model.steps.any(axis=0).all()
        or not (np.diff(model.knots) > 0).all()
    ):
        raise ValueError("inconsistent")
    return replace(model, **{name: array.item() for name, array in vars(model).items() if array.ndim == 0})
