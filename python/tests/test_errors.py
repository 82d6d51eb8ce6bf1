"""Wrong types, shapes, options, devices and indices raise the documented error."""

import kograd
import numpy as np
import pytest

# Each takes a (2, 3) array of float32, and the function that makes arrays of its kind.
MISTAKES = [
    (TypeError, "complex", lambda x, make: kograd.median(make([1j]))),
    (TypeError, "bool", lambda x, make: kograd.kron(make([True]), make([True]))),
    (TypeError, "uint32", lambda x, make: kograd.index_get(make([1], "I"), 0)),
    (TypeError, "complex128", lambda x, make: kograd.index_put(x, 0, make(1j))),
    (TypeError, "float64", lambda x, make: kograd.index_put(x, 0, 1, out=make(np.ones((2, 3))))),
    (TypeError, "out_grad.*int64", lambda x, make: kograd.median_grad(make([1, 2]), make(0.5))),
    (TypeError, "out .*int64", lambda x, make: kograd.median(x / 2, out=make(0))),
    (ValueError, "out has shape", lambda x, make: kograd.median(x, 1, out=x[0])),
    (ValueError, "out has shape", lambda x, make: kograd.put_along_axis(x, [0], 1, None, out=x.T)),
    (TypeError, "out=", lambda x, make: kograd.median(x, 1, x[0, :2])),
    (TypeError, "dim stands for axis", lambda x, make: kograd.median(x, 0, dim=1)),
    (TypeError, "dim stands for axis", lambda x, make: kograd.take_along_axis(x, [[0]], 0, dim=1)),
    (TypeError, "keepdims", lambda x, make: kograd.median(x, 0, True, keepdims=False)),
    (ValueError, r"\[0, 100\]", lambda x, make: kograd.percentile(x, [50, 101])),
    (ValueError, r"\[0, 100\]", lambda x, make: kograd.nanpercentile(x, np.nan)),
    (ValueError, "k is", lambda x, make: kograd.kth_value(x, [0, 3], 1)),
    (ValueError, "out_grad", lambda x, make: kograd.kth_value_grad(x, [0, 1], [1, 1, 1])),
    (ValueError, "out_grad", lambda x, make: kograd.quantile_grad(x, [[0, 1]], [1, 1])),
    (ValueError, "empty", lambda x, make: kograd.median(make([[]], int), 1, mode="min")),
    (ValueError, "ties", lambda x, make: kograd.median(x, ties="first")),
    (TypeError, "complex", lambda x, make: kograd.index_put(x, 0, 1j)),
    (TypeError, "whole", lambda x, make: kograd.index_put(make([1]), 0, 2.5)),
    (TypeError, "whole", lambda x, make: kograd.index_put(make([1]), [0], [np.nan])),
    (TypeError, "value", lambda x, make: kograd.index_put(x, 0, "1")),
    (TypeError, "value", lambda x, make: kograd.index_put(x, 0, None)),
    (TypeError, "index", lambda x, make: kograd.take_along_axis(x, x, 0)),
    (TypeError, "index", lambda x, make: kograd.take_along_axis(x, [[True]], 0)),
    (TypeError, "key", lambda x, make: kograd.index_get(x, 1.0)),
    (TypeError, "integer", lambda x, make: kograd.index_get(x, slice(0.5))),
    (TypeError, "axis", lambda x, make: kograd.median(x, 1.0)),
    (TypeError, "mask", lambda x, make: kograd.nanmedian(x, mask=[0, 1, 0])),
    (TypeError, "out", lambda x, make: kograd.index_put(x, 0, 1, out=[0])),
    (TypeError, "fill_value", lambda x, make: kograd.nanmedian(x, fill_value="0")),
    (TypeError, "fill_value", lambda x, make: kograd.nanmedian(x, fill_value=make([1, 2]))),
    (ValueError, "fill_value", lambda x, make: kograd.nanmedian(x, fill_value=10**400)),
    (OverflowError, "300", lambda x, make: kograd.index_put(make([1], "B"), 0, 300)),
    (ValueError, "-1", lambda x, make: kograd.index_put(make([1], "B"), [0], [-1])),
    (ValueError, "range", lambda x, make: kograd.index_put(make([1]), 0, 2**63)),
    (ValueError, "range", lambda x, make: kograd.index_put(make([1]), 0, -(10**30))),
    (OverflowError, "float32", lambda x, make: kograd.index_put(x, 0, -1e39)),
    (OverflowError, "65520", lambda x, make: kograd.index_put(make([1], "e"), 0, 65520)),
    (OverflowError, "range", lambda x, make: kograd.index_put(x, 0, [np.inf, np.nan, 1e39])),
    (OverflowError, "complex64", lambda x, make: kograd.index_put(make([1], "F"), 0, 1e39j)),
    (ValueError, "axis 2", lambda x, make: kograd.median(x, 2)),
    (ValueError, "axis .* out of range", lambda x, make: kograd.take_along_axis(x, [[0]], 2**64)),
    (ValueError, "repeated", lambda x, make: kograd.median(x, (0, -2))),
    (ValueError, "empty", lambda x, make: kograd.median(x, [])),
    (ValueError, "axes", lambda x, make: kograd.median(make(np.ones((1,) * 10)))),
    (ValueError, "avg, min", lambda x, make: kograd.median(x, mode="max")),
    (ValueError, "reduce", lambda x, make: kograd.put_along_axis(x, [[0]], 1, 0, "total")),
    (ValueError, "out_grad", lambda x, make: kograd.median_grad(x, [1, 1], 1, keepdim=True)),
    (ValueError, "shape", lambda x, make: kograd.index_put_grad(x, 0, 1, x[0])),
    (ValueError, "shape", lambda x, make: kograd.kron_grad(x, x, x)),
    (ValueError, "step", lambda x, make: kograd.index_get(x, np.s_[::0])),
    (ValueError, "mask", lambda x, make: kograd.nanmedian(x, mask=[True, False])),
    (ValueError, "fill", lambda x, make: kograd.nanmedian(make([1], "b"), fill_value=128)),
    (IndexError, "3", lambda x, make: kograd.take_along_axis(x, make([[0], [3]]), 1)),
    (IndexError, "range", lambda x, make: kograd.index_get(x, 10**30)),
    (IndexError, "range", lambda x, make: kograd.index_get(x, [10**30])),
    (IndexError, "range", lambda x, make: kograd.index_get(x, np.array([2**64 - 1], "L"))),
    (IndexError, "9", lambda x, make: kograd.median_grad(x, 1, index=[0, 9])),
    (ValueError, r"\[0, 1\]", lambda x, make: kograd.quantile(x, [0.5, 50])),
    (ValueError, "axes", lambda x, make: kograd.quantile(make(np.ones((1,) * 9)), [1], 0, True)),
    (TypeError, "q holds", lambda x, make: kograd.quantile(x, "0.5")),
    (ValueError, "k is", lambda x, make: kograd.kth_value(x, 3, 1)),
    (IndexError, "3", lambda x, make: kograd.ScatterPlan(make([3]), (3,), 0)),
    (ValueError, "negative", lambda x, make: kograd.ScatterPlan(make([0]), (-1,), 0)),
    (ValueError, "target_count is -1", lambda x, make: kograd.ScatterPlan(make([0]), -1)),
    (ValueError, "one axis", lambda x, make: kograd.ScatterPlan(make(0), 1)),
    (TypeError, "x_shape and axis", lambda x, make: kograd.ScatterPlan(make([0]), (1,))),
    (TypeError, "x_shape and axis", lambda x, make: kograd.ScatterPlan([0], 1, target_count=1)),
    (TypeError, "x_shape and axis", lambda x, make: kograd.ScatterPlan([0], 1, 0)),
    (
        ValueError,
        "5 targets",
        lambda x, make: kograd.index_get(x, kograd.ScatterPlan(make([0]), 5)),
    ),
    (
        ValueError,
        "key with a plan",
        lambda x, make: kograd.index_put(x, (kograd.ScatterPlan(make([0]), 2), [0]), 1),
    ),
    (
        ValueError,
        "plan",
        lambda x, make: kograd.take_along_axis(x, kograd.ScatterPlan(make([[0]]), (2, 4), 1), 1),
    ),
    (ValueError, "x has shape .* need vectors", lambda x, make: kograd.kron_apply([x, x], x)),
    (ValueError, "x has shape .* 1 or 2 axes", lambda x, make: kograd.kron_apply([x], x[None])),
    (ValueError, "x has shape .* axis 2", lambda x, make: kograd.kron_apply([x], x, 2)),
    (ValueError, "factor", lambda x, make: kograd.kron_apply([], x)),
    (ValueError, "factor", lambda x, make: kograd.kron_apply([x[0]], x)),
    (ValueError, "transpose", lambda x, make: kograd.kron_apply([x], x, transpose=[True] * 2)),
    (TypeError, "bools", lambda x, make: kograd.kron_apply([x], x[0], transpose="N")),
    (TypeError, "int64", lambda x, make: kograd.kron_apply([make([[1]])], make([1]))),
]


