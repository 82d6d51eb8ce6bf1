"""Inputs of kinds that other libraries have got wrong, with the right values."""

from math import inf, nan

import kograd
import numpy as np
import pytest


def test_middles_at_the_ends_of_the_range(arrays):
    x = [
        [1.7e308, 1, 1.5e308, 1.75e308],
        [-1e308, 1.6e308, -1.7e308, 1.7e308],
        [5e-324, 1, -1, 5e-324],
        [-1.2e308, -1.6e308, 0, -1.7e308],
    ]
    out = kograd.median(arrays.make(x), 1)
    arrays.assert_holds(out, [1.6e308, 3e307, 5e-324, -1.4e308], rtol=1e-12)


def test_infinite_middles_among_nans(arrays):
    x = [
        [nan, inf, 6, nan],
        [inf, inf, -2, inf],
        [-inf, nan, 8, nan],
        [inf, nan, nan, -inf],
        [nan] * 4,
        [nan, nan, nan, 3],
    ]
    arrays.assert_holds(
        kograd.nanmedian(arrays.make(x, "f"), -1), [inf, inf, -inf, nan, nan, 3], "f"
    )


def test_a_nan_at_any_place_spoils_its_row_alone(arrays):
    x = [[nan, 8, 2, 6, 4], [7, 1, nan, 3, 9], [5, -1, 0, 2, nan], [inf, 4, -inf, 10, 6]]
    arrays.assert_holds(kograd.median(arrays.make(x), 1), [nan, nan, nan, 6])


@pytest.mark.parametrize("select", [kograd.median, kograd.nanmedian])
def test_selecting_does_not_reorder_the_input(arrays, select):
    values = [-1.5, 6, -4.5, 3, 10.5, 0, 7.5, -3, 4.5, -6, 1.5, 9]
    x = arrays.make(values)
    arrays.assert_holds(select(x), 2.25)
    arrays.assert_holds(x, values)


@pytest.mark.parametrize(("axes", "keepdim"), [((0, 2), False), ((-1, 1), True)])
def test_axes_that_are_apart_or_out_of_order(arrays, axes, keepdim):
    x = np.asfortranarray(np.arange(36.0).reshape(3, 2, 2, 3) * 11 % 37)
    x[1, 0, 1, 2] = nan
    out = kograd.nanmedian(arrays.make(x), axes, keepdim)
    arrays.assert_holds(out, np.nanmedian(x, axes, keepdims=keepdim))


def test_int64_that_no_double_holds(arrays):
    x = [[2**60 + 7, 2**60 + 1, 2**60 + 5, 2**60 + 3], [-(2**63), 2**63 - 1, 1 - 2**63, 0]]
    arrays.assert_holds(kograd.median(arrays.make(x), 1, mode="min"), [2**60 + 3, 1 - 2**63], "q")


def test_gradients_of_tied_middles(arrays):
    x_grad = kograd.median_grad(arrays.make([[4.0, 9, 4], [1, 4, 7]]), 6, mode="min")
    arrays.assert_holds(x_grad, [[2, 0, 2], [0, 2, 0]])
    x = arrays.make([[nan, 7, 1, nan, 4, 9], [6, nan, 2, 6, 8, 0], [nan, nan, 5, nan, nan, nan]])
    expected = [[0, 1, 0, 0, 1, 0], [2.5, 0, 0, 2.5, 0, 0], [0, 0, -3, 0, 0, 0]]
    arrays.assert_holds(kograd.nanmedian_grad(x, [2, 5, -3], 1), expected)


