"""The masks and units of other packages' arrays, for which small classes stand in."""

from collections import deque
from dataclasses import dataclass

import kograd
import kograd.torch
import numpy as np
import pytest
import torch


class OwnMask(np.ndarray):
    """Like astropy's Masked: an ndarray with a mask, but no MaskedArray."""

    def __new__(cls, masked):
        array = masked.data.view(cls)
        array._mask = masked.mask
        return array


class Column(np.ma.MaskedArray):
    """Like astropy's MaskedColumn, whose `data` keeps the mask."""

    @property
    def data(self):
        return self.view(np.ma.MaskedArray)


class Variable:
    """Like netCDF4's: it converts to a masked array, and its other attributes mislead."""

    mask, units = True, "degC"

    def __init__(self, masked):
        self.masked = masked

    def __array__(self, dtype=None, copy=None):
        return self.masked

    def __deepcopy__(self, memo):
        raise NotImplementedError


class Lazy:
    """Like Dask's array, whose conversion drops the mask of its result."""

    def __init__(self, result):
        self.result = result

    def __dask_graph__(self):
        return {}

    def compute(self):
        return self.result

    def __array__(self, dtype=None, copy=None):
        return np.asarray(self.result)


class Wrapper:
    """Like xarray's DataArray, which converts to the bare numbers of its `data`."""

    def __init__(self, data):
        self._data = data

    @property
    def data(self):
        return self._data

    def __array__(self, dtype=None, copy=None):
        return np.asarray(self._data)


@dataclass
class Unit:
    name: str

    def __str__(self):
        return self.name


class Quantity(np.ndarray):
    """Like astropy's."""

    def __new__(cls, values, unit):
        array = np.array(values).view(cls)
        array.unit = Unit(unit)
        return array

    def __setitem__(self, key, value):
        raise AssertionError("bare numbers were assigned to a quantity")


def scalars(masked):
    return [Variable(masked[(place, ...)]) for place in range(len(masked))]


CARRIERS = [np.ma.array, OwnMask, Column, Variable, Lazy, Wrapper]
LISTS = [scalars, lambda masked: deque(scalars(masked))]


@pytest.mark.parametrize("carrier", CARRIERS + LISTS)
def test_the_nan_functions_honour_the_mask(carrier):
    x = carrier(np.ma.masked_greater([5.0, 900, 800, 7, 700], 100))
    assert kograd.nanmedian(x) == 6
    assert kograd.nanmedian(x, mask=[True] + [False] * 4) == 7
    assert kograd.nanmedian(x, mask=[True, False, False, True, False]) is np.ma.masked
    assert kograd.nanquantile(x, [0.25, 1]).tolist() == [5.5, 7]
    assert kograd.nanmedian_grad(x, 2).tolist() == [1, 0, 0, 1, 0]
    assert kograd.nanquantile_grad(x, 0.25, 4).tolist() == [3, 0, 0, 1, 0]


@pytest.mark.parametrize("carrier", CARRIERS)
def test_lists_of_masked_frames(carrier):
    frame = carrier(np.ma.array([1, 90, 90], mask=[0, 1, 1]))
    assert kograd.nanmedian([frame, [3, 4, np.ma.masked]], 0).tolist() == [2, 4, None]
    assert kograd.nanmedian(([frame], [np.array([3, 4, 5])]), 0).tolist() == [[2, 4, 5]]


X, INDEX, ONES = np.array([1.0, 2]), np.array([1, 0]), np.ones((2, 2))

# What may have neither a masked element nor a unit, and the call that takes it.
BARE = {
    "q": ([0.5, 1], lambda a: kograd.quantile(X, a)),
    "mask": ([False, True], lambda a: kograd.nanmedian(X, mask=a)),
    "fill_value": ([1.0], lambda a: kograd.nanmedian(X, fill_value=a)),
    "out_grad": ([1.0], lambda a: kograd.median_grad(X, a, keepdim=True)),
    "positions": ([0, 1], lambda a: kograd.median_grad(X, 1, index=a)),
    "count": ([2], lambda a: kograd.nanquantile_grad(X, 0.5, [1], 0, True, count=a)),
    "index": ([1, 0], lambda a: kograd.take_along_axis(X, a, 0)),
    "index of a tensor": ([1, 0], lambda a: kograd.take_along_axis(torch.ones(2), a, 0)),
    "plan": ([1, 0], lambda a: kograd.take_along_axis(X, kograd.ScatterPlan(a, (2,), 0), 0)),
    "key": ([1, 0], lambda a: kograd.index_get(ONES, (0, a))),
    "value": ([3.0, 4], lambda a: kograd.put_along_axis(X, INDEX, a, 0)),
    "listed value": ([3.0, 4], lambda a: kograd.index_put(ONES, [0], [a])),
    "value of a tensor": ([3.0, 4], lambda a: kograd.index_put(torch.ones(1, 2), [0], [a])),
    "x of a product": ([3.0, 4], lambda a: kograd.put_along_axis(a, INDEX, a, 0, "mul")),
    "gradient of a put": ([3.0, 4], lambda a: kograd.index_put_grad(X, INDEX, X, a)[1]),
    "gradient of a take": ([3.0, 4], lambda a: kograd.take_along_axis_grad(X, INDEX, a, 0)),
    "kron x": ([3.0, 4], lambda a: kograd.kron(a, X)),
    "kron y": ([3.0, 4], lambda a: kograd.kron(X, a)),
    "kron beside a list": ([3.0, 4], lambda a: kograd.kron([2], a)),
    "kron_grad": ([3.0, 4], lambda a: kograd.kron_grad(X, [1.0], a)[0]),
    "factor": ([[3.0, 4]], lambda a: kograd.kron_apply([a], X)),
    "vector": ([3.0, 4], lambda a: kograd.kron_apply([ONES], a)),
    "vector beside a list": ([3.0, 4], lambda a: kograd.kron_apply([[[1, 2]]], a)),
}
# These may have a unit.
UNMASKED = {
    "median": ([3.0, 4], kograd.median),
    "quantile": ([3.0, 4], lambda a: kograd.quantile(a, 0.25)),
    "kth_value": ([3.0, 4], lambda a: kograd.kth_value(a, 1)),
    "take": ([3.0, 4], lambda a: kograd.take_along_axis(a, INDEX, 0)),
    "get": ([3.0, 4], lambda a: kograd.index_get(a, INDEX)),
    "put": ([3.0, 4], lambda a: kograd.index_put(a, INDEX, a, True)),
}


