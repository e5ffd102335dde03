"""Finds out which parameters a computation reads, in a simulator's own copy of a network."""

from collections.abc import Callable, Iterable
from typing import Any

from neurosim.describe.parameters import WATCHED, Parameters

Read = tuple[int, str]
"""A group's id, and the name of a parameter."""


class Watch:
    def __init__(self) -> None:
        self._reads: set[Read] = set()

    def start(self, group: Parameters, names: Iterable[str]) -> None:
        held = vars(group)
        if WATCHED in held:  # an earlier watch
            self.stop(group)
        held[WATCHED] = {name: held.pop(name) for name in names}, self._reads

    def stop(self, group: Parameters) -> None:
        vars(group).update(vars(group).pop(WATCHED)[0])

    def reads_of(self, compute: Callable[[], Any]) -> tuple[Any, set[Read]]:
        """Return what it gives, and the watched parameters that it has read."""
        self._reads.clear()
        return compute(), set(self._reads)


def watched(group: Parameters) -> dict[str, Any]:
    """Return the values that are being watched. Setting one there sets the parameter."""
    return vars(group).get(WATCHED, ({},))[0]
