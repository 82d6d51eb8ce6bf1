"""The one description of an operator, from which NumPy, CuPy and all modes of PyTorch run it.

A public function reads its arguments into *inputs* and *settings*, and hands both to `Library.run`.

- The inputs are the arrays. The first gives the library and the device, and the *operands*, which
  have gradients, come before the others. An input may also be None, or on the host: a number, a
  list of numbers or a NumPy array. Where PyTorch's dispatcher takes part, those become tensors.
- The settings are a dataclass of constants, whose annotations give PyTorch's schema.
- The first result has a gradient. Any others are integers.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import fields
from typing import Annotated, Any, Generic, NamedTuple, TypeAlias, TypeVar

from kograd._libraries import Array, Inputs, Library, Shape

Settings = TypeVar("Settings")
Wanted: TypeAlias = Sequence[bool]  # For each operand, whether its gradient is asked for
SymInt: TypeAlias = Annotated[int, "SymInt"]  # An integer that may change without a new compilation

_SCHEMA_TYPES: dict[object, str] = {
    bool: "bool",
    int: "int",
    str: "str",
    SymInt: "SymInt",
    Sequence[bool]: "bool[]",
    Sequence[int] | None: "int[]?",
    Sequence[SymInt] | None: "SymInt[]?",
}

OPERATORS: list["Operator[Any]"] = []  # Each enters itself here.


class Unread:
    """Stands for an operand whose values the gradient does not read, so that it can be freed."""

    __slots__ = ("shape",)

    def __init__(self, shape: Shape) -> None:
        self.shape = shape


def shape_of(operand: Array) -> Shape:
    """The shape of an array, of an `Unread` or of a number."""
    return getattr(operand, "shape", ())


class Batched(NamedTuple):
    """One call that does the work of a batch of calls."""

    inputs: Inputs
    settings: Any
    operand_axis: int = 0  # Where the operands have the axis of the batch
    axes: Sequence[int] = (0,)  # Where each result has it
    extra_axes: Sequence[int] = ()  # Where each of the `extras` has it


class Kernel(ABC, Generic[Settings]):
    """What `Library.run` runs, and what becomes one operator of `torch.ops.kograd`."""

    name: str
    inputs: tuple[str, ...]  # As in PyTorch's schema. A last "Tensor?[]" takes all that remain.
    returns = "Tensor"
    has_data_dependent_shape = False

    @abstractmethod
    def allocate(self, library: Library, inputs: Inputs, settings: Settings) -> list[Array]:
        """The results, not yet written."""

    def allocate_fake(self, library: Library, inputs: Inputs, settings: Settings) -> list[Array]:
        """As `allocate`, for tensors that have no values and whose extents may be symbolic."""
        return self.allocate(library, inputs, settings)

    @abstractmethod
    def launch(
        self, library: Library, stream: int, inputs: Inputs, settings: Settings, results: Inputs
    ) -> None:
        """Have the native module check the arguments and write `results`."""

    @abstractmethod
    def schema_of_settings(self) -> list[str]:
        """The arguments that follow the inputs in PyTorch's schema."""

    @abstractmethod
    def flatten(self, settings: Settings) -> list[Any]:
        """The values of those arguments."""

    @abstractmethod
    def unflatten(self, arguments: Sequence[Any]) -> Settings:
        """The inverse of `flatten`."""


class Operator(Kernel[Settings]):
    """A forward kernel, with its gradient and the rules from which all other derivatives follow.

    `tangent`, `curvature` and `batch` see only tensors, or None for a tangent of zeros. They must
    be written with operators and PyTorch's own functions, so that they have derivatives in turn.
    """

    settings: type[Settings]
    operand_count: int | None = 1  # None if all inputs are operands
    extras: tuple[str, ...] = ()  # The integer results that the gradient reads, as in a schema

    def __init__(self, name: str) -> None:
        self.name = name
        described: Any = self.settings
        self._fields = {field.name: field.type for field in fields(described)}
        self.gradient = Gradient(self)
        OPERATORS.append(self)

    def allocate(self, library: Library, inputs: Inputs, settings: Settings) -> list[Array]:
        """By default there is one result, with the shape and the layout of the first input."""
        return [library.empty_like(inputs[0])]

    @abstractmethod
    def launch_gradient(
        self, library: Library, stream: int, call: "Backward[Settings]", gradients: Inputs
    ) -> None:
        """Have the native module write those of the operands' `gradients` that are not None."""

    def saved(self, inputs: Inputs, settings: Settings) -> Inputs:
        """The inputs as the derivatives need them. By default they read no operand."""
        saved = list(inputs)
        for place in range(self.operand_count or len(saved)):
            saved[place] = Unread(shape_of(saved[place]))
        return saved

    def find_extras(
        self, library: Library, inputs: Inputs, settings: Settings, integers: Inputs
    ) -> Inputs:
        """The `extras`, given the integer results that the forward call returned."""
        return ()

    @abstractmethod
    def tangent(
        self, library: Library, inputs: Inputs, settings: Settings, extras: Inputs, tangents: Inputs
    ) -> Array:
        """The derivative of the result along the `tangents` of the operands."""

    def is_curved(self, settings: Settings) -> bool:
        """Whether the operator has a second derivative. One that is piecewise linear has none."""
        return False

    def curvature(
        self, library: Library, call: "Backward[Settings]", tangents: Inputs, wanted: Wanted
    ) -> Inputs:
        """The derivative of each `wanted` gradient along the `tangents`, or None for zeros.

        A Hessian is symmetric, so this also gives the gradient of a gradient.
        """
        raise NotImplementedError(f"kograd::{self.name} has no second derivative")

    def batch(
        self, inputs: Inputs, is_batched: Wanted, settings: Settings, size: int
    ) -> Batched | None:
        """Fold vmap's axis of `size`, which is the first of the marked inputs, into one call.

        If this returns None, vmap makes one call for each element of the batch.
        """
        return None

    def schema_of_settings(self) -> list[str]:
        return [f"{_SCHEMA_TYPES[kind]} {name}" for name, kind in self._fields.items()]

    def flatten(self, settings: Settings) -> list[Any]:
        return [getattr(settings, name) for name in self._fields]

    def unflatten(self, arguments: Sequence[Any]) -> Settings:
        return self.settings(*arguments)


