"""NumPy's subscripts: how to read them and pass them to PyTorch, and the shape they select."""

from collections.abc import Iterator, Sequence
from types import EllipsisType, NoneType
from typing import Any, TypeAlias

import numpy as np

from kograd._call import Call
from kograd._errors import IndexShapeError
from kograd._foreign import as_integer, is_symbolic
from kograd._libraries import Array, Inputs, Library, Shape, library_of
from kograd._literals import INT64_MAX
from kograd._plan import ScatterPlan, plan_of

Key: TypeAlias = Any  # Whatever may stand between NumPy's brackets
# The items of a key that has been read. Its arrays are kept apart, and ARRAY marks their places.
# The handle of a plan counts as an array, and a tuple with the shape of its index marks its place.
Items: TypeAlias = Sequence[Any]

ARRAY, _PLAN = "array", "plan"
_CONSTANTS = {"None": None, "...": ..., "True": True, "False": False, ARRAY: ARRAY}
_PLAIN_ITEMS = (int, NoneType, EllipsisType)
_PLAIN_BOUNDS = (int, NoneType)


def _read_slice(call: Call, item: slice) -> slice:
    bounds = start, stop, step = item.start, item.stop, item.step
    if type(start) in _PLAIN_BOUNDS and type(stop) in _PLAIN_BOUNDS and type(step) in _PLAIN_BOUNDS:
        return item
    name = "a bound of a slice"
    return slice(*[None if bound is None else as_integer(bound, call.op, name) for bound in bounds])


def _read_constant(call: Call, item: Key) -> Key:
    """An item that is no array of any library, or ARRAY if it has to become one."""
    if isinstance(item, slice):
        return _read_slice(call, item)
    if isinstance(item, _PLAIN_ITEMS) or is_symbolic(item):
        return item
    if isinstance(item, np.bool_):
        return bool(item)
    if (
        not isinstance(item, (list, tuple, range))
        and hasattr(item, "__index__")
        and np.ndim(item) == 0
    ):
        return as_integer(item, call.op, "an item of the key")
    return ARRAY


def read_key(call: Call, key: Key) -> tuple[Items, list[Array]]:
    if type(key) is type(call.x):
        return (ARRAY,), [call.indices(key, "an item of the key")]
    items, arrays = [], []
    for item in key if isinstance(key, tuple) else (key,):
        if issubclass(type(item), ScatterPlan):
            items.append(item._index_shape)
            arrays.append(item._as_input(call.library))
            continue
        is_array = type(item) is type(call.x) or library_of(item) is not None
        items.append(ARRAY if is_array else _read_constant(call, item))
        if items[-1] is ARRAY:
            arrays.append(call.indices(item, "an item of the key"))
    return items, arrays


def _with_arrays(items: Items, arrays: Inputs) -> Iterator[tuple[Any, Array]]:
    remaining = iter(arrays)
    for item in items:
        yield item, next(remaining) if item is ARRAY or type(item) is tuple else None


def native_key(items: Items, arrays: Inputs, op: str) -> Inputs:
    """The items with the arrays and the plan in their places."""
    if items.count(ARRAY) == len(items):
        return arrays
    return [
        item if array is None else array if item is ARRAY else plan_of(array, op)
        for item, array in _with_arrays(items, arrays)
    ]


def without_plans(library: Library, x: Array, items: Items, arrays: Inputs) -> tuple[Items, Inputs]:
    """A key that selects the same shape, with an unwritten index in place of a plan."""
    if tuple not in map(type, items):
        return items, arrays
    one = library.empty(x, (), library.int64)
    return [ARRAY if type(item) is tuple else item for item in items], [
        array if item is ARRAY else library.module.broadcast_to(one, item)
        for item, array in _with_arrays(items, arrays)
        if array is not None
    ]


def encode(items: Items) -> tuple[str, list[int]]:
    """The key as a pattern such as "array,#::#,plan:#,...", and the integer for each "#"."""
    words: list[str] = []
    numbers: list[int] = []
    for item in items:
        if item is ARRAY or item is None or item is ... or isinstance(item, bool):
            words.append(next(word for word, constant in _CONSTANTS.items() if constant is item))
            continue
        if type(item) is tuple:
            words.append(_PLAN + ":#" * len(item))
            numbers += item
            continue
        parts = [item.start, item.stop, item.step] if isinstance(item, slice) else [item]
        words.append(":".join(["" if part is None else "#" for part in parts]))
        numbers += [_clamped(part) for part in parts if part is not None]
    return ",".join(words), numbers


def _clamped(number: int) -> int:
    """What is past 62 bits is outside every axis anyway, and a SymInt may not hold it."""
    limit = INT64_MAX // 2
    return max(-limit, min(number, limit)) if type(number) is int else number


def decode(pattern: str, numbers: Sequence[int]) -> Items:
    items: list[Key] = []
    remaining = iter(numbers)
    for word in pattern.split(",") if pattern else []:
        if word in _CONSTANTS:
            items.append(_CONSTANTS[word])
        elif word.startswith(_PLAN):
            items.append(tuple([next(remaining) for _ in range(word.count("#"))]))
        else:
            parts = [next(remaining) if part else None for part in word.split(":")]
            items.append(parts[0] if len(parts) == 1 else slice(*parts))
    return items


def _length(like: Array, extent: int, item: slice) -> int:
    """PyTorch slices symbolic extents, but only forward. So a negative step counts from the end."""
    if item.step is not None and item.step < 0:
        start, stop = (None if bound is None else -1 - bound for bound in (item.start, item.stop))
        item = slice(start, stop, -item.step)
    length: int = like.new_empty(extent)[item].shape[0]
    return length


def _axes_of(library: Library, item: Key, array: Array) -> int:
    """How many axes of `x` an item other than the ellipsis addresses."""
    if array is not None and library.kind(array.dtype) == "b":
        rank: int = array.ndim
        return rank
    return 0 if item is None or item is ... or isinstance(item, bool) else 1


def fake_shape(library: Library, x: Array, items: Items, arrays: Inputs) -> Shape:
    """The shape of `x[key]` for tensors without values. The count of a mask is a new symbol."""
    torch = library.module
    pairs = list(_with_arrays(*without_plans(library, x, items, arrays)))
    left_over = x.ndim - sum(_axes_of(library, *pair) for pair in pairs)
    if left_over < 0 or sum(item is ... for item in items) > 1:
        raise IndexShapeError(
            f"kograd::index_get: the key does not fit x of shape {tuple(x.shape)}"
        )
    extents: list[int] = []
    blocks: list[Shape] = []  # The shapes of the advanced items, but for masks
    places: list[int] = []  # Where the advanced items stand in the key
    axis, start, has_mask = 0, 0, False
    for place, (item, array) in enumerate(pairs):
        if item is None:
            extents.append(1)
        elif item is ...:
            extents += x.shape[axis : axis + left_over]
            axis += left_over
        elif isinstance(item, slice):
            extents.append(_length(x, x.shape[axis], item))
        else:
            start = start if places else len(extents)
            places.append(place)
            if isinstance(item, bool):
                blocks.append((int(item),))
            elif array is not None and library.kind(array.dtype) == "b":
                has_mask = True
            elif array is not None:
                blocks.append(array.shape)
        axis += _axes_of(library, item, array)
    block = list(torch.broadcast_shapes(*blocks, (1,) if has_mask else ()))
    if has_mask and block[-1] == 1:
        block[-1] = torch.library.get_ctx().new_dynamic_size()
    if places and places[-1] - places[0] >= len(places):
        start = 0
    return (*extents[:start], *block, *extents[start:], *x.shape[axis:])
