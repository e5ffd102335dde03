"""A helper process, which makes the runs that it is sent on standard input, and its handle."""

import contextlib
import dataclasses
import gc
import importlib
import logging
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from typing import Any, BinaryIO

from neurosim.errors import ValidationError
from neurosim.experiment.outcome import Outcome
from neurosim.experiment.packing import Packed
from neurosim.experiment.patches import require_state
from neurosim.experiment.plan import Job
from neurosim.experiment.single_run import perform


class Helper:
    """Starts a helper process for one experiment, with `folder` as its working directory."""

    def __init__(self, packed: Packed, folder: str | None = None) -> None:
        self._packed = packed
        start = "from neurosim.experiment.helper import main; main()"
        python, environment = sys.executable, None
        if sys.platform == "win32" and sys.prefix != sys.base_prefix:
            # As multiprocessing does, skip the venv's launcher, whose child may outlive a kill.
            python = sys._base_executable  # noqa: SLF001
            environment = os.environ | {"__PYVENV_LAUNCHER__": sys.executable}
        # In a session of its own it gets no Ctrl-C, and so prints no traceback.
        self._process: Any = subprocess.Popen(
            [python, "-P", "-c", start],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=folder,
            env=environment,
            start_new_session=True,
        )

    def wait_until_ready(self) -> bool:
        """Return False if it has died."""
        self.send((sys.path, sys.argv, self._packed))
        return self._receive() is True

    def send(self, message: Job | tuple[Any, ...]) -> None:
        with contextlib.suppress(OSError):  # A dead helper shows in the answer.
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()

    def outcome(self) -> Outcome:
        """Wait for the run that was sent last."""
        if (answer := self._receive()) is None:
            self.kill()
            return Outcome(failure=f"Its process died, with status {self._process.wait()}.")
        if isinstance(answer, ValidationError):
            raise answer
        return answer

    def _receive(self) -> Any:
        try:
            return pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(5)
            return None

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self.kill()
        for pipe in (self._process.stdin, self._process.stdout):
            # What is still unsent raises EPIPE, or on Windows EINVAL.
            with contextlib.suppress(OSError):
                pipe.close()
        self._process.wait()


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

    sys.path[:], sys.argv, packed = messages.get()
    importlib.import_module("pandas")  # No run should wait for it.
    gc.freeze()  # nor should the collector go through the libraries in each
    answer(True)
    while True:
        outcome = dataclasses.replace(perform(packed, messages.get()), showcase=None)
        try:
            require_state(packed.library_state)
            answer(outcome)
        except ValidationError as error:
            answer(error)
