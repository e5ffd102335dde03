"""Runs the epochs of training, and keeps the simulator's progress through them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim.assemble import wiring
from neurosim.assemble.state import EPOCH
from neurosim.describe.trials import Task, Trials, draw_epoch
from neurosim.run.batches import Batches
from neurosim.run.built import BuiltNetwork
from neurosim.run.progress import Progress, postponed_interrupt, signature
from neurosim.run.tables import EpochLog

Results = dict[str, NDArray[Any]]


class Training:
    def __init__(self, built: BuiltNetwork, progress: Progress) -> None:
        self._built, self.progress = built, progress
        self._broken_off: tuple[Task, Trials] | None = None

    def begin(self, task: Task, counts: bool) -> None:
        """Start counting streaks afresh, unless this call carries on the count of the last."""
        name = signature(task) if counts else ""
        if not counts or name != self.progress.task:
            self.progress.task, self.progress.clean, self.progress.streak = name, 0, 0

    def draw(self, task: Task) -> Trials:
        if self._broken_off and self._broken_off[0] is task and callable(task):
            return self._broken_off[1]  # a task with a state of its own would draw others
        purpose = f"epoch {self._built.state.clock[EPOCH]}"
        return draw_epoch(task, wiring.generator(self._built.seed, purpose))

    def resume(self, trials: Trials) -> int:
        """Return how many of an epoch's trials have run. Forget any other that was broken off."""
        progress = self.progress
        if progress.done and progress.epoch != signature(trials):
            progress.done, progress.scores = 0, {}
        return progress.done

    def run_epoch(self, task: Task, trials: Trials, log: EpochLog) -> dict[str, float]:
        """Run what is left of an epoch, and return its row of the log."""
        while True:  # again only if the user's own handler lets a Ctrl-C pass
            progress = self.progress
            rest = trials.take(slice(progress.done, None)) if self.resume(trials) else trials
            batches, is_whole = Batches(self._built, rest, learn=True), False
            with postponed_interrupt() as interrupted:
                try:
                    while not (batches.finished or interrupted):
                        batches.advance()
                    is_whole = not interrupted
                finally:
                    row = self.count(task, trials, batches.done, batches.results(), log, is_whole)
            if row is not None:
                return row

    def count(
        self, task: Task, trials: Trials, ran: int, results: Results, log: EpochLog, ends: bool
    ) -> dict[str, float] | None:
        """Note that more of an epoch's trials have run. If that `ends` it, return its row."""
        progress, scores = self.progress, self._scores(results)
        if not ends:
            progress.epoch = progress.epoch if progress.done else signature(trials)
            progress.scores = scores
            progress.done += ran
            self._broken_off = task, trials
            return None
        progress.epoch, progress.done, progress.scores, self._broken_off = "", 0, {}, None
        self._built.state.clock[EPOCH] += 1
        return log.add(int(self._built.state.clock[EPOCH]), trials, scores)

    def _scores(self, results: Results) -> Results:
        done, earlier = self.progress.done, self.progress.scores
        if not done:
            return results
        return {
            name: np.concatenate([earlier.get(name, np.full(done, np.nan)), rows])
            for name, rows in results.items()
            if rows.ndim == 1
        }
