"""Runs the benchmark executable, then the peers on the workloads that it describes."""

import json
import math
import platform
import re
import shutil
import statistics
import subprocess
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from .data import Inputs
from .peers import GPU_PEERS, HOST_PEERS, Peer
from .results import Report, Space, Timing, Workload

# A peer's call repeats for this long, within these counts.
PEER_SECONDS = 0.15
LEAST_REPETITIONS = 3
MOST_REPETITIONS = 101
# A call this slow is timed only once after its warm-up.
SLOW_SECONDS = 0.3


def describe_hardware(on_gpu: bool) -> str:
    if on_gpu:
        if shutil.which("nvidia-smi") is None:
            return "a GPU"
        query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
        return subprocess.check_output(query, text=True).splitlines()[0]
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text(encoding="utf-8"))
    return model[1] if model else platform.machine()


def run_kograd(benchmark: Path, space_names: list[str], pattern: str) -> Report:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "benchmark.json"
        selection = f"^({'|'.join(space_names) or '[^/]+'})/.*({pattern or '.'})"
        command = [benchmark.resolve(), f"--benchmark_filter={selection}"]
        subprocess.run([*map(str, command), f"--benchmark_out={output}"], check=True)
        report = json.loads(output.read_bytes())
    spaces: dict[str, Space] = {}
    for run in report["benchmarks"]:
        space_name, name = run["name"].split("/iterations:")[0].split("/", 1)
        if space_name not in spaces:
            on_gpu = bool(run["on_gpu"])
            hardware = describe_hardware(on_gpu)
            spaces[space_name] = Space(space_name, on_gpu, int(run["concurrency"]), hardware)
        figures = ("real_time", "gb_per_s", "copy_ratio", "launch_ratio", "workspace_share")
        ms, speed, copy_ratio, launch_ratio, share = (float(f"{run[f]:.5g}") for f in figures)
        workload = Workload(**json.loads(run["label"])) if "label" in run else None
        spaces[space_name].timings[name] = Timing(
            ms, speed, copy_ratio, launch_ratio, share, workload
        )
    if missing := set(space_names) - set(spaces):
        raise ValueError(f"{benchmark} has no space {', '.join(sorted(missing))}")
    return Report(report["context"]["kokkos"], list(spaces.values()))


def time_peer(peer: Peer, x: NDArray[Any], workload: Workload) -> float | None:
    """The median time in milliseconds, or None if the peer has no way to do the workload."""
    prepare = peer.backward if workload.is_gradient else peer.forward
    call = prepare(peer.upload(x), workload)
    if call is None:
        return None

    def time_once() -> float:
        start = time.perf_counter()
        peer.wait(call())
        return time.perf_counter() - start

    time_once()
    times = [time_once()]
    least = LEAST_REPETITIONS if times[0] < SLOW_SECONDS else 1
    while len(times) < least or (sum(times) < PEER_SECONDS and len(times) < MOST_REPETITIONS):
        times.append(time_once())
    return 1000 * statistics.median(times)


def import_peers(space: Space) -> list[Peer]:
    peers = []
    for kind in GPU_PEERS if space.on_gpu else HOST_PEERS:
        try:
            peer = kind()
        except ImportError as error:
            space.peer_failures.append(f"{kind.name} did not run: {error}")
            continue
        if not space.on_gpu:
            peer.use_threads(space.concurrency)
        space.peer_versions[peer.name] = peer.version
        peers.append(peer)
    return peers


def run_peers(report: Report, pattern: str) -> Iterator[None]:
    """Adds the peers' times to `report`, and yields after each workload."""
    warnings.filterwarnings("ignore", "All-NaN")
    # A peer that has no threads takes the same time beside every host space.
    unthreaded: dict[tuple[str, str], float | None] = {}
    for space in report.spaces:
        chosen = [
            (name, timing, timing.workload)
            for name, timing in space.timings.items()
            if timing.workload is not None and re.search(pattern, name)
        ]
        if not chosen:
            continue
        peers = import_peers(space)
        inputs = Inputs(max(math.prod(workload.shape) for _, _, workload in chosen))
        for name, timing, workload in chosen if peers else []:
            x = inputs.make(workload)
            for peer in peers:
                key = (peer.name, name)
                times = {} if space.on_gpu or peer.is_threaded else unthreaded
                try:
                    if key not in times:
                        times[key] = time_peer(peer, x, workload)
                except (MemoryError, RuntimeError, TypeError, ValueError) as error:
                    cause = str(error).partition("\n")[0]
                    space.peer_failures.append(f"{peer.name} failed on {name}: {cause}")
                if (ms := times.get(key)) is not None:
                    timing.peer_ms[peer.name] = ms
                peer.release_memory()
            figures = ", ".join(f"{peer} {ms:.3g}" for peer, ms in timing.peer_ms.items())
            print(f"{space.name}/{name}: kograd {timing.ms:.3g} ms, {figures}", flush=True)
            yield
        for failure in space.peer_failures:
            print(f"{space.name}: {failure}", flush=True)
        yield
