"""Times and checks points, in one process."""

import math
import time
from collections.abc import Iterator
from contextlib import suppress

from ..libraries import Array, DeterministicPyTorch, Kograd, Library, PyTorch, PyTorchOnGpu, Way
from ..stopwatch import first_line, time_once
from .point import Point
from .results import PeerTime, Result
from .tensors import Draws, Tensors

# A call repeats for this long, within these counts. The least holds up to ten times as long.
SECONDS = {"Cuda": 0.005, "Serial": 0.02, "OpenMP": 0.005}
LEAST_REPETITIONS, MOST_REPETITIONS = 3, 9
# The size of a large tensor, and of the copy.
LOG2_SIZES = {"Cuda": 26, "Serial": 22, "OpenMP": 22}
# Beside PyTorch. CuPy and JAX would compile for each point, which takes longer than all else.
OTHER_PEERS: dict[str, list[type[Library]]] = {
    "Cuda": [DeterministicPyTorch],
    "Serial": [Library],
    "OpenMP": [],
}
# A peer first does these fractions of a point, as it can take minutes on hostile ones.
PROBES = (1024, 32)
PROBE_STEP = 32
# No way goes on to a step that it is expected to take this long for, whoever leads.
MOST_PEER_SECONDS = 3.0
# A way that takes this many times kograd's time is not repeated.
FAR_BEHIND = 4
# What peers raise for a type or a layout that they lack.
REFUSALS = (RuntimeError, TypeError, ValueError, IndexError)


class Bench:
    def __init__(self, space: str, has_peers: bool) -> None:
        on_gpu = space == "Cuda"
        self._owner = PyTorchOnGpu() if on_gpu else PyTorch()
        self._kograd = Kograd(self._owner)
        self._draws = Draws(self._owner)
        self.peers = [self._owner, *(kind() for kind in OTHER_PEERS[space])] if has_peers else []
        self.threads = 1 if on_gpu else self._kograd.library.get_num_threads()
        self._owner.xp.set_num_threads(self.threads)
        self._seconds = SECONDS[space]
        self._source = self._draws.uniform([2 ** LOG2_SIZES[space]], 0).clone()
        self._target = self._source.clone()

    def _repeat(self, library: Library, way: Way, seconds: float) -> float:
        """The shortest time."""
        times = [time_once(library, way)]
        while len(times) < MOST_REPETITIONS:
            if sum(times) >= seconds * (10 if len(times) < LEAST_REPETITIONS else 1):
                break
            times.append(time_once(library, way))
        return min(times)

    def _run(self, library: Library, way: Way) -> tuple[Array, float]:
        start = time.perf_counter()
        library.wait(result := way.call())
        return result, time.perf_counter() - start

    def measure(self, point: Point) -> Iterator[Result]:
        """Gives the result without the peers, and then with them."""
        kograd, result = self._kograd, Result(point.name)
        kograd.take_turn()
        try:
            copy = self._repeat(kograd, Way(lambda: self._target.copy_(self._source)), 0.002)
            result.copy_gb_per_s = 2e-9 * self._source.nbytes / copy
            (call,) = kograd.ways("median", self._source[:8])
            result.call_ms = 1000 * self._repeat(kograd, call, self._seconds)
            tensors = point.make_tensors(self._draws)
            (way,) = point.list_ways(kograd, tensors)
            result.compulsory_bytes = point.compulsory_bytes(tensors, kograd)
            kograd.wait(None)
            time_once(kograd, way)
            result.ms = 1000 * self._repeat(kograd, way, self._seconds)
            out = way.call()
            result.is_right = point.is_right(out, tensors, kograd)
        except Exception as error:
            result.failure = first_line(error)
        yield result
        if result.failure:
            return
        probes = [point.shrunk(factor) for factor in PROBES] if self.peers else []
        steps = [(probe, probe.make_tensors(self._draws)) for probe in probes]
        for peer in self.peers:
            peer.take_turn()
            bounds = self._probe(peer, steps, result.ms or 0)
            self._add_peer(peer, point, tensors, bounds, out, result)
        yield result

    def _list_ways(self, peer: Library, point: Point, tensors: Tensors) -> list[Way]:
        """Empty for a type or a layout that the peer refuses."""
        with suppress(*REFUSALS):
            return point.list_ways(peer, tensors)
        return []

    def _probe(
        self, peer: Library, steps: list[tuple[Point, Tensors]], kograd_ms: float
    ) -> dict[int, float]:
        """The time on a part of the work, for each way that does not go on.

        That is one that trails kograd already, and would take ten times the time for repeating.
        """
        bounds: dict[int, float] = {}
        enough = max(kograd_ms / 1000, 10 * self._seconds / PROBE_STEP)
        enough = min(enough, MOST_PEER_SECONDS / PROBE_STEP)
        for step in steps:
            for number, way in enumerate(self._list_ways(peer, *step)):
                with suppress(*REFUSALS):
                    # The first call may load code, or run forward.
                    if number not in bounds and time_once(peer, way) > enough:
                        seconds = time_once(peer, way)
                        bounds |= {number: seconds} if seconds > enough else {}
        return bounds

    def _add_peer(
        self,
        peer: Library,
        point: Point,
        tensors: Tensors,
        bounds: dict[int, float],
        out: Array,
        result: Result,
    ) -> None:
        best = math.inf
        for number, way in enumerate(self._list_ways(peer, point, tensors)):
            if number in bounds:
                result.peers.append(PeerTime(peer.name, 1000 * bounds[number], way.is_exact, True))
                continue
            with suppress(*REFUSALS):
                peer.wait(None)
                peer_out, seconds = self._run(peer, way)
                if result.is_right is None:
                    result.is_right = point.agrees(out, way, peer_out)
                del peer_out
                is_near = 1000 * seconds < FAR_BEHIND * (result.ms or 0) and seconds < 2 * best
                if way.warms_up or is_near or seconds < self._seconds:
                    seconds = min(seconds, self._repeat(peer, way, self._seconds * is_near))
                best = min(best, seconds)
                result.peers.append(PeerTime(peer.name, 1000 * seconds, way.is_exact))