@pytest.mark.parametrize(("error", "cause", "call"), MISTAKES)
def test_mistake(arrays, error, cause, call):
    x = arrays.make(np.ones((2, 3)), "f")
    with pytest.raises(error, match=cause):
        call(x, arrays.make)
    arrays.assert_holds(kograd.median(x, 0), [1, 1, 1])


@pytest.mark.parametrize(
    "x",
    [
        None,
        "12",
        ["1"],
        {1: 2},
        np.zeros(1, "M8[s]"),
        np.zeros(1, "g"),
        np.zeros(1, "i,i"),
        [10**30],
    ],
)
def test_what_holds_no_numbers_that_kograd_takes(x):
    with pytest.raises(TypeError, match="kograd::median: x has the element type"):
        kograd.median(x)


def test_bad_index_leaves_an_array_as_it_was(arrays):
    x = arrays.make([1.0, 2])
    with pytest.raises(IndexError):
        kograd.put_along_axis(x, [0, 2], 9, 0, out=x)
    arrays.assert_holds(x, [1, 2])


def test_an_out_that_overlaps_itself():
    x = np.lib.stride_tricks.as_strided(np.zeros(1), (2,), (0,))
    with pytest.raises(ValueError, match=r"overlap|share"):
        kograd.index_put(np.ones(2), 0, x[1, ...], out=x)
    assert x.tolist() == [0, 0]


def test_read_only_out():
    x = np.frombuffer(bytes(16))
    with pytest.raises(ValueError, match="read-only"):
        kograd.index_put(x, 0, 1, out=x)
