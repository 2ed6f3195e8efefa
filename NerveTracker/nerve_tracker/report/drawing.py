"""A nerve as one SVG: two long sections above its area, on one axis of distance, and its cross-sections."""

from functools import partial

import numpy as np

from ..measures import Ganglion, Mark, Narrowing, Picture, Sections
from ..measures.profile import UNASSESSED
from ..series import PLANES
from ..volume import Floats
from .entry import Entry
from .markup import Html, tag
from .pictures import OUTLINE, bitmap, letters, points_text, window_of

type Box = tuple[float, float, float, float]

_LEFT, _WIDTH, _PLOT_HEIGHT, _SECTION_SIZE, _MOST_STRIP_HEIGHT = 26.0, 326.0, 80.0, 74.0, 70.0
_DOUBT = "#d95f02"
_BANDS = {
    Mark.THIN: "#cfe3f5",
    Mark.ESTIMATED: "#eeeeee",
    Mark.UNCLEAR: "#dddddd",
    Mark.WEAK: "#fdd9b5",
    Mark.NOT_SEEN: "#bbbbbb",
    Mark.NOT_SCANNED: "#e3dcef",
}


def drawing(entry: Entry, beside: list[Entry]) -> Html:
    """All nerves in `beside`, of which this is one, share their scales, and are level where they leave the sac."""
    profiles = [other.measures.profile for other in beside]
    from_dura = all(np.isfinite(profile.from_dura_mm).all() for profile in profiles)
    spans = [profile.from_dura_mm if from_dura else profile.at_mm for profile in profiles]
    start, end = min(map(np.min, spans)), max(map(np.max, spans))
    half = max(float(np.nanmax(profile.greatest_width_mm)) for profile in profiles) / 2 + 4
    scale = min(_WIDTH / (end - start), _MOST_STRIP_HEIGHT / (2 * half))
    xs = _LEFT + scale * (spans[beside.index(entry)] - start)

    measures, sections = entry.measures, Sections(entry.measures.nerve, entry.volume, half, to_scan=entry.to_scan)
    strips, strip_height = [sections.along(angle) for angle in (0, 90)], 2 * half * scale
    window, mirror = window_of(np.array([strip.image for strip in strips])), (bool(xs[0] > xs[-1]), False)
    parts = [
        _picture(strip, window, (xs.min(), 12 + n * (strip_height + 2), np.ptp(xs), strip_height), mirror)
        for n, strip in enumerate(strips)
    ]
    parts.append(tag("text", "Straightened: two views at right angles", x=_LEFT, y=8))
    top = 2 * strip_height + 28
    parts += _plot(entry, xs, max(float(np.nanmax(profile.area_mm2)) for profile in profiles), top)
    for at in _ticks(start, end, max(int(scale * (end - start) / 30), 1)):
        parts.append(
            tag("text", f"{at:zg}", x=_LEFT + scale * (at - start), y=top + _PLOT_HEIGHT + 10, text_anchor="middle")
        )
    axis = "outwards from its exit from the sac" if from_dura else _heading(measures.nerve.centerline)
    parts.append(tag("text", f"mm along the nerve, {axis}", x=_LEFT, y=top + _PLOT_HEIGHT + 22))

    top += _PLOT_HEIGHT + 42
    found = {name: part.at_mm for name, part in reversed(_findings(entry))} or {"middle": measures.length_mm / 2}
    for n, (name, at) in enumerate(reversed(found.items())):
        x = _LEFT + n * (_SECTION_SIZE + 10)
        parts += [
            _section(sections, at, window, (x, top, _SECTION_SIZE, _SECTION_SIZE)),
            tag("text", name, x=x, y=top - 3),
        ]
    x = _LEFT + 2 * (_SECTION_SIZE + 10)
    for n, mark in enumerate(measures.profile.marks()):
        parts.append(tag("rect", x=x, y=top + 11 * n, width=8, height=8, fill=_BANDS[mark]))
        parts.append(
            tag(
                "text",
                f"Not assessed: {mark}" if mark in UNASSESSED else mark.capitalize(),
                x=x + 11,
                y=top + 11 * n + 7,
            )
        )
    parts.append(tag("text", f"Sections are {2 * half:.0f} mm wide.", x=x, y=top + _SECTION_SIZE))
    box = f"0 0 {_LEFT + _WIDTH + 8:.0f} {top + _SECTION_SIZE + 4:.0f}"
    return tag("svg", *parts, viewBox=box, role="img", aria_label=f"{entry.name}, straightened, and its area")


def _findings(entry: Entry) -> list[tuple[str, Narrowing | Ganglion]]:
    ganglion = entry.measures.ganglion
    return [*(("narrowing", one) for one in entry.measures.narrowings), *([("ganglion", ganglion)] if ganglion else [])]