@pytest.mark.parametrize("carrier", CARRIERS)
@pytest.mark.parametrize("name", BARE | UNMASKED)
def test_elsewhere_a_masked_element_is_refused(name, carrier):
    values, call = (BARE | UNMASKED)[name]
    masked = np.ma.array(values, mask=False)
    assert call(carrier(masked)).tolist() == call(np.array(values)).tolist()
    masked.mask.flat[-1] = True
    with pytest.raises(TypeError, match="masked elements"):
        call(carrier(masked))


@pytest.mark.parametrize(
    "call",
    [
        lambda n: kograd.kth_value(X, n),
        lambda n: kograd.median(X, n),
        lambda n: kograd.take_along_axis(X, INDEX, n),
        lambda n: kograd.index_get(X, np.s_[n:]),
        lambda n: kograd.kron_apply([ONES], X, n),
        lambda n: kograd.ScatterPlan(INDEX, (2,), n),
    ],
)
def test_a_masked_integer_is_refused(call):
    call(np.ma.array(0, mask=False))
    with pytest.raises(TypeError, match="masked"):
        call(np.ma.array(0, mask=True))


def test_an_out_with_a_mask_is_refused():
    out = OwnMask(np.ma.array([7.0, 7], mask=[False, True]))
    with pytest.raises(TypeError, match="not a plain"):
        kograd.index_put(X, 0, 1, out=out)
    assert out.tolist() == [7, 7]


def test_a_mask_that_cannot_be_read_is_refused():
    x = Wrapper(X)
    x._mask = object()
    with pytest.raises(TypeError, match="has a mask"):
        kograd.nanmedian(x)


def test_a_variable_is_kept_for_the_backward_pass():
    x, index = torch.ones(2, requires_grad=True), np.ma.array([0])
    out = kograd.torch.index_get(x, Variable(index))
    index[0] = 1
    out.backward()
    assert x.grad.tolist() == [1, 0]


@pytest.mark.parametrize("carrier", [lambda quantity: quantity, Lazy, Wrapper])
@pytest.mark.parametrize("name", BARE | UNMASKED)
def test_a_unit_is_taken_only_where_the_result_is_in_it(name, carrier):
    values, call = (BARE | UNMASKED)[name]
    expected = call(np.array(values)).tolist()
    assert call(carrier(Quantity(values, ""))).tolist() == expected
    if name in UNMASKED:
        assert call(carrier(Quantity(values, "km"))).tolist() == expected
    else:
        with pytest.raises(TypeError, match="has the unit km, but must have no unit"):
            call(carrier(Quantity(values, "km")))


def test_units_are_not_mixed():
    m, km = Quantity([1.0, 2], "m"), Quantity([3.0, 4], "km")
    for call in [
        lambda: kograd.median([m, km]),
        lambda: kograd.nanmedian([[m], [X]]),
        lambda: kograd.nanmedian(m, fill_value=Quantity(1.0, "km")),
        lambda: kograd.put_along_axis(m, INDEX, km, 0, "add", out=m),
        lambda: kograd.put_along_axis_grad(m, INDEX, km, X, 0, "amax"),
        lambda: kograd.index_put(m, INDEX, X),
        lambda: kograd.index_put(m, INDEX, 5.0),
        lambda: kograd.index_put(m, INDEX, m, out=km),
        lambda: kograd.index_put(X, INDEX, X, out=km),
    ]:
        with pytest.raises(TypeError, match=r"the unit k?m"):
            call()
    assert (m.tolist(), km.tolist()) == ([1, 2], [3, 4])


def test_one_unit_throughout():
    x, value = Quantity([1.0, 2], "m"), Quantity(5.0, "m")
    assert kograd.median([x, x]) == 1.5
    assert kograd.nanmedian(x, fill_value=1) == 2
    assert kograd.nanmedian(x, fill_value=Quantity(2, "m")) == 1
    assert kograd.index_put(x, [0], [value], True, out=x) is x
    assert x.tolist() == [6, 2]
