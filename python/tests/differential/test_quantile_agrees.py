"""quantile, nanquantile, kth_value, their gradients, and missing data."""

import functools

import kograd
import numpy as np
import paddle
import pytest
import torch
from hypothesis import strategies as st

from .draws import FLOATS, INTEGERS, Draws, for_random_calls
from .peers import (
    assert_close,
    assert_same,
    paddle_gradients,
    sorted_by_value,
    to_paddle,
    to_torch,
    torch_gradients,
    without_empty_rows,
)

pytestmark = pytest.mark.filterwarnings("ignore:All-NaN")
by_name = pytest.mark.parametrize("name", ["quantile", "nanquantile"])

METHODS = ("linear", "lower", "higher", "nearest", "midpoint")


def draw_q(draws, least_listed=1):
    """A number or a list, rich in those whose places are whole or halfway."""
    one = st.sampled_from([0.5, 0.0, 1.0, 0.25, 0.1, 0.3, 0.95]) | st.floats(0.001, 0.999)
    return draws.draw(one | st.lists(one, min_size=least_listed, max_size=5))


def assert_quantiles(ours, theirs, x, method):
    """The libraries interpolate by different formulas."""
    if method in ("linear", "midpoint"):
        assert_close(ours, theirs, scale=np.nanmax(np.abs(x, dtype=float), initial=0))
    else:
        assert_same(ours, theirs)


@by_name
@for_random_calls(50)
def test_numpy(name, data):
    draws = Draws(data)
    shape = draws.shape()
    # NumPy loops over the rows of a nanquantile in Python.
    axis = draws.axes(len(shape)) if max(shape) < 100 else int(np.argmax(shape))
    x = draws.with_some(draws.numbers(shape, draws.one_of(*FLOATS, *INTEGERS)), np.nan)
    q, method, keepdim = draw_q(draws), draws.one_of(*METHODS), draws.flag()
    interpolates = method in ("linear", "midpoint")
    # In double precision, as NumPy takes a difference of integers in their own type.
    expected = getattr(np, name)(x.astype(float), q, axis, method=method, keepdims=keepdim)
    expected = expected.astype(float if interpolates and x.dtype.kind != "f" else x.dtype)
    assert_quantiles(getattr(kograd, name)(x, q, axis, keepdim, method), expected, x, method)


@by_name
@for_random_calls(50)
def test_torch(name, data):
    draws = Draws(data)
    x = draws.numbers(draws.shape(), "float64")
    axis, keepdim = draws.one_of(draws.axis(x.ndim), None), draws.flag()
    q, method = draw_q(draws), draws.one_of(*METHODS)

    def theirs(x):
        return getattr(torch, name)(x, to_torch(q), axis, keepdim, interpolation=method)

    with_nans = draws.with_some(x.copy(), np.nan)
    out = getattr(kograd, name)(with_nans, q, axis, keepdim, method)
    assert_quantiles(out, theirs(to_torch(with_nans)), x, method)

    # Among equal values PyTorch's choice is not stable.
    x = draws.distinct(x.shape, x.dtype)
    if name == "nanquantile":
        x = without_empty_rows(draws.with_some(x, np.nan), axis)
    out_grad = draws.whole(np.shape(out), x.dtype)
    ours = getattr(kograd, name + "_grad")(x, q, out_grad, axis, keepdim, method)
    assert_close(ours, *torch_gradients(theirs, [x], out_grad), scale=4)


@by_name
@for_random_calls(50)
def test_paddle(name, data):
    draws = Draws(data)
    x = draws.distinct(draws.shape(), "float64")
    axis, keepdim = draws.one_of(draws.axis(x.ndim), None), draws.flag()
    q, method = draw_q(draws, least_listed=2), draws.one_of(*METHODS)
    if name == "nanquantile":
        x = without_empty_rows(draws.with_some(x, np.nan), axis)

    def theirs(x):
        return getattr(paddle, name)(x, q, axis, keepdim, interpolation=method)

    out = getattr(kograd, name)(x, q, axis, keepdim, method)
    assert_quantiles(out, theirs(to_paddle(x)).numpy(), x, method)
    out_grad = draws.whole(np.shape(out), x.dtype)
    ours = getattr(kograd, name + "_grad")(x, q, out_grad, axis, keepdim, method)
    assert_close(ours, *paddle_gradients(theirs, [x], out_grad), scale=4)


