"""The points of the scatter and gather operators."""

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from ..families.scatter import Workload, scatter_ways
from ..libraries import Array, Kograd, Library, PyTorch, Way
from .point import (
    COMPLEX_TYPES,
    FLOAT_TYPES,
    ITEM_BYTES,
    TOLERANCE,
    Point,
    Shape,
    are_close,
    divide,
    shrink,
)
from .tensors import INDICES, LAYOUTS, MASKS, Draws, Tensors

PUT, TAKE = "put_along_axis", "take_along_axis"
OPERATORS = tuple(
    name + suffix for name in (PUT, TAKE, "index_put", "index_get") for suffix in ("", "_grad")
)
REDUCTIONS = ("assign", "add", "mul", "mean", "amin", "amax")
# With more entries than this for each target, PyTorch's loops of compare-and-swap take minutes.
MOST_CONTENTION = 64


@dataclass(frozen=True, kw_only=True)
class Scatter(Point):
    x: Shape
    # The shape of an index along the axis, of a vector of positions or of a mask.
    index: Shape
    axis: int = 0
    # Of index_put and index_get: "slices" on the axis, "points" or "mask", from the axis on.
    key: str = "along_axis"
    reduce: str = "assign"
    # One of INDICES, or for a mask of MASKS.
    indices: str = "uniform"
    index_dtype: str = "int64"
    include_self: bool = True
    scalar_value: bool = False
    in_place: bool = False
    summation: str = "repeatable"

    @property
    def gathers(self) -> bool:
        return self.operator.startswith((TAKE, "index_get"))

    def make_tensors(self, draws: Draws) -> Tensors:
        return Tensors(
            draws,
            self.layout,
            indices=self.indices,
            index_dtype=self.index_dtype,
            index_axis=self.axis,
            near_one=self.reduce == "mul",
        )

    def entry_shape(self, tensors: Tensors, library: Library) -> Shape:
        before, after = self.x[: self.axis], self.x[self.axis + 1 :]
        if self.key == "mask":
            count = int(tensors.mask(library, self.index).sum())
            return (*before, count, *after[len(self.index) - 1 :])
        if self.key == "points":
            return self.index
        return (*before, self.index[self.axis if self.key == "along_axis" else 0], *after)

    def compulsory_bytes(self, tensors: Tensors, kograd: Library) -> int:
        size, entries = math.prod(self.x), math.prod(self.entry_shape(tensors, kograd))
        lists = len(self.x) if self.key == "points" else 1
        index_dtype = "bool" if self.key == "mask" else self.index_dtype
        values = 0 if self.scalar_value else entries
        hit = min(size, entries)
        if self.gathers:
            read, written = (entries, size) if self.is_gradient else (hit, entries)
        elif self.is_gradient:
            reads_operands = self.reduce in ("mul", "amin", "amax")
            read, written = size + reads_operands * (size + values), size + values
        else:
            read, written = (values, hit) if self.in_place else (size + values, size)
        index_bytes = self.input_bytes(lists * math.prod(self.index), index_dtype)
        return index_bytes + self.input_bytes(read) + written * ITEM_BYTES[self.dtype]

    def shrunk(self, factor: int) -> Self:
        if self.key == "mask":
            x = shrink(self.x, factor)
            return replace(self, x=x, index=x[self.axis : self.axis + len(self.index)])
        if self.key == "points":
            return replace(self, x=shrink(self.x, factor), index=shrink(self.index, factor))
        x, index, along = self.x, self.index, self.axis if self.key == "along_axis" else 0
        for _ in range(int(math.log2(factor))):
            axis = x.index(max(x))
            if axis == self.axis or index[along] > x[axis]:
                x, index = divide(x, self.axis, 2), divide(index, along, 2)
            else:
                x = divide(x, axis, 2)
                index = divide(index, axis, 2) if self.key == "along_axis" else index
        return replace(self, x=x, index=index)

    def stalls_atomics(self) -> bool:
        entries = self.index[self.axis if self.key == "along_axis" else 0]
        is_crowded = entries > MOST_CONTENTION * self.x[self.axis] and self.key != "points"
        swaps = self.reduce == "mul" or (
            self.reduce != "assign" and self.dtype in ("int8", "uint8", "int16")
        )
        return swaps and (is_crowded or self.indices in ("equal", "zipf", "spaced"))

    def suits_numpy(self) -> bool:
        is_plain = self.layout == "right" and self.include_self and not self.in_place
        is_simple = len(self.x) <= 2 and self.key != "mask" and not self.is_gradient
        return is_plain and is_simple and self.reduce not in ("mean", "amin")

    def list_ways(self, peer: Library, tensors: Tensors) -> list[Way]:
        if isinstance(peer, PyTorch) and peer.on_gpu and self.stalls_atomics():
            return []
        if not isinstance(peer, PyTorch | Kograd) and not self.suits_numpy():
            return []
        workload = Workload(
            address=self.key,
            x_shape=self.x,
            index_shape=self.index,
            entry_shape=self.entry_shape(tensors, peer),
            axis=self.axis,
            reduce=self.reduce,
            gathers=self.gathers,
            is_gradient=self.is_gradient,
            scalar_value=self.scalar_value,
            in_place=self.in_place,
            column_major=False,
            dtype=self.dtype,
            index_dtype=self.index_dtype,
            index_data=self.indices,
            summation=self.summation,
            include_self=self.include_self,
        )
        ways = scatter_ways(peer, tensors, workload)
        # Integers sum alike in any order, and "fastest" promises no more than atomics do.
        sums = self.reduce in ("add", "mul", "mean") or (self.gathers and self.is_gradient)
        if sums and ("int" in self.dtype or self.dtype == "bool" or self.summation == "fastest"):
            return [replace(way, is_exact=True) for way in ways]
        if sums and self.summation == "portable":
            return [replace(way, is_exact=False) for way in ways]
        return ways

    def agrees(self, result: Array, way: Way, peer_result: Array) -> bool | None:
        assigns = self.reduce == "assign" and not self.gathers
        if self.in_place or (assigns and not way.is_exact):
            return None
        if not self.is_gradient and self.reduce in ("assign", "amin", "amax"):
            return are_close(result, peer_result, 0)
        # In PyTorch an x that is left out still shares the gradient of an extreme that it equals.
        if self.reduce in ("amin", "amax") and not self.include_self:
            return None
        # PyTorch takes the mean of integers in their own type.
        if self.rounds_coarsely or (self.reduce == "mean" and "int" in self.dtype):
            return None
        # Autograd gives even one gradient as a tuple.
        is_tuple = self.gathers and isinstance(peer_result, tuple)
        return are_close((result,) if is_tuple else result, peer_result, TOLERANCE)


