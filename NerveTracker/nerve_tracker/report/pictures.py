"""The scan as SVG, hung as radiologists do: the patient's right on the left, and the front or the head on top."""

import base64
import io
from collections.abc import Sequence

import numpy as np
from PIL import Image

from .. import curves
from ..measures.sections import sample
from ..series import PLANES, Series
from ..study import traced_series
from ..volume import Floats
from .entry import Entry
from .markup import Html, tag

OUTLINE = "#f4d631"
_SLICE_MM, _SLICE_PIXELS = 48.0, 160
_MARGIN_MM, _OVERVIEW_PIXELS = np.array([22.0, 8.0]), 260


def bitmap(values: Floats, window: Floats, x: float, y: float, width: float, height: float) -> Html:
    grey = (np.nan_to_num(values, nan=window[0]) - window[0]) / (np.ptp(window) or 1)
    png = io.BytesIO()
    Image.fromarray((255 * grey.clip(0, 1)).astype(np.uint8)).save(png, "PNG")
    source = "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
    return tag("image", href=source, x=x, y=y, width=width, height=height, preserveAspectRatio="none")


def window_of(values: Floats) -> Floats:
    known = values[np.isfinite(values)]
    return np.percentile(known if len(known) else [0], [0.5, 99.5])


def letters(across: Floats, down: Floats, x: float, y: float, width: float, height: float, size: float) -> Html:
    """The sides of the patient that a picture's four edges face."""
    places = {(-1, 0): -across, (1, 0): across, (0, -1): -down, (0, 1): down}
    return tag(
        "g",
        *(
            tag(
                "text",
                ("LR", "PA", "IS")[axis := int(np.abs(way).argmax())][int(way[axis] > 0)],
                x=x + width / 2 + right * (width / 2 - 0.6 * size),
                y=y + height / 2 + below * (height / 2 - 0.65 * size) + 0.35 * size,
            )
            for (right, below), way in places.items()
        ),
        class_="light",
        font_size=size,
        stroke_width=size / 6,
    )


def points_text(points: Floats) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points.tolist())


def native_slice(entry: Entry, at_mm: float) -> Html:
    """The scan's own slice that is nearest to a place, with the outline of the nerve in it."""
    nerve, slabs = entry.measures.nerve.transformed(entry.to_scan or np.asarray), traced_series(entry.volume)
    place = curves.interpolate(at_mm, entry.measures.nerve.arc_mm, nerve.centerline)
    (owner,), (number,) = slabs.nearest_slices(place[None])
    slab = slabs[owner]
    centre = place + slab.normal * ((slab.slice_centres[number] - place) @ slab.normal)
    across, down, _ = PLANES[Series([slab]).plane].T
    across = curves.unit(across - slab.normal * (across @ slab.normal))
    axes = np.array([across, curves.unit(down - slab.normal * (down @ slab.normal) - across * (down @ across))])
    steps = ((np.arange(_SLICE_PIXELS) + 0.5) / _SLICE_PIXELS - 0.5) * _SLICE_MM
    values = sample(slab, centre + np.stack(np.meshgrid(steps, steps), axis=-1) @ axes)
    cuts = _cuts(*nerve.mesh(), centre, slab.normal) @ axes.T + _SLICE_MM / 2
    return tag(
        "svg",
        bitmap(values, window_of(values), 0, 0, _SLICE_MM, _SLICE_MM),
        tag(
            "path",
            d="".join(f"M{points_text(cut)}" for cut in cuts),
            stroke=OUTLINE,
            stroke_width=0.3,
            stroke_linecap="round",
        ),
        letters(axes[0], axes[1], 0, 0, _SLICE_MM, _SLICE_MM, 4.5),
        viewBox=f"0 0 {_SLICE_MM:g} {_SLICE_MM:g}",
        role="img",
        aria_label=f"{entry.name}, {entry.measures.profile.places(at_mm).slice}",
    )


def overview(entries: Sequence[Entry]) -> Html:
    """The nerves of one scan from the front, on a sheet that bends to pass through them."""
    nerves, flat = [entry.measures.nerve for entry in entries], PLANES["coronal"][:, :2]
    points = np.concatenate([nerve.centerline[::4] for nerve in nerves])
    low, high = (points @ flat).min(axis=0) - _MARGIN_MM, (points @ flat).max(axis=0) + _MARGIN_MM
    (width, height), step = high - low, (high - low).max() / _OVERVIEW_PIXELS
    counts = np.ceil((high - low) / step).astype(int)
    grid = np.stack(
        np.meshgrid(*(a + (b - a) * (np.arange(n) + 0.5) / n for a, b, n in zip(low, high, counts, strict=True))), -1
    )
    sheet = grid @ flat.T
    for row in sheet:
        weights = (curves.distances(row, points * [1, 0, 1]) + 2) ** -5
        row[:, 1] = weights @ points[:, 1] / weights.sum(axis=1)
    values, size = sample(entries[0].volume, sheet, entries[0].to_scan), max(width, 0.7 * height) / 22
    parts = [bitmap(values, window_of(values), 0, 0, width, height)]
    for entry, nerve in zip(entries, nerves, strict=True):
        line = nerve.centerline @ flat - low
        aside = curves.unit(np.gradient(line, axis=0))[:, ::-1] * [1, -1] * nerve.radii[:, None]
        outline = points_text(np.r_[line + aside, (line - aside)[::-1]])
        parts.append(tag("polygon", points=outline, fill=f"{OUTLINE}22", stroke=OUTLINE, stroke_width=size / 14))
        for found in entry.measures.narrowings:
            x, y = found.position @ flat - low
            parts.append(tag("circle", cx=x, cy=y, r=4, fill="none", stroke="#ff5a4f", stroke_width=size / 7))
        x, y = line[np.abs(line[:, 0] - width / 2).argmax()]
        label = tag(
            "text", entry.name, x=float(np.clip(x + np.sign(x - width / 2) * 3 * size, 3 * size, width - 3 * size)), y=y
        )
        parts.append(tag("g", label, class_="light", font_size=size, stroke_width=size / 6))
    parts.append(letters(flat[:, 0], flat[:, 1], 0, 0, width, height, 1.2 * size))
    return tag(
        "svg", *parts, viewBox=f"0 0 {width:.1f} {height:.1f}", role="img", aria_label="The nerves from the front"
    )


def _cuts(vertices: Floats, triangles: np.ndarray, origin: Floats, normal: Floats) -> Floats:
    """(m, 2, 3) the lines in which a plane cuts a mesh, from its origin."""
    corners = (vertices - origin)[triangles]
    heights = corners @ normal
    crossing = (heights > 0) != (np.roll(heights, -1, axis=1) > 0)
    start, end = corners[crossing], np.roll(corners, -1, axis=1)[crossing]
    return np.asarray(start + (end - start) * (start @ normal / ((start - end) @ normal))[:, None]).reshape(-1, 2, 3)
