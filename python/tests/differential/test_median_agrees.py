"""median, nanmedian and their gradients."""

import kograd
import numpy as np
import paddle
import pytest
import torch

from .draws import FLOATS, INTEGERS, Draws, for_random_calls
from .peers import (
    assert_close,
    assert_same,
    paddle_gradients,
    sorted_by_value,
    to_paddle,
    to_torch,
    torch_gradients,
    values_of,
    without_empty_rows,
)

pytestmark = [
    pytest.mark.parametrize("name", ["median", "nanmedian"]),
    pytest.mark.filterwarnings("ignore:All-NaN", "ignore:invalid value"),
]


@for_random_calls(70)
def test_numpy(name, data):
    draws = Draws(data)
    x = draws.numbers(draws.shape(), draws.one_of(*FLOATS, "float16", *INTEGERS))
    x = draws.with_some(x, *draws.one_of([np.nan], [], [np.inf, -np.inf, -0.0, np.nan]))
    axis, keepdim = draws.axes(x.ndim), draws.flag()
    expected = getattr(np, name)(x, axis, keepdims=keepdim)
    assert_same(getattr(kograd, name)(x, axis, keepdim), expected)


@for_random_calls()
def test_torch_values_and_positions(name, data):
    draws = Draws(data)
    x = draws.numbers(draws.shape(), draws.one_of(*FLOATS, "int8", "uint8", "int64"))
    axis, keepdim = draws.axis(x.ndim), draws.flag()
    x = without_empty_rows(draws.with_some(x, np.inf, np.nan), axis)
    out, index = getattr(kograd, name)(x, axis, keepdim, "min", return_index=True)
    expected = getattr(torch, name)(to_torch(x), axis, keepdim)
    assert_same(out, expected.values)
    assert_same(index[..., 0], expected.indices)
    assert_same(getattr(kograd, name)(x, mode="min"), getattr(torch, name)(to_torch(x)))


@for_random_calls()
def test_torch_gradient(name, data):
    draws = Draws(data)
    x = draws.numbers(draws.shape(), draws.one_of(*FLOATS))
    axis = draws.one_of(draws.axis(x.ndim), None)
    x = without_empty_rows(draws.with_some(x, np.nan), axis)
    out_grad = draws.whole(np.sum(x, axis).shape, x.dtype)
    dim = () if axis is None else (axis,)
    (expected,) = torch_gradients(lambda x: getattr(torch, name)(x, *dim), [x], out_grad)
    assert_close(getattr(kograd, name + "_grad")(x, out_grad, axis, mode="min"), expected)


@for_random_calls(70)
def test_paddle(name, data):
    draws = Draws(data)
    x = draws.numbers(draws.shape(), draws.one_of(*FLOATS))
    axis = draws.axes(x.ndim) if name == "nanmedian" else draws.one_of(draws.axis(x.ndim), None)
    options = {"axis": axis, "keepdim": draws.flag(), "mode": draws.one_of("avg", "min")}

    def theirs(x):
        return values_of(getattr(paddle, name)(x, **options))

    with_nans = draws.with_some(x.copy(), np.nan)
    out = getattr(kograd, name)(with_nans, **options)
    assert_same(out, theirs(to_paddle(with_nans)).numpy())

    # Of a median that is NaN, PaddlePaddle may leave a position unwritten.
    x = without_empty_rows(with_nans, axis) if name == "nanmedian" else x
    out_grad = draws.whole(np.shape(out), x.dtype)
    ours = getattr(kograd, name + "_grad")(x, out_grad, **options)
    (expected,) = paddle_gradients(theirs, [x], out_grad)
    assert_close(sorted_by_value(ours, x, axis), sorted_by_value(expected, x, axis))