# Along the last axis: reduce, include_self, x, index, value, out_grad; x_grad, value_grad.
PUT_GRADIENTS = {
    "zero factors": (
        "mul",
        True,
        [3, 0, 5, 0, 0],
        [0, 1, 0, 2, 2, 1, 3],
        [0, 4, 2, 0, 0, -3, 0],
        [1, 2, 3, 4, 5],
        [0, -24, 0, 0, 5],
        [6, 0, 0, 0, 0, 0, 0],
    ),
    "a product that underflows or overflows": (
        "mul",
        True,
        [2, 0.5],
        [0, 1, 0, 1],
        [1e-200, 1e200, 3e-200, 4e200],
        [1, 1],
        [0, inf],
        [6e-200, 2e200, 2e-200, 5e199],
    ),
    "x ties for the greatest": (
        "amax",
        True,
        [5, 1, 9],
        [0, 0, 1, 1],
        [5, 5, 4, 4],
        [6, 8, 1],
        [2, 0, 1],
        [2, 2, 4, 4],
    ),
    "an excluded x equals the greatest": (
        "amax",
        False,
        [4, 7, 9, -inf],
        [0, 0, 1, 1, 2],
        [4, 1, 7, 7, 2],
        [6, 12, 5, 3],
        [0, 0, 0, 3],
        [6, 0, 6, 6, 5],
    ),
    "a mean without x": (
        "mean",
        False,
        [5, 6, 7, 8],
        [1, 2, -3, -2],
        [5, 0, 3, -2],
        [2, 4, -6, 8],
        [2, 0, 0, 8],
        [2, -3, 2, -3],
    ),
    "only the last of duplicates": (
        "assign",
        True,
        [1, 2, 3, 4],
        [2, 0, 2, -2, 0],
        [9, 8, 7, 6, 5],
        [3, 5, 7, 11],
        [0, 5, 0, 11],
        [0, 0, 0, 7, 3],
    ),
}


@pytest.mark.parametrize("name", PUT_GRADIENTS)
def test_gradients_of_a_put(arrays, name):
    reduce, include_self, x, index, value, out_grad, *expected = PUT_GRADIENTS[name]
    x = arrays.make(x, float)
    gradients = kograd.put_along_axis_grad(x, index, value, out_grad, -1, reduce, include_self)
    for got, wanted in zip(gradients, expected, strict=True):
        arrays.assert_holds(got, wanted, rtol=1e-12)


def test_wide_sum_that_leaves_out_x(arrays):
    random = np.random.default_rng(1)
    x, value = random.integers(1, 10, (2, 3, 350)).astype("f")
    index, expected = random.integers(0, 3, (3, 350)), x.copy()
    expected[index, np.arange(350)] = 0
    np.add.at(expected, (index, np.arange(350)), value)
    out = kograd.put_along_axis(*map(arrays.make, (x, index, value)), 0, "add", False)
    arrays.assert_holds(out, expected)


def test_greatest_of_nans_and_infinities(arrays):
    x, value = arrays.make([1, 1, nan, -inf, 2], "f"), [nan, 5, 5, nan, inf, -inf, inf]
    out = kograd.put_along_axis(x, [0, 0, 1, 1, 2, 3, 4], value, 0, "amax")
    arrays.assert_holds(out, [nan, nan, nan, -inf, inf])


def test_put_of_rank_0(arrays):
    arrays.assert_holds(kograd.put_along_axis(*map(arrays.make, (2.5, 0, 4.0)), 0, "add"), 6.5)


def test_last_in_logical_order_wins_whatever_the_memory():
    x = np.asfortranarray(np.arange(1.0, 7).reshape(3, 2))
    index = np.flip(np.array([[2, -2], [-3, 1], [0, 2], [0, 1]]))
    value = np.flip(np.arange(17.0, 9, -1).reshape(4, 2))
    assert kograd.put_along_axis(x, index, value, 0).tolist() == [[1, 15], [16, 4], [12, 17]]


def test_either_side_of_a_take_stretches(arrays):
    x, index = arrays.make([[1.0, 2, 3, 4]]), [[3, 0], [3, -1], [1, 0]]
    x_grad = kograd.take_along_axis_grad(x, index, [[1, 2], [4, 8], [16, 32]], 1)
    arrays.assert_holds(x_grad, [[34, 16, 0, 13]])
    x, index = np.arange(12, dtype="i").reshape(2, 3, 2), np.array([[[2], [-3], [-1], [1]]], "i")
    out = kograd.take_along_axis(arrays.make(x), arrays.make(index), 1)
    arrays.assert_holds(out, x[:, [2, 0, 2, 1]], "i")


