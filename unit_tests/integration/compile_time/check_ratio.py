"""Fails if a file that calls three operators compiles much slower than Kokkos_Core.hpp alone.

Usage: check_ratio.py BUILD_FOLDER
"""

import json
import resource
import subprocess
import sys
from pathlib import Path

MAX_RATIO = 1.5
# Other work only ever adds CPU time, so the least of several rounds counts. A ratio over the limit
# earns more rounds, for both files.
MIN_ROUNDS = 3
MAX_ROUNDS = 12


def cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_compiler(build: Path, source: str) -> float:
    """Runs the build's own command for `source`, which names no compiler cache."""
    entries = json.loads((build / "compile_commands.json").read_text())
    entry = next(entry for entry in entries if entry["file"].endswith(f"/compile_time/{source}"))
    start = cpu_seconds_of_children()
    subprocess.run(entry["command"], shell=True, cwd=entry["directory"], check=True)
    return cpu_seconds_of_children() - start


def main() -> None:
    build = Path(sys.argv[1])
    alone = calling = float("inf")
    for rounds in range(1, MAX_ROUNDS + 1):
        alone = min(alone, time_compiler(build, "kokkos_alone.cpp"))
        calling = min(calling, time_compiler(build, "three_operators.cpp"))
        if rounds >= MIN_ROUNDS and calling <= MAX_RATIO * alone:
            break
    print(f"Kokkos alone {alone:.2f} s, three operators {calling:.2f} s: {calling / alone:.2f}")
    if calling > MAX_RATIO * alone:
        sys.exit(f"That is more than {MAX_RATIO} times.")


if __name__ == "__main__":
    main()
