"""How far training has come, so that carrying on after an interruption gives the unbroken run."""

import contextlib
import functools
import hashlib
import signal
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim.compiler.cache import INTERPRETED
from neurosim.describe.trials import Task, Trials


@dataclass
class Progress:
    task: str = ""
    """The `signature` of the task that the next two count for."""
    clean: int = 0
    """Epochs in a row without an error."""
    streak: int = 0
    """Scored trials in a row without an error."""
    epoch: str = ""
    """The signature of the trials of an epoch that was broken off."""
    done: int = 0
    """How many of those have run."""
    scores: dict[str, NDArray[Any]] = field(default_factory=dict)
    """What they logged."""


def signature(task: Task) -> str:
    """Tell tasks apart: a table by its patterns, and a function by its name and plain settings."""
    if isinstance(task, Trials):
        digest = hashlib.sha256(task.scored.tobytes())
        for name in sorted(task.patterns):
            for column in (task.patterns[name], task.given[name]):
                digest.update(name.encode() + np.ascontiguousarray(column).tobytes())
        for name in sorted(task.controls):
            digest.update(name.encode() + task.controls[name].tobytes())
        return digest.hexdigest()
    if isinstance(task, functools.partial):
        name, held = signature(task.func), [*task.args, *task.keywords.values()]
    else:
        name = getattr(task, "__qualname__", type(task).__qualname__)
        cells = getattr(task, "__closure__", None) or ()
        held = [*getattr(task, "__dict__", {}).values(), *(cell.cell_contents for cell in cells)]
    return repr([name, *(each for each in held if isinstance(each, int | float | str))])


@contextlib.contextmanager
def postponed_interrupt() -> Iterator[list[int]]:
    """Note a Ctrl-C in the list, and raise it only once the block has ended."""
    noted: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    if INTERPRETED or not is_main or not callable(usual := signal.getsignal(signal.SIGINT)):
        yield noted
        return
    signal.signal(signal.SIGINT, lambda number, _: noted.append(number))
    try:
        yield noted
    finally:
        signal.signal(signal.SIGINT, usual)
    if noted:
        usual(signal.SIGINT, None)
