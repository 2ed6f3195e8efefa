"""What a patient brings from one visit to the scanner: several series, between which they may have moved."""

import warnings
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import ArrayLike

from .errors import InputError, SeriesLeftOut
from .series import Series
from .volume import Floats, Volume, apply_affine, as_affine

MOST_SERIES, MOST_SLABS = 20, 200
GRID_MM = 0.5
"""The voxel of a study's masks. A 2 mm root is four across."""


class Study:
    """Series by name, each a `Volume` or a list of slabs. Points are in the frame of the first, which is traced.

    The others are registered to it. Give `to_reference` for those whose place is known, and they are not.

    series: each as it was given.
    to_reference: for each series in use, the rigid 4×4 matrix that undoes the patient's movement.
    aligned: each series in use, so moved. No voxel is copied or resampled.
    left_out: for each series that could not be aligned, the reason. Each also raises a `SeriesLeftOut` warning.
    """

    def __init__(
        self, series: Mapping[str, Volume | Iterable[Volume]], to_reference: Mapping[str, ArrayLike] | None = None
    ) -> None:
        if not (isinstance(series, Mapping) and 0 < len(series) <= MOST_SERIES):
            raise InputError(f'Give 1 to {MOST_SERIES} series by name, as in Study({{"axial T2": [slab, slab]}}).')
        self.series = {name: _as_series(name, slabs) for name, slabs in series.items()}
        first = next(iter(self.series))
        known = {name: as_affine(matrix, f"The matrix of {name}") for name, matrix in (to_reference or {}).items()}
        if known.keys() - series.keys() or not np.allclose(known.setdefault(first, np.eye(4)), np.eye(4)):
            raise InputError("Give to_reference only for series of the study that follow the first.")

        self.to_reference: dict[str, Floats] = {}
        self.left_out: dict[str, str] = {}
        with ThreadPoolExecutor(2) as pool:
            pending = {name: pool.submit(self._register, name) for name in series if name not in known}
            for name in series:
                try:
                    self.to_reference[name] = known[name] if name in known else pending[name].result()
                except InputError as error:
                    self.left_out[name] = str(error)
                    warnings.warn(f"{name} is left out: {error}", SeriesLeftOut, stacklevel=2)
        self.aligned = {name: self.series[name].moved(matrix) for name, matrix in self.to_reference.items()}

    @property
    def first(self) -> Series:
        return next(iter(self.series.values()))

    @property
    def grid(self) -> Volume:
        """A blank, upright volume over all slabs of the first series, for masks. It takes no memory.

        The grids of all studies differ only by whole voxels, so a mask outlasts a change of series.
        """
        corners = self.first.corners / GRID_MM
        low, high = np.floor(corners.min(axis=0)), np.ceil(corners.max(axis=0))
        ijk_to_ras = np.diag([GRID_MM] * 3 + [1])
        ijk_to_ras[:3, 3] = low * GRID_MM
        return Volume(np.broadcast_to(np.uint8(0), (high - low + 1).astype(int)[::-1].tolist()), ijk_to_ras)

    def describe(self, name: str) -> str:
        """In words, how a series was placed."""
        if name in self.left_out:
            return f"left out, as {self.left_out[name]}"
        if self.series[name] is self.first:
            return "the reference"
        centre = self.first.corners.mean(axis=0)
        return f"aligned by {np.linalg.norm(apply_affine(self.to_reference[name], centre) - centre):.1f} mm"

    def _register(self, name: str) -> Floats:
        from .registration import register

        return register(self.series[name], self.first)


type AnyScan = Volume | Study


def traced_series(scan: AnyScan) -> Series:
    """The slabs that nerves are traced and measured in."""
    if not isinstance(scan, Volume | Study):
        raise InputError("Give the scan as a Volume or a Study, as in Volume(array, ijk_to_ras).")
    return scan.first if isinstance(scan, Study) else Series([scan])


def grid_of(scan: AnyScan) -> Volume:
    """The voxels of a scan's masks."""
    return scan.grid if isinstance(scan, Study) else scan


def single_volume(scan: AnyScan) -> Volume:
    """For trained models, which search one straight grid."""
    slabs = traced_series(scan)
    if len(slabs) > 1:
        raise InputError(f"A trained model needs one even stack of slices, not {len(slabs)} slabs. Use another series.")
    return slabs[0]


def _as_series(name: str, slabs: Volume | Iterable[Volume]) -> Series:
    series = Series(slabs if isinstance(slabs, Iterable) else [slabs])
    if not (0 < len(series) <= MOST_SLABS and all(isinstance(slab, Volume) for slab in series)):
        raise InputError(f"Give the series {name} as a Volume, or as a list of 1 to {MOST_SLABS} of them.")
    return series
