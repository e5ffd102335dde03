"""A working-memory task from a few lines that describe one episode of it."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from neurosim.describe.parameters import checked
from neurosim.describe.trials import Trials
from neurosim.errors import UnknownNameError, ValidationError
from neurosim.tasks.symbols import one_hot

Episode = Iterable[Mapping[str, Hashable]]
"""For each trial, the symbol that each input shows, and under "Output" the right answer."""

EPOCH_TRIALS, LONGEST_EPISODE = 500, 100_000


@dataclass(frozen=True)
class MemoryTask:
    """A task that knows its layers, so that `build_network(task.inputs, task.outputs)` fits it."""

    inputs: Mapping[str, Sequence[Any]]
    """The symbols of each input."""
    outputs: Sequence[Any]
    """The possible answers."""
    draw: Callable[[np.random.Generator], Trials]

    def __call__(self, rng: np.random.Generator) -> Trials:
        return self.draw(rng)


def episodic(
    inputs: Mapping[str, Sequence[Any]], outputs: Sequence[Any], info: Sequence[str] = ()
) -> Callable[[Callable[[np.random.Generator], Episode]], MemoryTask]:
    """Turn a function that yields the trials of one episode into a task.

    An input that a trial leaves out is blank, and a trial without "Output" has no label, score or
    reward. An epoch is whole episodes, 500 trials or just over. The column `shown` names each
    trial's symbols, and a column such as `Item shown` those of one input. `info` names further
    columns of text that a trial may give, such as its condition. The network never sees them.
    """
    info = checked(info, tuple[str, ...], "info")
    if taken := {*info} & {*inputs, "Output", "shown", *(f"{name} shown" for name in inputs)}:
        raise ValidationError(f"The task has a column {min(taken)!r}, so `info` cannot name it.")
    for name, symbols in {**inputs, "Output": outputs}.items():
        if not isinstance(symbols, Sequence) or len(set(symbols)) < len(symbols):
            raise ValidationError(
                f"{name} needs its symbols, each once, as in 'ABC' or range(3), not {symbols!r}."
            )

    def task(episode: Callable[[np.random.Generator], Episode]) -> MemoryTask:
        def draw(rng: np.random.Generator) -> Trials:
            rows: list[Mapping[str, Hashable]] = []
            while len(rows) < EPOCH_TRIALS:
                trials = [dict(each) for each in islice(episode(rng), LONGEST_EPISODE + 1)]
                if not 0 < len(trials) <= LONGEST_EPISODE:
                    raise ValidationError(
                        f"{episode.__name__} must yield one episode of 1 to {LONGEST_EPISODE:,} "
                        f"trials, and gave {'more' if trials else 'no trials'}."
                    )
                rows += trials
            return _as_trials(rows, inputs, outputs, info)

        return MemoryTask(inputs, outputs, draw)

    return task


def pick(rng: np.random.Generator, options: Sequence[Any]) -> Any:
    """Return one of the options at random."""
    return options[int(rng.random() * len(options))]


def _as_trials(
    rows: Sequence[Mapping[str, Hashable]],
    inputs: Mapping[str, Sequence[Any]],
    outputs: Sequence[Any],
    info: Sequence[str],
) -> Trials:
    if unknown := set().union(*rows) - {*inputs, "Output", *info}:
        raise UnknownNameError("The task has no input", unknown.pop(), [*inputs, "Output", *info])
    shown = {name: [row.get(name) for row in rows] for name in inputs}
    answers = [row.get("Output") for row in rows]

    def as_text(name: str) -> list[str]:
        return ["" if row.get(name) is None else str(row[name]) for row in rows]

    texts = {f"{name} shown": as_text(name) for name in inputs}
    return Trials(
        {name: one_hot(shown[name], inputs[name]).filled(0) for name in inputs}
        | {"Output": one_hot(answers, outputs)},
        info={"shown": [" ".join(filter(None, each)) for each in zip(*texts.values(), strict=True)]}
        | texts
        | {name: as_text(name) for name in info},
        scored=[answer is not None for answer in answers],
        ordered=True,
    )
