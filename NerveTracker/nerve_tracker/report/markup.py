"""HTML in which all text is escaped unless it was built here, and the frame that every page shares."""

from collections.abc import Iterable
from html import escape

from .. import __version__

_STYLE = """
body { font: 13px/1.4 system-ui, sans-serif; color: #1a1a1a; background: #fff; max-width: 980px; margin: 24px auto;
  padding: 0 16px; overflow-wrap: anywhere; print-color-adjust: exact; -webkit-print-color-adjust: exact }
h1 { font-size: 1.6em; margin: 0 } h2 { font-size: 1.25em; margin: 0 0 4px } p { margin: 3px 0 }
section { border-top: 2px solid #1a1a1a; margin-top: 18px; padding-top: 8px; break-inside: avoid }
.columns { display: grid; grid-template-columns: 1fr 1fr; gap: 4px 24px; align-items: start }
table { border-collapse: collapse; width: 100%; margin-top: 6px; font-variant-numeric: tabular-nums }
th, td { padding: 1px 6px; border-bottom: 1px solid #ddd; text-align: left; vertical-align: top;
  overflow-wrap: break-word }
th { font-weight: 600; border-color: #888 } tr { break-inside: avoid }
.figures :is(td, th) + :is(td, th) { text-align: right; white-space: nowrap }
sup { color: #a33c00; font-weight: 600; line-height: 0 }
.caution { background: #fff1e3; border-left: 4px solid #d95f02; padding: 2px 8px }
.small { color: #555; font-size: .85em }
svg { display: block; width: 100%; font-size: 8.5px; fill: #333 }
.light { fill: #fff; stroke: #000; paint-order: stroke; text-anchor: middle }
.lead > div > svg { height: 72mm; margin: 6px 0 }
.levels { margin: 0 0 12px; table-layout: fixed } .levels td { padding: 4px 6px }
.levels th:first-child { width: 3em } ul { margin: 0 0 10px; padding-left: 18px }
figure { float: left; width: 32mm; margin: 0 8px 0 0 } figcaption { color: #555; font-size: .75em; line-height: 1.2 }
.impression { border: 1px solid #888; min-height: 28mm; padding: 4px; break-inside: avoid }
@page { margin: 14mm }
@media print { body { font-size: 9pt; margin: 0; padding: 0; max-width: none } }
@media screen and (max-width: 600px) { .columns { grid-template-columns: 1fr } }
"""


class Html(str):
    """Text that is markup already."""


def tag(name: str, /, *children: object, **attributes: object) -> Html:
    """An element. In an attribute's name, `_` stands for `-`, and a last one is dropped."""
    pairs = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{f"{value:.2f}" if isinstance(value, float) else escape(str(value))}"'
        for key, value in attributes.items()
    )
    inner = "".join(child if isinstance(child, Html) else escape(str(child)) for child in children)
    return Html(f"<{name}{pairs}>{inner}</{name}>")


def table(headings: Iterable[object], rows: Iterable[Iterable[object]], kind: str = "") -> Html:
    head = tag("thead", tag("tr", *(tag("th", heading) for heading in headings)))
    return tag("table", head, *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows), class_=kind)


def document(title: str, *body: Html) -> str:
    """A whole page. It can load nothing and run nothing."""
    notice = f"NerveTracker {__version__}. For research use only. These figures describe; they do not diagnose."
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width">'
        '<meta http-equiv="Content-Security-Policy" content="default-src \'none\'; img-src data:; '
        "style-src 'unsafe-inline'\">"
        f"{tag('title', title)}<style>{_STYLE}</style></head>"
        f"{tag('body', tag('h1', title), tag('p', notice, class_='small'), *body)}</html>\n"
    )
