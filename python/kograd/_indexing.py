"""index_put and index_get, with their gradients."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from kograd import _native
from kograd._call import Call, native_value
from kograd._entry import traceable
from kograd._errors import IndexShapeError
from kograd._key import Items, Key, decode, encode, fake_shape, native_key, read_key, without_plans
from kograd._libraries import Array, ArrayLike, Inputs, Library, Shape
from kograd._operator import (
    Backward,
    Batched,
    Operator,
    Wanted,
    shape_of,
    with_batch,
)


@dataclass(slots=True)
class GetSettings:
    items: Items


@dataclass(slots=True)
class PutSettings(GetSettings):
    accumulate: bool


Settings = TypeVar("Settings", bound=GetSettings)


class ByKey(Operator[Settings]):
    """The arrays of the key follow the operands, and its other items are the first setting."""

    operand_count: int

    def schema_of_settings(self) -> list[str]:
        others = ["bool accumulate"] if self.settings is PutSettings else []
        return ["str pattern", "SymInt[] numbers", *others]

    def flatten(self, settings: Settings) -> list[Any]:
        return [*encode(settings.items), *super().flatten(settings)[1:]]

    def unflatten(self, arguments: Sequence[Any]) -> Settings:
        return super().unflatten([decode(arguments[0], arguments[1]), *arguments[2:]])

    def selection_shape(
        self, library: Library, stream: int, inputs: Inputs, settings: Settings
    ) -> Shape:
        x = inputs[0]
        items, arrays = without_plans(library, x, settings.items, inputs[self.operand_count :])
        try:
            return _native.indexed_shape(stream, x, native_key(items, arrays, self.name))
        except ValueError as error:
            message = str(error).replace("indexed_shape", self.name, 1)
            raise IndexShapeError(message) from None

    def batch(
        self, inputs: Inputs, is_batched: Wanted, settings: Settings, size: int
    ) -> Batched | None:
        """The batch becomes the last axis of every operand, and the key takes all of it."""
        count, items = self.operand_count, settings.items
        if any(is_batched[count:]):
            return None
        folded = list(inputs)
        for place in range(count):
            if place == 0 or is_batched[place] or inputs[place].ndim:
                folded[place] = with_batch(inputs[place], is_batched[place], size).movedim(0, -1)
        rest = [] if any(item is ... for item in items) else [...]
        return Batched(folded, replace(settings, items=[*items, *rest, slice(None)]), -1, (-1,))


class IndexGet(ByKey[GetSettings]):
    settings = GetSettings
    inputs = ("Tensor x", "Tensor?[] arrays")
    operand_count = 1
    has_data_dependent_shape = True

    def allocate(self, library: Library, inputs: Inputs, settings: GetSettings) -> list[Array]:
        x = inputs[0]
        return [
            library.empty(x, self.selection_shape(library, library.stream(x), inputs, settings))
        ]

    def allocate_fake(self, library: Library, inputs: Inputs, settings: GetSettings) -> list[Array]:
        x = inputs[0]
        return [library.empty(x, fake_shape(library, x, settings.items, inputs[1:]))]

    def launch(
        self, library: Library, stream: int, inputs: Inputs, settings: GetSettings, results: Inputs
    ) -> None:
        key = native_key(settings.items, inputs[1:], self.name)
        _native.index_get(stream, inputs[0], key, results[0])

    def launch_gradient(
        self, library: Library, stream: int, call: Backward[GetSettings], gradients: Inputs
    ) -> None:
        key = native_key(call.settings.items, call.inputs[1:], self.name)
        _native.index_get_grad(stream, key, call.out_grad, gradients[0])

    def tangent(
        self,
        library: Library,
        inputs: Inputs,
        settings: GetSettings,
        extras: Inputs,
        tangents: Inputs,
    ) -> Array:
        return library.run(self, (tangents[0], *inputs[1:]), settings)[0]


class IndexPut(ByKey[PutSettings]):
    settings = PutSettings
    inputs = ("Tensor x", "Tensor value", "Tensor?[] arrays")
    operand_count = 2

    def launch(
        self, library: Library, stream: int, inputs: Inputs, settings: PutSettings, results: Inputs
    ) -> None:
        x, key = inputs[0], native_key(settings.items, inputs[2:], self.name)
        value = native_value(library, inputs[1], x, self.name)
        try:
            _native.index_put(stream, x, key, value, results[0], settings.accumulate)
        except (ValueError, IndexError) as error:
            # For NumPy a key that does not fit is an IndexError, and such a value a ValueError.
            shape = self.selection_shape(library, stream, inputs, settings)
            pairs = zip(shape_of(inputs[1])[::-1], shape[::-1], strict=False)
            if isinstance(error, IndexError) and any(n not in (1, m) for n, m in pairs):
                raise IndexShapeError(*error.args) from None
            raise

    def launch_gradient(
        self, library: Library, stream: int, call: Backward[PutSettings], gradients: Inputs
    ) -> None:
        key = native_key(call.settings.items, call.inputs[2:], self.name)
        (x_grad, value_grad), accumulate = gradients, call.settings.accumulate
        _native.index_put_grad(stream, key, call.out_grad, x_grad, value_grad, accumulate)

    def tangent(
        self,
        library: Library,
        inputs: Inputs,
        settings: PutSettings,
        extras: Inputs,
        tangents: Inputs,
    ) -> Array:
        start = library.module.zeros_like(inputs[0]) if tangents[0] is None else tangents[0]
        value = 0 if tangents[1] is None else tangents[1]
        return library.run(self, (start, value, *inputs[2:]), settings)[0]


INDEX_GET, INDEX_PUT = IndexGet("index_get"), IndexPut("index_put")


@traceable
def index_put(
    x: ArrayLike, key: Key, value: ArrayLike, accumulate: bool = False, out: Array = None
) -> Array:
    """`x` after NumPy's `x[key] = value`, or with `accumulate` after `numpy.add.at`.

    `key` is a NumPy subscript, such as `numpy.s_[rows, :, 1:9:2]`. Of several values for one
    element the last wins. A `ScatterPlan` of a connectivity may be its only index. The
    result is a new array, or `out`; `out=x` updates in place.
    """
    call = Call("index_put", x)
    items, arrays = read_key(call, key)
    inputs = call.x, call.value(value), *arrays
    return call.put(INDEX_PUT, inputs, PutSettings(items, bool(accumulate)), out)


@traceable
def index_put_grad(
    x: ArrayLike, key: Key, value: ArrayLike, out_grad: ArrayLike, accumulate: bool = False
) -> tuple[Array, Array]:
    """The gradients `(x_grad, value_grad)`, given that of the result of `index_put`.

    Without `accumulate`, only the last of several values for one element takes the gradient.
    """
    call = Call("index_put_grad", x)
    items, arrays = read_key(call, key)
    inputs, settings = (call.x, call.value(value), *arrays), PutSettings(items, bool(accumulate))
    backward = Backward(call.data(out_grad, "out_grad"), (), inputs, settings)
    x_grad, value_grad = INDEX_PUT.gradient(call.library, backward, (True, True))
    return x_grad, value_grad


@traceable
def index_get(x: ArrayLike, key: Key) -> Array:
    """NumPy's `x[key]`, always as a copy. `key` is a subscript such as `numpy.s_[rows, ::-1]`."""
    call = Call("index_get", x)
    (items, arrays), library = read_key(call, key), call.library
    return library.result(library.run(INDEX_GET, (call.x, *arrays), GetSettings(items))[0])


@traceable
def index_get_grad(x: ArrayLike, key: Key, out_grad: ArrayLike) -> Array:
    """The gradient of `x`, whose values are not read, given that of `index_get`."""
    call = Call("index_get_grad", x)
    items, arrays = read_key(call, key)
    backward = Backward(call.data(out_grad, "out_grad"), (), (call.x, *arrays), GetSettings(items))
    return INDEX_GET.gradient(call.library, backward, (True,))[0]
