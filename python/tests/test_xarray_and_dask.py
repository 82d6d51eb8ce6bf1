"""The reductions of xarray and Dask accept the functions."""

import dask.array
import kograd
import numpy as np
import pytest
import xarray

CUBE = np.random.default_rng(3).permutation(24).reshape(2, 3, 4).astype(float)


@pytest.mark.parametrize("dim", ["b", ("c", "a"), None])
@pytest.mark.parametrize("keepdims", [False, True])
def test_reduce_of_xarray(dim, keepdims):
    field = xarray.DataArray(CUBE, dims=("a", "b", "c")).where(CUBE > 2)
    for name, options in ("nanmedian", {}), ("nanpercentile", {"q": 25}), ("median", {}):
        ours, theirs = (
            field.reduce(getattr(module, name), dim, keepdims=keepdims, **options)
            for module in (kograd, np)
        )
        xarray.testing.assert_identical(ours, theirs)


def test_reduction_of_dask():
    lazy = dask.array.from_array(CUBE, (1, 2, -1))
    out = dask.array.reduction(lazy, kograd.median, kograd.median, 2, dtype=float)
    np.testing.assert_array_equal(out.compute(scheduler="synchronous"), np.median(CUBE, 2))
