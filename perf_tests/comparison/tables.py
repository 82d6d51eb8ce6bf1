"""The Markdown tables of one family."""

import math
from collections.abc import Iterable

from .family import Family
from .libraries import NumPySort, PyTorch
from .results import Space, Timing

# This peer is no library's operator, so it is shown apart from the fastest one.
BY_HAND = NumPySort.name
NEIGHBOUR_LIMIT = 1.5
VARIANTS_IN_A_TABLE = 14
# Sixteen threads should be this many times faster than one, or this near a copy's time.
SCALING_THREADS = 16
SCALING_SPEEDUP = 10
SCALING_COPY_RATIO = 1.5


def figure(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")


def table(heads: list[str], rows: Iterable[list[str]], text_columns: int = 1) -> str:
    rules = ["---"] * text_columns + ["--:"] * (len(heads) - text_columns)
    return "\n".join("| " + " | ".join(cells) + " |" for cells in [heads, rules, *rows])


def verdict(is_met: bool | None) -> str:
    return {True: "met", False: "**missed**", None: "no peer"}[is_met]


def speedup(timing: Timing) -> float | None:
    """The time of the fastest peer over kograd's."""
    times = [ms for peer, ms in timing.peer_ms.items() if peer != BY_HAND]
    return min(times) / timing.ms if times else None


def judge(space: Space, timing: Timing) -> tuple[str, bool | None]:
    """The target, and whether it is met; None without the peer that would tell."""
    goal = (timing.workload or {})["h100_target_ms" if space.on_gpu else "cpu_target_speedup"]
    if goal == 0:
        ms = timing.peer_ms.get(PyTorch.name)
        return "PyTorch's", None if ms is None else timing.ms <= ms
    if space.on_gpu:
        return f"{goal:.2f}", timing.ms <= goal
    ratio = speedup(timing)
    return f"{goal:g}", None if ratio is None else ratio >= goal


def targets_table(family: Family, space: Space) -> str:
    peers = list(space.peer_versions)
    heads = ["Workload", "Input", "ms", "GB/s", "Time over a copy's", family.workspace_head]
    heads += [f"{peer}, ms" for peer in peers]
    heads += ["Times faster", "H100 target, ms" if space.on_gpu else "Target, times faster"]

    def row(name: str, timing: Timing) -> list[str]:
        goal, is_met = judge(space, timing)
        return [
            name,
            family.describe(timing.workload or {}),
            *map(figure, (timing.ms, timing.gb_per_s, timing.copy_ratio)),
            format(timing.workspace_share, family.workspace_format),
            *(figure(timing.peer_ms.get(p)) + "\\~" * (p in timing.inexact_peers) for p in peers),
            figure(speedup(timing)),
            f"{goal}, {verdict(is_met)}",
        ]

    return table(heads, (row(*target) for target in space.targets.items()), text_columns=2)


def neighbours_tables(space: Space) -> list[str]:
    """Time per compulsory byte over the target's, and the speed-up where peers were timed."""
    variants = list(dict.fromkeys(name.split("/")[1] for name in space.group("near/")))

    def cell(name: str, variant: str) -> str:
        if (neighbour := space.timings.get(f"near/{name}/{variant}")) is None:
            return ""
        ratio = speedup(neighbour)
        cost = f"{space.targets[name].gb_per_s / neighbour.gb_per_s:.2f}"
        return cost if ratio is None else f"{cost} ({figure(ratio)}x)"

    def part(heads: list[str]) -> str:
        rows = ([name, *(cell(name, variant) for variant in heads)] for name in space.targets)
        return table(["Workload", *heads], (row for row in rows if any(row[1:])))

    width = math.ceil(len(variants) / math.ceil(len(variants) / VARIANTS_IN_A_TABLE))
    return [part(variants[first : first + width]) for first in range(0, len(variants), width)]


def small_calls_table(space: Space) -> str:
    rows = (
        [name, figure(1000 * timing.ms), figure(timing.launch_ratio)]
        for name, timing in space.group("small/").items()
    )
    return table(["Small call", "µs", "Time over an empty launch's"], rows)


def scaling_table(serial: Space, threaded: Space) -> str:
    has_target = threaded.concurrency == SCALING_THREADS
    heads = ["Workload", f"Times faster than {serial.name}", "Time over a copy's"]
    heads += [f"Target: {SCALING_SPEEDUP} times, or {SCALING_COPY_RATIO} copies"] * has_target

    def row(name: str, timing: Timing) -> list[str]:
        ratio = serial.targets[name].ms / timing.ms
        is_met = ratio >= SCALING_SPEEDUP or timing.copy_ratio <= SCALING_COPY_RATIO
        return [name, figure(ratio), figure(timing.copy_ratio), *[verdict(is_met)] * has_target]

    return table(heads, (row(n, t) for n, t in threaded.targets.items() if n in serial.targets))


def summary_table(spaces: dict[str, Space]) -> str:
    def row(title: str, space: Space) -> list[str]:
        verdicts = {name: judge(space, timing)[1] for name, timing in space.targets.items()}
        met = sum(is_met is True for is_met in verdicts.values())
        missed = ", ".join(name for name, is_met in verdicts.items() if is_met is False)
        ratios = [ratio for timing in space.targets.values() if (ratio := speedup(timing))]
        span = f"{figure(min(ratios))} to {figure(max(ratios))}" if ratios else ""
        return [title, span, f"{met} of {len(verdicts)}", missed]

    heads = ["Space", "Times faster than the fastest peer", "Targets met", "Missed"]
    return table(heads, (row(*entry) for entry in spaces.items()), text_columns=len(heads))
