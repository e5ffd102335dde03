"""Making runs on this machine: in this process, and in helper processes beside it.

Threads would queue for Python's lock, since a small run spends half its time outside the kernels.
A process pool would keep short experiments waiting for it to start.
"""

import collections
import contextlib
import gc
import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from neurosim.experiment.helper import Helper
from neurosim.experiment.outcome import Outcome
from neurosim.experiment.packing import Packed
from neurosim.experiment.plan import Job
from neurosim.experiment.single_run import perform

Finish = Callable[[Job, Outcome], None]
"""Takes each run as it ends. It is called from any thread, but from one at a time."""

logger = logging.getLogger("neurosim")


def run_here(packed: Packed, jobs: Sequence[Job], finish: Finish, workers: int) -> None:
    count = min(workers, len(jobs)) - 1
    queue = _JobQueue(packed, jobs, finish)
    with ThreadPoolExecutor(max(count, 1)) as threads, contextlib.closing(queue), _frozen_heap():
        job = queue.take()
        feeders = [threads.submit(queue.feed_helpers) for _ in range(count)]
        while job:
            queue.report(job, perform(packed, job))
            job = queue.take()
        queue.wait()
    for feeder in feeders:
        feeder.result()


@contextlib.contextmanager
def _frozen_heap() -> Iterator[None]:
    """Each run makes many objects, and the collector would go through all the libraries' too."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


class _JobQueue:
    """The runs that are waiting or under way, and the helpers that share them."""

    def __init__(self, packed: Packed, jobs: Sequence[Job], finish: Finish) -> None:
        self._packed, self._waiting, self._finish = packed, collections.deque(jobs), finish
        self._folder = str(Path.cwd())
        self._under_way = 0
        self._closed = False
        self._change = threading.Condition()
        self._helpers: list[Helper] = []

    def take(self) -> Job | None:
        with self._change:
            if self._closed or not self._waiting:
                return None
            self._under_way += 1
            return self._waiting.popleft()

    def report(self, job: Job, outcome: Outcome) -> None:
        with self._change:
            try:
                if not self._closed:
                    self._finish(job, outcome)
            except BaseException:
                self.close()
                raise
            self._under_way -= 1
            self._change.notify()

    def wait(self) -> None:
        with self._change:
            while self._under_way and not self._closed:
                self._change.wait(0.2)  # On Windows, Ctrl-C cannot end an endless wait.

    def close(self) -> None:
        with self._change:
            self._closed = True
            for helper in self._helpers:
                helper.kill()

    def feed_helpers(self) -> None:
        """Keep one helper process at work, and replace it if a run kills it."""
        try:
            while helper := self._start():
                with contextlib.closing(helper):
                    if not helper.wait_until_ready():
                        if not self._closed:
                            logger.warning("A worker could not start, so the others make its runs.")
                        return
                    self._feed(helper)
        except BaseException:
            self.close()
            raise

    def _start(self) -> Helper | None:
        with self._change:
            if self._closed or not self._waiting:
                return None
            self._helpers.append(Helper(self._packed, self._folder))
            return self._helpers[-1]

    def _feed(self, helper: Helper) -> None:
        def hand_out() -> Job | None:
            if helper.is_alive and (job := self.take()):
                helper.send(job)
                return job
            return None

        job = hand_out()
        while job:
            outcome = helper.outcome()
            ended, job = job, hand_out()  # It need not wait for the disk.
            self.report(ended, outcome)