def along(x: Shape, axis: int, entries: int, broadcasts: bool = False) -> Scatter:
    index = [entries if a == axis else 1 if broadcasts else n for a, n in enumerate(x)]
    return Scatter(operator=PUT, x=x, index=tuple(index), axis=axis, reduce="add")


def gathering(point: Scatter, suffix: str = "") -> Scatter:
    name = TAKE if point.key == "along_axis" else "index_get"
    return replace(point, operator=name + suffix, reduce="assign", scalar_value=False)


def each_direction(point: Scatter) -> Iterator[Scatter]:
    assigning = replace(point, reduce="assign")
    yield from (assigning, replace(assigning, operator=point.operator + "_grad"))
    yield from (gathering(point), gathering(point, "_grad"))


def list_along_axis(size: int) -> Iterator[Scatter]:
    for length in (3, 17, 129, 1001, 4096, 12289, 50001, 300007, size // 5):
        count = max(size // length, 2)
        for point in (along((count, length), 1, length), along((length, count), 0, length)):
            yield from (point, replace(point, reduce="assign"), gathering(point))
    for extent in (1, 256, 5000, 100003, size // 16, size, 4 * size):
        yield from (point := along((extent,), 0, size), *each_direction(point))
    for width in (3, 16, 1001):
        count = max(size // width, 16)
        yield from (point := along((count // 8, width), 0, count, True), gathering(point))
    yield from (along((size // 64, 4), 1, 64), along((size // 4096, 4096), 1, 8))
    lines, bins = along((size // 4096, 4096), 1, 4096), along((size // 16,), 0, size)
    edges = along((size // 2048, 128), 0, size // 128, True)
    across = along((512, size // 512), 0, 512)
    for point in (lines, bins, edges, across):
        layouts = ("padded", "stepped") if point is bins else LAYOUTS
        yield from (*point.varied(reduce=REDUCTIONS), *each_direction(point))
        yield from replace(point, operator=PUT + "_grad").varied(reduce=REDUCTIONS)
        yield from point.varied(indices=INDICES, layout=layouts)
        yield from point.varied(dtype=("float64", "float16", "int8", "int64", "complex64"))
        yield from point.varied(index_dtype=["int32"], summation=["portable", "fastest"])
        yield from point.varied(scalar_value=[True], in_place=[True])
        yield from (point.shrunk(factor) for factor in (16, 256))
        for reduce in ("assign", "amax", "mul"):
            yield from replace(point, reduce=reduce).varied(indices=("equal", "zipf"))
            yield replace(point, operator=PUT + "_grad", reduce=reduce, indices="zipf")
        yield from gathering(point).varied(layout=["left"], dtype=["int8"], indices=["sorted"])


def list_subscripts(size: int) -> Iterator[Scatter]:
    def slices(x: Shape, axis: int, count: int) -> Scatter:
        return Scatter(operator="index_put", x=x, index=(count,), axis=axis, key="slices")

    side = math.isqrt(size)
    rows, columns = slices((size // 256, 256), 0, size // 512), slices((side, side), 1, side // 2)
    points = replace(slices((side, side), 0, size // 4), key="points")
    mask = replace(rows, x=(side, side), index=(side, side), key="mask", indices="half")
    others = [slices((size // width, width), 0, size // width // 2) for width in (3, 17, 4099)]
    others += [slices((size // 7, 7), 1, 3), slices((size // 3030, 101, 30), 1, 50)]
    others += [replace(mask, x=rows.x, index=rows.x[:1]), replace(mask, index=(side,), axis=1)]
    for point in (rows, columns, points, mask, *others):
        yield from each_direction(point)
    for point in (rows, columns, points, mask):
        indices = MASKS if point is mask else ("equal", "sorted", "zipf")
        for varied in (point, gathering(point)):
            yield from varied.varied(indices=indices, layout=("left", "padded"), dtype=["int8"])
            yield varied.shrunk(256)
        yield from point.varied(reduce=["add"], scalar_value=[True], in_place=[True])
        yield replace(point, operator="index_put_grad", scalar_value=True)
    yield from rows.varied(dtype=("bool", "complex128"))


def list_points(size: int) -> Iterator[Scatter]:
    # An entry with its index has three times the bytes of a number.
    yield from list_along_axis(size // 2)
    yield from list_subscripts(size)


def draw_point(size: int, chance: random.Random) -> Scatter:
    size //= 4
    length = int(2 ** chance.uniform(1, math.log2(size)))
    entries = min(max(int(length * 2 ** chance.uniform(-3, 4)), 2), size)
    count = size // max(length, entries)
    inner = int(count ** chance.choice([0, 1, chance.random()]))
    x = tuple(n for n in (count // inner, length, inner) if n > 1)
    point = along(x, int(count // inner > 1), entries, broadcasts=chance.random() < 0.3)
    operator = chance.choice((PUT, PUT, PUT + "_grad", *OPERATORS[:4]))
    reduce = chance.choice(REDUCTIONS) if operator.startswith(PUT) else "assign"
    dtypes = ["float32", *FLOAT_TYPES] + list(COMPLEX_TYPES) * (reduce not in ("amin", "amax"))
    dtypes += [] if operator.endswith("_grad") else ["uint8", "int16", "int32", "int64"]
    return replace(
        point,
        operator=operator,
        reduce=reduce,
        dtype=chance.choice(dtypes),
        layout=chance.choice(("right", *LAYOUTS)),
        indices=chance.choice(INDICES),
        index_dtype=chance.choice(["int64", "int32"]),
        include_self=reduce == "assign" or chance.random() < 0.7,
    )
