"""The C interface, function by function. The caller checks that outputs may be written."""

from collections.abc import Sequence
from typing import TypeAlias

# None, or what `Library.export` returns. A DLPack capsule serves one call.
Array: TypeAlias = object
# Axes or None, mode or method, ties, fill_value, mask, count.
Selection: TypeAlias = tuple[Sequence[int] | None, int, int, Array, Array, Array]
# An index or a Plan, axis, reduce, include_self, broadcast.
AlongAxis: TypeAlias = tuple[Array, int, int, bool, bool]
# None, Ellipsis, slices, bools, ints and arrays.
Key: TypeAlias = list[object]
# For each factor: matrix, transpose, conjugate, gradient.
Factors: TypeAlias = list[tuple[Array, bool, bool, Array]]
Q: TypeAlias = float | list[float]

class Plan:
    def __init__(
        self, stream: int, index: Array, x_shape: tuple[int, ...], axis: int, /
    ) -> None: ...
    def bytes(self) -> int: ...

def median(
    stream: int, skip_nan: bool, x: Array, out: Array, index: Array, settings: Selection, /
) -> None: ...
def median_grad(
    stream: int,
    skip_nan: bool,
    x: Array,
    index: Array,
    out_grad: Array,
    x_grad: Array,
    settings: Selection,
    /,
) -> None: ...
def quantile(
    stream: int, skip_nan: bool, x: Array, q: Q, out: Array, index: Array, settings: Selection, /
) -> None: ...
def quantile_grad(
    stream: int,
    skip_nan: bool,
    q: Q,
    index: Array,
    out_grad: Array,
    x_grad: Array,
    settings: Selection,
    /,
) -> None: ...
def kth_value(
    stream: int, x: Array, k: int, out: Array, index: Array, settings: Selection, /
) -> None: ...
def kth_value_grad(
    stream: int, index: Array, out_grad: Array, x_grad: Array, settings: Selection, /
) -> None: ...
def put_along_axis(
    stream: int, x: Array, value: Array, out: Array, settings: AlongAxis, /
) -> None: ...
def put_along_axis_grad(
    stream: int,
    x: Array,
    value: Array,
    out_grad: Array,
    x_grad: Array,
    value_grad: Array,
    settings: AlongAxis,
    /,
) -> None: ...
def take_along_axis(stream: int, x: Array, out: Array, settings: AlongAxis, /) -> None: ...
def take_along_axis_grad(
    stream: int, out_grad: Array, x_grad: Array, settings: AlongAxis, /
) -> None: ...
def indexed_shape(stream: int, x: Array, key: Key, /) -> tuple[int, ...]: ...
def index_put(
    stream: int, x: Array, key: Key, value: Array, out: Array, accumulate: bool, /
) -> None: ...
def index_put_grad(
    stream: int, key: Key, out_grad: Array, x_grad: Array, value_grad: Array, accumulate: bool, /
) -> None: ...
def index_get(stream: int, x: Array, key: Key, out: Array, /) -> None: ...
def index_get_grad(stream: int, key: Key, out_grad: Array, x_grad: Array, /) -> None: ...
def kron(stream: int, x: Array, y: Array, out: Array, /) -> None: ...
def kron_grad(
    stream: int, x: Array, y: Array, out_grad: Array, x_grad: Array, y_grad: Array, /
) -> None: ...
def kron_apply(stream: int, factors: Factors, x: Array, out: Array, axis: int, /) -> None: ...
def kron_apply_grad(
    stream: int, factors: Factors, x: Array, out_grad: Array, x_grad: Array, axis: int, /
) -> None: ...
def version() -> int: ...
def get_summation() -> int: ...
def set_summation(summation: int, /) -> None: ...
def get_num_threads() -> int: ...
def set_num_threads(count: int, /) -> None: ...
def prefer_large_pages(address: int, size: int, /) -> None: ...
def release_workspace() -> None: ...
