"""kograd.torch against finite differences."""

import copy
import gc
import math
import weakref
from array import array
from functools import partial

import kograd
import kograd.torch as kt
import numpy as np
import pytest
import torch
from catalogue import CASES, SAMPLES, sample
from torch.autograd import gradcheck, gradgradcheck
from torch.autograd.functional import jacobian
from torch.utils.flop_counter import FlopCounterMode


@pytest.mark.parametrize(("name", "dtype"), CASES, ids=str)
def test_gradcheck(tensors, name, dtype):
    operator, operands = sample(name, dtype, tensors.device, requires_grad=True)
    assert gradcheck(operator, operands, check_forward_ad=True)
    # One gradient alone, and no gradient at all.
    operands[:-1] = [operand.detach() for operand in operands[:-1]]
    assert gradcheck(operator, operands, check_forward_ad=True, fast_mode=True)
    assert torch.equal(operator(*operands), operator(*[operand.detach() for operand in operands]))


@pytest.mark.parametrize(("name", "dtype"), CASES, ids=str)
def test_gradgradcheck(tensors, name, dtype):
    operator, operands = sample(name, dtype, tensors.device, requires_grad=True)
    assert gradgradcheck(operator, operands, check_fwd_over_rev=True, fast_mode=True)


@pytest.mark.parametrize("name", SAMPLES)
def test_batched_gradients(name):
    operator, operands = sample(name, requires_grad=True)
    expected = jacobian(operator, tuple(operands))
    for strategy in "reverse-mode", "forward-mode":
        batched = partial(jacobian, operator, tuple(operands), vectorize=True, strategy=strategy)
        if name.startswith("kron_apply"):
            with pytest.raises(RuntimeError, match=r"kograd::kron_apply.*use jacrev"):
                batched()
        else:
            torch.testing.assert_close(batched(), expected)


@pytest.mark.parametrize("include_self", [True, False])
def test_higher_derivatives_of_a_product_with_zeros_and_tiny_factors(include_self):
    index = [0, 1, 0, 2, 2, 1, 0, 2, 3, 3, 3]
    start = torch.tensor([3.0, 0, 5, 2, 0, 4, 2, 0, 0, -3, 7, 6, 1e-30, 3, 5], dtype=torch.float64)

    def ours(a):
        return kt.put_along_axis(a[:4], index, a[4:], 0, "mul", include_self).sum()

    def by_hand(a):
        factors = [[a[4 + k] for k, i in enumerate(index) if i == target] for target in range(4)]
        return sum(
            math.prod(each, start=a[t] if include_self else 1) for t, each in enumerate(factors)
        )

    for derivative in torch.func.hessian, lambda f: torch.func.jacrev(torch.func.hessian(f)):
        torch.testing.assert_close(
            derivative(ours)(start), derivative(by_hand)(start), atol=0, rtol=1e-12
        )


@pytest.mark.parametrize(
    "operator",
    [
        lambda x: kt.median(x, 1),
        lambda x: kt.median(x, 1, mode="min"),
        lambda x: kt.nanmedian(x, 1, fill_value=7),
        lambda x: kt.nanquantile(x, [0.1, 0.5], 1, fill_value=7),
        lambda x: kt.quantile(x[:, :0], 0.5, 1),
        lambda x: kt.kth_value(x, -1, 1),
        lambda x: kt.put_along_axis(x[:, :2], [[0, 0, 1, 0]], x, 1, "amax"),
    ],
)
def test_forward_and_reverse_mode_agree_at_ties_and_nans(operator):
    x = torch.tensor([[2.0, 1, 2, 2], [7, 7, 7, 7], [3, math.nan, 1, 3]])
    torch.testing.assert_close(torch.func.jacfwd(operator)(x), torch.func.jacrev(operator)(x))


@pytest.mark.parametrize("name", SAMPLES)
def test_a_lazy_zero_in_the_backward_pass(name):
    operator, operands = sample(name, requires_grad=True)
    loss = torch.sgn(operator(*operands)).sum() + sum(operand.sum() for operand in operands)
    assert all((gradient == 1).all() for gradient in torch.autograd.grad(loss, operands))


def test_the_gradient_functions_have_derivatives_too():
    _, operands = sample("kron", requires_grad=True)
    out_grad = torch.rand(2, 6, dtype=torch.float64, requires_grad=True)
    assert gradcheck(kograd.kron_grad, [*operands, out_grad], check_forward_ad=True)


def test_an_operand_that_the_gradient_does_not_read_is_not_kept():
    x = torch.ones(3, requires_grad=True) * 2
    outs = kt.take_along_axis(x, [0]), kt.index_put(x, 0, 1), kt.quantile(x, 0.5)
    kept = weakref.ref(x.untyped_storage())
    del x
    assert kept() is None
    sum(out.sum() for out in outs).backward()


