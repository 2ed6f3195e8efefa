"""A picture of a nerve over its scan."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from scipy import ndimage

from .. import curves
from ..nerve import WEAK_CONFIDENCE, Nerve
from ..scene import SceneNerve
from ..scene.markups import DOUBT_COLOR, DOUBT_LABELS
from ..scene.scan import Scan
from ..scene.tubes import MARK_COLOR, marked
from ..tracking import TrackResult

_MARGIN_MM = 15.0
_PIXELS = 450
# By the RAS axis that is looked along: the view's name, the axes across and up, and the sides at its left and right.
_VIEWS = {0: ("Sagittal", 1, 2, "AP"), 1: ("Coronal", 0, 2, "RL"), 2: ("Axial", 0, 1, "RL")}


def save_preview(path: Path, scan: Scan, result: TrackResult, shown: SceneNerve) -> None:
    """Two views in radiological orientation, each on a sheet that bends to hold the whole nerve."""
    nerve = result.nerve
    course = int(np.ptp(nerve.centerline, axis=0).argmax())
    figure = Figure((9, 7), facecolor="black")
    for place, depth in enumerate(axis for axis in (1, 0, 2) if axis != course):
        axes = figure.add_axes((0.04 + place / 2, 0.06, 0.42, 0.83), facecolor="black", xticks=[], yticks=[])
        name, across, up, sides = _VIEWS[depth]
        _draw_sheet(axes, scan, nerve, course, depth)
        _draw_outline(axes, nerve, np.where(marked(nerve)[:, None], MARK_COLOR, shown.color), [across, up])
        axes.plot(*shown.clicks[:, [across, up]].T, "o", color="deepskyblue", markersize=4)
        for doubt in result.doubts:
            at = tuple(doubt.position[[across, up]])
            axes.plot(*at, "o", color=DOUBT_COLOR, markersize=14, fillstyle="none")
            axes.annotate(DOUBT_LABELS[doubt.kind], at, (10, 6), textcoords="offset points", color=DOUBT_COLOR)
        axes.set_title(f"{name}, bent along the nerve", color="silver", fontsize=10)
        for x, side in zip((-0.05, 1.05), sides, strict=True):
            axes.text(x, 0.5, side, color="white", ha="center", va="center", transform=axes.transAxes)
    title = f"{shown.name}, {nerve.arc_mm[-1]:.0f} mm" + (", in doubt" if result.needs_pick else "")
    figure.text(0.5, 0.955, title, color="white", ha="center", fontsize=14, parse_math=False)
    marks = "   Dashed: weak.   Dark: not seen." if (nerve.confidence < WEAK_CONFIDENCE).any() else ""
    figure.text(0.5, 0.02, f"Blue dots: the clicks.{marks}", color="silver", ha="center", fontsize=9)
    figure.savefig(path, dpi=110, pil_kwargs={"compress_level": 3})


def _draw_sheet(axes: Axes, scan: Scan, nerve: Nerve, course: int, depth: int) -> None:
    _, across, up, _ = _VIEWS[depth]
    line = nerve.centerline[np.argsort(nerve.centerline[:, course])]
    low, high = line.min(axis=0) - _MARGIN_MM, line.max(axis=0) + _MARGIN_MM
    step = (high - low).max() / _PIXELS
    xs, ys = np.arange(high[across], low[across], -step), np.arange(low[up], high[up], step)
    sheet = np.empty((len(ys), len(xs), 3))
    sheet[..., across], sheet[..., up] = np.meshgrid(xs, ys)
    sheet[..., depth] = np.interp(sheet[..., course], line[:, course], line[:, depth])
    points = scan.from_world(sheet.reshape(-1, 3))
    values = ndimage.map_coordinates(scan.volume.array, scan.volume.to_index(points).T, float, order=1, mode="nearest")
    values[~(scan.volume.contains(points) & np.isfinite(values))] = np.nan
    black, white = np.nanpercentile(values, [0.5, 99.5])
    extent = (xs[0] + step / 2, xs[-1] - step / 2, ys[0] - step / 2, ys[-1] + step / 2)
    axes.imshow(values.reshape(sheet.shape[:2]), "gray", vmin=black, vmax=white, origin="lower", extent=extent)
    rows, columns = np.nonzero(np.isfinite(values).reshape(sheet.shape[:2]))
    axes.set(xlim=xs[[columns.min(), columns.max()]], ylim=ys[[rows.min(), rows.max()]])


def _draw_outline(axes: Axes, nerve: Nerve, colors: np.ndarray, plane: list[int]) -> None:
    line = nerve.centerline[:, plane]
    sideways = curves.unit(np.gradient(line, axis=0))[:, ::-1] * [1, -1]
    reach = ((nerve.wall[..., plane] - line[:, None]) * sideways[:, None]).sum(axis=-1)
    for side in (reach.min(axis=1), reach.max(axis=1)):
        edge = line + side[:, None] * sideways
        axes.add_collection(
            LineCollection(list(np.stack([edge[:-1], edge[1:]], axis=1)), colors=colors, linewidths=1.2)
        )