def _plot(entry: Entry, xs: Floats, most: float, top: float) -> list[Html]:
    measures, profile, bottom = entry.measures, entry.measures.profile, top + _PLOT_HEIGHT
    per_mm2, x_of = _PLOT_HEIGHT / (1.05 * most), partial(np.interp, xp=profile.at_mm, fp=xs)
    parts = [
        tag("rect", x=ends.min(), y=top, width=np.ptp(ends), height=_PLOT_HEIGHT, fill=color)
        for mark, color in _BANDS.items()
        for ends in map(x_of, profile.stretches(profile.marked[mark]))
    ]
    for area in _ticks(0, most, 4):
        y = bottom - per_mm2 * area
        parts.append(tag("line", x1=_LEFT, x2=xs.max(), y1=y, y2=y, stroke="#0003", stroke_width=0.5))
        parts.append(tag("text", f"{area:g}", x=_LEFT - 3, y=y + 3, text_anchor="end"))
    parts.append(tag("text", "Area (mm²)", transform=f"translate(8 {bottom - 16:.0f}) rotate(-90)"))

    points = np.c_[xs, bottom - per_mm2 * profile.area_mm2]
    for shown, dashes in ((np.isfinite(profile.area_mm2), "1.5 2"), (profile.assessed, "none")):
        for start, stop in np.flatnonzero(np.diff(np.r_[0, shown, 0])).reshape(-1, 2):
            line = points_text(points[start:stop])
            parts.append(tag("polyline", points=line, fill="none", stroke="#12436d", stroke_dasharray=dashes))
    for name, part in _findings(entry):
        start, end, x = map(x_of, (*part.stretch_mm, part.at_mm))
        parts.append(tag("line", x1=start, x2=end, y1=top - 1, y2=top - 1, stroke="#333", stroke_width=1.5))
        parts.append(tag("text", name, x=min(x, _LEFT + _WIDTH - 14), y=top - 4, text_anchor="middle"))
    flags = dict.fromkeys(entry.doubts_mm, "?") | dict.fromkeys(measures.lost_at_mm, "lost")
    for at, label in flags.items():
        x = x_of(at)
        way = 1 if x < xs.mean() else -1
        parts.append(tag("line", x1=x, x2=x, y1=top, y2=bottom, stroke=_DOUBT, stroke_dasharray="3 2"))
        if label == "lost" or all(abs(at - end) > 1 for end in measures.lost_at_mm):
            anchor = "start" if way > 0 else "end"
            parts.append(tag("text", label, x=x + 3 * way, y=top + 10, text_anchor=anchor, font_weight="bold"))
    return parts


def _section(sections: Sections, at_mm: float, window: Floats, box: Box) -> Html:
    """Mirrored as needed to hang like the nearest of the usual planes."""
    across, down, along = sections.plane(at_mm)[:3, :3].T
    usual = max(PLANES.values(), key=lambda plane: abs(plane[:, 2] @ along))
    ways = np.where([across @ usual[:, 0] < 0, down @ usual[:, 1] < 0], -1, 1)
    picture = _picture(sections.across(at_mm), window, box, (ways[0] < 0, ways[1] < 0))
    return tag("g", picture, letters(ways[0] * across, ways[1] * down, *box, 8))


def _picture(picture: Picture, window: Floats, box: Box, mirrored: tuple[bool, bool]) -> Html:
    step = picture.x_mm[1] - picture.x_mm[0]
    shares = ((picture.outline - [picture.x_mm[0], picture.y_mm[0]]) / step + 0.5) / picture.image.shape[::-1]
    outline = points_text(np.where(mirrored, 1 - shares, shares) * box[2:] + box[:2])
    image = np.flip(picture.image, tuple(np.flatnonzero(mirrored[::-1])))
    return tag(
        "g", bitmap(image, window, *box), tag("polygon", points=outline, fill="none", stroke=OUTLINE, stroke_width=0.6)
    )


def _heading(line: Floats) -> str:
    way = line[-1] - line[0]
    axis = int(np.abs(way).argmax())
    ends = (("left", "right"), ("posterior", "anterior"), ("inferior", "superior"))[axis]
    return "from {} to {}".format(*(ends if way[axis] > 0 else ends[::-1]))


def _ticks(least: float, most: float, count: int) -> Floats:
    steps = 10 ** np.floor(np.log10((most - least) / count)) * np.array([1, 2, 5, 10])
    step = steps[np.argmax(steps >= (most - least) / count)]
    return np.arange(np.ceil(least / step) * step, most, step)
