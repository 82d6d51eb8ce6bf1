"""Every public name of Python with its keywords, as a release offered it.

Add to this file, but change no line to make it pass: that would break users' programs too.
unit_tests/integration/public/names.txt fixes the order of the arguments and their defaults.
"""

import kograd
import kograd.torch
import numpy as np
import pytest
import torch

X, INDEX, VALUE = [7.0, 1, 3, 9], [2, 0, 2], [10.0, 20, 30]
ROWS = {"x": X, "axis": 0, "keepdim": False}
FORWARD = dict(ROWS, return_index=False)
BACKWARD = dict(ROWS, out_grad=2, index=None)
BUT_9 = {"fill_value": 9, "mask": [False] * 4}
QUARTILE = {"q": 0.25, "method": "linear"}
TAKE = {"x": X, "index": INDEX, "axis": 0, "broadcast": True}
PUT = dict(TAKE, value=VALUE, reduce="add", include_self=True)
ACCUMULATE = {"x": X, "key": INDEX, "value": VALUE, "accumulate": True}
APPLY = {
    "factors": [[[7.0, 1], [3, 9]]],
    "x": [1.0, 2],
    "axis": 0,
    "transpose": False,
    "conjugate": False,
}

OPERATORS = [
    ("median", dict(FORWARD, mode="avg"), 5),
    ("nanmedian", dict(FORWARD, mode="avg", **BUT_9, return_count=False), 3),
    ("quantile", dict(FORWARD, **QUARTILE), 2.5),
    ("nanquantile", dict(FORWARD, **QUARTILE, **BUT_9, return_count=False), 2),
    ("kth_value", dict(FORWARD, k=2), 7),
    ("put_along_axis", dict(PUT, out=None), [27, 1, 43, 9]),
    ("take_along_axis", TAKE, [3, 7, 3]),
    ("index_put", dict(ACCUMULATE, out=None), [27, 1, 43, 9]),
    ("index_get", {"x": X, "key": INDEX}, [3, 7, 3]),
    ("kron", {"x": [1.0, 2], "y": [1.0, 10]}, [1, 10, 2, 20]),
    ("kron_apply", APPLY, [9, 21]),
]
GRADIENTS = [
    ("median_grad", dict(BACKWARD, mode="avg", ties="auto"), [1, 0, 1, 0]),
    ("nanmedian_grad", dict(BACKWARD, mode="avg", ties="auto", **BUT_9), [0, 0, 2, 0]),
    ("quantile_grad", dict(BACKWARD, **QUARTILE), [0, 0.5, 1.5, 0]),
    ("nanquantile_grad", dict(BACKWARD, **QUARTILE, **BUT_9, count=3), [0, 1, 1, 0]),
    ("kth_value_grad", dict(BACKWARD, k=2), [2, 0, 0, 0]),
    ("put_along_axis_grad", dict(PUT, out_grad=X), [X, [3, 7, 3]]),
    ("take_along_axis_grad", dict(TAKE, out_grad=VALUE), [20, 0, 40, 0]),
    ("index_put_grad", dict(ACCUMULATE, out_grad=X), [X, [3, 7, 3]]),
    ("index_get_grad", {"x": X, "key": INDEX, "out_grad": VALUE}, [20, 0, 40, 0]),
    ("kron_grad", {"x": [1.0, 2], "y": [1.0, 10], "out_grad": X}, [[17, 93], [13, 19]]),
    ("kron_apply_grad", dict(APPLY, out_grad=[1, 10]), [[[[1, 2], [10, 20]]], [37, 91]]),
]


def listed(result):
    return list(map(listed, result)) if isinstance(result, tuple | list) else result.tolist()


@pytest.mark.parametrize(("name", "keywords", "expected"), OPERATORS + GRADIENTS)
def test_function(name, keywords, expected):
    assert listed(getattr(kograd, name)(**keywords)) == expected


@pytest.mark.parametrize(("name", "keywords", "expected"), OPERATORS)
def test_function_with_autograd(name, keywords, expected):
    x = torch.tensor(keywords["x"], requires_grad=True)
    ties = {"ties": "evenly"} if name.endswith("median") else {}
    out = getattr(kograd.torch, name)(**{**keywords, "x": x}, **ties)
    assert out.requires_grad
    assert out.tolist() == expected


def test_both_modules_have_the_same_signatures():
    assert all(
        getattr(kograd.torch, name) is getattr(kograd, name) for name in kograd.torch.__all__
    )


def test_the_words_of_the_options():
    assert [kograd.median(X, mode=mode) for mode in ("avg", "min")] == [5, 3]
    rules = "auto", "indexed", "evenly"
    assert [kograd.median_grad([1.0] * 3, 3, ties=ties)[1] for ties in rules] == [1, 3, 1]
    methods = "linear", "lower", "higher", "nearest", "midpoint"
    assert [kograd.quantile(X, 0.25, method=method) for method in methods] == [2.5, 1, 3, 3, 2]
    reductions = "assign", "add", "mul", "mean", "amin", "amax"
    results = [kograd.put_along_axis([2.0], [0, 0], [6, 4], 0, rule)[0] for rule in reductions]
    assert results == [4, 12, 48, 4, 2, 6]


@pytest.mark.parametrize("module", [kograd, kograd.torch])
def test_the_keywords_of_numpy_and_pytorch(module):
    x, out = torch.tensor([X]), torch.zeros(1, 1)
    habits = {"dim": 1, "keepdims": True, "out": out}
    assert module.median(x, ties="evenly", **habits).tolist() == [[5]]
    assert module.nanmedian(x, ties="evenly", **habits).tolist() == [[5]]
    assert module.quantile(x, 0.25, **habits).tolist() == [[2.5]]
    assert module.nanquantile(x, 0.25, **habits).tolist() == [[2.5]]
    assert module.kth_value(x, 2, **habits).tolist() == [[7]]
    assert module.percentile(x, 25, **habits).tolist() == [[2.5]]
    assert module.nanpercentile(x, 25, **habits).tolist() == [[2.5]]
    assert module.percentile(**FORWARD, q=25, method="lower") == 1
    assert module.nanpercentile(**FORWARD, q=25, method="linear", **BUT_9, return_count=False) == 2
    assert module.take_along_axis(x.T, [[2]], dim=0).tolist() == [[3]]
    words = "sum", "prod", "min", "max"
    puts = [module.put_along_axis([2.0], [0, 0], [6, 4], reduce=word, dim=0)[0] for word in words]
    assert puts == [12, 48, 2, 6]


@pytest.mark.parametrize("plan_type", [kograd.ScatterPlan, kograd.torch.ScatterPlan])
def test_plan(plan_type):
    plan = plan_type(index=np.array(INDEX), x_shape=(4,), axis=0)
    assert plan.nbytes > 0
    assert kograd.take_along_axis(X, plan, 0).tolist() == [3, 7, 3]
    assert kograd.index_get(X, plan_type(INDEX, target_count=4)).tolist() == [3, 7, 3]


def test_settings():
    for summation in "portable", "fastest", "repeatable":
        kograd.set_summation(summation=summation)
        assert kograd.get_summation() == summation
    kograd.set_num_threads(count=kograd.get_num_threads())
    kograd.release_workspace()
    assert kograd.__version__.count(".") == 2
