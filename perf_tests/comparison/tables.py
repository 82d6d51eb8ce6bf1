"""The Markdown tables of one execution space."""

from collections.abc import Iterable

from .results import Space, Timing, Workload

# This peer is no library's operator, so it is shown apart from the fastest one.
BY_HAND = "NumPy sort"


def figure(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")


def table(heads: list[str], rows: Iterable[list[str]], text_columns: int = 1) -> str:
    rules = ["---"] * text_columns + ["--:"] * (len(heads) - text_columns)
    return "\n".join("| " + " | ".join(cells) + " |" for cells in [heads, rules, *rows])


def speedup(timing: Timing) -> float | None:
    """The time of the fastest peer over kograd's."""
    times = [ms for peer, ms in timing.peer_ms.items() if peer != BY_HAND]
    return min(times) / timing.ms if times else None


def describe(workload: Workload) -> str:
    shape = " x ".join(map(str, workload.shape))
    axes = ", ".join(map(str, workload.axes))
    nans = f", {workload.nan_share:.0%} NaN" if workload.nan_share > 0 else ""
    return f"{workload.dtype} {shape}, along {axes}{nans}"


def verdict(space: Space, timing: Timing, workload: Workload) -> str:
    if space.on_gpu:
        is_met = timing.ms <= workload.h100_target_ms
        return f"{workload.h100_target_ms:.2f}, {'met' if is_met else '**missed**'}"
    ratio = speedup(timing)
    if ratio is None:
        return f"{workload.cpu_target_speedup:g}"
    is_met = ratio >= workload.cpu_target_speedup
    return f"{workload.cpu_target_speedup:g}, {'met' if is_met else '**missed**'}"


def targets_table(space: Space) -> str:
    peers = list(space.peer_versions)
    heads = ["Workload", "Input", "ms", "GB/s", "Time over a copy's", "Workspace"]
    heads += [f"{peer}, ms" for peer in peers]
    heads += ["Times faster", "H100 target, ms" if space.on_gpu else "Target, times faster"]
    rows = (
        [
            name,
            describe(timing.workload),
            *map(figure, (timing.ms, timing.gb_per_s, timing.copy_ratio)),
            f"{timing.workspace_share:.1%}",
            *(figure(timing.peer_ms.get(peer)) for peer in peers),
            figure(speedup(timing)),
            verdict(space, timing, timing.workload),
        ]
        for name, timing in space.group("target/").items()
        if timing.workload is not None
    )
    return table(heads, rows, text_columns=2)


def neighbours_table(space: Space) -> str:
    """Time per compulsory byte over the target's, and the speed-up where peers were timed."""
    variants = list(dict.fromkeys(name.split("/")[1] for name in space.group("near/")))

    def cell(target: Timing, neighbour: Timing | None) -> str:
        if neighbour is None:
            return ""
        ratio = speedup(neighbour)
        cost = f"{target.gb_per_s / neighbour.gb_per_s:.2f}"
        return cost if ratio is None else f"{cost} ({figure(ratio)}x)"

    rows = (
        [name, *(cell(target, neighbours.get(variant)) for variant in variants)]
        for name, target in space.group("target/").items()
        if (neighbours := space.group(f"near/{name}/"))
    )
    return table(["Workload", *variants], rows)


def small_calls_table(space: Space) -> str:
    rows = (
        [name, figure(1000 * timing.ms), figure(timing.launch_ratio)]
        for name, timing in space.group("small/").items()
    )
    return table(["Call on 1,000 elements", "µs", "Time over an empty launch's"], rows)
