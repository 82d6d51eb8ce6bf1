"""What a user of NumPy types gives what NumPy gives, on every library."""

import kograd
import numpy as np
import pytest

CUBE = np.random.default_rng(3).permutation(24).reshape(2, 3, 4).astype(float)
GRID = CUBE[0]


@pytest.mark.parametrize("name", ["quantile", "nanquantile", "percentile", "nanpercentile"])
@pytest.mark.parametrize("shape", [(), (0,), (2,), (2, 1, 3), (2, 0)])
@pytest.mark.parametrize("keepdims", [False, True])
def test_q_of_any_shape(arrays, name, shape, keepdims):
    q = np.random.default_rng(0).uniform(0, 100 if "percent" in name else 1, shape)
    expected = getattr(np, name.removeprefix("nan"))(CUBE, q.ravel(), 1, keepdims=keepdims)
    expected = expected.reshape(shape + expected.shape[1:])
    for given in q, arrays.make(q):
        out, index = getattr(kograd, name)(
            arrays.make(CUBE), given, 1, return_index=True, keepdims=keepdims
        )
        arrays.assert_holds(out, expected, rtol=1e-14)
        assert index.shape == (*expected.shape, 2)


def test_the_gradient_for_q_of_any_shape(arrays):
    x, q, out_grad = arrays.make([0.0, 8]), [[0, 0.25], [0.5, 1]], [[1, 4], [16, 64]]
    _, index = kograd.quantile(x, q, return_index=True)
    for known in None, index:
        arrays.assert_holds(kograd.quantile_grad(x, q, out_grad, index=known), [12, 73])
    arrays.assert_holds(kograd.quantile_grad(x, [], []), [0, 0])


@pytest.mark.parametrize("k", [[2, -4, 2], (1,), [], range(2), np.array([3, 0])])
def test_a_list_of_k(arrays, k):
    x, ranks = arrays.make(GRID), list(k)
    out, index = kograd.kth_value(x, k, 1, return_index=True)
    arrays.assert_holds(out, np.sort(GRID)[:, ranks].T)
    arrays.assert_holds(index, np.argsort(GRID)[:, ranks].T, "q")
    expected = GRID * (arrays.read(out)[..., None] == GRID).sum(0)
    for known in None, index:
        arrays.assert_holds(kograd.kth_value_grad(x, k, out, 1, index=known), expected)


def test_the_out_of_a_selection(arrays):
    x, out = arrays.make(GRID), arrays.make([0] * 3, "f")
    assert kograd.median(x, 1, out=out) is out
    arrays.assert_holds(out, np.median(GRID, 1), "f")
    arrays.assert_holds(kograd.median(x, out=out[:1]), [np.median(GRID)], "f")
    column = x[:, 0]
    result, count = kograd.nanquantile(x, 1, 1, out=column, return_count=True)
    assert result is column
    arrays.assert_holds(x[:, 0], GRID.max(1))
    arrays.assert_holds(count, [4] * 3)


def test_the_out_of_a_selection_loses_no_mask():
    out = np.zeros(())
    with pytest.raises(TypeError, match="mask"):
        kograd.nanmedian(np.ma.masked_all(2), out=out)
    assert out == 0


@pytest.mark.parametrize("is_planned", [False, True])
@pytest.mark.parametrize("is_transposed", [False, True])
def test_no_axis_flattens(arrays, is_planned, is_transposed):
    x, grid = (a.T if is_transposed else a for a in (arrays.make(GRID), GRID.copy()))
    places = [5, -1, 5]
    index = kograd.ScatterPlan(arrays.make(places), x.shape, None) if is_planned else places
    arrays.assert_holds(kograd.take_along_axis(x, index, None), grid.flat[places])
    hits = np.bincount([5, 11, 5]).reshape(grid.shape)
    arrays.assert_holds(kograd.take_along_axis_grad(x, index, [1, 1, 1], None), hits)
    x_grad, value_grad = kograd.put_along_axis_grad(x, index, [1, 2, 3], x, None)
    arrays.assert_holds(x_grad, grid * (hits == 0))
    arrays.assert_holds(value_grad, grid.flat[places] * [0, 1, 1])
    arrays.assert_holds(kograd.put_along_axis(x, index, 1, None, "sum"), grid + hits)
    assert kograd.put_along_axis(x, index, 1, None, "sum", out=x) is x
    arrays.assert_holds(x, grid + hits)