@for_random_calls(50)
def test_kth_value_numpy(data):
    draws = Draws(data)
    x = draws.numbers(draws.shape(), draws.one_of(*FLOATS, "float16", *INTEGERS))
    x, axis = draws.with_some(x, np.inf, np.nan), draws.axis(x.ndim)
    k = draws.between(-x.shape[axis], x.shape[axis] - 1)
    out, index = kograd.kth_value(x, k, axis, return_index=True)
    assert_same(out, np.partition(x, k, axis).take(k, axis))
    stable = np.argsort(x, axis, kind="stable").take(k, axis)
    assert_same(index, np.where(np.isnan(out), np.isnan(x).argmax(axis), stable))


@pytest.mark.parametrize(
    ("kthvalue", "convert", "gradients"),
    [
        pytest.param(torch.kthvalue, to_torch, torch_gradients, id="torch"),
        pytest.param(paddle.kthvalue, to_paddle, paddle_gradients, id="paddle"),
    ],
)
@for_random_calls(40)
def test_kth_value_and_gradient(kthvalue, convert, gradients, data):
    draws = Draws(data)
    x = draws.distinct(draws.shape(), draws.one_of(*FLOATS))
    axis, keepdim = draws.axis(x.ndim), draws.flag()
    k = draws.between(0, x.shape[axis] - 1)

    def theirs(x):
        return kthvalue(x, k + 1, axis, keepdim)

    out, index = kograd.kth_value(x, k, axis, keepdim, return_index=True)
    values, positions = theirs(convert(x))
    assert_same(out, values.numpy())
    assert_same(index, positions.numpy())
    out_grad = draws.whole(np.shape(out), x.dtype)
    ours = kograd.kth_value_grad(x, k, out_grad, axis, keepdim)
    assert_same(ours, *gradients(theirs, [x], out_grad))


@for_random_calls(50)
def test_missing_data_is_as_nan(data):
    draws = Draws(data)
    x = draws.whole(draws.shape(), draws.one_of(*FLOATS, "int16", "uint8", "int64"))
    x = draws.with_some(x, np.nan)
    axis = draws.axes(x.ndim) if max(x.shape) < 100 else int(np.argmax(x.shape))
    mask = draws.mask([draws.one_of(n, 1) for n in x.shape[draws.between(0, x.ndim) :]])
    options = draws.one_of({"fill_value": 2}, {"mask": mask}, {"fill_value": 0, "mask": mask})
    is_missing = (x == options.get("fill_value", np.nan)) | options.get("mask", False)
    with_nans = np.where(is_missing, np.nan, x.astype(x.dtype if x.dtype.kind == "f" else float))

    out, count = kograd.nanmedian(x, axis, return_count=True, **options)
    assert_same(out, np.nanmedian(with_nans, axis))
    assert_same(count, np.sum(~np.isnan(with_nans), axis))
    q = draw_q(draws)
    expected = np.nanquantile(with_nans.astype(float), q, axis).astype(with_nans.dtype)
    assert_close(kograd.nanquantile(x, q, axis, **options), expected, scale=4)


@for_random_calls(30)
def test_masked_arrays(data):
    draws = Draws(data)
    x = draws.numbers(draws.shape(least_rank=2), "float64")
    x, axis = np.ma.array(x, mask=draws.mask(x.shape)), draws.axis(x.ndim)
    assert_same(kograd.nanmedian(x, axis), np.ma.median(x, axis).filled(np.nan))


@for_random_calls(40)
def test_gradients_of_missing_data(data):
    draws = Draws(data)
    x = draws.whole(draws.shape(), "float64")
    x.flat[0], mask = 1, draws.mask(x.shape)
    mask.flat[0] = False
    options = {"fill_value": 2, "mask": mask}
    quantile = functools.partial(torch.nanquantile, q=0.3)

    def gradient_of(reduce):
        def theirs(x):
            return reduce(x.masked_fill((x == 2) | to_torch(mask), np.nan))

        return torch_gradients(theirs, [x], 6.0)[0]

    assert_close(kograd.nanmedian_grad(x, 6.0, mode="min", **options), gradient_of(torch.nanmedian))
    gradients = (kograd.nanquantile_grad(x, 0.3, 6.0, **options), gradient_of(quantile))
    assert_close(*(sorted_by_value(gradient, x, None) for gradient in gradients), scale=6)
    assert not gradients[0][mask].any()
