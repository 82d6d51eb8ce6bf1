"""What measuring and rendering need to know of a family of operators."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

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
    # Of a peer or of Kograd; empty if it has no way to do the workload.
    list_ways: Callable[[Library, Inputs, Description], list[Way]]
    describe: Callable[[Description], str]
    workspace_head: str = "Workspace"
    workspace_format: str = ".1%"
    # The variants whose times stand beside the target's, and the heads of their columns.
    variant_columns: dict[str, str] = field(default_factory=dict)

    def has(self, benchmark: str) -> bool:
        return re.match(self.pattern, benchmark) is not None


def spell_shape(shape: Iterable[int]) -> str:
    return " x ".join(map(str, shape))
