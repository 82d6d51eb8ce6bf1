"""What the operators that select from rows share: shapes, missing data and the rule of vmap."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from kograd._along_axis import TAKE, TakeSettings
from kograd._libraries import Array, Inputs, Library, Shape
from kograd._literals import INT64_MAX
from kograd._operator import Batched, Operator, Wanted, with_batch, with_rank


@dataclass(slots=True)
class RowSettings:
    axes: Sequence[int] | None
    keepdim: bool
    with_index: bool
    with_count: bool


Settings = TypeVar("Settings", bound=RowSettings)


def reduced_axes(rank: int, axes: Sequence[int] | None) -> list[int]:
    return list(range(rank)) if axes is None or rank == 0 else sorted({n % rank for n in axes})


def reduced_shape(shape: Shape, axes: Sequence[int] | None, keepdim: bool) -> Shape:
    """For wrong axes any shape will do, as the native module checks them first."""
    rank = len(shape)
    if axes is None or rank == 0:
        return (1,) * rank if keepdim else ()
    extents = list(shape)
    for axis in [axes[0] % rank] if len(axes) == 1 else reduced_axes(rank, axes)[::-1]:
        if keepdim:
            extents[axis] = 1
        else:
            del extents[axis]
    return tuple(extents)


def at_positions(
    library: Library, tensor: Array, axes: Sequence[int] | None, index: Array, leading: int
) -> Array:
    """The elements of `tensor` that `index` names in each row, with 0 for the position -1.

    `index` has `leading` axes, then those of the rows, and then one more.
    """
    reduced = reduced_axes(tensor.ndim, axes)
    kept = [axis for axis in range(tensor.ndim) if axis not in reduced]
    count, length = (math.prod([tensor.shape[axis] for axis in part]) for part in (kept, reduced))
    if length == 0:
        return tensor.new_zeros(index.shape)
    rows = tensor.permute([*kept, *reduced]).reshape(1, count, length)
    positions = index.reshape(math.prod(index.shape[:leading]), count, index.shape[-1])
    taken = library.run(TAKE, (rows, positions), TakeSettings(2, True, None))[0]
    return taken.reshape(index.shape).where(index >= 0, 0)


class Selection(Operator[Settings]):
    """The results are `out`, then `index` and `count` if the settings ask for them.

    An operator whose name starts with "nan" has a mask and a fill value as its last inputs.
    """

    returns = "Tensor[]"
    extras = ("Tensor index", "Tensor? count")
    inputs: tuple[str, ...] = ("Tensor x",)
    positions: Shape = (2,)  # The last axes of `index`

    def __init__(self, name: str) -> None:
        self.skips_nan = name.startswith("nan")
        if self.skips_nan:
            self.inputs = (*self.inputs, "Tensor? mask", "Tensor? fill_value")
        super().__init__(name)

    def leading_shape(self, inputs: Inputs) -> Shape:
        """The axes that `out` has in front of those of the rows."""
        return ()

    def has_fractions(self, settings: Settings) -> bool:
        """Whether a result may lie between two elements."""
        return False

    def gradient_reads_count(self, settings: Settings) -> bool:
        return False

    def allocate(self, library: Library, inputs: Inputs, settings: Settings) -> list[Array]:
        x = inputs[0]
        rows = reduced_shape(x.shape, settings.axes, settings.keepdim)
        shape = self.leading_shape(inputs) + rows
        is_wider = library.kind(x.dtype) in "iu" and self.has_fractions(settings)
        results = [library.empty(x, shape, library.float64 if is_wider else None)]
        if settings.with_index:
            results.append(library.empty(x, shape + self.positions, library.int64))
        if settings.with_count:
            results.append(library.empty(x, rows, library.int64))
        return results

    def native(
        self, library: Library, inputs: Inputs, settings: Settings, results: Inputs, rule: int
    ) -> tuple[bool, object, object, object, tuple[object, ...]]:
        """Whether to skip NaNs, `x`, `out`, `index` and the settings, for the native module."""
        x, out, skips_nan = inputs[0], results[0], self.skips_nan
        index = results[1] if settings.with_index else None
        count = results[-1] if settings.with_count else None
        if count is None and out.dtype != x.dtype and 0 in x.shape:
            # Empty rows of integers give NaN only in a call that counts the valid elements.
            shape = reduced_shape(x.shape, settings.axes, settings.keepdim)
            skips_nan, count = True, library.empty(x, shape, library.int64)
        fill, mask = self.missing(library, inputs) if self.skips_nan else (None, None)
        return skips_nan, x, out, index, (settings.axes, rule, 0, fill, mask, count)

    def missing(self, library: Library, inputs: Inputs) -> tuple[Array, object]:
        """The fill value and the mask, for the native module."""
        mask, fill = inputs[-2:]
        return None if fill is None else self._fill(library, inputs[0], fill), mask

    def _fill(self, library: Library, x: Array, given: Array) -> Array:
        number = given if isinstance(given, int | float) else given.item()
        if isinstance(number, int) and -INT64_MAX - 1 <= number <= INT64_MAX:
            return np.array(number, np.int64)
        is_integer = library.kind(x.dtype) in "iu"
        if isinstance(number, int) and (is_integer or abs(number) > sys.float_info.max):
            raise ValueError(
                f"kograd::{self.name}: fill_value is {number}, which is out of range for {x.dtype}"
            )
        # Files often name NaN as their fill value, and NaNs are skipped anyway.
        return None if math.isnan(number) else np.array(number, np.float64)

    def has_extras(self, settings: Settings) -> bool:
        """Whether the results hold all that the gradient needs of the rows."""
        has_count = settings.with_count or not self.gradient_reads_count(settings)
        return settings.with_index and has_count

    def saved(self, inputs: Inputs, settings: Settings) -> Inputs:
        if not self.has_extras(settings):
            return inputs
        saved = super().saved(inputs, settings)
        return [*saved[:-2], None, None] if self.skips_nan else saved

    def find_extras(
        self, library: Library, inputs: Inputs, settings: Settings, integers: Inputs
    ) -> Inputs:
        reads_count = self.gradient_reads_count(settings)
        if not self.has_extras(settings):
            settings = replace(settings, with_index=True, with_count=reads_count)
            integers = library.run(self, inputs, settings)[1:]
        return integers[0], integers[-1] if reads_count else None

    def batch(
        self, inputs: Inputs, is_batched: Wanted, settings: Settings, size: int
    ) -> Batched | None:
        folded, others = [with_batch(inputs[0], is_batched[0], size), *inputs[1:]], [*is_batched]
        rank = folded[0].ndim - 1
        if self.skips_nan and inputs[-2] is not None:
            varies = others.pop(-2)
            if inputs[-2].ndim > rank + varies:
                return None  # The loop refuses a mask with too many axes.
            folded[-2] = with_rank(inputs[-2], rank, varies)
        if rank == 0 or any(others[1:]):
            return None
        axes = [axis % rank + 1 for axis in settings.axes or range(rank)]
        place = len(self.leading_shape(inputs))
        # A count has no leading axes. It is the second result where there is no index.
        places = (place, place, 0) if settings.with_index else (place, 0)
        return Batched(folded, replace(settings, axes=axes), 0, places, (place, 0))
