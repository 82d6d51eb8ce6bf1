"""Where the scatters and gathers differ. Each test is a row of docs/migrating.md."""

import kograd
import numpy as np
import paddle
import pytest
import torch
from numpy import inf, nan

from .peers import (
    assert_all,
    assert_holds,
    floats,
    paddle_assign,
    paddle_gradients,
    to_paddle,
    to_torch,
    torch_gradients,
)


class Put:
    """One put along the last axis, without broadcasting, by each library."""

    def __init__(self, x, index, value, reduce="assign", include_self=True, dtype="float32"):
        self.x, self.value = np.array(x, dtype), np.array(value, dtype)
        self.index, self.reduce, self.include_self = np.array(index), reduce, include_self
        self.options = (-1, reduce, include_self)

    def in_torch(self, x, value):
        if self.reduce == "assign":
            return x.scatter(-1, to_torch(self.index), value)
        name = {"add": "sum", "mul": "prod"}.get(self.reduce, self.reduce)
        index = to_torch(self.index)
        return x.scatter_reduce(-1, index, value, name, include_self=self.include_self)

    def in_paddle(self, x, value):
        return paddle.put_along_axis(x, to_paddle(self.index), value, *self.options, False)

    def assert_outputs(self, ours, of_torch, of_paddle):
        x, value = self.x, self.value
        out = kograd.put_along_axis(x, self.index, value, *self.options, broadcast=False)
        assert_holds(out, ours)
        assert_holds(self.in_torch(to_torch(x), to_torch(value)), of_torch)
        assert_holds(self.in_paddle(to_paddle(x), to_paddle(value)).numpy(), of_paddle)

    def assert_value_grads(self, out_grad, ours, of_torch, of_paddle):
        """Of PyTorch, None stands for an error."""
        operands, out_grad = [self.x, self.value], np.array(out_grad, self.x.dtype)
        arguments = (self.x, self.index, self.value, out_grad, *self.options)
        assert_holds(kograd.put_along_axis_grad(*arguments, broadcast=False)[1], ours)
        assert_holds(paddle_gradients(self.in_paddle, operands, out_grad)[1], of_paddle)
        if of_torch is None:
            with pytest.raises(RuntimeError):
                torch_gradients(self.in_torch, operands, out_grad)
        else:
            assert_holds(torch_gradients(self.in_torch, operands, out_grad)[1], of_torch)


@pytest.mark.filterwarnings("ignore:indexing with dtype torch.uint8")
def test_uint8_as_a_key():
    x, key = floats(4, 6, 9), np.array([1, 0, 1], np.uint8)
    assert_holds(kograd.index_get(to_torch(x), to_torch(key)), [6, 4, 6])
    assert_holds(x[key], [6, 4, 6])
    assert_holds(to_torch(x)[to_torch(key)], [4, 9])
    with pytest.raises(ValueError, match="uint8"):
        to_paddle(x)[to_paddle(key)]


def test_negative_index_along_an_axis():
    # PaddlePaddle's gradient reads before the row, which here is still inside out_grad.
    put = Put(np.zeros((2, 3)), [[0], [-1]], [[9], [9]], "add")
    put.assert_value_grads([[1, 2, 3], [4, 5, 6]], [[1], [6]], None, [[1], [3]])


def test_index_of_extent_one_off_the_axis():
    x, index = floats([1, 2], [3, 4]), np.array([[1]])
    assert_holds(kograd.take_along_axis(x, index, 1), [[2], [4]])
    assert_holds(np.take_along_axis(x, index, 1), [[2], [4]])
    assert_holds(kograd.take_along_axis(x, index, 1, broadcast=False), [[2]])
    assert_holds(to_torch(x).gather(1, to_torch(index)), [[2]])


def test_stretching_an_index_that_is_longer_than_x():
    x, index = floats([1, 2], [3, 4]), np.array([[1, 1, 1]])
    assert_holds(kograd.put_along_axis(x, index, 9, 1), [[1, 9], [3, 9]])
    out = paddle.put_along_axis(to_paddle(x), to_paddle(index), 9.0, 1)
    assert_holds(out.numpy(), [[1, 9], [3, 4]])


def test_value_larger_than_the_index():
    Put([1, 2, 3], [1], [8, 9]).assert_value_grads([4, 5, 6], [5, 0], None, [5])
    with pytest.raises(ValueError, match="shape"):
        np.put_along_axis(floats(1, 2, 3), np.array([1]), floats(8, 9), 0)


def test_duplicates_along_an_axis():
    put = Put([1, 2, 3], [0, 2, 0], [10, 20, 30])
    put.assert_outputs([30, 2, 20], [30, 2, 20], [30, 2, 20])
    put.assert_value_grads([1, 2, 4], [0, 4, 1], [1, 4, 1], [0, 4, 1])


def test_duplicates_in_a_subscript():
    x, index, value, g = floats(1, 2, 3), np.array([0, 2, 0]), floats(10, 20, 30), floats(1, 2, 4)
    assert_holds(kograd.index_put_grad(x, (index,), value, g)[1], [0, 4, 1])
    for gradients, put, expected in [
        (torch_gradients, lambda x, v: x.index_put((to_torch(index),), v), [1, 4, 1]),
        (paddle_gradients, lambda x, v: x.index_put((to_paddle(index),), v), [1, 4, 1]),
        (paddle_gradients, lambda x, v: paddle_assign(x, to_paddle(index), v), [1, 4, 0]),
    ]:
        assert_holds(gradients(put, [x, value], g)[1], expected)


