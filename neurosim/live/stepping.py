"""Takes a simulator through its tasks in steps of any size, as `train` and `test` would."""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from neurosim.assemble import wiring
from neurosim.assemble.state import IN_TRIAL
from neurosim.describe.trials import Task, Trials, draw
from neurosim.errors import SimulationError, ValidationError
from neurosim.run.batches import Batches
from neurosim.run.progress import Progress
from neurosim.run.simulator import Simulator
from neurosim.run.tables import EpochLog
from neurosim.run.training import Results

SCORED_TRIALS = 40
"""How many of the latest trials' scores are kept."""


@dataclass
class _Pass:
    """An epoch of training, or one go through a test."""

    trials: Trials
    epoch: int
    done: int = 0
    results: list[Results] = field(default_factory=list)


class Stepper:
    """`report` gets the mean scores of each pass that ends, and whether it learned."""

    def __init__(
        self,
        sim: Simulator,
        tasks: Mapping[str, Task],
        until: Mapping[str, int | None],
        report: Callable[[dict[str, float], bool], None],
    ) -> None:
        self.sim, self.tasks, self._until, self._report = sim, tasks, until, report
        self.learn, self.task = False, next(iter(tasks), "")
        self.own: tuple[dict[str, Any], str] | None = None
        """Patterns that take the place of the task's, and their label."""
        self.scores: deque[tuple[int, str, dict[str, float]]] = deque(maxlen=SCORED_TRIALS)
        self.passes = 0
        """How many have ended."""
        self.converged = False
        self._passes: dict[tuple[str, bool], _Pass] = {}
        self._counted_task = ""
        self._trained: _Pass | None = None
        self._under_way: tuple[_Pass | None, str] = None, ""
        self._log()  # which refuses a limit that the network cannot judge

    @property
    def in_trial(self) -> bool:
        return bool(self.sim.built.state.clock[IN_TRIAL])

    @property
    def place(self) -> tuple[int, int]:
        """How many trials of the pass have run, and how many it has."""
        now = self._pass()
        return now.done, now.trials.count

    @property
    def may_converge(self) -> bool:
        """Whether the epoch under way could be the one that reaches a limit."""
        progress, count = self.sim.training.progress, self.place[1]
        clean, streak = (self._until.get(key) or np.inf for key in ("until_clean", "until_streak"))
        return progress.clean + 1 >= clean or progress.streak + count >= streak

    def choices(self) -> Trials:
        """Return the trials to pick from: a table's, or those that a function drew last."""
        task = self.tasks[self.task]
        if isinstance(task, Trials):
            return task
        return (self._passes.get((self.task, self.learn)) or self._pass()).trials

    def patterns(self, trials: Trials, row: int) -> tuple[dict[str, Any], str]:
        one = trials.take(row).meet(self.sim.network)
        given = {name: rows[0] for name, rows in one.patterns.items() if one.given[name][0]}
        return given, str(one.labels[0])

    def step(self, size: str) -> None:
        """Run a "cycle", or to the end of the "phase" or "trial"."""
        if not self.in_trial:
            self._start_trial()
        if size != "trial" and self.sim.phase:
            self.sim.run_cycles(1) if size == "cycle" else self.sim.run_phase()
        if size == "trial" or not self.sim.phase:
            self.finish_trial()

    def _start_trial(self) -> None:
        now = None if self.own else self._pass()
        patterns, label = self.own or self.patterns(self._pass().trials, self._pass().done)
        self.sim.start_trial(patterns, learn=self.learn and not self.own, label=label)
        self._under_way = now, label

    def finish_trial(self) -> None:
        """End the trial that is under way, if there is one."""
        if self.in_trial:
            scores, logged = self.sim.finish_trial(), self.sim.built.logged
            (now, label), self._under_way = self._under_way, (None, "")
            results = {k: np.array([v], logged[k].variable.dtype) for k, v in scores.items()}
            self._count(now, [label], results)

    def run(self, most: int) -> int:
        """Run whole trials of the task, no further than the end of the pass. Return how many."""
        if self.in_trial:
            self.finish_trial()
            return 1
        now = self._pass()
        trials = now.trials.take(slice(now.done, now.done + most))
        batches = Batches(self.sim.built, trials, self.learn)
        try:
            while not batches.finished:
                batches.advance()
        finally:
            self._count(now, trials.labels[: batches.done], batches.results())
        return batches.done

    def _pass(self) -> _Pass:
        if not self.tasks:
            raise ValidationError("There is no task. Draw an input, and step through it.")
        sim, task, key = self.sim, self.tasks[self.task], (self.task, self.learn)
        now = self._passes.get(key)
        if now and now.done < now.trials.count and (now.epoch == sim.epoch or not self.learn):
            if self.learn and now is not self._trained:  # another task may have broken in
                now.done = sim.training.resume(now.trials)
            return now
        if self.learn:
            trials = sim.training.draw(task)
            now = _Pass(trials, sim.epoch, sim.training.resume(trials))
        else:
            now = _Pass(draw(task, wiring.generator(sim.seed, f"test at trial {sim.trial}")), 0)
            if not now.trials.count:
                raise SimulationError(f"The task {self.task!r} has no trials.")
        self._passes[key] = now
        return now

    def _log(self) -> EpochLog:
        limits = map(self._until.get, ("until_clean", "until_streak"))
        return EpochLog(self.sim.built, self.sim.training.progress, *limits)

    def _count(self, now: _Pass | None, labels: Any, results: Results) -> None:
        ran, results = len(labels), {k: rows for k, rows in results.items() if rows.ndim == 1}
        first = max(0, ran - SCORED_TRIALS)
        columns = {name: rows[first:].tolist() for name, rows in results.items()}
        for at, label in enumerate(labels[first:]):
            scores = {name: column[at] for name, column in columns.items()}
            self.scores.append((self.sim.trial - ran + first + at + 1, str(label), scores))
        if now is None or not ran:
            return
        now.done += ran
        ends = now.done == now.trials.count
        count = self._count_training if self.learn else self._count_test
        if row := count(now, ran, results, ends):
            self.passes += 1
            self._report(row, self.learn)

    def _count_training(self, now: _Pass, ran: int, results: Results, ends: bool) -> Any:
        training, task, log = self.sim.training, self.tasks[self.task], self._log()
        if self._counted_task != self.task:
            training.begin(task, counts=any(self._until.values()))
            self._counted_task = self.task
        self._trained = now
        row = training.count(task, now.trials, ran, results, log, ends)
        self.converged = log.converged
        if self.converged:
            training.progress.task = self._counted_task = ""  # a later run earns its own streak
        return row

    def _count_test(self, now: _Pass, ran: int, results: Results, ends: bool) -> Any:
        now.results.append(results)
        if not ends:
            return None
        whole = {name: np.concatenate([each[name] for each in now.results]) for name in results}
        return EpochLog(self.sim.built, Progress(), None, None).add(
            self.sim.epoch, now.trials, whole
        )