def test_empty_rows_of_integers(arrays):
    x = arrays.make(np.zeros((2, 0)), "h")
    for out in kograd.median(x, 1), kograd.nanmedian(x, 1), kograd.quantile(x, 0.3, 1):
        arrays.assert_holds(out, [np.nan] * 2, float)
    arrays.assert_holds(kograd.median_grad(x, [1, 1], 1), np.zeros((2, 0)), "h")


@pytest.mark.parametrize("types", ["fd", "bB", "ie", "dF", "?l"])
def test_kron_promotes_as_the_library_does(arrays, types):
    x, y = arrays.make([1, 0], types[0]), arrays.make([3, 4], types[1])
    expected = arrays.read(x * y).dtype
    arrays.assert_holds(kograd.kron(x, y), [3, 4, 0, 0], expected)
    arrays.assert_holds(kograd.kron(y, x), [3, 0, 4, 0], expected)


def test_kron_apply_promotes(arrays):
    factors = [arrays.make([[1, 2]], "l"), arrays.make([[1j]], "D")]
    arrays.assert_holds(kograd.kron_apply(factors, arrays.make([3, 4], "f")), [11j], "D")


@pytest.mark.parametrize("types", ["fd", "dl", "li", "De", "h?"])
def test_a_value_takes_the_type_of_x(arrays, types):
    x, value = arrays.make([5, 6], types[0]), arrays.make([1], types[1])
    arrays.assert_holds(kograd.index_put(x, [1], value), [5, 1], types[0])
    arrays.assert_holds(kograd.put_along_axis(x, [1], value, 0, "sum"), [5, 7], types[0])
    arrays.assert_holds(kograd.index_get_grad(x, [1], value), [0, 1], types[0])


def test_numpy_values_are_narrowed_if_they_fit():
    x = np.zeros(2, "B")
    assert kograd.index_put(x, ..., np.array([255.0, 1])).tolist() == [255, 1]
    with pytest.raises(OverflowError, match="256"):
        kograd.index_put(x, ..., np.array([256, 1]), out=x)
    assert x.tolist() == [0, 0]


def test_what_overlaps_out_is_read_first(arrays):
    x = arrays.make([0, 1, 2, 3])
    arrays.assert_holds(kograd.index_put(x, np.s_[1:], x[:-1], out=x), [0, 0, 1, 2])
    arrays.assert_holds(kograd.put_along_axis(x, x, x, 0, "sum", out=x), [0, 1, 3, 2])
    kograd.index_put(x[:-1], 0, 7, out=x[1:])
    arrays.assert_holds(x, [0, 7, 1, 3])


def assign(x, key, value):
    x[key] = value


# What NumPy does, what kograd does, and arguments after x for which both fail.
ALIKE = {
    "axis": (np.median, kograd.median, [2]),
    "axes": (np.nanmedian, kograd.nanmedian, [(0, -3)]),
    "axis of a take": (np.take_along_axis, kograd.take_along_axis, [np.zeros((3, 4), int), 2]),
    "bool index": (np.take_along_axis, kograd.take_along_axis, [GRID > 3, 1]),
    "float index": (np.take_along_axis, kograd.take_along_axis, [GRID, 1]),
    "rank of an index": (np.take_along_axis, kograd.take_along_axis, [np.array([0]), 1]),
    "extent of an index": (np.take_along_axis, kograd.take_along_axis, [np.zeros((2, 4), int), 1]),
    "the same in a put": (np.put_along_axis, kograd.put_along_axis, [np.zeros((2, 4), int), 1, 1]),
    "mask": (np.ndarray.__getitem__, kograd.index_get, [np.array([True, False])]),
    "too many items": (np.ndarray.__getitem__, kograd.index_get, [(0, 0, 0)]),
    "two ellipses": (np.ndarray.__getitem__, kograd.index_get, [(..., ...)]),
    "float item": (np.ndarray.__getitem__, kograd.index_get, [1.0]),
    "items that differ": (assign, kograd.index_put, [([0, 1], [0, 1, 2]), 1]),
    "value": (assign, kograd.index_put, [0, [1, 2]]),
    "value under a mask": (assign, kograd.index_put, [GRID >= 0, [1, 2]]),
}


@pytest.mark.parametrize("name", ALIKE)
def test_an_error_is_of_numpys_kind(arrays, name):
    theirs, ours, arguments = ALIKE[name]
    with pytest.raises((IndexError, ValueError)) as expected:
        theirs(GRID.copy(), *arguments)
    with pytest.raises(expected.type, match="kograd::"):
        ours(arrays.make(GRID), *arguments)
