"""`nerve-tracker validate`."""

from argparse import Namespace
from pathlib import Path

import numpy as np

from ..exemplars import Trial
from ..report.tables import Row, as_csv
from .exemplar_table import name_of, read_cases, work_on
from .output import OutputFolder

_TABLE, _PLOT = "validation.csv", "validation.png"
_FIGURES = ("Dice", "Mean error (mm)", "Max error (mm)", "Mean error (voxels)", "Max error (voxels)")


def run(options: Namespace) -> None:
    cases, inputs = read_cases(options.table)
    folder = OutputFolder(options.out, (_TABLE, _PLOT), options.overwrite, inputs)
    trials = work_on(cases, "validate", options.localities, "Leaving each out in turn")
    rows = [_row(name_of(case), trial) for case, trial in zip(cases, trials, strict=True)]
    with folder.writing() as staging:
        (staging / _TABLE).write_bytes(as_csv(rows, ("Exemplar", *_FIGURES, "Refusal")).encode(errors="replace"))
        _plot(rows, staging / _PLOT)
    print(_as_text(rows))
    print(f"The table and its plot are in {folder.path}.")


def _row(name: str, trial: Trial) -> Row:
    score = trial.comparison
    if score is None:
        return {"Exemplar": name, "Refusal": trial.failure}
    figures = score.dice, score.mm.mean, score.mm.max, score.voxels.mean, score.voxels.max
    return {"Exemplar": name, **dict(zip(_FIGURES, figures, strict=True))}


def _as_text(rows: list[Row]) -> str:
    scored = [row for row in rows if "Dice" in row]
    means = {key: np.mean([row[key] for row in scored]) for key in _FIGURES if scored}
    shown = [*rows, {"Exemplar": f"Mean of {len(scored)}", **means}] if scored else rows
    width = max(len(row["Exemplar"]) for row in shown)
    lines = ["  ".join([" " * width, *_FIGURES])]
    for row in shown:
        cells = [f"{row[key]:{len(key)}.2f}" for key in _FIGURES] if "Dice" in row else [f"Refused. {row['Refusal']}"]
        lines.append("  ".join([row["Exemplar"].ljust(width), *cells]))
    return "\n".join(lines)


def _plot(rows: list[Row], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((9, 1.6 + 0.4 * len(rows)), layout="constrained")
    places, panels = np.arange(len(rows)), figure.subplots(1, 2, sharey=True)
    for axes, unit in zip(panels, ("mm", "voxels"), strict=True):
        for kind, color in (("Max", "#b9d3ea"), ("Mean", "#1f5f99")):
            errors = [row.get(f"{kind} error ({unit})", np.nan) for row in rows]
            axes.barh(places, errors, 0.62, color=color, label=kind if unit == "mm" else None)
        for place in (place for place, row in enumerate(rows) if "Refusal" in row):
            axes.text(0.01, place, "refused", color="#a33c00", va="center", transform=axes.get_yaxis_transform())
        axes.set(xlabel=f"Surface error ({unit})", xlim=(0, None), ylim=(len(rows) - 0.5, -0.5), axisbelow=True)
        axes.grid(axis="x", color="#e4e4e4")
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_yticks(places, [row["Exemplar"][:30] for row in rows], parse_math=False)
    figure.suptitle("Each exemplar, segmented by a model of the others")
    figure.legend(loc="outside lower center", ncols=2, frameon=False, reverse=True)
    figure.savefig(path, dpi=110)
