"""What a measuring report saves, and rendering reads."""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Workload:
    """As the benchmark describes it; see workloads.hpp."""

    shape: list[int]
    axes: list[int]
    nan_share: float
    step: str
    dtype: str
    data: str
    column_major: bool
    h100_target_ms: float
    cpu_target_speedup: float

    @property
    def row_length(self) -> int:
        return math.prod(self.shape[axis] for axis in self.axes)

    @property
    def is_gradient(self) -> bool:
        return self.step.startswith("gradient")


@dataclass
class Timing:
    """One benchmark, and the peers' times on the same workload."""

    ms: float
    gb_per_s: float
    copy_ratio: float
    launch_ratio: float
    workspace_share: float
    workload: Workload | None
    peer_ms: dict[str, float] = field(default_factory=dict)


@dataclass
class Space:
    """The timings of one execution space, by name."""

    name: str
    on_gpu: bool
    concurrency: int
    hardware: str
    timings: dict[str, Timing] = field(default_factory=dict)
    peer_versions: dict[str, str] = field(default_factory=dict)
    peer_failures: list[str] = field(default_factory=list)

    def group(self, prefix: str) -> dict[str, Timing]:
        """The timings whose names start with `prefix`, by the rest of the name."""
        return {
            name.removeprefix(prefix): timing
            for name, timing in self.timings.items()
            if name.startswith(prefix)
        }


@dataclass
class Report:
    kokkos: str
    spaces: list[Space]

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self)) + "\n", encoding="utf-8")

    @staticmethod
    def load(path: Path) -> "Report":
        try:
            saved = json.loads(path.read_bytes())
            return Report(saved["kokkos"], [_load_space(space) for space in saved["spaces"]])
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is not a file of `compare.py measure`: {error!r}") from error


def _load_space(saved: dict[str, Any]) -> Space:
    for name, timing in saved["timings"].items():
        timing["workload"] = timing["workload"] and Workload(**timing["workload"])
        saved["timings"][name] = Timing(**timing)
    return Space(**saved)
