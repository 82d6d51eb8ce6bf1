"""ScatterPlan, the handle by which operators take it, and its stored form."""

import math
import os
import sys
import weakref
from collections.abc import Sequence
from types import EllipsisType
from typing import Any, SupportsIndex, overload

import numpy as np

from kograd import _native
from kograd._call import Call
from kograd._entry import eager
from kograd._foreign import as_integer
from kograd._libraries import NUMPY, Array, ArrayLike, Library, Shape, library_of, torch_library
from kograd._literals import as_indices

FORMAT_VERSION = 1

# PyTorch's operators and graphs carry only tensors, so a plan travels as an array of one number,
# its handle. The number is random, so that one from another process finds no plan.
_PLANS: dict[int, _native.Plan] = {}


def _new_handle(plan: _native.Plan) -> Array:
    """The plan lives as long as the handle, or a tensor over its memory."""
    number = int.from_bytes(os.urandom(8), signed=True)
    handle = np.array([number], np.int64)
    _PLANS[number] = plan
    weakref.finalize(handle, _PLANS.pop, number).atexit = False
    return handle


def plan_of(handle: Array, op: str) -> _native.Plan:
    plan = _PLANS.get(handle.item())
    if plan is None:
        raise RuntimeError(
            f"kograd::{op}: the graph was traced with a ScatterPlan that this process does not "
            "hold; keep the plan alive, or trace with its index to save the graph"
        )
    return plan


def _read_targets(
    op: str, rank: int, x_shape: ArrayLike, axis: ArrayLike, target_count: ArrayLike
) -> tuple[Shape, int]:
    """The shape of `x` and the axis. For a connectivity of `rank`, all other extents stretch."""
    if axis is not ... and target_count is None and np.iterable(x_shape):
        shape = tuple(as_integer(extent, op, "x_shape") for extent in x_shape)
        if axis is None:
            return (math.prod(shape),) if min(shape, default=0) >= 0 else shape, 0
        return shape, as_integer(axis, op, "axis")
    if axis is not ... or (x_shape is None) == (target_count is None) or np.iterable(x_shape):
        raise TypeError(f"kograd::{op}: give either x_shape and axis, or target_count alone")
    count = as_integer(x_shape if target_count is None else target_count, op, "target_count")
    if rank == 0:
        raise ValueError(f"kograd::{op}: a connectivity needs at least one axis")
    if count < 0:
        raise ValueError(f"kograd::{op}: target_count is {count}, which is negative")
    return (count, *[1] * (rank - 1)), 0


