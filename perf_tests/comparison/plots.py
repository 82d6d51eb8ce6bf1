"""The plots of one execution space."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from .results import Space
from .tables import NEIGHBOUR_LIMIT

SWEEPS = {"": "forward", "-grad-index": "gradient, indexed", "-grad-evenly": "gradient, evenly"}


def label_plainly(axes: Axes) -> None:
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())


def draw_targets(axes: Axes, space: Space) -> None:
    targets = space.targets
    series = {"kograd": [timing.compared_ms for timing in targets.values()]}
    for peer in space.peer_versions:
        series[peer] = [timing.peer_ms.get(peer, float("nan")) for timing in targets.values()]
    for (label, times), marker in zip(series.items(), "os^vx", strict=False):
        axes.plot(times, list(targets), marker, label=label)
    goals = {n: ms for n, t in targets.items() if (ms := (t.workload or {})["h100_target_ms"])}
    if space.on_gpu and goals:
        axes.plot(list(goals.values()), list(goals), "k|", markersize=12, label="H100 target")
    axes.invert_yaxis()
    axes.set(xscale="log", xlabel="ms", title="Time of a call")
    label_plainly(axes)


def draw_sweeps(axes: Axes, space: Space) -> None:
    for colour, (suffix, label) in enumerate(SWEEPS.items()):
        for orientation, style in (("contiguous", "-"), ("strided", ":")):
            sweep = space.group(f"sweep/{orientation}{suffix}/")
            speeds = [timing.gb_per_s for timing in sweep.values()]
            if sweep:
                lengths = [int(length) for length in sweep]
                axes.plot(lengths, speeds, f"C{colour}.{style}", label=f"{label}, {orientation}")
    if copy := space.timings.get("target/copy"):
        axes.axhline(copy.gb_per_s, color="black", linewidth=1, label="copy")
    axes.set_xscale("log", base=2)
    axes.set(ylim=(0, None), xlabel="row length", ylabel="GB/s", title="float32, by row length")


def draw_neighbours(axes: Axes, space: Space) -> None:
    for row, (name, target) in enumerate(space.targets.items()):
        costs = [target.gb_per_s / near.gb_per_s for near in space.group(f"near/{name}/").values()]
        axes.plot(costs, [row] * len(costs), "C0.", alpha=0.6, label=None if row else "a variant")
    axes.axvline(NEIGHBOUR_LIMIT, color="black", linewidth=1, label="limit")
    axes.set_yticks(range(len(space.targets)), list(space.targets))
    axes.set_ylim(len(space.targets), -1)
    axes.set(xscale="log", xlabel="time per byte over the workload's", title="Variants")
    label_plainly(axes)


def save_plot(space: Space, title: str, path: Path) -> None:
    panels = [draw_targets] if space.targets else []
    if space.group("sweep/"):
        panels.append(draw_sweeps)
    elif space.targets and space.group("near/"):
        panels.append(draw_neighbours)
    size = (6 * max(len(panels), 1), max(5, 2 + len(space.targets) / 5))
    figure = Figure(figsize=size, layout="constrained")
    figure.suptitle(title)
    for number, draw in enumerate(panels, start=1):
        axes = figure.add_subplot(1, len(panels), number)
        draw(axes, space)
        axes.grid(alpha=0.3)
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.13), ncol=3, fontsize="small")
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=90)
