"""Where the medians, quantiles and k-th values differ. Each test is a row of docs/migrating.md."""

import kograd
import numpy as np
import paddle
import pytest
import torch
from numpy import inf, nan

from .peers import assert_holds, floats, paddle_gradients, to_paddle, to_torch, torch_gradients

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def test_even_count():
    x = floats(4, 1, 2, 3)
    assert kograd.median(x) == np.median(x) == paddle.median(to_paddle(x)).item() == 2.5
    assert kograd.median(x, mode="min") == torch.median(to_torch(x)).item() == 2


def test_empty_axis_list():
    x = floats(4, 1)
    with pytest.raises(ValueError, match="empty"):
        kograd.median(x, axis=())
    with pytest.raises(ValueError, match="empty"):
        paddle.nanmedian(to_paddle(x), axis=[])
    assert_holds(np.median(x, axis=()), [4, 1])


def test_mean_of_huge_middles():
    x = floats(3e38, 3e38)
    assert kograd.median(x) == x[0]
    assert np.median(x) == paddle.median(to_paddle(x)).item() == inf


def test_mean_of_integer_middles():
    x = np.array([-3, 0])
    for out in (kograd.median(x), kograd.nanmedian(x), np.median(x)):
        assert (out, out.dtype) == (-1.5, np.float64)
    out = paddle.median(to_paddle(x))
    assert (out.item(), out.dtype) == (-1.5, paddle.float32)
    assert paddle.nanmedian(to_paddle(x)).item() == -1


def test_position_among_equal_values():
    x = floats(2, 1, 2, 2, 3)
    assert_holds(kograd.median(x, 0, mode="min", return_index=True)[1], [2, 2])
    assert torch.median(to_torch(x), 0).indices.item() == 2
    assert paddle.median(to_paddle(x), 0, mode="min")[1].item() == 3


def test_position_of_a_kth_value_among_equal_values():
    x = floats(2, 1, 2, 2, 2)
    assert kograd.kth_value(x, 1, return_index=True) == (2, 0)
    assert torch.kthvalue(to_torch(x), 2).indices.item() != 0
    assert paddle.kthvalue(to_paddle(x), 2)[1].item() != 0


def test_row_of_only_nan():
    x = floats([nan, nan], [1, 2])
    assert_holds(kograd.nanmedian(x, 1, mode="min", return_index=True)[1][0], [-1, -1])
    assert torch.nanmedian(to_torch(x), 1).indices[0].item() == 0
    assert paddle.nanmedian(to_paddle(x), 1, mode="min")[1][0].item() == -1
    assert paddle.nanmedian(to_paddle(x[:1]), 1, mode="min")[1].item() == 0


def test_gradient_of_a_row_of_only_nan():
    x, out_grad = floats([nan, nan], [1, 2]), floats(6, 6)
    assert_holds(kograd.nanmedian_grad(x, out_grad, 1)[0], [0, 0])
    assert_holds(kograd.nanquantile_grad(x, 0.5, out_grad, 1)[0], [0, 0])
    assert_holds(torch_gradients(lambda x: x.nanmedian(1), [x], out_grad)[0][0], [6, 0])
    assert_holds(paddle_gradients(lambda x: x.nanmedian(1), [x], out_grad)[0][0], [3, 3])


def test_empty_row():
    x = np.zeros((1, 0), np.float32)
    out, index = kograd.median(x, 1, mode="min", return_index=True)
    assert_holds(out, [nan])
    assert_holds(index, [[-1, -1]])
    with pytest.raises(ValueError, match="empty"):
        kograd.median(x.astype(int), 1, mode="min")
    assert_holds(np.median(x, 1), [nan])
    with pytest.raises(IndexError):
        torch.median(to_torch(x), 1)
    out, index = paddle.median(to_paddle(x), 1, mode="min")
    assert_holds(out.numpy(), [nan])
    assert index.item() == 0


def test_gradient_where_the_mean_rounds_onto_a_middle():
    x, out_grad = floats(1, 1 + 2**-23), np.float32(6)
    assert_holds(kograd.median_grad(x, out_grad), [3, 3])
    assert_holds(paddle_gradients(paddle.median, [x], out_grad)[0], [6, 0])


def test_gradient_of_a_quantile_that_is_nan():
    x, out_grad = floats(1, nan, 3, nan), np.float32(8)
    assert_holds(kograd.quantile_grad(x, 0.5, out_grad), [0, 8, 0, 0])
    assert_holds(paddle_gradients(lambda x: x.quantile(0.5), [x], out_grad)[0], [0, 0, 0, 8])


def test_quantile_between_huge_values():
    x = floats(-3e38, 3e38)
    assert kograd.quantile(x, 0.25) == x[0] / 2
    assert np.quantile(x, 0.25) == inf
    assert to_torch(x).quantile(0.25).item() == to_paddle(x).quantile(0.25).item() == inf


def test_quantile_at_an_infinity():
    x = floats(1, 2, inf)
    assert_holds(kograd.quantile(x, [0.5, 1]), [2, inf])
    assert_holds(np.quantile(x, [0.5, 1]), [nan, nan])
    assert_holds(to_torch(x).quantile(torch.tensor([0.5, 1])), [2, nan])
    assert_holds(to_paddle(x).quantile([0.5, 1]).numpy(), [2, nan])


def test_place_of_a_quantile_in_float32():
    x, q = floats(0, 1), 1 - 2**-30
    assert kograd.quantile(x, q, method="lower") == np.quantile(x, q, method="lower") == 0
    assert to_torch(x).quantile(q, interpolation="lower").item() == 1
    assert to_paddle(x).quantile(q, interpolation="lower").item() == 1


def test_gradient_of_a_quantile_among_equal_values():
    x, out_grad = floats(2, 1, 2, 2, 2, 2, 1, 3, 2), np.float32(1)
    assert_holds(np.flatnonzero(kograd.quantile_grad(x, 0.5, out_grad)), [3])
    assert_holds(np.flatnonzero(*torch_gradients(lambda x: x.quantile(0.5), [x], out_grad)), [0])


def test_list_of_one_quantile():
    x = floats(1, 2, 3)
    assert kograd.quantile(x, [0.5]).shape == np.quantile(x, [0.5]).shape == (1,)
    assert to_paddle(x).quantile([0.5]).shape == []


def test_type_of_listed_quantiles():
    x = floats(1, 2, 3)
    assert kograd.quantile(x, [0.3]).dtype == np.float32
    assert np.quantile(x, [0.3]).dtype == np.float64
