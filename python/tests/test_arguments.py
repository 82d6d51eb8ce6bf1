"""The layouts, element types and kinds of objects that go in, and what comes out."""

import tracemalloc

import kograd
import numpy as np
import pytest

GRID = np.arange(24.0).reshape(4, 6) * 7 % 23


@pytest.mark.parametrize("dtype", "efdbBhHilFD?")
def test_every_element_type(arrays, dtype):
    values = np.array([[3, 0, 2, 1]], dtype)
    x = arrays.make(values)
    arrays.assert_holds(kograd.take_along_axis(x, [[2, 1]], 1), values[:, [2, 1]], dtype)
    arrays.assert_holds(kograd.index_put(x, (0, 1), 1), [[3, 1, 2, 1]], dtype)
    if values.dtype.kind in "fiu":
        arrays.assert_holds(kograd.median(x), 1.5, np.median(values).dtype)
        arrays.assert_holds(kograd.median(x, mode="min"), 1, dtype)


def test_bfloat16_of_numpy():
    bfloat16 = pytest.importorskip("ml_dtypes").bfloat16
    x = GRID.astype(bfloat16)[::-1, ::2]
    assert kograd.median(x, 1).dtype == bfloat16
    assert kograd.median(x, 1).tolist() == np.median(GRID[::-1, ::2], 1).tolist()
    assert kograd.index_put(x, (0, 0), bfloat16(0.5))[0, 0] == 0.5


@pytest.mark.parametrize("part", [np.s_[1:, ::2], np.s_[::-1, ::-2], np.s_[2, 1:]])
def test_views_are_read_and_written_where_they_lie(arrays, part):
    whole = arrays.make(GRID)
    if not arrays.has_negative_strides and part == np.s_[::-1, ::-2]:
        whole, part = whole.T.contiguous().T, np.s_[:, 1::2]
    view, expected = whole[part], GRID.copy()
    arrays.assert_holds(kograd.median(view, -1), np.median(GRID[part], -1))
    assert kograd.index_put(view, 0, -1, out=view) is view
    expected[part][0] = -1
    arrays.assert_holds(whole, expected)


def test_read_only_and_broadcast_arrays_are_not_copied():
    x = np.broadcast_to(np.arange(1000.0)[::-1], (500, 1000))
    kograd.median(x[:1], 1)
    tracemalloc.start()
    out = kograd.median(x, 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert out.tolist() == [499.5] * 500
    assert peak < x.size


def as_in_a_file(values, layout):
    if layout == "big-endian":
        return values.astype(values.dtype.newbyteorder(">"))
    record = np.zeros(
        values.shape, [("pad", "u1" if layout == "unaligned" else "f8"), ("x", values.dtype)]
    )
    record["x"] = values
    return record["x"]


@pytest.mark.parametrize("layout", ["big-endian", "unaligned", "field"])
@pytest.mark.parametrize("dtype", "dD")
def test_arrays_as_file_readers_return_them(layout, dtype):
    x, index = as_in_a_file(GRID.astype(dtype), layout), as_in_a_file(np.array([3, 1]), layout)
    assert kograd.median(x.real, 0).tolist() == np.median(GRID, 0).tolist()
    assert kograd.index_get(x, index).tolist() == GRID[[3, 1]].tolist()
    assert kograd.index_put(x, index, x[:2], out=as_in_a_file(x, layout))[3].tolist() == list(
        GRID[0]
    )
    assert kograd.index_put(x, index, 5, out=x) is x
    assert x[:, 0].tolist() == [GRID[0, 0], 5, GRID[2, 0], 5]


def test_lists_and_numbers_give_what_numpy_gives():
    for ours, theirs in [
        (kograd.median([1, 4]), np.median([1, 4])),
        (kograd.median(3), np.median(3)),
        (kograd.median(range(4), np.int8(0)), np.median(range(4))),
        (
            kograd.quantile([1, 2, 9], (0.5, 1), method="lower"),
            np.quantile([1, 2, 9], (0.5, 1), method="lower"),
        ),
        (kograd.quantile([1, 2, 9], np.float32(0.25)), np.quantile([1, 2, 9], 0.25)),
        (kograd.kron([1, 2], [0.5]), np.kron([1, 2], [0.5])),
        (kograd.kron(2, np.ones(2, "f")), np.kron(2, np.ones(2, "f"))),
        (kograd.kron_apply([[[1, 2]], [[3], [4]]], [1, 1]), np.array([9.0, 12])),
        (kograd.index_get(GRID, []), GRID[[]]),
        (kograd.index_get(GRID, (1, np.uint8(2))), GRID[1, 2]),
        (kograd.index_get(GRID, (np.True_, range(2))), GRID[True, range(2)]),
        (kograd.index_get(GRID, np.s_[-(10**30) : 10**30 : 10**30]), GRID[:1]),
        (kograd.index_get(GRID, np.s_[:: -(10**30)]), GRID[-1:]),
        (kograd.index_put([1.0, 2], 0, 10**30), np.array([1e30, 2])),
        (kograd.index_put([1, 2], 0, 2**63 - 1), np.array([2**63 - 1, 2])),
    ]:
        assert type(ours) is type(theirs)
        np.testing.assert_array_equal(ours, theirs, strict=True)


def test_literals_at_the_ends_of_a_type(arrays):
    ends = [65519, -np.inf, np.nan]
    halves = arrays.make([0] * 3, "e")
    arrays.assert_holds(kograd.index_put(halves, ..., ends), [65504, *ends[1:]])
    arrays.assert_holds(kograd.index_put(halves, 0, -np.inf), [-np.inf, 0, 0])
    out = kograd.index_put(arrays.make([0, 0]), ..., [2**53 + 1, 1.0])
    arrays.assert_holds(out, [2**53 + 1, 1])


@pytest.mark.parametrize("dtype", "bBhHIL")
def test_indices_of_any_integer_type(arrays, dtype):
    x = arrays.make([5.0, 6, 7])
    arrays.assert_holds(kograd.take_along_axis(x, np.array([2, 0], dtype), 0), [7, 5])
    arrays.assert_holds(kograd.index_get(x, arrays.make([2, 0], dtype)), [7, 5])


def test_other_arrays_come_through_dlpack():
    class Foreign:
        __dlpack_device__ = GRID.__dlpack_device__

        def __dlpack__(self, **options):
            return GRID.__dlpack__(**options)

    assert kograd.median(Foreign()) == np.median(GRID)


def test_a_subclass_is_updated_in_place(tmp_path):
    x = np.memmap(tmp_path / "x", float, "w+", shape=3)
    assert kograd.index_put(x, 1, 7, out=x) is x
    assert x.tolist() == [0, 7, 0]
