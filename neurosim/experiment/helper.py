"""A worker process: it takes an experiment, then runs, on standard input, and answers each."""

import importlib
import logging
import os
import pickle
import queue
import signal
import sys
import threading
from typing import Any, BinaryIO

from neurosim.errors import NeurosimError
from neurosim.experiment.outcome import describe, perform


def _listen(source: BinaryIO, messages: queue.SimpleQueue[Any]) -> None:
    """The pipe closes however the parent ends, so no helper outlives it."""
    try:
        while True:
            messages.put(pickle.load(source))
    finally:
        os._exit(0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.getLogger("neurosim").setLevel(logging.ERROR)  # The parent gives the same notices.
    source, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # What a run prints must stay out of the answers.
    messages: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(source, messages), daemon=True).start()

    def answer(value: Any) -> None:
        sys.stdout.flush()
        pickle.dump(value, answers)
        answers.flush()

    sys.path[:], parcel = messages.get()
    try:
        experiment = pickle.loads(parcel)
    except Exception as error:
        answer(describe(error))
        return
    for module in ("pandas", "neurosim.run.simulator"):  # No run should wait for these.
        importlib.import_module(module)
    answer(True)
    while True:
        try:
            outcome = perform(experiment, messages.get())
            outcome.showcase = None
            answer(outcome)
        except NeurosimError as error:
            answer(error)


if __name__ == "__main__":
    main()
