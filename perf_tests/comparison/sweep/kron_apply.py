"""The points of kron_apply."""

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from ..families.kron_apply import Workload, apply_ways
from ..libraries import Array, Kograd, Library, PyTorch, Way
from .point import COMPLEX_TYPES, ITEM_BYTES, Point, Shape, are_close
from .tensors import LAYOUTS, Tensors

OPERATORS = ("kron_apply", "kron_apply_grad")
TYPES = ("float32", "float64", *COMPLEX_TYPES)


@dataclass(frozen=True, kw_only=True)
class Apply(Point):
    # Of the factors.
    rows: Shape
    columns: Shape
    batch: int
    axis: int = 1

    def compulsory_bytes(self, tensors: Tensors, kograd: Library) -> int:
        x, out = self.batch * math.prod(self.columns), self.batch * math.prod(self.rows)
        factors = sum(m * n for m, n in zip(self.rows, self.columns, strict=True))
        read, written = (x + out, x + factors) if self.is_gradient else (x, out)
        return self.input_bytes(read + factors) + written * ITEM_BYTES[self.dtype]

    def shrunk(self, factor: int) -> Self:
        point = replace(self, batch=max(self.batch // factor, 1))
        factor //= self.batch
        while len(point.rows) > 1 and factor >= point.rows[0]:
            factor //= point.rows[0]
            point = replace(point, rows=point.rows[1:], columns=point.columns[1:])
        return point

    def list_ways(self, peer: Library, tensors: Tensors) -> list[Way]:
        if not isinstance(peer, PyTorch | Kograd):
            return []
        step = "gradients" if self.is_gradient else "forward"
        workload = Workload(self.rows, self.columns, self.batch, step, self.dtype, self.axis)
        return apply_ways(peer, tensors, workload)

    def agrees(self, result: Array, way: Way, peer_result: Array) -> bool | None:
        if self.is_gradient:
            factor_grads, x_grad = result
            result = (x_grad, *factor_grads)
        return are_close(result, peer_result, 1e-3)


def filling(size: int, rows: Shape, columns: Shape = ()) -> Apply:
    columns = columns or rows
    batch = max(size // max(math.prod(rows), math.prod(columns)), 1)
    return Apply(operator="kron_apply", rows=rows, columns=columns, batch=batch)


def list_points(size: int) -> Iterator[Apply]:
    # Its work grows faster than its data.
    size //= 4
    squares = [(2,) * 10, (3,) * 5, (4, 4, 4), (5, 7, 9), (13, 17), (32, 32), (33, 31), (64, 64)]
    squares += [(100, 100), (256, 256), (2, 300), (300, 2), (50,)]
    shapes = [filling(size, rows) for rows in squares]
    shapes += [filling(size, (2,) * int(math.log2(size))), filling(size, (16,) * 4)]
    shapes += [filling(size, (6, 6, 6), (4, 4, 4)), filling(size, (4, 40), (40, 4))]
    base = filling(size, (8, 8, 8))
    shapes += [*base.varied(dtype=TYPES, layout=LAYOUTS[:-1], axis=[0]), base.shrunk(64)]
    shapes += filling(size, (32, 32)).varied(dtype=TYPES, axis=[0])
    for point in shapes:
        yield from point.varied(operator=OPERATORS)


def draw_point(size: int, chance: random.Random) -> Apply:
    count = chance.randint(2, 4)
    longest = min(size ** (0.8 / count), 96)
    rows = tuple(round(2 * (longest / 2) ** chance.random()) for _ in range(count))
    columns = tuple(max(n + chance.choice([0, 0, -1, 2]), 2) for n in rows)
    return replace(
        filling(size // 4, rows, columns),
        operator=chance.choice(OPERATORS),
        axis=chance.randint(0, 1),
        dtype=chance.choice(TYPES),
        layout=chance.choice(LAYOUTS),
    )