def test_gradient_of_a_product():
    Put([3], [0], [0], "mul").assert_value_grads([1], [3], [3], [nan])
    Put([3], [0], [inf], "mul").assert_value_grads([1], [3], [nan], [nan])
    Put([1e-30], [0], [1e-30], "mul").assert_value_grads([1], [1e-30], [0], [0])


def test_excluded_element_that_ties():
    Put([5], [0, 0], [5, 5], "amax", include_self=False).assert_value_grads(
        [6], [3, 3], [2, 2], [2, 2]
    )


def test_nan_among_the_values_of_an_extreme():
    put = Put([1], [0, 0], [nan, 0], "amax")
    put.assert_outputs([nan], [nan], [1])
    put.assert_value_grads([6], [6, 0], [nan, nan], [0, 0])


def test_infinite_gradient_of_an_extreme():
    Put([1], [0, 0], [2, 0], "amax").assert_value_grads([inf], [inf, 0], [inf, nan], [inf, 0])


def test_mean_of_narrow_integers():
    Put([200], [0], [100], "mean", dtype="uint8").assert_outputs([150], [22], [22])


def test_integer_gradients():
    Put([1], [0], [2], "mean", dtype="int64").assert_value_grads([-7], [-3], None, [-3])


def test_integer_beside_an_index_array():
    x, index = np.zeros((2, 3, 4), np.float32), np.zeros(5, int)
    assert kograd.index_get(x, np.s_[0, :, index]).shape == x[0, :, index].shape == (5, 3)
    assert to_torch(x)[0, :, to_torch(index)].shape == (3, 5)
    assert to_paddle(x)[0, :, to_paddle(index)].shape == [3, 5]


def test_negative_step():
    x = floats(1, 2, 3)
    results = (kograd.index_get(x, np.s_[::-1,]), x[::-1], to_paddle(x)[::-1].numpy())
    assert_all(assert_holds, results, [[3, 2, 1]] * 3)
    with pytest.raises(ValueError, match="step"):
        to_torch(x)[::-1]


def test_subscript_out_of_range():
    # PaddlePaddle reads past the row, which here is still inside x.
    x, key = floats([1, 2, 3], [4, 5, 6]), (np.array([0]), np.array([3]))
    with pytest.raises(IndexError):
        kograd.index_get(x, key)
    with pytest.raises(IndexError):
        to_torch(x)[tuple(map(torch.from_numpy, key))]
    assert to_paddle(x)[tuple(map(to_paddle, key))].item() == 4


def test_gradient_of_one_value_under_a_mask():
    x, mask, value, g = floats(1, 2, 3), np.array([True, False, True]), floats(9), floats(1, 2, 4)
    assert_holds(kograd.index_put_grad(x, (mask,), value, g)[1], [5])
    theirs = paddle_gradients(lambda x, v: paddle_assign(x, to_paddle(mask), v), [x, value], g)
    assert_holds(theirs[1], [0])


def test_number_under_a_mask_after_a_slice():
    x, mask = floats([1, 2], [3, 4]), np.array([True, False])
    assert_holds(kograd.index_put(x, np.s_[:, mask], 9), [[9, 2], [9, 4]])
    out = paddle_assign(to_paddle(x), np.s_[:, to_paddle(mask)], 9.0)
    assert_holds(out.numpy(), [[9, 9], [3, 4]])


def test_mask_of_two_axes_beside_an_index_array():
    x, index, mask = np.ones((2, 2, 3), np.float32), np.array([0]), np.arange(6).reshape(2, 3) == 0
    assert kograd.index_get(x, (index, mask)).shape == x[index, mask].shape == (1,)
    assert to_paddle(x)[to_paddle(index), to_paddle(mask)].shape == [1, 3]


def test_step_past_the_end_beside_an_index_array():
    x, index = np.arange(6, dtype=np.float32).reshape(3, 1, 2), np.zeros((2, 1), int)
    expected = x[:, index, 1::3]
    assert_holds(kograd.index_get(x, np.s_[:, index, 1::3]), expected)
    assert not np.array_equal(to_paddle(x)[:, to_paddle(index), 1::3].numpy(), expected)


def test_gradient_of_a_row_that_fills_all_of_x():
    x, key, value = np.ones((3, 4), np.float32), np.s_[:, :], np.ones((1, 4), np.float32)
    assert_holds(kograd.index_put_grad(x, key, value, x)[1], [[3, 3, 3, 3]])
    with pytest.raises(ValueError, match="dimension"):
        paddle_gradients(lambda x, v: paddle_assign(x, key, v), [x, value], x)


def test_gradient_of_a_float64_value_by_subscript():
    x, index, value, g = np.ones(8), np.array([1, 2]), np.ones(2), np.arange(8.0)
    assert_holds(kograd.index_put_grad(x, (index,), value, g)[1], [1, 2])
    theirs = paddle_gradients(lambda x, v: paddle_assign(x, to_paddle(index), v), [x, value], g)
    assert not np.array_equal(theirs[1], [1, 2])
