"""A nerve as one SVG: two long sections above its area, on one axis of distance, and its cross-sections."""

import base64
import io

import numpy as np
from PIL import Image

from ..measures import Mark, Picture, Sections
from ..volume import Floats
from .entry import Entry
from .markup import Html, tag

_LEFT, _WIDTH, _PLOT_HEIGHT, _SECTION_SIZE, _MOST_STRIP_HEIGHT = 26.0, 326.0, 80.0, 74.0, 70.0
_OUTLINE, _DOUBT = "#f4d631", "#d95f02"
_BANDS = {
    Mark.ESTIMATED: "#eeeeee",
    Mark.THIN: "#cfe3f5",
    Mark.WEAK: "#fdd9b5",
    Mark.NOT_SEEN: "#bbbbbb",
    Mark.NOT_SCANNED: "#e3dcef",
}


def drawing(entry: Entry, beside: list[Entry]) -> Html:
    """All nerves in `beside`, of which this is one, are drawn to the same scales."""
    half = max(float(np.nanmax(other.measures.profile.greatest_width_mm)) for other in beside) / 2 + 4
    scale = min(_WIDTH / max(other.measures.length_mm for other in beside), _MOST_STRIP_HEIGHT / (2 * half))
    most = max(float(np.nanmax(other.measures.profile.area_mm2)) for other in beside)
    measures, sections = entry.measures, Sections(entry.measures.nerve, entry.volume, half, to_scan=entry.to_scan)
    strips, strip_height = [sections.along(angle) for angle in (0, 90)], 2 * half * scale
    window = np.nanpercentile([strip.image for strip in strips], [0.5, 99.5])
    parts = [
        _picture(strip, window, _LEFT, 12 + n * (strip_height + 2), scale * measures.length_mm, strip_height)
        for n, strip in enumerate(strips)
    ]
    parts.append(tag("text", "Straightened: two views at right angles", x=_LEFT, y=8))
    top = 2 * strip_height + 28
    parts += _plot(entry, scale, most, top)

    top += _PLOT_HEIGHT + 42
    found = [(name, part.at_mm) for name, part in _findings(entry)]
    for n, (name, at) in enumerate(found or [("middle", measures.length_mm / 2)]):
        x = _LEFT + n * (_SECTION_SIZE + 24)
        parts.append(_picture(sections.across(at), window, x, top, _SECTION_SIZE, _SECTION_SIZE))
        parts.append(tag("text", f"{name}, {at:.0f} mm", x=x, y=top - 3))
    x = _LEFT + 2 * (_SECTION_SIZE + 24)
    for n, mark in enumerate(measures.profile.marks()):
        parts.append(tag("rect", x=x, y=top + 12 * n, width=8, height=8, fill=_BANDS[mark]))
        parts.append(tag("text", mark, x=x + 11, y=top + 12 * n + 7))
    parts.append(tag("text", f"Sections are {2 * half:.0f} mm wide.", x=x, y=top + _SECTION_SIZE))
    box = f"0 0 {_LEFT + _WIDTH + 8:.0f} {top + _SECTION_SIZE + 4:.0f}"
    return tag("svg", *parts, viewBox=box, role="img", aria_label=f"{entry.name}, straightened, and its area")


def _findings(entry: Entry) -> list:
    parts = (("narrowing", entry.measures.narrowing), ("ganglion", entry.measures.ganglion))
    return [(name, part) for name, part in parts if part]


