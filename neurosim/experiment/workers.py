"""Making runs on this machine: in this process, and in helper processes beside it.

Threads would queue for Python's lock, since a small run spends half its time outside the kernels.
A process pool would keep short experiments waiting for it to start.
"""

import collections
import contextlib
import logging
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from neurosim.errors import ValidationError
from neurosim.experiment.definition import Experiment
from neurosim.experiment.outcome import Outcome, perform
from neurosim.experiment.plan import Job

Finish = Callable[[Job, Outcome], None]
"""Takes each run as it ends. It is called from any thread, but from one at a time."""

logger = logging.getLogger("neurosim")


def run_here(experiment: Experiment, jobs: Sequence[Job], finish: Finish, workers: int) -> None:
    count = min(workers, len(jobs)) - 1
    crew = _Crew(jobs, finish)
    with ThreadPoolExecutor(max(count, 1)) as threads, contextlib.closing(crew):
        job = crew.take()
        helpers: list[Future[None]] = []
        if count > 0:
            from neurosim.experiment.parcel import pack

            try:
                parcel = pack(experiment)
                helpers = [threads.submit(crew.help, parcel) for _ in range(count)]
            except ValidationError as error:
                logger.warning("%s Until then, the runs go one at a time.", error)
        while job:
            crew.give(job, perform(experiment, job))
            job = crew.take()
        crew.wait()
    for helper in helpers:
        helper.result()


class _Crew:
    """The runs that are waiting or under way, and the helpers that share them."""

    def __init__(self, jobs: Sequence[Job], finish: Finish) -> None:
        self._waiting, self._finish = collections.deque(jobs), finish
        self._under_way = 0
        self._closed = False
        self._change = threading.Condition()
        self._processes: list[subprocess.Popen[bytes]] = []

    def take(self) -> Job | None:
        with self._change:
            if self._closed or not self._waiting:
                return None
            self._under_way += 1
            return self._waiting.popleft()

    def give(self, job: Job, outcome: Outcome) -> None:
        with self._change:
            if not self._closed:
                self._finish(job, outcome)
            self._under_way -= 1
            self._change.notify()

    def wait(self) -> None:
        with self._change:
            while self._under_way and not self._closed:
                self._change.wait(0.2)  # On Windows, Ctrl-C cannot end an endless wait.

    def close(self) -> None:
        with self._change:
            self._closed = True
            for process in self._processes:
                process.kill()

    def help(self, parcel: bytes) -> None:
        """Keep one helper process at work, and replace it if a run kills it."""
        try:
            while process := self._start():
                with contextlib.suppress(BrokenPipeError), process:
                    if not self._feed(process, parcel):
                        return
        except BaseException:
            self.close()
            raise

    def _start(self) -> subprocess.Popen[bytes] | None:
        with self._change:
            if self._closed or not self._waiting:
                return None
            command = [sys.executable, "-P", "-m", "neurosim.experiment.helper"]
            pipe = subprocess.PIPE
            # In a session of its own it gets no Ctrl-C, and so prints no traceback.
            process = subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True)
            self._processes.append(process)
            return process

    def _feed(self, process: subprocess.Popen[bytes], parcel: bytes) -> bool:
        """Hand out runs once the helper is ready. Return whether one of them killed it."""
        _send(process, (sys.path, parcel))
        ready = _receive(process)
        if ready is not True:
            if not self._closed:
                logger.warning("A worker could not start, and the others go on: %s", ready)
            return False
        job = _send(process, self.take())
        while job:
            answer = _receive(process)
            if isinstance(answer, Exception):
                raise answer
            if answer is None:
                self.give(job, Outcome(failure=f"Its process died, with status {process.wait()}."))
                return True
            ended, job = job, _send(process, self.take())  # It need not wait for the disk.
            self.give(ended, answer)
        return False


def _send(process: Any, message: Any) -> Any:
    """Send a message, if there is one, and return it. A dead helper shows in the answer."""
    if message:
        with contextlib.suppress(OSError):
            pickle.dump(message, process.stdin)
            process.stdin.flush()
    return message


def _receive(process: Any) -> Any:
    """Return a helper's answer, or None if it has died."""
    try:
        return pickle.load(process.stdout)
    except (EOFError, pickle.UnpicklingError):
        return None
