"""Times one library on one workload."""

import math
import signal
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from .libraries import Library, Way

# A call repeats for this long, so one that takes longer is timed once.
GPU_SECONDS = 0.03
HOST_SECONDS = 0.1
MOST_REPETITIONS = 101
# A formulation whose first time is this many times the best so far is not repeated.
HOPELESS = 1.5


@dataclass
class Outcome:
    """Of one library on one workload: its fastest way, and why any failed."""

    seconds: float = math.inf
    is_exact: bool = True
    was_stopped: bool = False
    failures: list[str] = field(default_factory=list)


class Stopped(BaseException):
    """Not an Exception, which the code that it interrupts might catch."""


def stop(*_: object) -> None:
    raise Stopped


def first_line(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".partition("\n")[0][:200]


def time_once(library: Library, way: Way) -> float:
    """Until the device has finished. The result is freed after the clock has stopped."""
    start = time.perf_counter()
    library.wait(result := way.call())
    seconds = time.perf_counter() - start
    del result
    return seconds


def time_first_call(library: Library, way: Way) -> float:
    """Raises Stopped after the library's limit, as soon as the interpreter has control."""
    if math.isinf(library.most_seconds):
        return time_once(library, way)
    signal.signal(signal.SIGALRM, stop)
    signal.setitimer(signal.ITIMER_REAL, library.most_seconds)
    try:
        return time_once(library, way)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def time_way(library: Library, way: Way, best_seconds: float) -> Outcome:
    budget = GPU_SECONDS if library.on_gpu else HOST_SECONDS
    start = time.perf_counter()
    try:
        first = time_first_call(library, way)
    except Stopped:
        return Outcome(time.perf_counter() - start, way.is_exact, was_stopped=True)
    is_cold = library.on_gpu or way.warms_up or first < library.longest_warm_up
    times = [time_once(library, way) if is_cold else first]
    if times[0] < HOPELESS * best_seconds:
        while sum(times) < budget and len(times) < MOST_REPETITIONS:
            times.append(time_once(library, way))
    return Outcome(statistics.median(times), way.is_exact)


def time_fastest_way(library: Library, list_ways: Callable[[], list[Way]]) -> Outcome:
    # Each library has exceptions of its own, and none may end a long run.
    best, failures = Outcome(), []
    try:
        library.take_turn()
        ways = list_ways()
        while ways:
            try:
                outcome = time_way(library, ways.pop(0), best.seconds)
                best = outcome if outcome.seconds < best.seconds else best
            except Exception as error:
                failures.append(first_line(error))
        library.release_memory()
    except Exception as error:
        failures.append(first_line(error))
    best.failures = failures
    return best
