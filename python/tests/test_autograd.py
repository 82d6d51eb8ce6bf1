"""kograd.torch against finite differences."""

import copy
from array import array

import kograd.torch as kt
import numpy as np
import pytest
import torch

INDEX = [[2, 0, 2, -1], [1, 1, 0, 2]]
MASK = [[True, False, False], [False, False, False]]
KEY = np.s_[::-1, [2, 0, 2]]

# The shapes of the operands, and the operator.
REAL = {
    "median": ([(2, 4)], lambda x: kt.median(x, 1)),
    "median-min": ([(2, 3, 2)], lambda x: kt.median(x, (0, 2), True, "min", ties="indexed")),
    "nanmedian": ([(2, 3)], lambda x: kt.nanmedian(x, 1, mask=MASK)),
    "quantile": ([(2, 5)], lambda x: kt.quantile(x, [0.3, 0.35, 1], 1)),
    "nanquantile": ([(2, 3)], lambda x: kt.nanquantile(x, 0.3, mask=MASK)),
    "kth_value": ([(4, 2)], lambda x: kt.kth_value(x, -2, 0)),
    "amin": ([(2, 3), (2, 4)], lambda x, v: kt.put_along_axis(x, INDEX, v, 1, "amin")),
    "amax": ([(2, 3), (2, 4)], lambda x, v: kt.put_along_axis(x, INDEX, v, 1, "amax", False)),
}
ALSO_COMPLEX = {
    "assign": ([(2, 3), (2, 4)], lambda x, v: kt.put_along_axis(x, INDEX, v, 1)),
    "add": ([(2, 3), (4,)], lambda x, v: kt.put_along_axis(x, INDEX, v, 1, "add")),
    "mean": ([(2, 3), ()], lambda x, v: kt.put_along_axis(x, INDEX, v, 1, "mean")),
    "mul-number": ([(2, 3)], lambda x: kt.put_along_axis(x, INDEX, 1.5, 1, "mul")),
    "mul-in-place": (
        [(2, 3), (2, 4)],
        lambda x, v: kt.put_along_axis(y := x * 1, INDEX, v, 1, "mul", out=y),
    ),
    "take": ([(1, 3)], lambda x: kt.take_along_axis(x, INDEX, 1)),
    "plan": (
        [(2, 3)],
        lambda x: kt.take_along_axis(
            x, kt.ScatterPlan(torch.tensor(INDEX, device=x.device), (2, 3), 1), 1
        ),
    ),
    "index_put": ([(2, 3), (3,)], lambda x, v: kt.index_put(x, KEY, v)),
    "accumulate": ([(2, 3), ()], lambda x, v: kt.index_put(x, MASK, v, accumulate=True)),
    "index_get": ([(2, 3)], lambda x: kt.index_get(x, KEY)),
    "kron": ([(2,), (2, 3)], kt.kron),
    "kron-square": ([(2, 2)], lambda x: kt.kron(x, x.conj())),
    "kron_apply": (
        [(2, 3), (2, 1), (6, 2)],
        lambda a, b, x: kt.kron_apply([a, b], x, 0, [False, True], True),
    ),
}
CASES = [(name, torch.float64) for name in REAL | ALSO_COMPLEX]
CASES += [(name, torch.complex128) for name in ALSO_COMPLEX]


@pytest.mark.parametrize(("name", "dtype"), CASES, ids=str)
def test_gradcheck(tensors, name, dtype):
    shapes, operator = (REAL | ALSO_COMPLEX)[name]
    torch.manual_seed(0)
    operands = [
        torch.randn(shape, dtype=dtype).to(tensors.device).requires_grad_() for shape in shapes
    ]
    assert torch.autograd.gradcheck(operator, operands)
    # One gradient alone, and no gradient at all.
    operands[:-1] = [operand.detach() for operand in operands[:-1]]
    assert torch.autograd.gradcheck(operator, operands, fast_mode=True)
    assert torch.equal(operator(*operands), operator(*[operand.detach() for operand in operands]))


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


def test_second_derivatives_are_refused(tensors):
    x = tensors.make([1.0, 2]).requires_grad_()
    (gradient,) = torch.autograd.grad(kt.kron(x, x).sum(), x, create_graph=True)
    assert gradient.tolist() == [6, 6]
    with pytest.raises(RuntimeError, match="first derivatives"):
        gradient.sum().backward()