class Backward(Generic[Settings]):
    """The arguments of a gradient: that of the result, and those of the forward call."""

    __slots__ = ("extras", "inputs", "out_grad", "settings")

    def __init__(self, out_grad: Array, extras: Inputs, inputs: Inputs, settings: Settings) -> None:
        self.out_grad, self.extras, self.inputs, self.settings = out_grad, extras, inputs, settings


class Gradient(Kernel[tuple[Settings, Wanted]]):
    """The gradient of an operator. It has a result for each operand, or None if not wanted."""

    def __init__(self, operator: Operator[Settings]) -> None:
        self.operator = operator
        self.name = f"{operator.name}_grad"
        self.inputs = ("Tensor out_grad", *operator.extras, *operator.inputs)
        count = operator.operand_count
        self.returns = "Tensor[]" if count is None else f"({', '.join(['Tensor'] * count)})"
        self.first_operand = 1 + len(operator.extras)

    def __call__(self, library: Library, call: Backward[Settings], wanted: Wanted) -> list[Array]:
        inputs = call.out_grad, *call.extras, *call.inputs
        return library.run(self, inputs, (call.settings, wanted))

    def split(self, inputs: Inputs, settings: Settings) -> Backward[Settings]:
        first = self.first_operand
        return Backward(inputs[0], inputs[1:first], inputs[first:], settings)

    def allocate(
        self, library: Library, inputs: Inputs, settings: tuple[Settings, Wanted]
    ) -> list[Array]:
        out_grad = inputs[0]
        gradients: list[Array] = []
        for place, is_wanted in enumerate(settings[1], self.first_operand):
            operand = inputs[place]
            if not is_wanted:
                gradients.append(None)
            elif type(operand) is Unread:
                gradients.append(library.empty(out_grad, operand.shape))
            elif len(shape_of(operand)) > 1:
                gradients.append(library.empty_like(operand))
            else:  # This may be a number, which has neither the type nor the device of `out_grad`.
                gradients.append(library.empty(out_grad, shape_of(operand)))
        return gradients

    def launch(
        self,
        library: Library,
        stream: int,
        inputs: Inputs,
        settings: tuple[Settings, Wanted],
        results: Inputs,
    ) -> None:
        self.operator.launch_gradient(library, stream, self.split(inputs, settings[0]), results)

    def schema_of_settings(self) -> list[str]:
        return [*self.operator.schema_of_settings(), "bool[] wanted"]

    def flatten(self, settings: tuple[Settings, Wanted]) -> list[Any]:
        return [*self.operator.flatten(settings[0]), list(settings[1])]

    def unflatten(self, arguments: Sequence[Any]) -> tuple[Settings, Wanted]:
        return self.operator.unflatten(arguments[:-1]), arguments[-1]


def with_rank(array: Array, rank: int, is_batched: bool = False) -> Array:
    """`array` with leading extents of 1 up to `rank` axes, not counting that of a batch."""
    shape, start = array.shape, int(is_batched)
    return array.reshape((*shape[:start], *[1] * (rank + start - len(shape)), *shape[start:]))


def total(terms: Inputs) -> Array:
    """The sum of those terms that are not None, or None if all are."""
    present = [term for term in terms if term is not None]
    return sum(present[1:], present[0]) if present else None


def with_batch(tensor: Array, is_batched: bool, size: int) -> Array:
    """`tensor` with the first axis of a batch, along which it is repeated if it had none."""
    return tensor if is_batched else tensor.expand(size, *tensor.shape)
