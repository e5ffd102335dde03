"""Finds the variables that a kernel may change."""

import dis
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from neurosim.build import source
from neurosim.build.binding import BoundKernel
from neurosim.build.catalogue import Entry
from neurosim.build.state import State


def written(kernel: BoundKernel, state: State) -> Iterator[Entry]:
    names = _not_just_read(kernel.step.function)
    arrays = [
        value
        for argument in kernel.step.arguments
        for name, value in argument.items()
        if name in names and isinstance(value, np.ndarray)
    ]
    for address, entry in state.catalogue.entries.items():
        if any(np.may_share_memory(array, state.arrays[address]) for array in arrays):
            yield entry


def _not_just_read(function: Callable[..., Any]) -> set[str]:
    """Return each `x.name` that it or a helper uses other than by reading `x.name[i]`.

    An array that is renamed or passed on is among them, since it could be written from there.
    """

    def starts(*opnames: str) -> dict[Any, str]:
        return {
            (each.positions.lineno, each.positions.col_offset): each.argval
            for each in dis.get_instructions(function)
            if each.opname in opnames and each.positions
        }

    # `x.name` and `x.name[i]` start at the same place in the source.
    read = starts("BINARY_SUBSCR").keys() - starts("STORE_SUBSCR").keys()
    names = {name for start, name in starts("LOAD_ATTR").items() if start not in read}
    helpers = filter(source.is_helper, source.read(function).outside.values())
    return names.union(*(_not_just_read(each) for each in helpers if each is not function))
