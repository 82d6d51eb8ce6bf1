"""The plot of the sweeps: a column for each space, and a dot for each point."""

import random
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .results import Sweep
from .tables import LOSING_RATIO


def draw_dots(axes: Axes, operators: list[str], dots: list[tuple[str, float]], red: float) -> None:
    """Those below `red` are red."""
    spread = random.Random(0)
    rows = [operators.index(operator) + spread.uniform(-0.3, 0.3) for operator, _ in dots]
    values = [value for _, value in dots]
    colours = ["C3" if value < red else "C0" for value in values]
    axes.scatter(values, rows, s=7, c=colours, alpha=0.6, linewidths=0)
    axes.axvline(1, color="black", linewidth=1)
    axes.set(xscale="log", ylim=(len(operators) - 0.4, -0.6))
    axes.set_yticks(range(len(operators)), operators)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)


def save_sweep_plot(sweeps: list[Sweep], path: Path) -> None:
    operators = sorted({result.operator for sweep in sweeps for result in sweep.timed})
    figure = Figure(figsize=(2 + 4 * len(sweeps), 9), layout="constrained")
    panels = figure.subplots(2, len(sweeps), sharex="row", sharey=True, squeeze=False)
    for sweep, (upper, lower) in zip(sweeps, panels.T, strict=True):
        floors = sweep.floor_ratios()
        draw_dots(upper, operators, [(r.operator, floors[r.name]) for r in sweep.timed], 0)
        upper.set_title(sweep.title.replace(" on ", "\n", 1), fontsize="medium")
        upper.set_xlabel("time over the floor")
        leads = [(r.operator, lead) for r in sweep.timed if (lead := r.speedup(only_exact=True))]
        draw_dots(lower, operators, leads, 1 / LOSING_RATIO)
        lower.set_xlabel("times faster than a peer with the same guarantees")
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=90)
