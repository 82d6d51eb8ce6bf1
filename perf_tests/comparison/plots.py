"""The plots of one execution space."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .results import Space

SWEEPS = {"": "forward", "-grad-index": "gradient, indexed", "-grad-evenly": "gradient, evenly"}


def draw_targets(axes: Axes, space: Space) -> None:
    targets = {name: t for name, t in space.group("target/").items() if t.workload is not None}
    series = {"kograd": [timing.ms for timing in targets.values()]}
    for peer in space.peer_versions:
        series[peer] = [timing.peer_ms.get(peer, float("nan")) for timing in targets.values()]
    for (label, times), marker in zip(series.items(), "os^vx", strict=False):
        axes.plot(times, list(targets), marker, label=label)
    axes.invert_yaxis()
    axes.set(xscale="log", xlabel="ms", title="Time of a call")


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


def save_plot(space: Space, title: str, path: Path) -> None:
    panels = [
        draw
        for draw, prefix in ((draw_targets, "target/"), (draw_sweeps, "sweep/"))
        if space.group(prefix)
    ]
    figure = Figure(figsize=(6 * max(len(panels), 1), 5), layout="constrained")
    figure.suptitle(title)
    for number, draw in enumerate(panels, start=1):
        axes = figure.add_subplot(1, len(panels), number)
        draw(axes, space)
        axes.grid(alpha=0.3)
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.13), ncol=3, fontsize="small")
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=90)
