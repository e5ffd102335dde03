"""Shares the projections of one network among threads.

A job is the kernels of all projections into one layer, in their usual order, so the result does
not depend on which thread takes it. The main thread takes jobs too, and never waits for a helper
that has none.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from neurosim.compiler import steps as step_table
from neurosim.compiler.primitives import (
    atomic_add,
    atomic_read,
    atomic_write,
    call,
    flush_denormals,
    restore_denormals,
)
from neurosim.compiler.steps import Step
from neurosim.describe.mechanism import View

# Words that the threads share, a cache line apart. OPEN_JOBS holds the end of the open jobs in its
# upper half and the next one in its lower half, so that one atomic step claims a job.
OPEN_JOBS, FINISHED, STOP, FAILED_STEP = range(0, 32, 8)
LOWER_HALF = 2**32 - 1


def take_jobs(shared: View) -> None:
    open_jobs = atomic_read(shared.words, OPEN_JOBS)
    while open_jobs & LOWER_HALF < open_jobs >> 32:
        open_jobs = atomic_add(shared.words, OPEN_JOBS, 1)
        job = open_jobs & LOWER_HALF
        if job < open_jobs >> 32:
            for row in range(shared.bounds[job], shared.bounds[job + 1]):
                if not call(shared.steps, row):
                    atomic_write(shared.words, FAILED_STEP, row + 1)
            atomic_add(shared.words, FINISHED, 1)


def fork(shared: View, first: int, end: int) -> None:
    atomic_write(shared.words, FINISHED, 0)
    atomic_write(shared.words, OPEN_JOBS, end << 32 | first)
    take_jobs(shared)
    while atomic_read(shared.words, FINISHED) < end - first:
        pass


def assist(shared: View) -> None:
    setting = flush_denormals()
    while not atomic_read(shared.words, STOP):
        take_jobs(shared)
    restore_denormals(setting)


class SharedJobs:
    """`forks[i]` is a step that has all of `batches[i]`, a list of jobs, done in any order."""

    def __init__(self, threads: int, batches: Sequence[Sequence[Sequence[Step]]]) -> None:
        jobs = [job for batch in batches for job in batch]
        self._steps = [step for job in jobs for step in job]
        self._words = np.zeros(FAILED_STEP + 1, np.int64)
        shared = {
            "words": self._words,
            "steps": step_table.table(self._steps),
            "bounds": np.cumsum([0, *map(len, jobs)], dtype=np.int64),
        }
        ends = np.cumsum([len(batch) for batch in batches], dtype=int)
        self.forks = [
            Step(fork, shared, end - len(batch), end, calls_others=True)
            for batch, end in zip(batches, ends, strict=True)
        ]
        self._assists = [Step(assist, shared, calls_others=True)] * (threads - 1) if jobs else []
        self._calls = [step.call for step in self._assists]

    def during(self, work: Callable[..., int], *arguments: int) -> int:
        """Keep the helpers at hand while `work` runs. They spin, so they exist no longer."""
        if not self._calls:
            return work(*arguments)
        self._words[:] = 0
        with ThreadPoolExecutor(len(self._calls)) as pool:
            try:
                for each in self._calls:
                    pool.submit(each)
                outcome = work(*arguments)
            finally:
                self._words[STOP] = 1
        if failed := self._words[FAILED_STEP]:
            raise self._steps[failed - 1].failure()
        return outcome
