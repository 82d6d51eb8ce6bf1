"""Times the Python package and the peers, on the workloads that the benchmark describes."""

import functools
import math
import re
import time
import warnings
from collections.abc import Callable
from pathlib import Path

from .families import FAMILIES
from .inputs import Inputs
from .libraries import CuPy, Jax, Kograd, Library, PyTorchOnGpu
from .results import Description, Report, Space, Timing
from .stopwatch import first_line, time_fastest_way

# The first of these that is installed holds the inputs on a GPU.
GPU_OWNERS: list[type[Library]] = [PyTorchOnGpu, CuPy, Jax]


class Comparison:
    """On one space, whose threads this process must have."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self._libraries: dict[type[Library], Library | None] = {}
        owners: list[type[Library]] = GPU_OWNERS if space.on_gpu else [Library]
        self._owner = next(filter(None, map(self._find, owners)), None)
        self._inputs = Inputs(self._owner or Library())

    def _find(self, kind: type[Library]) -> Library | None:
        if kind not in self._libraries:
            make: Callable[[], Library] = kind
            if kind is Kograd and self._owner is not None:
                make = functools.partial(Kograd, self._owner)
            try:
                self._libraries[kind] = make()
            except Exception as error:
                self._libraries[kind] = None
                self._space.peer_failures.append(f"{kind.name} did not run: {first_line(error)}")
                print(self._space.peer_failures[-1], flush=True)
        return self._libraries[kind]

    def add_times(self, name: str, workload: Description, timing: Timing) -> None:
        if self._owner is None:
            return
        family = next(family for family in FAMILIES if family.has(name))
        peers = family.gpu_peers if self._space.on_gpu else family.host_peers
        kinds: list[type[Library]] = [Kograd, *peers]
        for library in filter(None, map(self._find, kinds)):
            ways = functools.partial(family.list_ways, library, self._inputs, workload)
            outcome = time_fastest_way(library, ways)
            timing.peer_failures += [
                f"{library.name} failed on {name}: {failure}" for failure in outcome.failures
            ]
            if outcome.seconds == math.inf:
                continue
            if isinstance(library, Kograd):
                timing.python_ms = 1000 * outcome.seconds
                continue
            self._space.peer_versions[library.name] = library.version
            timing.peer_ms[library.name] = 1000 * outcome.seconds
            timing.inexact_peers += [] if outcome.is_exact else [library.name]
            timing.stopped_peers += [library.name] if outcome.was_stopped else []


def compare_space(path: Path, number: int, pattern: str, most_seconds: float) -> None:
    """Adds to one space of the report at `path`, which it saves after each workload."""
    deadline = time.monotonic() + most_seconds
    warnings.filterwarnings("ignore", "All-NaN")
    report = Report.load(path)
    space = report.spaces[number]
    chosen = [
        (name, timing.workload, timing)
        for name, timing in space.timings.items()
        if timing.workload is not None and re.search(pattern, name)
    ]
    if not chosen:
        return
    chosen.sort(key=lambda entry: not entry[0].startswith("target/"))
    comparison = Comparison(space)
    for done, (name, workload, timing) in enumerate(chosen):
        if time.monotonic() > deadline:
            print(
                f"The peers' time on {space.name} is spent, {len(chosen) - done} workloads early."
            )
            return
        comparison.add_times(name, workload, timing)
        report.save(path)
        times = {"kograd": timing.ms, "from Python": timing.python_ms, **timing.peer_ms}
        figures = ", ".join(f"{label} {ms:.3g}" for label, ms in times.items() if ms)
        print(f"{space.name}/{name}, ms: {figures}", *timing.peer_failures, sep="\n", flush=True)