def test_a_plan_lives_until_the_backward_pass():
    x = torch.ones(2, requires_grad=True)
    with FlopCounterMode(display=False):  # Under a mode the plan goes through the dispatcher.
        dispatched = kt.take_along_axis(x, kt.ScatterPlan([1, 1], (2,), 0))
    direct = kt.take_along_axis(x, kt.ScatterPlan([0], (2,), 0))
    gc.collect()
    (direct.sum() + dispatched.sum()).backward()
    assert x.grad.tolist() == [1, 2]


def test_mixed_types_get_gradients_in_their_own():
    x, y = torch.tensor([1.0, 2], requires_grad=True), torch.tensor([3 + 4j], requires_grad=True)
    value = torch.tensor([5.0], dtype=torch.float64, requires_grad=True)
    kt.kron(kt.index_put(x, [0], value), y).real.sum().backward()
    assert (x.grad.tolist(), y.grad.tolist(), value.grad.tolist()) == ([0, 3], [7], [3])


def test_the_out_of_a_selection_has_the_gradient():
    x, out = torch.tensor([[4.0, 1, 9]], requires_grad=True), torch.zeros(2)
    kt.median(x, 1, out=out[1:])
    out.sum().backward()
    assert x.grad.tolist() == [[1, 0, 0]]


def test_index_and_count_come_with_the_result(tensors):
    x = tensors.make([2.0, 9, 2, 2]).requires_grad_()
    out, index, count = kt.nanmedian(x, return_index=True, fill_value=9, return_count=True)
    assert (out.item(), index.tolist(), count.item()) == (2, [2, 2], 3)
    (6 * out).backward()
    assert x.grad.tolist() == [2, 0, 2, 2]


def test_an_index_that_changes_before_the_backward_pass(tensors):
    x, listed, tensor = tensors.make([1.0, 2]).requires_grad_(), [0], tensors.make([0])
    by_list, by_tensor = kt.index_get(x, listed), kt.index_get(x, tensor)
    listed[0] = tensor[0] = 1
    by_list.backward()
    assert x.grad.tolist() == [1, 0]
    with pytest.raises(RuntimeError, match="modified by an inplace"):
        by_tensor.backward()


def tied(x):
    """Ones with the gradient of `x`."""
    return x - x.detach() + 1


SQUARE = [[1.0, 2], [4, 3]]
# An argument, what overwrites its contents, and the call.
MUTABLE = {
    "axes": ([0], [1], lambda x, a: kt.median(x, a, mode="min")),
    "axis of quantile": (np.array(0), 1, lambda x, a: kt.quantile(x, 0.25, a)),
    "axis of nanquantile": (torch.tensor(0), 1, lambda x, a: kt.nanquantile(x, 0.25, a)),
    "axis of kth_value": ([0], [1], lambda x, a: kt.kth_value(x, 0, a)),
    "q": ([0.25], [0.0], lambda x, a: kt.quantile(x, a)),
    "fill_value": (
        torch.tensor(9.0),
        1,
        lambda x, a: kt.nanmedian(tied(x), fill_value=a),
    ),
    "mask": ([False, True], [True, False], lambda x, a: kt.nanmedian(tied(x), mask=(a, a))),
    "axis of a take": (np.array(0), 1, lambda x, a: kt.take_along_axis(x, [[0, 0]] * 2, a)),
    "index in a tuple": ([0], [1], lambda x, a: kt.take_along_axis(x, (a, a), 1)),
    "index in a buffer": (array("q", [0]), array("q", [1]), lambda x, a: kt.index_get(x, a)),
    "include_self": (
        np.array(True),
        False,
        lambda x, a: kt.put_along_axis(x, [[0]], 1, 0, "add", a),
    ),
    "value in a tuple": ([2.0], [3.0], lambda x, a: kt.put_along_axis(x, [[0]], (a,), 0, "mul")),
    "accumulate": (np.array(True), False, lambda x, a: kt.index_put(x, 0, 1, a)),
    "bound of a slice": (torch.tensor(1), 2, lambda x, a: kt.index_put(x, np.s_[:a], 1)),
    "transpose": ([False], [True], lambda x, a: kt.kron_apply([x], x, transpose=a)),
    "conjugate": ([False], [True], lambda x, a: kt.kron_apply([x * 1j], x * 1j, conjugate=a).real),
}


@pytest.mark.parametrize("name", MUTABLE)
def test_an_argument_that_changes_before_the_backward_pass(name):
    original, contents, operator = MUTABLE[name]
    x, argument = torch.tensor(SQUARE, requires_grad=True), copy.deepcopy(original)
    expected, loss = operator(x, original).square().sum(), operator(x, argument).square().sum()
    argument[slice(None) if np.ndim(argument) else ...] = contents
    assert torch.equal(*[torch.autograd.grad(out, x)[0] for out in (loss, expected)])


def test_a_second_derivative(tensors):
    x = tensors.make([1.0, 2]).requires_grad_()
    (gradient,) = torch.autograd.grad(kt.kron(x, x).sum(), x, create_graph=True)
    assert gradient.tolist() == [6, 6]
    gradient.sum().backward()
    assert x.grad.tolist() == [4, 4]
