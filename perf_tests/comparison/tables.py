"""The Markdown tables of one family."""

import math
from collections.abc import Iterable

from .family import Family
from .libraries import NumPySort, PyTorch, SciPyAnyFormat
from .results import Space, Timing

# These peers do not count as the fastest, and why.
SHOWN_APART = {
    NumPySort.name: "sorts a copy of the rows by hand",
    SciPyAnyFormat.name: "leaves the product in COO or BSR",
}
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
    return {True: "met", False: "**missed**", None: "not compared"}[is_met]


def speedup(timing: Timing) -> float | None:
    """The time of the fastest peer over kograd's."""
    times = [ms for peer, ms in timing.peer_ms.items() if peer not in SHOWN_APART]
    return min(times) / timing.compared_ms if times else None


def is_faster(timing: Timing, times: float) -> bool | None:
    """Than every peer. A peer that was stopped too early leaves it open."""
    peers = {peer: ms for peer, ms in timing.peer_ms.items() if peer not in SHOWN_APART}
    too_near = {peer for peer, ms in peers.items() if ms < times * timing.compared_ms}
    if too_near - set(timing.stopped_peers):
        return False
    return True if peers and not too_near else None


def baseline_ratio(space: Space, name: str) -> float | None:
    baseline = space.timings.get(f"near/{name}/baseline")
    return space.targets[name].ms / baseline.ms if baseline else None


def judge(space: Space, name: str) -> dict[str, bool | None]:
    """Each goal of a target, and whether it is met; None without the time that would tell."""
    timing = space.targets[name]
    goals = timing.workload or {}
    verdicts: dict[str, bool | None] = {}
    if space.on_gpu and (goal := goals["h100_target_ms"]):
        verdicts[f"{goal:.2f} ms on an H100"] = timing.ms <= goal
    if goal := goals.get("gpu_target_speedup" if space.on_gpu else "cpu_target_speedup"):
        verdicts[f"{goal:g} times faster"] = is_faster(timing, goal)
    if goal := goals.get("baseline_target_ratio"):
        ratio = baseline_ratio(space, name)
        verdicts[f"{goal:g} times the baseline"] = None if ratio is None else ratio <= goal
    if verdicts or not space.peer_versions:
        return verdicts
    ms = timing.peer_ms.get(PyTorch.name)
    return {"PyTorch's": None if ms is None else timing.compared_ms <= ms}


def peer_cell(timing: Timing, peer: str) -> str:
    bound, mark = "over " * (peer in timing.stopped_peers), "\\~" * (peer in timing.inexact_peers)
    return bound + figure(timing.peer_ms.get(peer)) + mark


def targets_table(family: Family, space: Space) -> str:
    peers = list(space.peer_versions)
    heads = ["Workload", "Input", "ms", "GB/s", "Time over a copy's", family.workspace_head]
    heads += [f"{head}, ms" for head in [*family.variant_columns.values(), "From Python", *peers]]
    heads += ["Times faster", "Target"]

    def row(name: str, timing: Timing) -> list[str]:
        variants = space.group(f"near/{name}/")
        return [
            name,
            family.describe(timing.workload or {}),
            *map(figure, (timing.ms, timing.gb_per_s, timing.copy_ratio)),
            format(timing.workspace_share, family.workspace_format),
            *(figure(variants[v].ms) if v in variants else "" for v in family.variant_columns),
            figure(timing.python_ms),
            *(peer_cell(timing, peer) for peer in peers),
            figure(speedup(timing)),
            "; ".join(f"{goal}, {verdict(is_met)}" for goal, is_met in judge(space, name).items()),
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


def span(values: Iterable[float | None]) -> str:
    known = [value for value in values if value is not None]
    return f"{figure(min(known))} to {figure(max(known))}" if known else ""


def summary_table(family: Family, spaces: dict[str, Space]) -> str:
    baseline = family.variant_columns.get("baseline")

    def row(title: str, space: Space) -> list[str]:
        judged = {name: list(judge(space, name).values()) for name in space.targets}
        verdicts = {name: are_met for name, are_met in judged.items() if are_met}
        met = sum(map(all, verdicts.values()))
        missed = ", ".join(name for name, are_met in verdicts.items() if False in are_met)
        spans = [span(map(speedup, space.targets.values()))]
        spans += [span(baseline_ratio(space, name) for name in space.targets)] if baseline else []
        return [title, *spans, f"{met} of {len(verdicts)}" if verdicts else "no target", missed]

    heads = ["Space", "Times faster than the fastest peer"]
    heads += ["Time over the baseline's"] if baseline else []
    heads += ["Targets met", "Missed"]
    return table(heads, (row(*entry) for entry in spaces.items()), text_columns=len(heads))
