"""Making one run, and keeping what came of it as plain data."""

import bdb
import contextlib
import dataclasses
import random
import traceback
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from neurosim.errors import NeurosimError, ValidationError
from neurosim.experiment.definition import Experiment
from neurosim.experiment.inputs import Digests, files_read, is_library_file
from neurosim.experiment.overrides import Overrides
from neurosim.experiment.plan import Job


@dataclasses.dataclass
class Outcome:
    """A run's measures and log, or else why it failed. `showcase` alone is never stored."""

    measures: dict[str, Any] = dataclasses.field(default_factory=dict)
    log: dict[str, list[Any]] = dataclasses.field(default_factory=dict)
    has_showcase: bool = False
    inputs: Digests = dataclasses.field(default_factory=dict)
    failure: str = ""
    showcase: Callable[[], Mapping[str, Any]] | None = None


def perform(experiment: Experiment, job: Job) -> Outcome:
    """Make a run. Its own failure is an outcome; a fault that all runs would share is raised."""
    try:
        with as_run(job), files_read() as inputs:
            result = experiment(job.seed, **job.condition.settings)
        log = result.log_columns()
    except bdb.BdbQuit:  # The user has quit the debugger, and wants no further run.
        raise KeyboardInterrupt from None
    except (Exception, SystemExit) as error:
        return Outcome(failure=describe(error))
    outcome = Outcome(dict(result.measures), log, result.showcase is not None, inputs)
    outcome.showcase = result.showcase
    _require_own_names(job, outcome)
    return outcome


def describe(error: BaseException) -> str:
    """Return an exception as one line, with the last place in the user's code that it passed."""
    is_ours = isinstance(error, NeurosimError)
    place = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        file, package = frame.f_code.co_filename, frame.f_globals.get("__name__", "").split(".")[0]
        if package != "neurosim" and not is_library_file(file):
            place = f" ({file}, line {line})"
    return f"{error}{place}" if is_ours else f"{type(error).__name__}: {error}{place}"


def _require_own_names(job: Job, outcome: Outcome) -> None:
    taken = job.condition.cells | {"seed": job.seed, "failed": False, "failure": ""}
    columns = [*((name, [value]) for name, value in outcome.measures.items()), *outcome.log.items()]
    for name, values in columns:
        if name in taken and any(value != taken[name] for value in values):
            raise ValidationError(
                f"A run gives {name!r}, but the tables already have a column of that name, for a "
                "setting, the seed or failures. Rename one of the two."
            )


@contextlib.contextmanager
def as_run(job: Job) -> Iterator[None]:
    """Apply a run's overrides, and seed the global generators in case it draws from them."""
    numpy_state, python_state = np.random.get_state(), random.getstate()
    np.random.seed(job.seed % 2**32)
    random.seed(job.seed)
    try:
        with Overrides(job.condition.overrides).applied():
            yield
    finally:
        np.random.set_state(numpy_state)
        random.setstate(python_state)
