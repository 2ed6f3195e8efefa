"""A cohort's index page: the nerves that need a look come first."""

from collections.abc import Sequence

import numpy as np

from .markup import Html, document, table, tag
from .tables import Row

DOUBTFUL, FAILED, DONE = "in doubt", "failed", "done"
SCORES = ("Dice", "Mean surface distance (mm)", "P90 surface distance (mm)", "Followed (0 to 1)", "Stray (mm)")


def index_page(rows: Sequence[Row], table_name: str) -> str:
    """`rows` are those of the combined table, which is linked by its name."""
    counts = {status: sum(row["Status"] == status for row in rows) for status in (DOUBTFUL, FAILED, DONE)}
    parts = [
        tag("p", ", ".join(f"{count} {status}" for status, count in counts.items()), ". "),
        tag("p", "All figures: ", tag("a", table_name, href=table_name)),
    ]
    for score in SCORES:
        if values := [row[score] for row in rows if score in row]:
            summary = f"mean {np.mean(values):.2f}, from {min(values):.2f} to {max(values):.2f}"
            parts.append(tag("p", tag("b", f"{score}: "), f"{summary}, over the {len(values)} scored."))
    names = [name for name in ("Row", "Case", "Scan") if any(row.get(name) for row in rows)]
    for status, details in ((DOUBTFUL, ("Doubts", "Narrowing")), (FAILED, ("Reason",)), (DONE, ("Narrowing",))):
        cells = [
            [*(row.get(name, "") for name in names), _link(row), *(row[detail] for detail in details)]
            for row in rows
            if row["Status"] == status
        ]
        if cells:
            heading = tag("h2", status.capitalize(), style="margin-top: 18px; break-after: avoid")
            parts += [heading, table([*names, "Nerve", *details], cells)]
    return document("Cohort", *parts)


def _link(row: Row) -> Html:
    return tag("a", row["Nerve"], href=row["Report"]) if row.get("Report") else tag("span", row["Nerve"])