class ScatterPlan:
    """An `index` that is checked and sorted once, for many calls on arrays of shape `x_shape`.

    It stands in for `index` in `put_along_axis`, `take_along_axis` and their gradients, which then
    never wait for the GPU and give the same bits on every backend. It lives on the device of
    `index` and does not see later changes to it. With `axis=None` it is for the flattened arrays.

    `ScatterPlan(index, target_count)` plans an index of any rank, such as the connectivity of a
    mesh, into an axis of `target_count` elements. It stands in for that index in the key of
    `index_put` and `index_get`, whatever the other axes of `x` are.

    A plan is pickled as its arguments, and built again when it is loaded.
    """

    __module__ = "kograd"  # A pickle holds this name, which must outlast the package's layout.
    __slots__ = (
        "_axis",
        "_compiled_handle",
        "_distinct_shape",
        "_handle",
        "_index_shape",
        "_like",
        "_x_shape",
    )

    @overload
    def __init__(
        self, index: ArrayLike, x_shape: Sequence[SupportsIndex], axis: SupportsIndex | None
    ) -> None: ...

    @overload
    def __init__(self, index: ArrayLike, target_count: SupportsIndex, /) -> None: ...

    @overload
    def __init__(self, index: ArrayLike, *, target_count: SupportsIndex) -> None: ...

    @eager
    def __init__(
        self,
        index: ArrayLike,
        x_shape: Sequence[SupportsIndex] | SupportsIndex | None = None,
        axis: SupportsIndex | EllipsisType | None = ...,
        *,
        target_count: SupportsIndex | None = None,
    ) -> None:
        label = "kograd::ScatterPlan: index"
        if library_of(index) is None:
            index = as_indices(index, label)
        call = Call("ScatterPlan", index, "index", takes_unit=False)
        library, index = call.library, call.indices(call.library.readable(call.x, label), "index")
        self._x_shape, self._axis = _read_targets(call.op, index.ndim, x_shape, axis, target_count)
        plan = _native.Plan(library.stream(index), index, self._x_shape, self._axis)
        self._handle = self._compiled_handle = _new_handle(plan)
        if sys.modules.get("torch"):  # torch.compile cannot take a NumPy array inside torch.func.
            self._compiled_handle = torch_library().share(self._handle)
        self._index_shape: Shape = tuple(index.shape)
        steps = zip(index.shape, library.strides(index), strict=True)
        self._distinct_shape = tuple(min(n, 1) if stride == 0 else n for n, stride in steps)
        self._like = library.empty(index, (0,))

    def _as_input(self, library: Library) -> Array:
        """The handle, which an operator takes in place of the index."""
        return self._compiled_handle if library.is_compiling() else self._handle

    def __copy__(self) -> "ScatterPlan":
        return self

    def __deepcopy__(self, memo: object) -> "ScatterPlan":
        """A plan never changes, so the copies of a model can share it."""
        return self

    @property
    def nbytes(self) -> int:
        """The memory that the plan holds."""
        return plan_of(self._handle, "ScatterPlan").bytes()

    def _read_index(self) -> Array:
        """The index without the axes along which it was broadcast, by a take of the coordinates."""
        library, like, shape = library_of(self._like) or NUMPY, self._like, self._x_shape
        axis = self._axis % (len(shape) or 1)
        dtype = library.int64 if shape and shape[axis] >= 2**31 else library.int32
        if 0 in shape or 0 in self._index_shape:  # Such a plan addresses nothing.
            return library.module.zeros_like(library.empty(like, self._distinct_shape, dtype))
        x = library.coordinates(like, shape, axis, dtype)
        pairs = list(enumerate(zip(self._index_shape, shape, strict=True)))
        stretches = any(n > m for d, (n, m) in pairs if d != axis)
        taken = [m if stretches and n == 1 and d != axis else n for d, (n, m) in pairs]
        out, plan = library.empty(like, tuple(taken), dtype), plan_of(self._handle, "ScatterPlan")
        settings = plan, axis, 0, True, stretches
        _native.take_along_axis(library.stream(x), x, out, settings)
        if tuple(taken) == self._distinct_shape:
            return out
        return library.copy(out[tuple(map(slice, self._distinct_shape))])

    def __getstate__(self) -> dict[str, Any]:
        """docs/compatibility.md describes this format, which every later release must read."""
        index = self._read_index()
        if library_of(index) is NUMPY:
            # torch.load refuses NumPy's own pickles unless it is told otherwise.
            dtype = index.dtype.newbyteorder("<")
            data = index.astype(dtype, copy=False).tobytes() or None
            index = {"dtype": dtype.str, "shape": index.shape, "data": data}
        return {
            "version": FORMAT_VERSION,
            "index": index,
            "index_shape": self._index_shape,
            "x_shape": self._x_shape,
            "axis": self._axis,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state.get("version") != FORMAT_VERSION:
            raise ValueError(
                f"kograd::ScatterPlan: the stored plan has format version {state.get('version')!r}"
                f", but this release reads version {FORMAT_VERSION}; upgrade kograd"
            )
        index = state["index"]
        if isinstance(index, dict):
            index = np.frombuffer(index["data"] or b"", index["dtype"]).reshape(index["shape"])
        index = (library_of(index) or NUMPY).module.broadcast_to(index, state["index_shape"])
        ScatterPlan.__init__(self, index, state["x_shape"], state["axis"])
