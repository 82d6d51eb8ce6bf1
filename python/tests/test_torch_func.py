"""The transforms of torch.func give what plain autograd and loops give."""

import itertools

import kograd.torch as kt
import pytest
import torch
from catalogue import SAMPLES, sample
from torch.autograd.functional import hessian, jacobian
from torch.func import functionalize, grad, jacfwd, jacrev, vmap
from torch.testing import assert_close

each_sample = pytest.mark.parametrize("name", SAMPLES)


def of_one_vector(name):
    """The sample as a function of all its operands' elements, and those."""
    call, operands = sample(name)

    def function(vector):
        parts = vector.split([operand.numel() for operand in operands])
        return call(*[p.reshape(o.shape) for p, o in zip(parts, operands, strict=True)])

    return function, torch.cat([operand.flatten() for operand in operands])


@each_sample
def test_jacobians(name):
    function, vector = of_one_vector(name)
    expected = jacobian(function, vector)
    assert_close(jacrev(function)(vector), expected)
    assert_close(jacfwd(function)(vector), expected)
    assert_close(functionalize(function)(vector), function(vector))


@each_sample
def test_hessians_in_every_order_of_the_modes(name):
    function, vector = of_one_vector(name)

    def loss(vector):
        return function(vector.sin()).exp().sum()

    expected = hessian(loss, vector)
    for outer, inner in itertools.product([jacrev, jacfwd], repeat=2):
        assert_close(outer(inner(loss))(vector), expected)


def looped(function, batch, axes):
    def each(place):
        pairs = zip(batch, axes, strict=True)
        return function(*[t if axis is None else t.select(axis, place) for t, axis in pairs])

    found = [each(place) for place in range(2)]
    is_tuple = isinstance(found[0], tuple)
    return tuple(map(torch.stack, zip(*found, strict=True))) if is_tuple else torch.stack(found)


@each_sample
def test_vmap_over_any_of_the_operands(name):
    (call, first), (_, second) = sample(name), sample(name, seed=1)
    gradients = grad(lambda *operands: call(*operands).sin().sum(), tuple(range(len(first))))
    for axes in list(itertools.product([None, -1], repeat=len(first)))[1:]:
        pairs = zip(first, second, axes, strict=True)
        batch = [a if axis is None else torch.stack([a, b], axis) for a, b, axis in pairs]
        for function in call, gradients:
            assert_close(vmap(function, axes)(*batch), looped(function, batch, axes))


X = torch.tensor([[4.0, 1, 9], [2, 8, 2]])
INDICES, MASKS = [[[2, 0, 2]], [[1, 1, 0]]], [[True, False, False], [False, True, False]]


@pytest.mark.parametrize(
    ("values", "call"),
    [
        (INDICES, lambda x, index: kt.take_along_axis(x, index, 1)),
        (INDICES, lambda x, index: kt.put_along_axis(x, index, x, 1, "mul", broadcast=False)),
        (INDICES, lambda x, index: kt.index_get(x, (..., index))),
        (MASKS, lambda x, mask: kt.index_put(x, (0, mask), 5)),
        (MASKS, lambda x, mask: kt.nanquantile(x, [0.25, 1], 1, mask=mask)),
        ([0.25, 0.5], lambda x, q: kt.quantile(x, q, 1)),
        ([2.0, 9], lambda x, fill: kt.nanmedian(x, fill_value=fill)),
    ],
)
def test_vmap_over_what_has_no_gradient(values, call):
    batch, axes = (X, torch.tensor(values)), (None, 0)
    for function in call, grad(lambda *arguments: call(*arguments).square().sum()):
        assert_close(vmap(function, axes)(*batch), looped(function, batch, axes))


def test_vmap_keeps_the_positions_counts_and_ties_of_each_call():
    for function in [
        lambda x: kt.nanquantile(x, [0, 0.5], return_index=True, fill_value=9, return_count=True),
        lambda x: kt.nanquantile(x, [0, 0.5], fill_value=9, return_count=True),
        grad(lambda x: kt.median(x, mode="min")),
        grad(lambda x: kt.median(x, 0, mode="min")),
    ]:
        assert_close(vmap(function)(X), looped(function, [X], [0]))
    assert_close(vmap(vmap(kt.median))(X), X)
    assert vmap(kt.median)(X[:0]).shape == (0,)


def test_vmap_hides_no_mistake():
    for error, call in [
        (ValueError, lambda x: kt.median(x, -2)),
        (ValueError, lambda x: kt.take_along_axis(x, [[0], [0]], 0)),
        (ValueError, lambda x: kt.put_along_axis(x, [0], torch.ones(2, 1), 0)),
        (ValueError, lambda x: kt.nanmedian(x, mask=MASKS)),
        (IndexError, lambda x: kt.index_get(x, (0, 0))),
    ]:
        with pytest.raises(error, match="kograd"):
            vmap(call)(X)
