"""What `measure` saves, and rendering reads."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, TypeVar

# A workload, as the benchmark describes it, with the members of its Goal; see workload.hpp.
Description = dict[str, Any]

Record = TypeVar("Record")

# These benchmarks belong to no family, and every run has them.
YARDSTICKS = ("target/copy", "small/empty-launch")


def read_fields(kind: type[Record], description: Description) -> Record:
    """The dataclass `kind`, from the members that it names. Lists become tuples."""
    names = {member.name for member in fields(kind)} & set(description)  # type: ignore[arg-type]
    values = {name: description[name] for name in names}
    return kind(**{name: tuple(v) if isinstance(v, list) else v for name, v in values.items()})


def spell_space(name: str, hardware: str, threads: int) -> str:
    return f"{name} on {hardware}" + f", {threads} threads" * (threads > 1)


@dataclass
class Timing:
    """One benchmark, and the times of the Python package and the peers on the same workload."""

    ms: float
    gb_per_s: float
    copy_ratio: float
    launch_ratio: float
    workspace_share: float
    workload: Description | None
    peer_ms: dict[str, float] = field(default_factory=dict)
    inexact_peers: list[str] = field(default_factory=list)
    peer_failures: list[str] = field(default_factory=list)
    # These did not finish, so their times are lower bounds.
    stopped_peers: list[str] = field(default_factory=list)
    python_ms: float | None = None

    @property
    def compared_ms(self) -> float:
        """The time of kograd that stands beside the peers'."""
        return self.python_ms or self.ms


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

    def only(self, is_kept: Callable[[str], bool]) -> "Space":
        """With the yardsticks, the timings whose names are kept, and the peers timed on those."""
        timings = {n: t for n, t in self.timings.items() if is_kept(n) or n in YARDSTICKS}
        timed = {peer for timing in timings.values() for peer in timing.peer_ms}
        versions = {peer: text for peer, text in self.peer_versions.items() if peer in timed}
        return replace(self, timings=timings, peer_versions=versions)

    @property
    def targets(self) -> dict[str, Timing]:
        return {name: timing for name, timing in self.group("target/").items() if timing.workload}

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
        saved["timings"][name] = Timing(**timing)
    return Space(**saved)
