"""The points of kron."""

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from ..families.kron import Workload, kron_ways
from ..libraries import Array, Library, Way
from .point import (
    COMPLEX_TYPES,
    FLOAT_TYPES,
    ITEM_BYTES,
    TOLERANCE,
    Point,
    Shape,
    are_close,
    shrink,
)
from .tensors import LAYOUTS, Tensors

OPERATORS = ("kron", "kron_grad")
GRADIENT_TYPES = FLOAT_TYPES + COMPLEX_TYPES


@dataclass(frozen=True, kw_only=True)
class Kron(Point):
    """The ranks are equal."""

    x: Shape
    y: Shape

    def compulsory_bytes(self, tensors: Tensors, kograd: Library) -> int:
        x, y = math.prod(self.x), math.prod(self.y)
        read, written = (x + y + x * y, x + y) if self.is_gradient else (x + y, x * y)
        return self.input_bytes(read) + written * ITEM_BYTES[self.dtype]

    def shrunk(self, factor: int) -> Self:
        both = shrink(self.x + self.y, factor)
        return replace(self, x=both[: len(self.x)], y=both[len(self.x) :])

    def list_ways(self, peer: Library, tensors: Tensors) -> list[Way]:
        step = "gradients" if self.is_gradient else "forward"
        return kron_ways(peer, tensors, Workload(self.x, self.y, step, self.dtype, False))

    def agrees(self, result: Array, way: Way, peer_result: Array) -> bool | None:
        if self.is_gradient and self.rounds_coarsely:
            return None
        return are_close(result, peer_result, TOLERANCE)


def list_points(size: int) -> Iterator[Kron]:
    def with_factor(y: Shape) -> Kron:
        side = max(round((size / math.prod(y)) ** (1 / len(y))), 1)
        return Kron(operator="kron", x=(side,) * len(y), y=y)

    def swapped(point: Kron) -> Kron:
        return replace(point, x=point.y, y=point.x)

    even, small = with_factor((round(size**0.25),) * 2), with_factor((3, 3))
    factors = [(1, 1), (2, 2), (5, 7), (16, 16), (33, 31), (1, 1001), (1001, 1), (3,), (1001,)]
    shapes = [with_factor(y) for y in [*factors, (3, 3, 3), (2, 3, 4, 5)]]
    shapes += [replace(small, x=(size // 27, 3)), replace(small, x=(3, size // 27))]
    for operator in OPERATORS:
        for point in shapes:
            yield from (replace(p, operator=operator) for p in (point, swapped(point)))
        dtypes = ["float64", "float16", *COMPLEX_TYPES] + ["int8", "int64"] * (operator == "kron")
        for point in (replace(p, operator=operator) for p in (even, small, swapped(small))):
            yield from point.varied(dtype=dtypes, layout=LAYOUTS[:-1])
            yield point.shrunk(256)


def draw_point(size: int, chance: random.Random) -> Kron:
    rank = chance.choice([1, 2, 2, 2, 3])
    weights = [chance.random() ** 2 for _ in range(2 * rank)]
    extents = tuple(int(size ** (weight / sum(weights))) for weight in weights)
    return Kron(
        operator=chance.choice(OPERATORS),
        x=extents[:rank],
        y=extents[rank:],
        dtype=chance.choice(GRADIENT_TYPES),
        layout=chance.choice(LAYOUTS),
    )
