"""Settings, which hold for all threads of the process."""

import operator
from typing import Literal, SupportsIndex, TypeAlias

from kograd import _native

Summation: TypeAlias = Literal["repeatable", "portable", "fastest"]

_SUMMATIONS: tuple[Summation, ...] = ("repeatable", "portable", "fastest")


def set_summation(summation: Summation) -> None:
    """Choose how the scatter and gather operators take floating sums.

    "repeatable", the default, gives the same bits in every run and at any number of threads;
    "portable" also on every backend and for every order of the terms; "fastest" allows atomics,
    under which long float32 sums lose accuracy on a GPU.
    """
    if summation not in _SUMMATIONS:
        raise ValueError(
            f"kograd::set_summation: {summation!r} is not one of {', '.join(_SUMMATIONS)}"
        )
    _native.set_summation(_SUMMATIONS.index(summation))


def get_summation() -> Summation:
    """What `set_summation` chose."""
    return _SUMMATIONS[_native.get_summation()]


def set_num_threads(count: SupportsIndex) -> None:
    """Choose how many CPU threads a call may use.

    The first call fixes the size of the pool of threads; a greater `count` is then a ValueError.
    """
    _native.set_num_threads(operator.index(count))


def get_num_threads() -> int:
    """How many CPU threads a call from this thread would use. This counts as a first call."""
    return _native.get_num_threads()


def release_workspace() -> None:
    """Free the workspaces that calls have left for later ones. This may wait for the GPU."""
    _native.release_workspace()
