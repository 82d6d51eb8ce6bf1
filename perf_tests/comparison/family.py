"""What measuring and rendering need to know of a family of operators."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from .inputs import Inputs
from .libraries import Library, Way
from .results import Description


@dataclass(frozen=True)
class Family:
    name: str
    # Matches the start of the names of its benchmarks, after SPACE/.
    pattern: str
    host_peers: list[type[Library]]
    gpu_peers: list[type[Library]]
    # Empty if the peer has no way to do the workload.
    list_ways: Callable[[Library, Inputs, Description], list[Way]]
    describe: Callable[[Description], str]
    workspace_head: str
    workspace_format: str

    def has(self, benchmark: str) -> bool:
        return re.match(self.pattern, benchmark) is not None


def spell_shape(shape: Iterable[int]) -> str:
    return " x ".join(map(str, shape))
