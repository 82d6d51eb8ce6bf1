"""The Markdown of a sweep."""

import statistics

from ..tables import figure, table
from .results import Result, Sweep

# A point loses if it takes this many times a peer's time. Less is within the noise.
LOSING_RATIO = 1.1
# A point that takes less than this many calls on a few elements is mostly Python's time.
SHORT_CALLS = 4
SHOWN_LOSSES = 10
SHOWN_FURTHEST = 5


def lag(result: Result) -> float:
    """The time over that of the fastest peer with the same guarantees, if one finished."""
    peer = result.fastest_peer(only_exact=True)
    return result.ms / peer.ms if result.ms and peer and not peer.is_bound else 0


def list_losses(sweep: Sweep) -> tuple[list[Result], list[Result]]:
    """Those of long calls and those of short ones, the worst first."""
    lost = sorted((r for r in sweep.timed if lag(r) > LOSING_RATIO), key=lag, reverse=True)
    short = SHORT_CALLS * sweep.call_ms
    return [r for r in lost if (r.ms or 0) >= short], [r for r in lost if (r.ms or 0) < short]


def median_speedup(results: list[Result], only_exact: bool) -> str:
    speedups = [speedup for result in results if (speedup := result.speedup(only_exact))]
    return figure(statistics.median(speedups)) if speedups else ""


def describe(sweep: Sweep) -> str:
    peers = ", ".join(f"{peer} {version}" for peer, version in sweep.peer_versions.items())
    checked = sum(result.is_right is not None for result in sweep.results)
    sentences = [
        f"{len(sweep.timed)} of {sweep.point_count} points were timed, and {checked} checked.",
        f"The copy moved {figure(sweep.copy_gb_per_s)} GB/s,",
        f"and a call on a few elements took {figure(1000 * sweep.call_ms)} µs.",
        f"Peers: {peers or 'none'}.",
    ]
    faults = [f"`{r.name}`: **{r.failure or 'wrong result'}**." for r in sweep.faults]
    return " ".join(sentences + faults)


def summary(sweep: Sweep) -> list[str]:
    floors = sweep.floor_ratios()
    long_losses, short_losses = list_losses(sweep)

    def row(operator: str) -> list[str]:
        results = [result for result in sweep.timed if result.operator == operator]
        ratios = sorted(floors[result.name] for result in results)
        return [
            f"`{operator}`",
            str(len(results)),
            *map(figure, (statistics.median(ratios), ratios[len(ratios) * 9 // 10])),
            *(median_speedup(results, only_exact) for only_exact in (False, True)),
            str(sum(result.operator == operator for result in long_losses + short_losses)),
        ]

    heads = ["Operator", "Points", "Floors, median", "Floors, ninth decile"]
    heads += ["Times faster, median", "With the same guarantees", "Losses"]
    furthest = sorted(floors, key=floors.__getitem__, reverse=True)[:SHOWN_FURTHEST]
    return [
        f"### Sweep of {sweep.title}",
        describe(sweep),
        table(heads, map(row, sorted({result.operator for result in sweep.timed}))),
        table(
            ["Furthest from the floor", "Floors"],
            ([f"`{name}`", figure(floors[name])] for name in furthest),
        ),
    ]


def losses_table(results: list[Result]) -> str:
    def row(result: Result) -> list[str]:
        peer = result.fastest_peer(only_exact=True)
        return [
            f"`{result.name}`",
            peer.peer if peer else "",
            *map(figure, (result.ms, lag(result))),
        ]

    return table(["Point", "Peer", "ms", "Times slower"], map(row, results), text_columns=2)


def losses(sweep: Sweep) -> list[str]:
    long_losses, short_losses = list_losses(sweep)
    blocks = [f"### Losses of {sweep.space}"]
    blocks.append(
        losses_table(long_losses[:SHOWN_LOSSES]) if long_losses else "None in long calls."
    )
    folded = {
        "more, each smaller": long_losses[SHOWN_LOSSES:],
        f"in calls of under {SHORT_CALLS} times the fixed cost": short_losses,
    }
    for label, results in folded.items():
        if results:
            opening = f"<details><summary>{len(results)} {label}</summary>"
            blocks += [opening, losses_table(results), "</details>"]
    return blocks
