"""What the network sees in all series of a scan. It is computed around the clicks, and kept as long as the scan."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from scipy import special

from .. import curves
from ..study import AnyScan, Study, traced_series
from ..volume import Floats, Volume, apply_affine
from .learned import CELL, LEAST_PROBABILITY, SLAB, read_cells
from .network import REDUCTION, predict
from .windows import plane_of, window

_HALF_MM = np.array([52.0, 52.0, 240.0])
_GRID_MM = np.array([40.0, 40.0, 160.0])  # so that one map serves all roots, and none depends on which came first
_GLANCE_HALF_MM = np.array([24.0, 24.0, 3.0])
_FINE_HEIGHT = 0.55  # of these, since a fine scan has twice the slices
_AROUND_CAUDA_MM = np.array([26.0, 18.0, 24.0])
_KEPT_MAPS = 4
_MARGIN_MM = np.array([24.0, 18.0, 120.0])  # what a root needs around its clicks
_ALONG_WEIGHT = 0.05  # of slices that run along the roots, which they place only to within their thickness
_ON_ROOT = 0.2
_LEVEL_MM, _CAUDA_MM2 = 34.0, 8.0  # the cores of four roots
_OFFSETS = 0.5 * (np.indices((13, 13, 13)).reshape(3, -1).T - 6.0)

type Mapped = tuple[Volume, NDArray[np.void]]
"""A window, and the cells of its first slices."""

_kept: WeakKeyDictionary[AnyScan, dict[tuple, "RootMap"]] = WeakKeyDictionary()


class Sight(NamedTuple):
    """What the network makes of a click."""

    on_root: bool
    radius_mm: float  # of that root
    in_cord: bool
    by_cauda: bool  # level with a sac that holds roots


class RootMap:
    """`cells` holds the pixels of all `slabs` end to end, as the kernels of `learned` take them."""

    def __init__(self, found: Sequence[Mapped] = ()) -> None:
        self.slabs = np.zeros(len(found), SLAB)
        for slab, (hung, cells) in zip(self.slabs, found, strict=True):
            to_pixels = np.diag([REDUCTION, REDUCTION, 1.0, 1.0])
            to_pixels[:2, 3] = (REDUCTION - 1) / 2
            slab["to_index"] = np.linalg.inv(hung.ijk_to_ras @ to_pixels)[[2, 1, 0, 3]]
            slab["shape"], slab["weight"] = cells.shape, 1 if plane_of(hung) == "axial" else _ALONG_WEIGHT
        self.slabs["weight"] /= self.slabs["weight"].max(initial=_ALONG_WEIGHT)
        self.slabs["first_cell"][1:] = np.cumsum(self.slabs["shape"].prod(axis=1))[:-1]
        self._cells = np.concatenate([np.zeros(0, CELL), *(cells.ravel() for _, cells in found)])
        self.cells = self._cells.view(np.float32).reshape(-1, CELL.itemsize // 4)

    def at(self, points: Floats) -> NDArray[np.void]:
        """A `CELL` for each of (n, 3) points."""
        out = np.zeros((len(points), self.cells.shape[1]), np.float32)
        read_cells(self.cells, self.slabs, np.ascontiguousarray(points, float), out)
        return out.view(CELL)[:, 0]

    def probability(self, points: Floats) -> Floats:
        """That a root's axis passes through each of (n, 3) points."""
        return np.exp(self.at(points)["log_centre"][:, 0], dtype=float) - LEAST_PROBABILITY

    def centred(self, clicks: Floats) -> Floats:
        """Each click, moved across its root to the likeliest place of the axis. It is as likely anywhere inside."""
        around = self.at((clicks[:, None] + _OFFSETS).reshape(-1, 3)).reshape(len(clicks), -1)
        outside = np.linalg.norm(_OFFSETS, axis=1) / np.maximum(around["radius"], 1.5)
        along = (around["direction"] * _OFFSETS).sum(axis=-1)
        return (
            clicks + _OFFSETS[(around["log_centre"][..., 0] - 1.5 * outside**2 - outside**8 - along**2).argmax(axis=1)]
        )

    def sight(self, click: Floats) -> Sight:
        here, axis = self.at(np.array([click, self.centred(click[None])[0]]))
        near = self.cauda[np.abs(self.cauda[:, 2] - click[2]) < _LEVEL_MM / 2]
        by_cauda = len(near) and near[:, 3].sum() / (np.ptp(near[:, 2]) + near[:, 3].max()) > _CAUDA_MM2
        in_cord = here["cord"] > 0.5
        return Sight(
            bool(axis["log_centre"][0] > np.log(_ON_ROOT) and not in_cord),
            float(axis["radius"]),
            bool(in_cord),
            bool(by_cauda),
        )

    @property
    def canal(self) -> Floats | None:
        """The middle of the roots in the sac, if any are seen."""
        return np.median(self.cauda[:, :3], axis=0) if len(self.cauda) else None

    @cached_property
    def cauda(self) -> Floats:
        """(n, 4) the places of the cells that are on a root in the sac, and the volume that each stands for."""
        found = [np.empty((0, 4))]
        for slab, cells in zip(self.slabs, np.split(self._cells, self.slabs["first_cell"][1:]), strict=False):
            on_root = (cells["log_centre"][:, 1] > np.log(_ON_ROOT)) & (cells["sac"] > 0.5) & (cells["cord"] < 0.1)
            to_ras = np.linalg.inv(slab["to_index"])
            places = apply_affine(to_ras, np.argwhere(on_root.reshape(slab["shape"])))
            found.append(np.c_[places, np.full(len(places), abs(np.linalg.det(to_ras)) * slab["weight"])])
        return np.concatenate(found)


