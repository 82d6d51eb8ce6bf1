"""What a sweep saves, and rendering reads."""

import json
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ..results import spell_space


@dataclass
class PeerTime:
    peer: str
    ms: float
    # Whether it has kograd's guarantees.
    is_exact: bool
    # Whether this is its time on a part of the work, which was too long to go on.
    is_bound: bool = False


@dataclass
class Result:
    name: str
    ms: float | None = None
    compulsory_bytes: int = 0
    # Of a copy just before the call.
    copy_gb_per_s: float = 0
    # Of a call on a few elements.
    call_ms: float = 0
    peers: list[PeerTime] = field(default_factory=list)
    # None if nothing could check it.
    is_right: bool | None = None
    failure: str = ""

    @property
    def operator(self) -> str:
        """One that skips NaN counts with the one that does not."""
        return self.name.split()[0].removeprefix("nan")

    def fastest_peer(self, only_exact: bool) -> PeerTime | None:
        peers = [peer for peer in self.peers if peer.is_exact or not only_exact]
        return min(peers, key=lambda peer: peer.ms, default=None)

    def speedup(self, only_exact: bool) -> float | None:
        peer = self.fastest_peer(only_exact)
        return peer.ms / self.ms if peer and self.ms else None


@dataclass
class Sweep:
    """On one space."""

    space: str
    hardware: str
    threads: int
    point_count: int
    peer_versions: dict[str, str] = field(default_factory=dict)
    results: list[Result] = field(default_factory=list)

    @property
    def title(self) -> str:
        return spell_space(self.space, self.hardware, self.threads)

    @property
    def timed(self) -> list[Result]:
        return [result for result in self.results if result.ms]

    @property
    def faults(self) -> list[Result]:
        return [result for result in self.results if not result.ms or result.is_right is False]

    @property
    def copy_gb_per_s(self) -> float:
        return statistics.median(result.copy_gb_per_s for result in self.timed)

    @property
    def call_ms(self) -> float:
        return statistics.median(result.call_ms for result in self.timed)

    def floor_ratios(self) -> dict[str, float]:
        """Each point's time over that of a call and a copy of its compulsory bytes."""
        call_ms, bytes_per_ms = self.call_ms, 1e6 * self.copy_gb_per_s
        return {
            result.name: (result.ms or 0) / (call_ms + result.compulsory_bytes / bytes_per_ms)
            for result in self.timed
        }

    def save(self, path: Path) -> None:
        path.write_text(json.dumps({"sweep": asdict(self)}) + "\n", encoding="utf-8")

    @staticmethod
    def is_saved_at(path: Path) -> bool:
        return path.read_bytes().startswith(b'{"sweep":')

    @staticmethod
    def load(path: Path) -> "Sweep":
        try:
            saved = json.loads(path.read_bytes())["sweep"]
            for result in saved["results"]:
                result["peers"] = [PeerTime(**peer) for peer in result["peers"]]
            sweep = Sweep(**saved | {"results": [Result(**result) for result in saved["results"]]})
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is not a file of `compare.py sweep`: {error!r}") from error
        if not sweep.timed:
            raise ValueError(f"{path} has no times")
        return sweep
