"""Making runs on this machine, one after another or on threads."""

import contextlib
import ctypes
import logging
import queue
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from neurosim.experiment.definition import Experiment
from neurosim.experiment.outcome import (
    Outcome,
    global_random_seeded,
    global_random_state,
    perform,
)
from neurosim.experiment.plan import Job

Finished = Generator[tuple[Job, Outcome], None, None]

logger = logging.getLogger("neurosim")


def run_here(experiment: Experiment, jobs: Sequence[Job], workers: int) -> Finished:
    """Yield each run as it ends."""
    waiting = dict.fromkeys(jobs)
    if min(workers, len(jobs)) > 1:
        untouched = global_random_state()
        with contextlib.closing(_on_threads(experiment, jobs, workers)) as finished:
            for job, outcome in finished:
                if global_random_state() != untouched:
                    logger.warning(
                        "A run drew from the global random generator, which threads would share, "
                        "so the runs go one at a time. Use np.random.default_rng(seed) instead."
                    )
                    break
                del waiting[job]
                yield job, outcome
    for job in waiting:
        with global_random_seeded(job.seed):
            outcome = perform(experiment, job)
        yield job, outcome


def _on_threads(experiment: Experiment, jobs: Sequence[Job], workers: int) -> Finished:
    busy: set[int] = set()

    def work(job: Job) -> Outcome:
        busy.add(threading.get_ident())
        try:
            return perform(experiment, job)
        finally:
            busy.discard(threading.get_ident())

    pool = ThreadPoolExecutor(workers, thread_name_prefix="neurosim")
    wait = True
    try:
        for job, future in as_finished(lambda job: pool.submit(work, job), jobs, 4 * workers):
            yield job, future.result()
    except KeyboardInterrupt:
        wait = False
        raise
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        # Python sends Ctrl-C to the main thread alone, and the others would run on to their end.
        for thread in list(busy):
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(thread), ctypes.py_object(KeyboardInterrupt)
            )
        pool.shutdown(wait=wait)


def as_finished(
    submit: Callable[[Job], Future[Outcome]], jobs: Sequence[Job], ahead: int
) -> Iterator[tuple[Job, Future[Outcome]]]:
    """Yield each job with its finished future, keeping at most `ahead` of them submitted."""
    done: queue.SimpleQueue[Future[Outcome]] = queue.SimpleQueue()
    waiting = list(reversed(jobs))
    running: dict[Future[Outcome], Job] = {}
    while waiting or running:
        while waiting and len(running) < ahead:
            future = submit(waiting[-1])
            running[future] = waiting.pop()
            future.add_done_callback(done.put)
        try:
            future = done.get(timeout=0.2)  # On Windows, Ctrl-C cannot end an endless wait.
        except queue.Empty:
            continue
        yield running.pop(future), future
