"""Runs a task in short slices, and records only the trials that someone will see."""

import time

from neurosim.live.history import History
from neurosim.live.stepping import Stepper

SLICE_SECONDS = 0.025
"""About the longest that a request waits for the run."""


class Run:
    """A run to the end of the pass, or else until training reaches a limit.

    Args:
        stepper: Has the task.
        history: Gets the last trials, and those of each `glimpse`.
        last_epoch: The epoch after which training stops, if any. A test makes one pass.
    """

    def __init__(self, stepper: Stepper, history: History, last_epoch: int | None) -> None:
        self._stepper, self._history, self._last_epoch = stepper, history, last_epoch
        self._first_pass, self._trials_per_slice = stepper.passes, 1
        stepper.converged = False

    @property
    def has_ended(self) -> bool:
        stepper = self._stepper
        if not stepper.learn:
            return stepper.passes > self._first_pass
        return stepper.converged or stepper.sim.epoch == self._last_epoch

    def advance(self) -> None:
        """Run for a slice of time."""
        stepper, end = self._stepper, time.perf_counter() + SLICE_SECONDS
        while not self.has_ended and (started := time.perf_counter()) < end:
            done, count = stepper.place
            unwatched = count - done - (self._history.trials if self._may_be_last() else 0)
            if unwatched <= 0:
                with self._history.watching():
                    stepper.run(count - done)
                continue
            ran = stepper.run(min(unwatched, self._trials_per_slice))
            pace = ran / max(time.perf_counter() - started, 1e-6)
            self._trials_per_slice = max(1, int(pace * SLICE_SECONDS))

    def _may_be_last(self) -> bool:
        stepper = self._stepper
        is_last = not stepper.learn or stepper.sim.epoch + 1 == self._last_epoch
        return is_last or stepper.may_converge

    def glimpse(self) -> None:
        """Run the next few trials, and record them."""
        wanted = min(self._history.trials, 2 * self._trials_per_slice)
        with self._history.watching():
            while wanted > 0 and not self.has_ended:
                wanted -= self._stepper.run(wanted)
