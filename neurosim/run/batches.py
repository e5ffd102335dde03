"""Runs a table of trials a batch at a time, so that Python can answer Ctrl-C between them."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim.assemble import growth
from neurosim.assemble.state import TRIAL
from neurosim.describe.controls import ROLE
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
        self._given: dict[str, NDArray[Any]] = dict(trials.given)
        for name in trials.patterns:
            if (roles := trials.controls.get(f"{name}{ROLE}")) is not None:
                self._given[name] = staging.role_codes(name, roles) * trials.given[name]
        self._stops = self._controlled_stops()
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

    def _controlled_stops(self) -> NDArray[np.intp] | None:
        """Return the rows at which a batch must end, for Python to follow the table's orders."""
        controls, count = self._trials.controls, self._trials.count
        if not controls or not count:
            return None
        starts = controls.get("reset", np.zeros(count, bool)).copy()
        if "learn" in controls:
            starts[1:] |= np.diff(controls["learn"])
        if "cycles" in controls:
            if (longest := controls["cycles"].max()) > self._full_length:
                raise ValidationError(
                    f"A trial is to last {longest} cycles, but the schedule has only "
                    f"{self._full_length}. Lengthen the network's schedule."
                )
            is_short = controls["cycles"] < self._full_length
            starts |= is_short | np.roll(is_short, 1)
        return np.append(np.flatnonzero(starts), count)

    @property
    def _full_length(self) -> int:
        return sum(phase.cycles for phase in self._built.network.schedule)

    def _follow_orders(self, stops: NDArray[np.intp]) -> tuple[int, int | None]:
        """Get ready for the next row. Return where its batch ends, and its length if cut short."""
        orders = {key: values[self.done] for key, values in self._trials.controls.items()}
        if orders.get("reset"):
            advancing.rest(self._built)
        advancing.prepare(self._built, self._learn and bool(orders.get("learn", True)))
        cycles = int(orders.get("cycles", self._full_length))
        end = int(stops[np.searchsorted(stops, self.done, "right")])
        return end, cycles if cycles < self._full_length else None

    def advance(self) -> None:
        built, learn, end, cycles = self._built, self._learn, self._trials.count, None
        if self._stops is not None:
            end, cycles = self._follow_orders(self._stops)
        staging, first = built.program.staging, built.state.clock[TRIAL]
        count = min(end - self.done, staging.capacity, built.batch_limits[learn])
        count = min([count, *(recording.make_room() for recording in built.recordings)])
        batch = slice(self.done, self.done + count)
        staging.load(self._patterns, self._given, batch)
        labels = None if self._labels is None else self._labels[batch]
        started = time.perf_counter()
        try:
            if cycles is None:
                advancing.advance(built, count, labels)
            else:
                advancing.advance(built, 1, labels, cycles)
                advancing.advance(built, 1, labels, -1, -1, advancing.last_cut(built))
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
