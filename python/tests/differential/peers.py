"""Calls of PyTorch and PaddlePaddle on NumPy arrays, and the comparison of results."""

import numpy as np
import paddle
import torch
from numpy.testing import assert_allclose, assert_array_equal

# Threads would only spin on inputs this small.
torch.set_num_threads(1)


def to_torch(x):
    return torch.from_numpy(np.array(x, order="C"))


def to_paddle(x):
    return paddle.to_tensor(np.array(x, order="C"))


def values_of(result):
    """Both libraries return some values together with their positions."""
    return result[0] if isinstance(result, tuple | list) else result


def torch_gradients(function, inputs, out_grad):
    leaves = [to_torch(x).requires_grad_() for x in inputs]
    out = values_of(function(*leaves))
    # Through a scalar, since passing out_grad itself takes seconds to import SymPy.
    loss = (out * to_torch(out_grad).reshape(out.shape).conj()).real.sum()
    gradients = torch.autograd.grad(loss, leaves)
    return [gradient.resolve_conj().numpy() for gradient in gradients]


def paddle_gradients(function, inputs, out_grad):
    leaves = [to_paddle(x) for x in inputs]
    for leaf in leaves:
        leaf.stop_gradient = False
    out = values_of(function(*leaves))
    out.backward(to_paddle(out_grad).reshape(out.shape))
    return [leaf.grad.numpy() for leaf in leaves]


def paddle_assign(x, key, value):
    """`x[key] = value` out of place: the way to the index_elementwise_put kernels."""
    out = x.clone()
    out[key] = value
    return out


def without_empty_rows(x, axis):
    """The libraries differ on the gradient of a row that is all NaN, so it gets one number."""
    is_first = np.zeros(x.shape, bool)
    axes = range(x.ndim) if axis is None else np.atleast_1d(axis) % x.ndim
    is_first[tuple(0 if n in axes else slice(None) for n in range(x.ndim))] = True
    x[is_first & np.isnan(x).all(axis, keepdims=True)] = 1
    return x


def sorted_by_value(x_grad, x, axis):
    """Each row of `x_grad`, in an order that does not tell equal elements of `x` apart."""
    axes = np.atleast_1d(range(x.ndim) if axis is None else axis)
    moved = (np.moveaxis(a, axes, range(-len(axes), 0)) for a in (x_grad, x))
    gradients, values = (a.reshape(*a.shape[: -len(axes)], -1) for a in moved)
    return np.take_along_axis(gradients, np.lexsort((gradients, values)), -1)


def assert_same(ours, theirs):
    """Equal in shape, type and value. NaN equals NaN, and -0 equals +0."""
    assert_array_equal(np.asarray(ours), np.asarray(theirs), strict=True)


def assert_close(ours, theirs, scale=0.0):
    """Equal but for a few roundings of each element, or of numbers as large as `scale`."""
    ours, theirs = np.asarray(ours), np.asarray(theirs)
    tolerance = 4 * float(np.finfo(ours.dtype).eps)
    assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance * scale, strict=True)


def assert_all(check, ours, theirs):
    for one, other in zip(ours, theirs, strict=True):
        check(one, other)


def assert_holds(result, expected):
    """`result` holds the numbers in the nested list `expected`."""
    result = np.asarray(result)
    assert_same(result, np.array(expected, result.dtype))


def floats(*values):
    return np.array(values, np.float32)
