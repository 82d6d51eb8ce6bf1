"""take_along_axis, put_along_axis and their gradients, by an index or by its ScatterPlan."""

import kograd
import numpy as np
import paddle
import pytest

from .draws import COMPLEX, FLOATS, INTEGERS, Draws, for_random_calls
from .peers import (
    assert_all,
    assert_close,
    assert_same,
    paddle_gradients,
    to_paddle,
    to_torch,
    torch_gradients,
)

REDUCTIONS = ["assign", "add", "mul", "mean", "amin", "amax"]
UFUNCS = {"add": np.add, "mul": np.multiply, "amin": np.minimum, "amax": np.maximum}


class Call:
    """Off the axis the index stretches, or without `broadcast` addresses a leading part of x."""

    def __init__(self, draws, dtypes, broadcast, may_be_negative=False, reduce="assign"):
        shape, dtype = draws.shape(may_be_long=reduce != "mul"), draws.one_of(*dtypes)
        self.axis = draws.axis(len(shape))
        extents = [draws.one_of(n, 1) if broadcast else draws.between(1, n) for n in shape]
        extents[self.axis] = draws.between(1, 2 * shape[self.axis])
        self.selection = list(shape if broadcast else extents)
        self.selection[self.axis] = extents[self.axis]
        self.index = draws.indices(extents, shape[self.axis], may_be_negative)
        self.x = draws.whole(shape, dtype)
        self.value = draws.whole(self.selection, dtype)
        self.out_grad = draws.whole(shape, dtype)
        self._is_planned = draws.flag()
        self._index_type = draws.one_of("int64", "int32")

    @property
    def our_index(self):
        index = self.index.astype(self._index_type, copy=False)
        return kograd.ScatterPlan(index, self.x.shape, self.axis) if self._is_planned else index

    @property
    def subscript(self):
        """NumPy's, for the targets."""
        grid = list(np.indices(self.selection, sparse=True))
        grid[self.axis] = self.index
        return tuple(grid)

    def drop_duplicates(self, draws):
        extent = self.x.shape[self.axis]
        shape = list(self.index.shape)
        shape[self.axis] = extent
        kept = range(min(extent, self.index.shape[self.axis]))
        self.index = draws.random.random(shape).argsort(self.axis).take(kept, self.axis)
        self.value = self.value.take(kept, self.axis)

    def untie_excluded(self, reduce, include_self):
        """Both peers would give a share of the gradient to an excluded element of x that ties."""
        if reduce in ("amin", "amax") and not include_self:
            self.x += 9

    def put(self, reduce, include_self, broadcast=False):
        arguments = (self.x, self.our_index, self.value, self.axis, reduce, include_self)
        return kograd.put_along_axis(*arguments, broadcast=broadcast)

    def put_grad(self, reduce, include_self, broadcast=False):
        arguments = (self.x, self.our_index, self.value, self.out_grad, self.axis, reduce)
        return kograd.put_along_axis_grad(*arguments, include_self, broadcast=broadcast)


@for_random_calls(50)
def test_take_numpy(data):
    call = Call(Draws(data), [*FLOATS, *INTEGERS, *COMPLEX, "bool"], True, may_be_negative=True)
    out = kograd.take_along_axis(call.x, call.our_index, call.axis)
    assert_same(out, np.take_along_axis(call.x, call.index, call.axis))
    expected = np.zeros_like(call.x)
    np.add.at(expected, call.subscript, call.value)
    assert_same(
        kograd.take_along_axis_grad(call.x, call.our_index, call.value, call.axis), expected
    )


@for_random_calls(30)
def test_take_torch(data):
    call = Call(Draws(data), [*FLOATS, *COMPLEX], broadcast=False)

    def theirs(x):
        return x.gather(call.axis, to_torch(call.index))

    operands = (call.x, call.our_index)
    out = kograd.take_along_axis(*operands, call.axis, broadcast=False)
    assert_same(out, theirs(to_torch(call.x)))
    x_grad = kograd.take_along_axis_grad(*operands, call.value, call.axis, broadcast=False)
    assert_same(x_grad, *torch_gradients(theirs, [call.x], call.value))


