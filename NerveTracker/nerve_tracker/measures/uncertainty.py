"""How far a nerve's radius may be off at each place, from what the scan shows of its wall."""

import numpy as np
from numpy.typing import NDArray

from .. import curves, fitted
from ..nerve import Nerve
from ..resolution import PAST_SHARPENING_MM, jitter, sharpened_near, steps_along, true_edges
from ..study import AnyScan, traced_series
from ..volume import Floats
from .sections import Warp, sample

PREDICTORS = {
    "constant": "",
    "voxel": "the true voxel across the nerve, where it is largest",
    "smoothness": "that over the nominal one",
    "radius": "the nerve's, nearby",
    "noise": "how the wall's value varies within a millimetre, over the contrast",
    "texture": "the same over a few millimetres",
    "hidden": "the share of the wall that has no contrast",
    "misplaced": "how far the wall is from half-way up its edge",
    "shade": "how the inside differs from the nerve's nearby",
    "step": "a sudden change from one slice or slab to the next",
    "jitter": "how alternate slices disagree",
    "gap": "nearness to a stretch that was not seen",
    "doubt": "one minus the confidence",
    "bend": "how the axis wavers",
}

_SEAM, _LEAST_VOXELS, _MOST_NOISE = 0.13, 2.6, 0.3
_LEAST_PIXELS = 3
_RESTORED = 0.7  # the share of a smoothing that sharpening takes back
_AVERAGES_MM = (0.9, 2.0, 10.0)
_SPILL_MM = 3.0  # the wall is smooth, so a fault in the scan moves it this far away


def radius_error_mm(nerve: Nerve, scan: AnyScan, to_scan: Warp | None) -> Floats:
    """(n,) the error that is seldom exceeded, apart from any that is the same all along the nerve."""
    if 2 * np.median(nerve.radii) < _LEAST_PIXELS * traced_series(scan).spacing.min():
        return np.full(len(nerve.radii), np.inf)  # a loss of 40% would move its wall by under a third of a pixel
    table = predictors(nerve, scan, to_scan)
    return np.where(is_measurable(table), np.exp(table @ fitted.RADIUS_ERROR), np.inf)


def is_measurable(table: Floats) -> NDArray[np.bool_]:
    """(n,) False beside a seam, and where the voxels are too coarse or noisy. There the error has no bound."""
    known = dict(zip(PREDICTORS, table.T, strict=True))
    radius = np.minimum(known["radius"], np.median(known["radius"]))  # a root seems wider where it touches others
    voxels_across = 2 * np.exp(radius - known["voxel"] + _RESTORED * known["smoothness"])
    resolved = (voxels_across > _LEAST_VOXELS) & (known["voxel"] < np.log(PAST_SHARPENING_MM))
    return np.asarray(resolved & (known["step"] < _SEAM) & (known["noise"] < np.log(_MOST_NOISE)))


def predictors(nerve: Nerve, scan: AnyScan, to_scan: Warp | None) -> Floats:
    """(n, `PREDICTORS`) of the error's logarithm. None depends on the scan's units, polarity or pose."""
    slabs, in_scan, arc = traced_series(scan), (to_scan or np.asarray)(nerve.centerline), nerve.arc_mm
    scan = sharpened_near(slabs[0], in_scan) if len(slabs) == 1 else scan  # as the wall's fit saw it
    edges, steps, owners = np.empty((len(arc), 3, 3)), np.zeros(len(arc)), slabs.slab_at(in_scan)
    for number in np.unique(owners).tolist():
        own, slab = owners == number, traced_series(scan)[number]
        edges[own], steps[own] = true_edges(slabs[number], in_scan[own]), steps_along(slab, in_scan[own])
    steps[1:][np.diff(owners) != 0] = 1
    fine, near, far, spill = (np.exp(-0.5 * ((arc[:, None] - arc) / mm) ** 2) for mm in (*_AVERAGES_MM, _SPILL_MM))
    fine, near, far = (bell * np.gradient(arc) / (bell @ np.gradient(arc))[:, None] for bell in (fine, near, far))

    wall, centres = nerve.wall[:, ::2], nerve.centerline[:, None]
    outwards = curves.unit(wall - centres)
    true_mm, nominal_mm = (np.linalg.norm(outwards @ e, axis=-1) + 1e-3 for e in (edges, slabs.voxel_edges_at(in_scan)))
    beyond = 1.1 * np.sqrt(true_mm * np.minimum(true_mm, nominal_mm))[..., None] * outwards
    values = sample(scan, np.stack([(wall + 2 * centres) / 3, wall, wall + beyond]), to_scan)
    inner, on, outer = np.where(np.isfinite(values), values, np.nanmedian(values[0]))
    inside = inner.mean(axis=1, keepdims=True)
    contrast = near @ (outer - inside)
    usual = np.percentile(np.abs(contrast), 75) + 1e-9 * np.abs(inside).max() + 1e-30
    shown, local = contrast**2 / (contrast**2 + (0.35 * usual) ** 2), np.abs(contrast).mean(axis=1) + 0.1 * usual
    halfway = near @ (on - (outer + inside) / 2) / np.where(contrast, contrast, np.inf)
    noise, texture = (np.sqrt(near @ (ripple**2).mean(axis=1)) for ripple in (on - fine @ on, (fine - near) @ on))
    columns = (
        np.ones(len(arc)),
        np.log(true_mm.max(axis=1)),
        np.log((true_mm / nominal_mm).max(axis=1).clip(1)),
        np.log(far @ nerve.radii + 0.1),
        np.log(noise / local + 0.03),
        np.log(texture / local + 0.02),
        1 - shown.mean(axis=1),
        (shown * np.abs(halfway).clip(max=1)).sum(axis=1) / (shown.sum(axis=1) + 1e-9),
        (np.abs((near - far) @ inside[:, 0]) / usual).clip(max=0.3),
        (spill * steps.clip(max=1) ** 2).max(axis=1),
        np.full(len(arc), jitter(slabs[owners[len(arc) // 2]], in_scan)),
        (spill * ~nerve.seen).max(axis=1),
        near @ (1 - nerve.confidence),
        (near @ np.linalg.norm(nerve.centerline - near @ nerve.centerline, axis=1)).clip(max=1),
    )
    return np.column_stack(columns)
