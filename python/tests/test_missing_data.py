"""Fill values, masks, counts and masked arrays."""

from math import nan

import kograd
import numpy as np
import pytest

FIELD = [[4, -99, 1, 7], [-99] * 4]


def test_fill_value_mask_and_count(arrays):
    x, mask = arrays.make(FIELD, "h"), arrays.make([False, False, False, True])
    out, index, count = kograd.nanmedian(
        x, 1, return_index=True, fill_value=-99, mask=mask, return_count=True
    )
    arrays.assert_holds(out, [2.5, nan], float)
    arrays.assert_holds(index, [[2, 0], [-1, -1]], "q")
    arrays.assert_holds(count, [2, 0], "q")
    out, count = kograd.nanquantile(x, [0, 1], 1, True, "lower", fill_value=-99, return_count=True)
    arrays.assert_holds(out, [[[1], [-99]], [[7], [-99]]], "h")
    arrays.assert_holds(count, [[3], [0]])


def test_gradients_pass_over_missing_elements(arrays):
    x = arrays.make(FIELD, float)
    arrays.assert_holds(
        kograd.nanmedian_grad(x, [6, 6], 1, fill_value=-99), [[6, 0, 0, 0], [0] * 4]
    )
    _, index, count = kograd.nanquantile(
        x, 0.125, 1, return_index=True, fill_value=-99, return_count=True
    )
    for known in ({}, {"index": index}, {"index": index, "count": count}):
        x_grad = kograd.nanquantile_grad(x, 0.125, [8, 8], 1, fill_value=-99, **known)
        arrays.assert_holds(x_grad, [[2, 0, 6, 0], [0] * 4])


@pytest.mark.parametrize("fill", [-1e34, np.float32(-1e34), np.array([-1e34], "f")])
def test_fill_value_as_a_file_states_it(fill):
    assert kograd.nanmedian(np.array([1, -1e34, nan, 2], "f"), fill_value=fill) == 1.5


def test_nan_as_the_fill_value():
    assert kograd.nanmedian([1, nan, 2], fill_value=nan) == 1.5


def test_masked_arrays_are_honoured():
    x = np.ma.masked_equal(np.array(FIELD, ">i4"), -99)
    assert kograd.nanmedian(x, 1).tolist() == np.ma.median(x, 1).tolist() == [4, None]
    assert kograd.nanquantile(x, [1], 1, mask=x.data == 7).tolist() == [[4, None]]
    assert kograd.nanmedian([[x[0], x[1]]], 2).tolist() == [[4, None]]
    assert kograd.nanmedian(x[1]) is np.ma.masked
    assert kograd.nanmedian_grad(x, 6).tolist() == [[6, 0, 0, 0], [0] * 4]
    assert kograd.median(np.ma.array([1, 2, 9], mask=False)) == 2


def test_no_mask_is_dropped():
    masked, plain = np.ma.array([0, 1], mask=[False, True]), np.array([0, 1])
    for call in [
        lambda: kograd.median(masked),
        lambda: kograd.median([[masked, plain]]),
        lambda: kograd.kron(plain, masked),
        lambda: kograd.index_get(plain, masked),
        lambda: kograd.index_get(plain, masked[1:].reshape(())),
        lambda: kograd.index_put(plain, 0, np.ma.masked),
        lambda: kograd.index_put(plain, 0, 1, out=masked),
    ]:
        with pytest.raises(TypeError, match=r"masked|Masked"):
            call()