def test_value_that_is_x_itself(arrays):
    x = arrays.make([10.0, 20, 30, 40, 50])
    arrays.assert_holds(kograd.index_put(x, [1, 2, 3, 4, 0], x), [50, 10, 20, 30, 40])


def test_negative_indices_meet_their_twins(arrays):
    x = arrays.make([100.0, 200, 300, 400])
    out = kograd.index_put(x, [-1, 3, -4, 0, -1, 1], [1, 2, 4, 8, 16, 32], accumulate=True)
    arrays.assert_holds(out, [112, 232, 300, 419])


def test_gradient_of_a_value_of_rank_0(arrays):
    out_grad = arrays.make([[1.0, 2, 4], [8, 16, 32]])
    gradients = kograd.index_put_grad(
        out_grad, np.s_[:, [2, 0, 2]], arrays.make(0.5), out_grad, True
    )
    arrays.assert_holds(gradients[0], arrays.read(out_grad))
    arrays.assert_holds(gradients[1], 81)


def test_ellipsis_that_covers_nothing_still_separates(arrays):
    x = arrays.make(np.arange(1.0, 25).reshape(2, 3, 4))
    out = kograd.index_get(x, np.s_[:, [2, 0, 1], ..., [3, 3, 0]])
    arrays.assert_holds(out, [[12, 24], [4, 16], [5, 17]])


def test_masks_beside_other_items(arrays):
    x, mask = np.arange(12.0).reshape(2, 3, 2), np.asfortranarray([[0, 1, 1], [1, 0, 0]], bool)
    out = kograd.index_put(arrays.make(x), (arrays.make(mask), -1), [-10, -20, -30])
    arrays.assert_holds(out[..., 1], [[1, -10, -20], [-30, 9, 11]])
    key = None, arrays.make([[True, False], [True, True]]), slice(None, None, -2)
    x_grad = kograd.index_get_grad(
        arrays.make(np.zeros((2, 2, 4))), key, [[[5, 6], [7, 8], [9, 10]]]
    )
    arrays.assert_holds(x_grad, [[[0, 6, 0, 5], [0] * 4], [[0, 8, 0, 7], [0, 10, 0, 9]]])


def test_near_misses_are_refused(arrays):
    x = arrays.make(np.zeros((3, 2)))
    with pytest.raises(ValueError, match="index has shape"):
        kograd.put_along_axis(x, [[0, 1, 2, 0, 1]], 1, 0)
    with pytest.raises(IndexError):
        kograd.take_along_axis(x, [[1], [2], [0]], 1)
    with pytest.raises(IndexError):
        kograd.index_put(x, ([1, 2], [0, -3]), 7, accumulate=True)
    with pytest.raises(ValueError, match="mask"):
        kograd.index_get(x, arrays.make(np.zeros((2, 3), bool)))


def test_kron_of_column_major_and_empty_operands(arrays):
    x, y = np.array([[1.0, -2], [3, 5]]), np.asfortranarray([[7.0, 8, 9], [10, 11, 12]])
    arrays.assert_holds(kograd.kron(arrays.make(x), arrays.make(y)), np.kron(x, y))
    out = kograd.kron(arrays.make(np.ones((3, 2), int)), arrays.make(np.ones((2, 0), int)))
    arrays.assert_holds(out, np.zeros((6, 0)), int)
    shapes = (0, 2), (2, 1, 3), (2, 0, 6)
    gradients = kograd.kron_grad(*[arrays.make(np.ones(shape)) for shape in shapes])
    for got, shape in zip(gradients, shapes[:2], strict=True):
        arrays.assert_holds(got, np.zeros(shape))


def test_kron_grad_conjugates(arrays):
    x, y = arrays.make([[1 + 2j, -3j]]), arrays.make([[2 - 1j], [4 + 3j]])
    x_grad, y_grad = kograd.kron_grad(x, y, [[1 + 1j, 2], [-1j, 3 - 2j]])
    arrays.assert_holds(x_grad, [[-2 - 1j, 10 - 15j]])
    arrays.assert_holds(y_grad, [[3 + 5j], [4 + 8j]])
