"""Making one run, on its own copy of the experiment."""

import bdb
import contextlib
import functools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from neurosim.describe.network import Network
from neurosim.errors import ValidationError
from neurosim.experiment.isolation import Isolation
from neurosim.experiment.outcome import Outcome, describe
from neurosim.experiment.overrides import Overrides
from neurosim.experiment.packing import Packed, unpack
from neurosim.experiment.patches import undone_afterwards
from neurosim.experiment.plan import Job
from neurosim.experiment.result import Result
from neurosim.run.hooks import hooked


class _ProbeOver(BaseException):
    """Ends a probe. It is no `Exception`, so that the run's own handlers let it through."""


class _Run:
    def __init__(self, packed: Packed, job: Job, is_probe: bool = False) -> None:
        self._packed, self._job, self._is_probe = packed, job, is_probe
        self.isolation, self.overrides = Isolation(job.seed), Overrides({})
        self.has_begun = False
        """Whether it has reached its first trial."""
        self._unpacked: list[Network] | None = []
        """Those of simulators that the script built, until the overrides are unpacked too."""

    @contextlib.contextmanager
    def _entered(self) -> Iterator[None]:
        with self.isolation.entered(), hooked(self._prepare, self._tick):
            yield

    def _prepare(self, network: Network) -> None:
        if self._unpacked is not None:
            self._unpacked.append(network)
            return
        try:
            self.overrides.apply(network)
        except ValidationError as error:
            if self._is_probe:
                raise _ProbeOver from error
            raise
        if self._is_probe and self.overrides.are_all_matched:
            raise _ProbeOver

    def _tick(self) -> None:
        self.has_begun = True
        if self._is_probe:
            raise _ProbeOver

    def make(self) -> Result:
        try:
            with self._entered():
                (experiment, grid), modules = unpack(self._packed)
                self.isolation.adopt(modules)
                values = {key: grid[key][at] for key, at in self._job.condition.choices.items()}
                settings = {key: values.pop(key) for key in experiment.settings if key in values}
                self.overrides, unpacked, self._unpacked = Overrides(values), self._unpacked, None
                for network in unpacked or ():
                    self._prepare(network)
                with undone_afterwards():
                    return experiment(self._job.seed, **settings)
        except bdb.BdbQuit:  # The user has quit the debugger, and wants no further run.
            raise KeyboardInterrupt from None

    def show(self, showcase: Callable[[], Mapping[str, Any]]) -> dict[str, Any]:
        self.isolation.keep()  # A figure may call the user's code when it is drawn.
        with self._entered(), undone_afterwards():
            return dict(showcase())


def perform(packed: Packed, job: Job) -> Outcome:
    """Make a run. Its failure is an outcome too."""
    run = _Run(packed, job)
    try:
        result = run.make()
        run.overrides.require_all_matched()
        tables = result.log_columns(), result.trial_columns()
    except (Exception, SystemExit) as error:
        is_refusal = isinstance(error, ValidationError | MemoryError) and not run.has_begun
        return Outcome(failure=describe(error), is_refusal=is_refusal)
    outcome = Outcome(dict(result.measures), *tables, bool(result.showcase), run.isolation.imported)
    outcome.showcase = result.showcase and functools.partial(run.show, result.showcase)
    return outcome


def probe(packed: Packed, job: Job) -> bool:
    """Start a run, to refuse an override that fits no network built before its first trial.

    Return False if the run failed too early to tell.
    """
    run = _Run(packed, job, is_probe=True)
    try:
        run.make()
    except _ProbeOver as over:
        if over.__cause__:
            raise over.__cause__ from None
    except (Exception, SystemExit):
        return False
    run.overrides.require_all_matched()
    return True
