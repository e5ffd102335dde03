"""Lets a caller, such as an experiment, act on the simulators that someone else's code builds."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, NamedTuple

from neurosim.describe.network import Network


class Hooks(NamedTuple):
    prepare: Callable[[Network], None] = lambda network: None
    tick: Callable[[], None] = lambda: None
    train: Callable[[Any, Any, int, dict[str, Any]], int] = lambda sim, task, epochs, until: epochs
    run: Callable[[Any, Any, bool], None] = lambda sim, trials, learn: None
    trial: Callable[[Any, Any, str], None] = lambda sim, patterns, label: None


_UNHOOKED = Hooks()
current: ContextVar[Hooks] = ContextVar("hooks", default=_UNHOOKED)


@contextlib.contextmanager
def hooked(
    prepare: Callable[[Network], None] = _UNHOOKED.prepare,
    tick: Callable[[], None] = _UNHOOKED.tick,
    train: Callable[[Any, Any, int, dict[str, Any]], int] = _UNHOOKED.train,
    run: Callable[[Any, Any, bool], None] = _UNHOOKED.run,
    trial: Callable[[Any, Any, str], None] = _UNHOOKED.trial,
) -> Iterator[None]:
    """Apply to each simulator that this thread builds inside the block.

    Args:
        prepare: May change a simulator's network, as it is built and after each change to it.
        tick: Called between batches of trials, about ten times a second or more. It may raise.
        train: Gets a simulator that is about to train, the task, the epochs and the other
            options. Returns the most epochs to run.
        run: Gets a simulator that is about to run a table once, the table, and whether it learns.
        trial: Gets a simulator that is about to start a single trial, its patterns and its label.
    """
    token = current.set(Hooks(prepare, tick, train, run, trial))
    try:
        yield
    finally:
        current.reset(token)
