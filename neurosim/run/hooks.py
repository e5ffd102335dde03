"""Lets a caller, such as an experiment, act on the simulators that someone else's code builds."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import NamedTuple

from neurosim.describe.network import Network


class Hooks(NamedTuple):
    prepare: Callable[[Network], None] = lambda network: None
    tick: Callable[[], None] = lambda: None


_UNHOOKED = Hooks()
current: ContextVar[Hooks] = ContextVar("hooks", default=_UNHOOKED)


@contextlib.contextmanager
def hooked(
    prepare: Callable[[Network], None] = _UNHOOKED.prepare,
    tick: Callable[[], None] = _UNHOOKED.tick,
) -> Iterator[None]:
    """Apply to each simulator that this thread builds inside the block.

    Args:
        prepare: May change a simulator's network, as it is built and after each change to it.
        tick: Called between batches of trials, about ten times a second or more. It may raise.
    """
    token = current.set(Hooks(prepare, tick))
    try:
        yield
    finally:
        current.reset(token)
