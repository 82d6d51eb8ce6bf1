"""Gives the comparison on each space a process, since a library's threads are fixed as it loads."""

import multiprocessing
import os
import time
from pathlib import Path

from .peers import compare_space
from .results import Report


def compare_spaces(path: Path, pattern: str, most_seconds: float) -> None:
    """Adds the times of the Python package and the peers to the report saved at `path`."""
    # A runtime that binds the main thread as it loads leaves those that load later its one core.
    for name in ("OMP_PROC_BIND", "OMP_PLACES"):
        os.environ.pop(name, None)
    spaces = Report.load(path).spaces
    deadline = time.monotonic() + most_seconds
    failed = []
    for number, space in enumerate(spaces):
        os.environ["OMP_NUM_THREADS"] = str(1 if space.on_gpu else space.concurrency)
        seconds = (deadline - time.monotonic()) / (len(spaces) - number)
        process = multiprocessing.get_context("spawn").Process(
            target=compare_space, args=(path, number, pattern, seconds)
        )
        process.start()
        process.join()
        failed += [f"{space.name} (status {process.exitcode})"] if process.exitcode else []
    if failed:
        raise ChildProcessError(f"the comparison broke off on {', '.join(failed)}; see {path}")
