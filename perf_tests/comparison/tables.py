"""The Markdown tables of one family."""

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


def scaling_cell(name: str, timing: Timing, serial: Space, threads: int) -> str:
    if name not in serial.targets:
        return ""
    ratio = serial.targets[name].ms / timing.ms
    is_met = ratio >= SCALING_SPEEDUP or timing.copy_ratio <= SCALING_COPY_RATIO
    return figure(ratio) + f", {verdict(is_met)}" * (threads == SCALING_THREADS)


def targets_table(family: Family, space: Space, serial: Space | None) -> str:
    """With the scaling from `serial`, if that is given."""
    peers = list(space.peer_versions)
    heads = ["Workload", "Input", "ms", "Time over a copy's", family.workspace_head]
    heads += [f"{head}, ms" for head in [*family.variant_columns.values(), "From Python", *peers]]
    heads += ["Times faster", "Target"] + ["Scaling"] * (serial is not None)

    def row(name: str, timing: Timing) -> list[str]:
        variants = space.group(f"near/{name}/")
        return [
            name,
            family.describe(timing.workload or {}),
            *map(figure, (timing.ms, timing.copy_ratio)),
            format(timing.workspace_share, family.workspace_format),
            *(figure(variants[v].ms) if v in variants else "" for v in family.variant_columns),
            figure(timing.python_ms),
            *(peer_cell(timing, peer) for peer in peers),
            figure(speedup(timing)),
            "; ".join(f"{goal}, {verdict(is_met)}" for goal, is_met in judge(space, name).items()),
            *([scaling_cell(name, timing, serial, space.concurrency)] if serial else []),
        ]

    return table(heads, (row(*target) for target in space.targets.items()), text_columns=2)


def neighbours_table(spaces: list[Space]) -> str:
    """The variants that cost too much for each byte, or lose to a peer."""

    def cell(space: Space, name: str) -> str:
        variants = space.group(f"near/{name}/") if name in space.targets else {}
        costs = {v: space.targets[name].gb_per_s / near.gb_per_s for v, near in variants.items()}
        entries = []
        for variant in sorted(costs, key=costs.__getitem__, reverse=True):
            lead = speedup(variants[variant]) or 1
            if costs[variant] > NEIGHBOUR_LIMIT or lead < 1:
                entries.append(f"{variant} {costs[variant]:.1f}" + f" ({lead:.2f})" * (lead < 1))
        return ", ".join(entries)

    names = dict.fromkeys(name for space in spaces for name in space.targets)
    rows = ([name, *(cell(space, name) for space in spaces)] for name in names)
    heads = ["Workload", *(space.name for space in spaces)]
    return table(heads, (row for row in rows if any(row[1:])), text_columns=len(heads))


def small_calls_table(spaces: list[Space]) -> str:
    def cell(space: Space, name: str) -> str:
        if (timing := space.timings.get(f"small/{name}")) is None:
            return ""
        return figure(1000 * timing.ms) + f" ({timing.launch_ratio:.1f})" * space.on_gpu

    names = dict.fromkeys(name for space in spaces for name in space.group("small/"))
    rows = ([name, *(cell(space, name) for space in spaces)] for name in names)
    return table(["Call", *(space.name for space in spaces)], rows)


def span(values: Iterable[float | None]) -> str:
    known = [value for value in values if value is not None]
    return f"{figure(min(known))} to {figure(max(known))}" if known else ""


def summary_table(spaces: list[Space]) -> str:
    def row(space: Space) -> list[str]:
        judged = {name: list(judge(space, name).values()) for name in space.targets}
        verdicts = {name: are_met for name, are_met in judged.items() if are_met}
        met = f"{sum(map(all, verdicts.values()))} of {len(verdicts)}" if verdicts else "no target"
        missed = ", ".join(name for name, are_met in verdicts.items() if False in are_met)
        return [space.name, span(map(speedup, space.targets.values())), met, missed]

    heads = ["Space", "Times faster than the fastest peer", "Targets met", "Missed"]
    return table(heads, map(row, spaces), text_columns=len(heads))
