"""A point of the sweep: one call, with a name that says all about it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self, get_args, get_origin, get_type_hints

from ..libraries import Array, Library, Way
from .tensors import Draws, Tensors

Shape = tuple[int, ...]

ITEM_BYTES = {"float32": 4, "float64": 8, "float16": 2, "bfloat16": 2, "int8": 1, "uint8": 1}
ITEM_BYTES |= {"int16": 2, "uint16": 2, "int32": 4, "int64": 8}
REAL_TYPES = tuple(ITEM_BYTES)
FLOAT_TYPES = REAL_TYPES[:4]
COMPLEX_TYPES = ("complex64", "complex128")
ITEM_BYTES |= {"complex64": 8, "complex128": 16, "bool": 1}

# Of the largest element of a result: sums of millions of terms differ with their order.
TOLERANCE = 0.02


@dataclass(frozen=True, kw_only=True)
class Point(ABC):
    """Its name is the operator, and then field=value for each field that is not the default."""

    operator: str
    dtype: str = "float32"
    layout: str = "right"

    @property
    def name(self) -> str:
        common = len(fields(Point))
        listed = fields(self)[common:] + fields(self)[1:common]
        values = {f.name: v for f in listed if (v := getattr(self, f.name)) != f.default}
        return " ".join([self.operator, *(f"{key}={_spell(v)}" for key, v in values.items())])

    @classmethod
    def parse(cls, name: str) -> Self:
        operator, *words = name.split()
        types = get_type_hints(cls)
        try:
            pairs = [word.split("=") for word in words]
            values: dict[str, Any] = {key: _read(types[key], text) for key, text in pairs}
            return cls(operator=operator, **values)
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"'{name}' is no point; its fields are {', '.join(types)}") from error

    @property
    def is_gradient(self) -> bool:
        return self.operator.endswith("_grad")

    @property
    def rounds_coarsely(self) -> bool:
        """PyTorch sums in 16 bits."""
        return self.dtype in ("float16", "bfloat16")

    def input_bytes(self, count: int, dtype: str = "") -> int:
        """The gaps of a stepped tensor come along in its cache lines."""
        return count * ITEM_BYTES[dtype or self.dtype] * (2 if self.layout == "stepped" else 1)

    def varied(self, **choices: Sequence[Any]) -> Iterator[Self]:
        """With one field changed at a time."""
        for field, values in choices.items():
            yield from (replace(self, **{field: value}) for value in values)

    def make_tensors(self, draws: Draws) -> Tensors:
        return Tensors(draws, self.layout)

    @abstractmethod
    def compulsory_bytes(self, tensors: Tensors, kograd: Library) -> int: ...

    @abstractmethod
    def shrunk(self, factor: int) -> Self:
        """With about that many times less work."""

    @abstractmethod
    def list_ways(self, peer: Library, tensors: Tensors) -> list[Way]: ...

    def is_right(self, result: Array, tensors: Tensors, kograd: Library) -> bool | None:
        """By a check that needs no peer; None if there is none."""
        return None

    def agrees(self, result: Array, way: Way, peer_result: Array) -> bool | None:
        """None if the two may differ."""
        return None


def _spell(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, tuple) else str(value)


def _read(kind: type, text: str) -> object:
    if get_origin(kind) is tuple:
        return tuple(map(get_args(kind)[0], text.split(",")))
    return {"True": True, "False": False}[text] if kind is bool else kind(text)


def divide(shape: Shape, axis: int, factor: int) -> Shape:
    """An extent above 1 stays so, as 1 may mean broadcasting."""
    return (*shape[:axis], max(shape[axis] // factor, min(shape[axis], 2)), *shape[axis + 1 :])


def shrink(shape: Shape, factor: int) -> Shape:
    """Halves the longest extent until the size is `factor` times smaller."""
    for _ in range(int(math.log2(factor))):
        shape = divide(shape, shape.index(max(shape)), 2)
    return shape


def are_close(result: Array, expected: Array, tolerance: float) -> bool:
    """Of tensors or tuples of them. `expected` may be NumPy's."""
    if isinstance(result, tuple | list):
        return all(are_close(a, b, tolerance) for a, b in zip(result, expected, strict=True))
    if not isinstance(expected, type(result)):
        expected = result.new_tensor(expected)
    if result.shape != expected.shape:
        return False
    if result.equal(expected.to(result.dtype)):
        return True
    is_rounded = result.is_floating_point() or result.is_complex()
    return is_rounded and bool((result - expected).abs().max() <= tolerance * expected.abs().max())
