"""The points of the medians, the quantiles and kth_value."""

import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Self

from ..families.quantile import selection_ways
from ..families.selection import FILL_VALUE, Workload
from ..libraries import Array, Kograd, Library, PyTorch, Way
from .point import FLOAT_TYPES, ITEM_BYTES, REAL_TYPES, Point, Shape, shrink
from .tensors import MISSING_SLOT, Tensors

OPERATORS = ("median", "nanmedian", "quantile", "nanquantile", "kth_value")
GRADIENTS = ("median_grad", "nanmedian_grad", "quantile_grad", "kth_value_grad")
QUARTILES = (0.25, 0.5, 0.75)
DECILES = tuple(tenth / 10 for tenth in range(1, 10))
LAYOUTS = ("left", "padded", "stepped")

# Of normal numbers, and of the position in the row as a fraction.
DATA: dict[str, Callable[[Array, Array], Array]] = {
    "normal": lambda normal, _: normal,
    "sorted": lambda _, place: 8 * place - 4,
    "falling": lambda _, place: 4 - 8 * place,
    "organ_pipe": lambda _, place: 8 * (place - 0.5).abs(),
    "sawtooth": lambda normal, place: (place * place.numel()).round() % 32 / 8 + normal / 64,
    "ties": lambda normal, _: (3 * normal).round(),
    "two_values": lambda normal, _: (normal > 0).float(),
    "mostly_zero": lambda normal, _: (normal - 1).clamp(min=0),
    "equal": lambda normal, _: 0 * normal + 1,
    "long_tails": lambda normal, _: normal * (8 * normal.abs()).exp(),
    "narrow": lambda normal, _: 1 + normal / 8192,
}


@dataclass(frozen=True, kw_only=True)
class Selection(Point):
    x: Shape
    axes: Shape
    data: str = "normal"
    # Of the operators that skip elements: their share, and "nan", "fill" or "mask".
    missing: float = 0.05
    marker: str = "nan"
    q: tuple[float, ...] = QUARTILES
    # As a fraction of the row.
    k: float = 0.9
    return_index: bool = False
    ties: str = "indexed"

    @property
    def workload(self) -> Workload:
        step = f"gradient_{self.ties}" if self.is_gradient else "forward"
        step = "forward_with_index" if self.return_index and not self.is_gradient else step
        missing = self.missing if self.operator.startswith("nan") else 0
        workload = Workload(self.x, self.axes, missing, step, self.dtype, self.data, False)
        if "quantile" in self.operator:
            return replace(workload, q=self.q)
        if "kth" in self.operator:
            return replace(workload, k=int(self.k * (workload.row_length - 1)))
        return replace(workload, marker=self.marker)

    def compulsory_bytes(self, tensors: Tensors, kograd: Library) -> int:
        size, item = math.prod(self.x), ITEM_BYTES[self.dtype]
        results = size // self.workload.row_length * max(len(self.workload.q), 1)
        index = (8 if "kth" in self.operator else 16) * (self.return_index or self.is_gradient)
        if self.is_gradient:
            x = self.input_bytes(size) if self.ties == "evenly" else 0
            return x + size * item + results * (item + index)
        mask = self.input_bytes(size, "bool") if self.marker == "mask" else 0
        item = 8 if "int" in self.dtype and "kth" not in self.operator else item
        return self.input_bytes(size) + mask + results * (item + index)

    def shrunk(self, factor: int) -> Self:
        return replace(self, x=shrink(self.x, factor))

    def share_x(self, library: Library, tensors: Tensors) -> Array:
        draws, workload = tensors.draws, self.workload

        def make() -> Array:
            place = draws.positions(self.x, self.axes) / workload.row_length
            x = DATA[self.data](draws.normal(self.x), place).expand(self.x)
            if "int" in self.dtype:
                scale = {1: 30, 2: 3000}.get(ITEM_BYTES[self.dtype], 10**8)
                x = (x.clamp(-4, 4) + 4 * self.dtype.startswith("u")) * scale
            elif self.dtype == "float16":
                x = x.clamp(-6e4, 6e4)
            elif self.dtype == "float64" and self.data in ("normal", "long_tails", "narrow"):
                x = x * (1 + draws.uniform(self.x, 0).double() * 2**-24)
            if workload.nan_share > 0 and self.marker != "mask":
                marker = FILL_VALUE if self.marker == "fill" else math.nan
                x = x.masked_fill(draws.uniform(self.x, MISSING_SLOT) < self.missing, marker)
            return x

        return tensors.keep(library, "x", self.dtype, make)

    def list_ways(self, peer: Library, tensors: Tensors) -> list[Way]:
        is_numpy = not isinstance(peer, PyTorch | Kograd)
        # NumPy's operators that skip NaN loop over the rows in Python.
        if is_numpy and (self.is_gradient or self.workload.nan_share > 0):
            return []
        return selection_ways(peer, tensors, self.share_x(peer, tensors), self.workload)

    def is_right(self, result: Array, tensors: Tensors, kograd: Library) -> bool | None:
        x = self.share_x(kograd, tensors)
        if self.is_gradient:
            return self._gives_the_forward_result(result, x, kograd)
        x = x if x.is_floating_point() else x.double()
        if self.marker == "mask":
            x = x.masked_fill(tensors.missing(kograd, self.x, self.missing), math.nan)
        elif self.marker == "fill":
            x = x.masked_fill(x == FILL_VALUE, math.nan)
        return self._has_the_ranks(result[0] if self.return_index else result, x)

    def _has_the_ranks(self, out: Array, x: Array) -> bool:
        """Counts the elements on both sides of the first and the last result of each row."""
        workload = self.workload
        valid = (x == x).sum(self.axes, keepdim=True)
        fractions = workload.q or (0.5,)
        outs = out.to(x.dtype).reshape(len(fractions), *valid.shape)
        for n in {0, len(fractions) - 1}:
            last = (valid - 1).double()
            place = fractions[n] * last if workload.k is None else 0 * last + workload.k
            below = (x < outs[n]).sum(self.axes, keepdim=True)
            up_to = (x <= outs[n]).sum(self.axes, keepdim=True)
            fits = (below <= place.ceil()) & (up_to > place.floor())
            if not fits.where(valid > 0, outs[n].isnan()).all():
                return False
        return True

    def _gives_the_forward_result(self, x_grad: Array, x: Array, kograd: Library) -> bool | None:
        """The operators are homogeneous, so x times the gradient sums to their results."""
        if self.rounds_coarsely or not x.is_floating_point():
            return None
        forward = getattr(kograd.library, self.operator.removesuffix("_grad"))
        workload = self.workload
        if workload.q:
            out = forward(x, list(workload.q), self.axes).sum(0)
        elif workload.k is None:
            out = forward(x, self.axes, mode="min")
        else:
            out = forward(x, workload.k, self.axes)
        sums = (x_grad * x).nansum(self.axes)
        return bool((sums - out.nan_to_num()).abs().max() <= 1e-3 * x.nan_to_num().abs().max())


