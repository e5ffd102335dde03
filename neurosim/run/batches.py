"""Runs a table of trials a batch at a time, so that Python can answer Ctrl-C between them."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim.assemble import growth
from neurosim.assemble.state import TRIAL
from neurosim.describe.trials import Trials
from neurosim.errors import ValidationError
from neurosim.run import advancing
from neurosim.run.built import BuiltNetwork

BATCH_SECONDS = 0.1


class Batches:
    """The trials are checked first, so a fault in any of them changes nothing."""

    def __init__(
        self, built: BuiltNetwork, trials: Trials, learn: bool, collect: Sequence[str] = ()
    ) -> None:
        self._trials = trials = trials.meet(built.network)
        self._built, self._learn = built, learn
        advancing.prepare(built, learn)
        for entry in map(built.state.catalogue.find, collect):
            if learn and growth.touches_growth(entry.part):
                raise ValidationError(
                    f"{entry.address} may grow while learning. Record it instead."
                )
        built.collect(tuple(collect))
        staging = built.program.staging
        self._patterns = {k: v for k, v in trials.patterns.items() if trials.given[k].any()}
        for name, patterns in trials.patterns.items():
            staging.check(name, patterns.shape[1:] if name in self._patterns else None)
            staging.check_values(name, patterns)
        if idle := trials.info.keys() & staging.inputs.keys():
            raise ValidationError(
                f"The column {min(idle)!r} only describes the trials, or holds text, so it would "
                f"not reach {min(idle)}. Give it as a pattern of numbers, or rename it."
            )
        for recording in built.recordings:
            recording.expect(trials.count)
        self._labels = trials.labels if built.recordings else None
        self._addresses = [entry.address for entry in staging.results]
        self._rows = [np.empty((trials.count, e.size), e.variable.dtype) for e in staging.results]
        self._names = [*built.logged, *collect]
        self.done = 0

    @property
    def finished(self) -> bool:
        return self.done == self._trials.count

    def advance(self) -> None:
        built, learn = self._built, self._learn
        staging, first = built.program.staging, built.state.clock[TRIAL]
        count = min(self._trials.count - self.done, staging.capacity, built.batch_limits[learn])
        count = min([count, *(recording.make_room() for recording in built.recordings)])
        batch = slice(self.done, self.done + count)
        staging.load(self._patterns, self._trials.given, batch)
        started = time.perf_counter()
        try:
            advancing.advance(built, count, None if self._labels is None else self._labels[batch])
        finally:
            ran = int(built.state.clock[TRIAL] - first)
            for rows, output in zip(self._rows, staging.outputs, strict=True):
                rows[self.done : self.done + ran] = output[:ran]
            self.done += ran
        pace = ran / max(time.perf_counter() - started, 1e-6)
        built.batch_limits[learn] = max(1, int(min(pace * BATCH_SECONDS, 64 * count + 64)))

    def results(self) -> dict[str, NDArray[Any]]:
        """Return the logged and collected variables of the trials that have ended, rows first."""
        state = self._built.state
        return {
            name: growth.as_seen(state, state.catalogue.entries[address], rows[: self.done])
            for name, address, rows in zip(self._names, self._addresses, self._rows, strict=True)
        }