def _plot(entry: Entry, scale: float, most: float, top: float) -> list[Html]:
    measures, profile, bottom = entry.measures, entry.measures.profile, top + _PLOT_HEIGHT
    per_mm2, right = _PLOT_HEIGHT / (1.05 * most), _LEFT + scale * measures.length_mm
    parts = [
        tag("rect", x=_LEFT + scale * start, y=top, width=scale * (end - start), height=_PLOT_HEIGHT, fill=color)
        for mark, color in _BANDS.items()
        for start, end in profile.stretches(profile.marked[mark])
    ]
    for area in _ticks(most, 4):
        y = bottom - per_mm2 * area
        parts.append(tag("line", x1=_LEFT, x2=right, y1=y, y2=y, stroke="#0003", stroke_width=0.5))
        parts.append(tag("text", f"{area:g}", x=_LEFT - 3, y=y + 3, text_anchor="end"))
    for at in _ticks(measures.length_mm, max(int((right - _LEFT) / 30), 1)):
        parts.append(tag("text", f"{at:g}", x=_LEFT + scale * at, y=bottom + 10, text_anchor="middle"))
    parts.append(tag("text", "Area (mm²)", transform=f"translate(8 {bottom - 16:.0f}) rotate(-90)"))
    parts.append(tag("text", f"mm along the nerve, {_heading(measures.nerve.centerline)}", x=_LEFT, y=bottom + 22))

    points = np.c_[_LEFT + scale * profile.at_mm, bottom - per_mm2 * profile.area_mm2]
    for run in np.split(points, np.flatnonzero(np.diff(np.isfinite(profile.area_mm2))) + 1):
        if np.isfinite(run).all():
            parts.append(tag("polyline", points=_points(run), fill="none", stroke="#12436d", stroke_width=1.3))
    for name, part in _findings(entry):
        start, end, x = _LEFT + scale * np.array([*part.stretch_mm, part.at_mm])
        parts.append(tag("line", x1=start, x2=end, y1=top - 1, y2=top - 1, stroke="#333", stroke_width=1.5))
        parts.append(tag("text", name, x=min(x, _LEFT + _WIDTH - 14), y=top - 4, text_anchor="middle"))
    flags = dict.fromkeys(entry.doubts_mm, "?") | dict.fromkeys(measures.lost_at_mm, "lost")
    for at, label in flags.items():
        x, way = _LEFT + scale * at, 1 if at < measures.length_mm / 2 else -1
        parts.append(tag("line", x1=x, x2=x, y1=top, y2=bottom, stroke=_DOUBT, stroke_dasharray="3 2"))
        if label == "lost" or all(abs(at - end) > 1 for end in measures.lost_at_mm):
            anchor = "start" if way > 0 else "end"
            parts.append(tag("text", label, x=x + 3 * way, y=top + 10, text_anchor=anchor, font_weight="bold"))
    return parts


def _picture(picture: Picture, window: Floats, x: float, y: float, width: float, height: float) -> Html:
    grey = (np.nan_to_num(picture.image, nan=window[0]) - window[0]) / (np.ptp(window) or 1)
    png = io.BytesIO()
    Image.fromarray((255 * grey.clip(0, 1)).astype(np.uint8)).save(png, "PNG")
    source = "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
    step = picture.x_mm[1] - picture.x_mm[0]
    pixels = (picture.outline - [picture.x_mm[0], picture.y_mm[0]]) / step + 0.5
    outline = _points(pixels / grey.shape[::-1] * [width, height] + [x, y])
    return tag(
        "g",
        tag("image", href=source, x=x, y=y, width=width, height=height, preserveAspectRatio="none"),
        tag("polygon", points=outline, fill="none", stroke=_OUTLINE, stroke_width=0.6),
    )


def _heading(line: Floats) -> str:
    way = line[-1] - line[0]
    axis = int(np.abs(way).argmax())
    ends = (("left", "right"), ("posterior", "anterior"), ("inferior", "superior"))[axis]
    return "from {} to {}".format(*(ends if way[axis] > 0 else ends[::-1]))


def _ticks(most: float, count: int) -> Floats:
    steps = 10 ** np.floor(np.log10(most / count)) * np.array([1, 2, 5, 10])
    return np.arange(0, most, steps[np.argmax(steps >= most / count)])


def _points(points: Floats) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points.tolist())
