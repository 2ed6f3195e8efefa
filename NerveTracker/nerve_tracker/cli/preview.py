"""A picture of a nerve over its scan. Pillow draws it, since importing matplotlib takes a second."""

import importlib.util
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

from .. import curves
from ..measures.sections import sample
from ..nerve import WEAK_CONFIDENCE, Nerve
from ..scene import SceneNerve
from ..scene.markups import DOUBT_COLOR, DOUBT_LABELS
from ..scene.scan import Scan
from ..scene.tubes import MARK_COLOR, marked
from ..tracking import TrackResult
from ..volume import Floats

_MARGIN_MM = 15.0
_SAMPLES = 300
_WIDTH, _HEIGHT, _ROOM = 990, 770, np.array([415, 640])  # of the picture, and of each view in it
_FINE = 2  # Pillow does not smooth lines, so they are drawn this much larger and then reduced
# By the RAS axis that is looked along: the view's name, the axes across and up, and the sides at its left and right.
_VIEWS = {0: ("Sagittal", 1, 2, "AP"), 1: ("Coronal", 0, 2, "RL"), 2: ("Axial", 0, 1, "RL")}

ToPixels = Callable[[Floats], Floats]
"""Maps (n, 2) mm, across and up, into the fine picture."""


def save_preview(path: Path, scan: Scan, result: TrackResult, shown: SceneNerve) -> None:
    """Two views in radiological orientation, each on a sheet that bends to hold the whole nerve."""
    nerve = result.nerve
    course = int(np.ptp(nerve.centerline, axis=0).argmax())
    picture = Image.new("RGB", (_FINE * _WIDTH, _FINE * _HEIGHT))
    pen = ImageDraw.Draw(picture)
    for place, depth in enumerate(axis for axis in (1, 0, 2) if axis != course):
        name, across, up, sides = _VIEWS[depth]
        center = np.array([_WIDTH * (1 + 2 * place) / 4, _HEIGHT / 2 + 20])
        to_pixels, half = _draw_sheet(picture, center, *_sheet(scan, nerve, course, depth))
        _draw_outline(pen, to_pixels, nerve, np.where(marked(nerve)[:, None], MARK_COLOR, shown.color), [across, up])
        for at in to_pixels(shown.clicks[:, [across, up]]):
            pen.circle(tuple(at), 3.5 * _FINE, "deepskyblue")
        for doubt in result.doubts:
            at = to_pixels(doubt.position[[across, up]])
            pen.circle(tuple(at), 11 * _FINE, outline=_rgb(DOUBT_COLOR), width=3)
            _write(pen, at / _FINE + [14, -14], DOUBT_LABELS[doubt.kind], _rgb(DOUBT_COLOR), anchor="lm")
        _write(pen, center - [0, half[1] + 16], f"{name}, bent along the nerve")
        for way, side in zip((-1, 1), sides, strict=True):
            _write(pen, center + way * np.array([half[0] + 18, 0]), side, "white")
    title = f"{shown.name[:60]}, {nerve.arc_mm[-1]:.0f} mm" + (", in doubt" if result.needs_pick else "")
    _write(pen, (_WIDTH / 2, 28), " ".join(title.split()), "white", 21)
    marks = "   Dashed: weak.   Dark: not seen." if (nerve.confidence < WEAK_CONFIDENCE).any() else ""
    _write(pen, (_WIDTH / 2, _HEIGHT - 20), f"Blue dots: the clicks.{marks}")
    picture.reduce(_FINE).save(path, compress_level=1)


def _sheet(scan: Scan, nerve: Nerve, course: int, depth: int) -> tuple[Floats, Floats, float]:
    """The values, top row first; the place of the top left one, across and up; and the mm between them."""
    _, across, up, _ = _VIEWS[depth]
    line = nerve.centerline[np.argsort(nerve.centerline[:, course])]
    low, high = line.min(axis=0) - _MARGIN_MM, line.max(axis=0) + _MARGIN_MM
    step = (high - low).max() / _SAMPLES
    xs, ys = (np.arange(high[axis], low[axis], -step) for axis in (across, up))
    sheet = np.empty((len(ys), len(xs), 3))
    sheet[..., across], sheet[..., up] = np.meshgrid(xs, ys)
    sheet[..., depth] = np.interp(sheet[..., course], line[:, course], line[:, depth])
    values = sample(scan.volume, sheet, scan.from_world)
    rows, columns = np.nonzero(np.isfinite(values))
    inside = values[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    return inside, np.array([xs[columns.min()], ys[rows.min()]]), step


def _draw_sheet(
    picture: Image.Image, center: Floats, values: Floats, first: Floats, step: float
) -> tuple[ToPixels, Floats]:
    """Also returns half the size at which it is drawn."""
    black, white = np.nanpercentile(values, [0.5, 99.5])
    grey = (np.nan_to_num(values, nan=black) - black) / (white - black or 1)
    shape = np.array(values.shape[::-1])
    size = np.ceil(shape * (_FINE * _ROOM / shape).min()).astype(int)
    corner = (_FINE * center - size / 2).astype(int)
    image = Image.fromarray((255 * grey.clip(0, 1)).astype(np.uint8))
    picture.paste(image.resize(size.tolist(), Image.Resampling.BILINEAR), corner.tolist())
    return lambda points: corner + ((first - points) / step + 0.5) * size / shape - 0.5, size / 2 / _FINE


def _draw_outline(
    pen: ImageDraw.ImageDraw, to_pixels: ToPixels, nerve: Nerve, colors: Floats, plane: list[int]
) -> None:
    line = nerve.centerline[:, plane]
    sideways = curves.unit(np.gradient(line, axis=0))[:, ::-1] * [1, -1]
    reach = ((nerve.wall[..., plane] - line[:, None]) * sideways[:, None]).sum(axis=-1)
    for side in (reach.min(axis=1), reach.max(axis=1)):
        edge = to_pixels(line + side[:, None] * sideways)
        for start, end, color in zip(edge, edge[1:], colors, strict=False):
            pen.line([*start, *end], _rgb(color), 2 * _FINE)


def _write(
    pen: ImageDraw.ImageDraw,
    at: ArrayLike,
    text: str,
    color: str | tuple = "silver",
    size: int = 15,
    anchor: str = "mm",
) -> None:
    pen.text(tuple(_FINE * np.asarray(at)), text, color, _font(_FINE * size), anchor)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    """matplotlib's, since Pillow's own has no accents."""
    spec = importlib.util.find_spec("matplotlib")
    assert spec and spec.origin
    return ImageFont.truetype(Path(spec.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf", size)


def _rgb(color: ArrayLike) -> tuple:
    return tuple(np.rint(255 * np.asarray(color)).astype(int).tolist())
