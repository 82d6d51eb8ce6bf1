"""Hands the points to worker processes, so that a crash or a hang costs only its point."""

import multiprocessing
import os
import random
import re
import time
import warnings
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path

from ..measure import describe_hardware
from . import kron, kron_apply, scatter, selection
from .bench import LOG2_SIZES, Bench
from .point import Point
from .results import Result, Sweep

KINDS: dict[str, type[Point]] = {
    **dict.fromkeys(selection.OPERATORS + selection.GRADIENTS, selection.Selection),
    **dict.fromkeys(scatter.OPERATORS, scatter.Scatter),
    **dict.fromkeys(kron.OPERATORS, kron.Kron),
    **dict.fromkeys(kron_apply.OPERATORS, kron_apply.Apply),
}
RANDOM_POINTS = {selection: 60, scatter: 60, kron: 16, kron_apply: 10}
# The smallest that the shapes allow.
LEAST_LOG2_SIZE = 14
MOST_POINT_SECONDS = 20
SAVING_SECONDS = 3


def choose_points(space: str, names: list[str], pattern: str, log2_size: int | None) -> list[Point]:
    """Shuffled, so that a sweep that is cut short is a fair sample."""
    if names:
        if unknown := [name for name in names if name.partition(" ")[0] not in KINDS]:
            raise ValueError(f"'{unknown[0]}' starts with none of {', '.join(KINDS)}")
        return [KINDS[name.partition(" ")[0]].parse(name) for name in names]
    if log2_size is None:
        log2_size = LOG2_SIZES[space]
    if log2_size < LEAST_LOG2_SIZE:
        raise ValueError(f"--log2-size is at least {LEAST_LOG2_SIZE}")
    points: list[Point] = []
    for family, count in RANDOM_POINTS.items():
        points += family.list_points(2**log2_size)
        points += [family.draw_point(2**log2_size, random.Random(seed)) for seed in range(count)]
    points = [point for point in dict.fromkeys(points) if re.search(pattern, point.name)]
    if not points:
        raise ValueError(f"no point matches {pattern}")
    random.Random(0).shuffle(points)
    return points


def serve(connection: Connection, space: str, has_peers: bool) -> None:
    """Sends what it has loaded, then for each point its results so far and at last None."""
    warnings.simplefilter("ignore")
    bench = Bench(space, has_peers)
    connection.send((bench.threads, {peer.name: peer.version for peer in bench.peers}))
    while point := connection.recv():
        for result in bench.measure(point):
            connection.send(result)
        connection.send(None)


@dataclass
class Worker:
    process: BaseProcess
    # Of the point in hand; None while the worker starts.
    result: Result | None = None
    deadline: float = float("inf")


def set_environment(space: str) -> None:
    """The libraries read it as they load."""
    for name in ("OMP_PROC_BIND", "OMP_PLACES"):
        os.environ.pop(name, None)
    if space != "OpenMP":
        os.environ["OMP_NUM_THREADS"] = "1"
    # glibc then reuses the memory of results, as PyTorch does on a GPU. Otherwise the faults of
    # fresh pages take longer than most calls.
    os.environ |= {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**36)}


def describe(result: Result) -> str:
    if result.ms is None:
        return f"{result.name}: FAILED: {result.failure}"
    floor_ms = result.call_ms + 1e-6 * result.compulsory_bytes / result.copy_gb_per_s
    parts = [f"{result.name}: {result.ms:.3g} ms, {result.ms / floor_ms:.1f} floors"]
    for label, only_exact in (("peer", False), ("with the guarantees", True)):
        if peer := result.fastest_peer(only_exact):
            parts.append(f"{label} {'over ' * peer.is_bound}{peer.ms:.3g}")
    parts += ["WRONG"] * (result.is_right is False) + [result.failure] * bool(result.failure)
    return ", ".join(parts)


class Dispatcher:
    def __init__(self, sweep: Sweep, points: list[Point], has_peers: bool, seconds: float) -> None:
        self._sweep, self._waiting, self._has_peers = sweep, points[::-1], has_peers
        self._end = time.monotonic() + seconds
        self._context = multiprocessing.get_context("forkserver")
        self._context.set_forkserver_preload(["torch", __name__])
        self.workers: dict[Connection, Worker] = {}

    def start_worker(self) -> None:
        ours, theirs = self._context.Pipe()
        arguments = (theirs, self._sweep.space, self._has_peers)
        process = self._context.Process(target=serve, args=arguments, daemon=True)
        process.start()
        theirs.close()
        self.workers[ours] = Worker(process)

    def attend(self) -> None:
        """Waits up to a second for the workers."""
        ready = wait(list(self.workers), timeout=1)
        for connection, worker in list(self.workers.items()):
            if connection in ready:
                self._receive(connection, worker)
            elif time.monotonic() > worker.deadline:
                self._replace(connection, f"stopped after {MOST_POINT_SECONDS} s")

    def _receive(self, connection: Connection, worker: Worker) -> None:
        try:
            message = connection.recv()
        except (EOFError, ConnectionError):
            self._replace(connection, "the process ended")
            return
        if isinstance(message, Result):
            worker.result = message
            return
        if worker.result is None:
            self._sweep.threads, self._sweep.peer_versions = message
        else:
            self._record(worker.result)
        if self._waiting and time.monotonic() < self._end:
            connection.send(point := self._waiting.pop())
            worker.result = Result(point.name)
            worker.deadline = time.monotonic() + MOST_POINT_SECONDS
        else:
            connection.send(None)
            del self.workers[connection]

    def _replace(self, connection: Connection, failure: str) -> None:
        worker = self.workers.pop(connection)
        worker.process.kill()
        if worker.result is None:
            raise ChildProcessError(f"the sweep needs PyTorch and kograd for {self._sweep.space}")
        worker.result.failure += failure + " among the peers" * bool(worker.result.ms)
        self._record(worker.result)
        self.start_worker()

    def _record(self, result: Result) -> None:
        self._sweep.results.append(result)
        print(describe(result), flush=True)


def run_sweep(
    space: str,
    points: list[Point],
    has_peers: bool,
    processes: int,
    most_seconds: float,
    output: Path | None,
) -> None:
    if processes < 1:
        raise ValueError("--processes is at least 1")
    set_environment(space)
    sweep = Sweep(space, describe_hardware(space == "Cuda"), 1, len(points))
    dispatcher = Dispatcher(sweep, points, has_peers, most_seconds)
    for _ in range(processes):
        dispatcher.start_worker()
    next_save = 0.0
    while dispatcher.workers:
        dispatcher.attend()
        if output and (time.monotonic() > next_save or not dispatcher.workers):
            sweep.save(output)
            next_save = time.monotonic() + SAVING_SECONDS
    print(f"{len(sweep.results)} of {len(points)} points.")
    if sweep.faults:
        raise ValueError(f"{len(sweep.faults)} points failed or gave a wrong result")