@pytest.mark.parametrize("broadcast", [False, True])
@for_random_calls(30)
def test_take_paddle(broadcast, data):
    call = Call(Draws(data), FLOATS, broadcast, may_be_negative=True)

    def theirs(x):
        return paddle.take_along_axis(x, to_paddle(call.index), call.axis, broadcast)

    operands = (call.x, call.our_index)
    out = kograd.take_along_axis(*operands, call.axis, broadcast=broadcast)
    assert_same(out, theirs(to_paddle(call.x)).numpy())
    x_grad = kograd.take_along_axis_grad(*operands, call.value, call.axis, broadcast=broadcast)
    assert_same(x_grad, *paddle_gradients(theirs, [call.x], call.value))


@pytest.mark.parametrize("reduce", ["assign", *UFUNCS])
@pytest.mark.filterwarnings("ignore:invalid value")
@for_random_calls(30)
def test_put_numpy(reduce, data):
    draws = Draws(data)
    dtypes = [*FLOATS, *INTEGERS, *([] if reduce in ("amin", "amax") else COMPLEX)]
    call = Call(draws, dtypes, broadcast=True, may_be_negative=True, reduce=reduce)
    draws.with_some(call.value, *draws.one_of([], [np.inf, -np.inf, np.nan]))
    expected = call.x.copy()
    if reduce == "assign":
        np.put_along_axis(expected, call.index, call.value, call.axis)
    else:
        UFUNCS[reduce].at(expected, call.subscript, call.value)
    assert_same(call.put(reduce, include_self=True, broadcast=True), expected)


@pytest.mark.parametrize("reduce", REDUCTIONS)
@for_random_calls(30)
def test_put_torch(reduce, data):
    draws = Draws(data)
    call, include_self = Call(draws, FLOATS, broadcast=False, reduce=reduce), draws.flag()

    def theirs(x, value):
        arguments = (call.axis, to_torch(call.index), value)
        if reduce == "assign":
            return x.scatter(*arguments)
        name = {"add": "sum", "mul": "prod"}.get(reduce, reduce)
        return x.scatter_reduce(*arguments, name, include_self=include_self)

    assert_close(call.put(reduce, include_self), theirs(to_torch(call.x), to_torch(call.value)))
    if reduce == "assign":
        call.drop_duplicates(draws)
    call.untie_excluded(reduce, include_self)
    expected = torch_gradients(theirs, [call.x, call.value], call.out_grad)
    assert_all(assert_close, call.put_grad(reduce, include_self), expected)


@pytest.mark.parametrize("reduce", REDUCTIONS)
@for_random_calls(40)
def test_put_paddle(reduce, data):
    draws = Draws(data)
    broadcast, include_self = draws.flag(), draws.flag()
    call = Call(draws, FLOATS, broadcast, reduce=reduce)
    if broadcast and call.index.shape[call.axis] > call.x.shape[call.axis]:
        call.index = np.broadcast_to(call.index, call.selection)  # PaddlePaddle would not.

    def theirs(x, value):
        index = to_paddle(call.index)
        return paddle.put_along_axis(x, index, value, call.axis, reduce, include_self, broadcast)

    out = call.put(reduce, include_self, broadcast)
    assert_close(out, theirs(to_paddle(call.x), to_paddle(call.value)).numpy())
    if reduce == "mul":
        call.x[call.x == 0], call.value[call.value == 0] = 1, 2  # PaddlePaddle divides by them.
    call.untie_excluded(reduce, include_self)
    expected = paddle_gradients(theirs, [call.x, call.value], call.out_grad)
    assert_all(assert_close, call.put_grad(reduce, include_self, broadcast), expected)


@pytest.mark.parametrize("reduce", ["assign", "add", "mean", "amin", "amax"])
@for_random_calls(25)
def test_put_paddle_integers(reduce, data):
    draws = Draws(data)
    call, include_self = Call(draws, ["int32", "int64"], broadcast=False), draws.flag()

    def theirs(x, value):
        index = to_paddle(call.index)
        return paddle.put_along_axis(x, index, value, call.axis, reduce, include_self, False)

    out = call.put(reduce, include_self)
    assert_same(out, theirs(to_paddle(call.x), to_paddle(call.value)).numpy())
    call.untie_excluded(reduce, include_self)
    expected = paddle_gradients(theirs, [call.x, call.value], call.out_grad)
    assert_all(assert_same, call.put_grad(reduce, include_self), expected)
