"""Runs someone else's code just far enough to catch its simulator and its tasks."""

import contextlib
import copy
import logging
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from neurosim.describe.network import Network
from neurosim.describe.trials import Task, Trials, as_trials
from neurosim.errors import ValidationError
from neurosim.live.live_view import LiveView
from neurosim.run.hooks import hooked
from neurosim.run.progress import signature
from neurosim.run.simulator import Simulator

logger = logging.getLogger("neurosim")
MOST_TASKS, MOST_SINGLE_TRIALS, LOOK_AHEAD_SECONDS = 12, 200, 3.0
NO_CALLBACK = (
    "The code trains with `after_epoch`, which this view does not call. If that changes parameters "
    "or stops the run, training here differs from the code's."
)
NO_LOOP = (
    "The code runs its trials one by one. This view has only the patterns that they start with, "
    "and none of the rewards or other patterns that the code gives in mid-trial."
)


class _Caught(BaseException):
    """Ends the code. It is no `Exception`, so that the code's own handlers let it through."""


class Catcher:
    """Takes a copy of a simulator as it is before its first trial, and the tasks that it gets.

    Args:
        number: Which of the simulators that run, counting from 1.
        look_ahead: Whether to cut each training to one epoch and go on, to find later tasks.
            If not, the code ends at the first training, so that it saves no half-trained network.
    """

    def __init__(self, number: int = 1, look_ahead: bool = False) -> None:
        self._number, self._look_ahead = number, look_ahead
        self._seen: list[Simulator] = []
        self._copy: Simulator | None = None
        self._deadline = float("inf")
        self._tasks: dict[str, Task] = {}
        self._names: dict[str, str] = {}
        """Of the tasks, by their signatures."""
        self._singles: dict[str, tuple[dict[str, Any], str]] = {}
        self._options: dict[str, Any] = {"learn": False}
        self._notes: set[str] = set()

    def catch(self, code: Callable[[], object], prepare: Callable[[Network], None]) -> LiveView:
        hooks = hooked(prepare, self._tick, self._train, self._run, self._trial)
        try:
            with contextlib.suppress(_Caught), hooks:
                code()
        except (Exception, SystemExit) as error:
            if self._copy is None:
                raise
            if not self._look_ahead:  # where training was cut short, a failure is no surprise
                logger.warning("The script ended early, with %r.", error)
        if self._copy is None:
            raise ValidationError(
                f"That runs trials on {len(self._seen)} simulators, so there is no number "
                f"{self._number} to show. A script can end with ns.live.LiveView(sim).serve()."
            )
        if len(self._seen) > 1:
            logger.info("This is simulator %d of several. See --simulator.", self._number)
        tasks, notes = self._tasks | self._single_trials(), sorted(self._notes)
        return LiveView(self._copy, tasks=tasks, notes=notes, **self._options)

    def _is_wanted(self, sim: Simulator) -> bool:
        if sim not in self._seen:
            self._seen.append(sim)
            if len(self._seen) == self._number:
                with hooked():
                    self._copy = copy.deepcopy(sim)
                self._copy.built.threads = sim.built.threads
                sim.built.link()  # so that compiling does not use up the time to look ahead
                self._deadline = time.thread_time() + LOOK_AHEAD_SECONDS
        return self._copy is not None and sim is self._seen[self._number - 1]

    def _tick(self) -> None:
        if time.thread_time() > self._deadline or len(self._tasks) >= MOST_TASKS:
            raise _Caught

    def _add(self, kind: str, task: Task) -> str:
        if (known := signature(task)) in self._names:
            return self._names[known]
        count = sum(name.startswith(kind) for name in self._tasks)
        name = self._names[known] = f"{kind} {count + 1}" if count else kind
        # The code may go on to use a task that has a state of its own.
        self._tasks[name] = copy.deepcopy(task) if self._look_ahead else task
        return name

    def _train(self, sim: Simulator, task: Task, epochs: int, options: dict[str, Any]) -> int:
        if self._is_wanted(sim):
            name = self._add("training", task)
            if options.pop("after_epoch"):
                self._notes.add(NO_CALLBACK)
            if not self._options["learn"]:
                # One epoch at a time is a loop of the code's own, and no limit.
                self._options = {"learn": True, "epochs": epochs if epochs > 1 else None, **options}
                self._tasks = {name: self._tasks[name]} | self._tasks
        if self._copy is None:
            return epochs
        if not self._look_ahead:
            raise _Caught
        return min(epochs, 1)

    def _run(self, sim: Simulator, trials: Any, learn: bool) -> None:
        if self._is_wanted(sim):
            table = copy.copy(as_trials(trials))
            table.ordered = table.ordered or learn
            self._options["learn"] |= learn and not self._tasks
            self._add("training" if learn else "test", table)

    def _trial(self, sim: Simulator, patterns: Any, label: str) -> None:
        if self._is_wanted(sim) and len(self._singles) < MOST_SINGLE_TRIALS:
            self._notes.add(NO_LOOP)
            given = {k: np.ravel(v).copy() for k, v in patterns.items() if v is not None}
            key = repr([label, {name: values.tolist() for name, values in given.items()}])
            self._singles.setdefault(key, (given, label))

    def _single_trials(self) -> dict[str, Task]:
        if not self._singles:
            return {}
        rows, labels = zip(*self._singles.values(), strict=True)
        names = dict.fromkeys(name for row in rows for name in row)
        columns = {name: [row.get(name) for row in rows] for name in names}
        return {"single trials": Trials(columns, info={":label": labels}, ordered=True)}
