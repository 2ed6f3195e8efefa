"""What the review panel says. Names are escaped, since labels show HTML."""

from collections.abc import Mapping, Sequence
from html import escape

import numpy as np
import qt
import slicer
from slicer.i18n import tr as _

from nerve_tracker.report import Entry
from nerve_tracker.report.levels import level_table
from nerve_tracker.report.page import figure_table


def here(entry: Entry, at_mm: float) -> str:
    """The figures at one place."""
    profile = entry.measures.profile
    n = int(np.abs(profile.at_mm - at_mm).argmin())
    sizes = _("{area:.1f} mm², {least:.1f} × {greatest:.1f} mm").format(
        area=profile.area_mm2[n], least=profile.least_width_mm[n], greatest=profile.greatest_width_mm[n]
    )
    marks = [f"<b>{mark}</b>" for mark in profile.marks((at_mm, at_mm))]
    return ", ".join([sizes, *marks] if np.isfinite(profile.area_mm2[n]) else marks)


def levels(entries: Sequence[Entry], left_out: Mapping[str, str]) -> str:
    """The table that leads the report, without its pictures."""
    style = {"width": "100%", "border": 1, "cellspacing": 0, "cellpadding": 2, "style": "font-size: small"}
    return level_table(entries, left_out, None, **style) if entries else ""


def findings(entry: Entry) -> str:
    """What the table of levels leaves out about one nerve."""
    lines = [(_("In doubt:"), entry.doubts_text)] * bool(entry.doubts)
    lines += [(_("Narrowing:"), entry.measures.narrowing_text), (_("Ganglion:"), entry.measures.ganglion_text)]
    lines.append((_("Least free wall:"), entry.measures.spaces_text))
    return "<br>".join([f"<b>{escape(entry.name)}</b>", *(f"<b>{what}</b> {escape(text)}." for what, text in lines)])


def figures(shown: Sequence[Entry]) -> str:
    """The report's own table, of one nerve or of left against right."""
    _headings, rows, key = figure_table(shown)
    names = [escape(entry.name) for entry in shown]
    lines = [_row("th", ["", *names, *[_("Difference")] * (len(shown) - 1)], shaded=False)]
    for n, (heading, *values) in enumerate(rows):
        lines.append(_row("td", [escape(heading), *values[:3]], shaded=n % 2 == 0))
    return f'<table width="100%" cellspacing="0" cellpadding="1">{"".join(lines)}</table><small>{key}</small>'


def _row(tag: str, cells: Sequence[str], shaded: bool) -> str:
    style = f' bgcolor="{slicer.app.palette().color(qt.QPalette.Window).name()}"' * shaded
    aligned = (f'<{tag} align="{"right" if n else "left"}">{cell}</{tag}>' for n, cell in enumerate(cells))
    return f"<tr{style}>{''.join(aligned)}</tr>"
