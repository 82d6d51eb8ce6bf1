"""ScatterPlan, the handle by which operators take it, and its stored form."""

import math
import os
import weakref
from collections.abc import Sequence
from typing import SupportsIndex

import numpy as np

from kograd import _native
from kograd._call import Call
from kograd._entry import eager
from kograd._foreign import as_integer
from kograd._libraries import Array, ArrayLike, Shape, library_of
from kograd._literals import as_indices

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


class ScatterPlan:
    """An `index` that is checked and sorted once, for many calls on arrays of shape `x_shape`.

    It stands in for `index` in `put_along_axis`, `take_along_axis` and their gradients, which then
    never wait for the GPU and give the same bits on every backend. It lives on the device of
    `index` and does not see later changes to it. With `axis=None` it is for the flattened arrays.
    """

    __module__ = "kograd"  # A pickle holds this name, which must outlast the package's layout.
    __slots__ = ("_axis", "_distinct_shape", "_handle", "_index_shape", "_like", "_x_shape")

    @eager
    def __init__(
        self, index: ArrayLike, x_shape: Sequence[SupportsIndex], axis: SupportsIndex | None
    ) -> None:
        label = "kograd::ScatterPlan: index"
        if library_of(index) is None:
            index = as_indices(index, label)
        call = Call("ScatterPlan", index, "index", takes_unit=False)
        library, index = call.library, call.indices(call.library.readable(call.x, label), "index")
        shape = tuple(as_integer(extent, call.op, "x_shape") for extent in x_shape)
        if axis is None and min(shape, default=0) >= 0:
            shape = (math.prod(shape),)
        self._x_shape = shape
        self._axis = 0 if axis is None else as_integer(axis, call.op, "axis")
        plan = _native.Plan(library.stream(index), library.export(index), shape, self._axis)
        self._handle = _new_handle(plan)
        self._index_shape: Shape = tuple(index.shape)
        steps = zip(index.shape, library.strides(index), strict=True)
        self._distinct_shape = tuple(min(n, 1) if stride == 0 else n for n, stride in steps)
        self._like = library.empty(index, (0,))

    def __copy__(self) -> "ScatterPlan":
        return self

    def __deepcopy__(self, memo: object) -> "ScatterPlan":
        """A plan never changes, so the copies of a model can share it."""
        return self

    @property
    def nbytes(self) -> int:
        """The memory that the plan holds."""
        return plan_of(self._handle, "ScatterPlan").bytes()
