"""What the review panel says. Names are escaped, since labels show HTML."""

from collections.abc import Sequence
from html import escape

import numpy as np
import qt
import slicer
from slicer.i18n import tr as _

from nerve_tracker.report import Entry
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


def findings(entry: Entry, shown: Sequence[Entry]) -> str:
    """The cautions for every nerve in the table, then what was found on this one."""
    lines = []
    for each in shown:
        name = escape(each.name)
        if each.doubts:
            lines.append((_("{name} is in doubt:").format(name=name), each.doubts_text))
        if each.measures.edited:
            lines.append((_("{name} was edited:").format(name=name), _("its tube and figures follow the segment")))
    lines += [(_("Narrowing:"), entry.measures.narrowing_text), (_("Ganglion:"), entry.measures.ganglion_text)]
    return "<br>".join(f"<b>{what}</b> {text}." for what, text in lines)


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