def list_points(size: int) -> Iterator[Selection]:
    def rows(length: int) -> Selection:
        x = (max(size // length, 1), min(length, size))
        return Selection(operator="median", x=x, axes=(1,))

    def columns(length: int) -> Selection:
        return replace(point := rows(length), x=point.x[::-1], axes=(0,))

    flat = Selection(operator="median", x=(size,), axes=(0,))
    short = (2, 3, 5, 9, 16, 17, 33, 64, 65, 105, 129, 257, 513, 1024, 1025, 2049, 4097)
    for length in (*short, 8193, 16385, 40001, 100003, 300007, size // 67, size // 3):
        yield from (rows(length), columns(length))
    side = round(size ** (1 / 3))
    for axes in ((1,), (0, 2), (0, 1)):
        for x in ((side, side, side + 1), (size // 303, 101, 3), (3, 101, size // 303)):
            yield replace(flat, x=x, axes=axes)
    for point in (rows(9), columns(64), columns(365), rows(1024), rows(20000), flat):
        yield point
        yield from point.varied(data=list(DATA)[1:], layout=LAYOUTS[len(point.x) == 1 :])
        yield from point.varied(dtype=("float64", "float16", "int8", "int64"), return_index=[True])
        yield from (point.shrunk(factor) for factor in (16, 256))
        yield from point.varied(operator=OPERATORS[1:] + GRADIENTS)
        skipping = replace(point, operator="nanmedian")
        yield from skipping.varied(missing=(0.5, 0.99), marker=("fill", "mask"))
        yield replace(point, operator="quantile", q=DECILES)
        yield replace(point, operator="quantile", q=(0.001, 0.999))
        yield replace(point, operator="quantile", data="ties")
        yield replace(point, operator="kth_value", k=0)
        yield replace(point, operator="median_grad", ties="evenly")
        yield replace(point, operator="median_grad", ties="evenly", data="ties")
    yield from rows(1024).varied(dtype=REAL_TYPES)


def draw_point(size: int, chance: random.Random) -> Selection:
    length = int(2 ** chance.uniform(1, math.log2(size)))
    count = size // length
    inner = int(count ** chance.choice([0, 1, chance.random()]))
    operator = chance.choice(OPERATORS + OPERATORS + GRADIENTS)
    takes_integers = operator in ("median", "quantile", "kth_value")
    return Selection(
        operator=operator,
        x=tuple(n for n in (count // inner, length, inner) if n > 1),
        axes=(int(count // inner > 1),),
        dtype=chance.choice(REAL_TYPES if takes_integers else FLOAT_TYPES),
        layout=chance.choice(("right", "right", *LAYOUTS)),
        data=chance.choice(list(DATA)),
        return_index=operator in OPERATORS and chance.random() < 0.3,
        ties=chance.choice(["indexed", "evenly"]) if "median_grad" in operator else "indexed",
    )
