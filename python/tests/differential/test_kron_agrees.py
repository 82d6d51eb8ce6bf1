"""kron, kron_apply and their gradients."""

import functools
import math

import kograd
import numpy as np
import paddle
import pytest
import torch

from .draws import COMPLEX, FLOATS, INTEGERS, Draws, for_random_calls
from .peers import assert_all, assert_same, paddle_gradients, to_paddle, to_torch, torch_gradients


def draw_factors(draws, dtypes):
    dtype, first_is_long = draws.one_of(*dtypes), draws.flag()
    return [
        draws.whole(draws.shape(0, 3, may_be_long), dtype)
        for may_be_long in (first_is_long, not first_is_long)
    ]


@for_random_calls(60)
def test_kron_numpy(data):
    x, y = draw_factors(Draws(data), [*FLOATS, "float16", *INTEGERS, *COMPLEX])
    assert_same(kograd.kron(x, y), np.kron(x, y))


@pytest.mark.parametrize(
    ("kron", "convert", "gradients", "dtypes"),
    [
        pytest.param(torch.kron, to_torch, torch_gradients, [], id="torch"),
        pytest.param(paddle.kron, to_paddle, paddle_gradients, ["int32", "int64"], id="paddle"),
    ],
)
@for_random_calls(50)
def test_kron_and_gradients(kron, convert, gradients, dtypes, data):
    draws = Draws(data)
    x, y = draw_factors(draws, [*FLOATS, *COMPLEX, *dtypes])
    out = kograd.kron(x, y)
    assert_same(out, kron(convert(x), convert(y)).numpy())
    out_grad = draws.whole(np.shape(out), x.dtype)
    assert_all(assert_same, kograd.kron_grad(x, y, out_grad), gradients(kron, [x, y], out_grad))


@for_random_calls(60)
def test_kron_apply(data):
    draws = Draws(data)
    dtype, count = draws.one_of(*FLOATS, *COMPLEX), draws.between(1, 4)
    most = {1: 70, 2: 17, 3: 8, 4: 4}[count]
    shapes = [(draws.between(1, most), draws.between(1, most)) for _ in range(count)]
    factors = [draws.whole(shape, dtype, most=1) for shape in shapes]
    batch, axis = draws.one_of((3,), (), (1,), (17,)), draws.one_of(0, -1)
    transpose, conjugate = draws.flag(), draws.flag()
    length = math.prod(shape[0 if transpose else 1] for shape in shapes)
    x = draws.whole((length, *batch) if axis == 0 else (*batch, length), dtype, most=1)

    def multiply(kron, x, *factors):
        product = functools.reduce(kron, factors)
        product = product.T if transpose else product
        product = product.conj() if conjugate else product
        return product @ x if axis == 0 else x @ product.T

    options = {"axis": axis, "transpose": transpose, "conjugate": conjugate}
    out = kograd.kron_apply(factors, x, **options)
    assert_same(out, multiply(np.kron, x, *factors))
    out_grad = draws.whole(out.shape, dtype, most=1)
    factor_grads, x_grad = kograd.kron_apply_grad(factors, x, out_grad, **options)
    expected = torch_gradients(functools.partial(multiply, torch.kron), [x, *factors], out_grad)
    assert_all(assert_same, [x_grad, *factor_grads], expected)
