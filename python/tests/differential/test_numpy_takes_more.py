"""Both sides of what docs/migrating.md lists as taken by NumPy and not by kograd."""

import warnings

import kograd
import numpy as np
import pytest

X = np.array([1.0, 5, 9])

# Each takes the module.
CALLS = {
    "name": lambda m: m.median(a=X),
    "overwrite_input": lambda m: m.median(X.copy(), overwrite_input=True),
    "weights": lambda m: m.quantile(X, 0.5, method="inverted_cdf", weights=X),
    "method": lambda m: m.quantile(X, 0.5, method="hazen"),
    **{kind: lambda m, kind=kind: m.median(X.astype(kind)) for kind in ["m8[s]", *"gOIL?D"]},
    "10 axes": lambda m: m.median(np.ones((1,) * 10)),
    "fraction": lambda m: m.put_along_axis(np.zeros(1, int), np.array([0]), np.array([0.5]), 0),
    "range": lambda m: m.put_along_axis(np.zeros(1, "B"), np.array([0]), np.array([256]), 0),
}


@pytest.mark.parametrize("name", CALLS)
def test_kograd_refuses(name):
    CALLS[name](np)
    with pytest.raises((TypeError, ValueError), match=r"kograd::|unexpected keyword"):
        CALLS[name](kograd)


def test_a_row_of_nans_gives_no_warning():
    with pytest.warns(RuntimeWarning):
        np.nanmedian([np.nan])
    with warnings.catch_warnings(action="error"):
        assert np.isnan(kograd.nanmedian([np.nan]))


def test_a_result_has_no_subclass():
    class Subclass(np.ndarray):
        pass

    x = np.ones((2, 2)).view(Subclass)
    assert (type(np.median(x, 0)), type(kograd.median(x, 0))) == (Subclass, np.ndarray)
