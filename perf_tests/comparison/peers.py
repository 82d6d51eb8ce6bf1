"""Times the peers on the workloads that the benchmark executable describes."""

import math
import re
import statistics
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field

from .families import FAMILIES
from .family import Family
from .inputs import Inputs
from .libraries import Call, Library
from .results import Description, Report, Space, Timing

# A call repeats for this long, so one that takes longer is timed once.
GPU_SECONDS = 0.03
HOST_SECONDS = 0.1
MOST_REPETITIONS = 101
# A formulation whose first time is this many times the best so far is not repeated.
HOPELESS = 1.5


@dataclass
class Outcome:
    """Of one peer on one workload: its fastest way, and why any failed."""

    seconds: float = math.inf
    is_exact: bool = True
    failures: list[str] = field(default_factory=list)


def first_line(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".partition("\n")[0][:200]


def time_call(peer: Library, call: Call, best_seconds: float) -> float:
    def time_once() -> float:
        start = time.perf_counter()
        peer.wait(call())
        return time.perf_counter() - start

    budget = GPU_SECONDS if peer.on_gpu else HOST_SECONDS
    first = time_once()
    times = [time_once() if peer.warms_up or first < budget else first]
    if times[0] < HOPELESS * best_seconds:
        while sum(times) < budget and len(times) < MOST_REPETITIONS:
            times.append(time_once())
    return statistics.median(times)


def time_peer(peer: Library, family: Family, inputs: Inputs, workload: Description) -> Outcome:
    # Each library has exceptions of its own, and none may end a long run.
    outcome = Outcome()
    try:
        ways = family.list_ways(peer, inputs, workload)
        while ways:
            way = ways.pop(0)
            try:
                if (seconds := time_call(peer, way.call, outcome.seconds)) < outcome.seconds:
                    outcome.seconds, outcome.is_exact = seconds, way.is_exact
            except Exception as error:
                outcome.failures.append(first_line(error))
            del way
        peer.release_memory()
    except Exception as error:
        outcome.failures.append(first_line(error))
    return outcome


class Comparison:
    def __init__(self) -> None:
        self._inputs = Inputs()
        self._peers: dict[type[Library], Library | str] = {}
        self._outcomes: dict[tuple[type[Library], int, str], Outcome] = {}

    def _find(self, kind: type[Library], space: Space) -> Library | None:
        if kind not in self._peers:
            try:
                self._peers[kind] = kind()
            except Exception as error:
                self._peers[kind] = f"{kind.name} did not run: {first_line(error)}"
                print(self._peers[kind], flush=True)
        peer = self._peers[kind]
        if isinstance(peer, Library):
            space.peer_versions[peer.name] = peer.version
            return peer
        if peer not in space.peer_failures:
            space.peer_failures.append(peer)
        return None

    def add_peers(self, space: Space, name: str, timing: Timing) -> None:
        family = next(family for family in FAMILIES if family.has(name))
        for kind in family.gpu_peers if space.on_gpu else family.host_peers:
            if (peer := self._find(kind, space)) is None or timing.workload is None:
                continue
            # A peer that has no threads takes the same time beside every host space.
            key = (kind, space.concurrency if peer.is_threaded else 1, name)
            if key not in self._outcomes:
                peer.take_turn(space.concurrency)
                self._outcomes[key] = time_peer(peer, family, self._inputs, timing.workload)
            outcome = self._outcomes[key]
            timing.peer_failures += [f"{peer.name} failed on {name}: {f}" for f in outcome.failures]
            if outcome.seconds < math.inf:
                timing.peer_ms[peer.name] = 1000 * outcome.seconds
                timing.inexact_peers += [] if outcome.is_exact else [peer.name]


def run_peers(report: Report, pattern: str, most_seconds: float) -> Iterator[None]:
    """Adds the peers' times to `report`, and yields after each workload."""
    warnings.filterwarnings("ignore", "All-NaN")
    chosen = [
        (space, name, timing)
        for space in report.spaces
        for name, timing in space.timings.items()
        if timing.workload is not None and re.search(pattern, name)
    ]
    chosen.sort(key=lambda entry: not entry[1].startswith("target/"))
    comparison = Comparison()
    deadline = time.monotonic() + most_seconds
    for done, (space, name, timing) in enumerate(chosen):
        if time.monotonic() > deadline:
            print(f"The peers' time is spent, with {len(chosen) - done} workloads left.")
            return
        comparison.add_peers(space, name, timing)
        figures = "".join(f", {peer} {ms:.3g}" for peer, ms in timing.peer_ms.items())
        line = f"{space.name}/{name}: kograd {timing.ms:.3g} ms{figures}"
        print(line, *timing.peer_failures, sep="\n", flush=True)
        yield
