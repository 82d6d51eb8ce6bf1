"""Runs the benchmark executable."""

import json
import platform
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from .results import YARDSTICKS, Report, Space, Timing


def describe_hardware(on_gpu: bool) -> str:
    if on_gpu:
        if shutil.which("nvidia-smi") is None:
            return "a GPU"
        query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
        return subprocess.check_output(query, text=True).splitlines()[0]
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text(encoding="utf-8"))
    return model[1] if model else platform.machine()


def run_benchmark(benchmark: Path, space_names: list[str], pattern: str) -> Report:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "benchmark.json"
        names = "|".join([pattern or ".", *YARDSTICKS])
        selection = f"^({'|'.join(space_names) or '[^/]+'})/.*({names})"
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
        workload = json.loads(run["label"]) if "label" in run else None
        spaces[space_name].timings[name] = Timing(
            ms, speed, copy_ratio, launch_ratio, share, workload
        )
    if missing := set(space_names) - set(spaces):
        raise ValueError(f"{benchmark} has no space {', '.join(sorted(missing))}")
    if not any(timing.workload for space in spaces.values() for timing in space.timings.values()):
        raise ValueError(f"no workload of {benchmark} matches {pattern}")
    return Report(report["context"]["kokkos"], list(spaces.values()))
