"""The product of the other factors that meet in a target, with its derivative, on tensors.

The second derivative of a scatter under "mul" needs this. The factors are sorted by target and
multiplied by a segmented scan from each side. Nothing is divided, so it is right at zeros.
"""

import math
from collections.abc import Sequence

from kograd._libraries import Array, Library

Dual = tuple[Array, Array]  # A product and its derivative


def _times(left: Dual, right: Dual) -> Dual:
    return left[0] * right[0], left[1] * right[0] + left[0] * right[1]


def _exclusive_scan(library: Library, keys: Array, factors: Dual) -> Dual:
    """For each place on the last axis, the product of the earlier factors that have its key."""
    length = keys.shape[-1]
    places = library.arange(keys, length, library.int64)

    def earlier(dual: Dual, distance: int) -> Dual:
        is_inside = (places >= distance) & (keys.roll(distance, -1) == keys)
        product, change = (part.roll(distance, -1) for part in dual)
        return product.where(is_inside, 1), change.where(is_inside, 0)

    products, distance = earlier(factors, 1), 1
    while distance < length:
        products, distance = _times(products, earlier(products, distance)), 2 * distance
    return products


def products_of_others(
    library: Library, targets: Array, factors: Array, tangents: Array, axes: Sequence[int]
) -> Dual:
    """For each of `factors`, the product of the others over `axes` that have the same target."""
    if targets.ndim == 0:
        return library.module.ones_like(factors), library.module.zeros_like(factors)
    last = list(range(-len(axes), 0))
    shape = targets.movedim(axes, last).shape

    def as_rows(tensor: Array) -> Array:
        return tensor.movedim(axes, last).reshape(*shape[: last[0]], math.prod(shape[last[0] :]))

    keys, order = as_rows(targets).sort(dim=-1, stable=True)
    product, change = (as_rows(part).gather(-1, order) for part in (factors, tangents))
    before = _exclusive_scan(library, keys, (product, change))
    after = _exclusive_scan(library, keys.flip(-1), (product.flip(-1), change.flip(-1)))
    others, back = _times(before, (after[0].flip(-1), after[1].flip(-1))), order.argsort(-1)
    product, change = (part.gather(-1, back).reshape(shape).movedim(last, axes) for part in others)
    return product, change