def root_map(scan: AnyScan, near: Floats | None = None) -> RootMap:
    """The map around a point, or around the middle of the first series."""
    corners, maps = traced_series(scan).corners, _kept.setdefault(scan, {})
    middle = corners.mean(axis=0)
    offset = (middle if near is None else near) - middle
    scale = np.array([1, 1, 1 if traced_series(scan).is_thick else _FINE_HEIGHT])
    half_mm, grid_mm = scale * _HALF_MM, scale * _GRID_MM
    place = tuple(np.where(np.abs(offset) < half_mm - scale * _MARGIN_MM, 0, np.rint(offset / grid_mm)).tolist())
    if place not in maps:
        if len(maps) == _KEPT_MAPS:
            maps.clear()
        maps[place] = _of_all_series(scan, middle + grid_mm * place, half_mm)
    return maps[place]


def glance(scan: AnyScan, point: Floats) -> RootMap:
    """A map of the one slice of the first series at a point, which takes milliseconds."""
    slabs = traced_series(scan)
    if not (hung := window(slabs[int(slabs.slab_at(point))], point, _GLANCE_HALF_MM)):
        return RootMap()
    k, matrix = int(np.clip(round(hung.to_index(point)[0]), 0, len(hung.array) - 1)), hung.ijk_to_ras.copy()
    matrix[:3, 3] = hung.to_ras([k, 0, 0])
    return RootMap([(Volume(hung.array[k:], matrix, hung.thickness_mm), _cells(hung, slice(k, k + 1)))])


def _of_all_series(scan: AnyScan, centre: Floats, half_mm: Floats) -> RootMap:
    """The later series are read only around the roots that the first shows, which takes a third of the time."""
    first = _mapped(traced_series(scan), centre, half_mm)
    others = [slab for slabs in list(scan.aligned.values())[1:] for slab in slabs] if isinstance(scan, Study) else []
    if len(cauda := RootMap(first).cauda[:, :3] if others else ()):
        low, high = np.percentile(cauda, [5, 95], axis=0)
        centre, half_mm = (low + high) / 2, (high - low) / 2 + _AROUND_CAUDA_MM
    return RootMap(first + _mapped(others, centre, half_mm))


def _mapped(slabs: Iterable[Volume], centre: Floats, half_mm: Floats) -> list[Mapped]:
    return [(hung, _cells(hung)) for slab in slabs if (hung := window(slab, centre, half_mm))]


def _cells(hung: Volume, wanted: slice = slice(None)) -> NDArray[np.void]:
    out = {name: np.moveaxis(values, 1, -1) for name, values in predict(hung.array, hung.thickness_mm, wanted).items()}
    cells = np.empty(out["centre"].shape[:3], CELL)
    cells["log_centre"] = np.log(special.expit(out["centre"]) + LEAST_PROBABILITY)
    cells["sac"], cells["cord"], cells["free"] = np.moveaxis(special.expit(out["regions"]), -1, 0)
    cells["radius"] = np.exp(out["log_radius"][..., 0].clip(-3, 3))
    way = out["direction"] @ curves.unit(hung.ijk_to_ras[:3, :3].T).astype(np.float32)
    cells["direction"] = way / (np.sqrt(np.einsum("...i,...i", way, way)) + 1e-9)[..., None]
    cells["part"] = special.softmax(out["part"], axis=-1)
    return cells
