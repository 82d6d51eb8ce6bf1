"""The plot of a sweep, with a dot for each point."""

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


def save_sweep_plot(sweep: Sweep, path: Path) -> None:
    operators = sorted({result.operator for result in sweep.timed})
    figure = Figure(figsize=(10, 4.5), layout="constrained")
    figure.suptitle(sweep.title, fontsize="medium")
    left, right = figure.subplots(1, 2, sharey=True)
    floors = sweep.floor_ratios()
    draw_dots(left, operators, [(r.operator, floors[r.name]) for r in sweep.timed], 0)
    left.set_xlabel("time over the floor")
    leads = [(r.operator, lead) for r in sweep.timed if (lead := r.speedup(only_exact=True))]
    draw_dots(right, operators, leads, 1 / LOSING_RATIO)
    right.set_xlabel("times faster than a peer with the same guarantees")
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=90)
