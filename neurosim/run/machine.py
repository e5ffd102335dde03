"""Keeps a network's state and its compiled program up to date, and runs batches of trials."""

import copy
import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim.build import binding, growth
from neurosim.build.catalogue import Catalogue, Entry
from neurosim.build.state import EPOCH, IN_TRIAL, LEARNING, ROW, TRIAL, Snapshot, State, is_checked
from neurosim.describe.changes import fingerprint, refuse_fixed_changes
from neurosim.describe.network import Network
from neurosim.describe.parameters import Edits, checked
from neurosim.describe.trials import Trials
from neurosim.errors import SimulationError, ValidationError
from neurosim.record.recording import Recording
from neurosim.run import hooks, loop
from neurosim.run.interventions import Interventions
from neurosim.run.program import Program
from neurosim.run.staging import Staging

BATCH_SECONDS = 0.1
"""How long compiled code runs before Python can answer Ctrl-C."""


class Machine:
    def __init__(self, network: Network, seed: int, carried: Snapshot) -> None:
        self.network, self.seed = network, seed
        self.hooks = hooks.current.get()
        self.interventions = Interventions()
        self.recordings: list[Recording] = []
        self.threads = 1
        self._collected: tuple[str, ...] = ()
        self._batch_limits = [1, 1]  # without and with learning
        self.hooks.prepare(network)
        self._edit, self._fingerprint = Edits.latest, fingerprint(network)
        self.described = self._own_copy()
        self.adopt(State(copy.deepcopy(self.described), seed, carried))

    def _own_copy(self) -> Network:
        network = copy.deepcopy(self.network)
        network.check()
        return network

    def adopt(self, state: State) -> None:
        kernels = binding.bind(state)
        for recording in self.recordings:  # all first, or some would watch a discarded state
            recording.check(state)
        for recording in self.recordings:
            recording.attach(state)
        self.state, self._kernels = state, kernels
        for address in self.interventions.held.keys() - state.arrays.keys():
            del self.interventions.held[address]  # its mechanism has been taken out
        logged = [entry for entry in state.catalogue.entries.values() if entry.variable.logged]
        names = [entry.name for entry in logged]
        self.logged = {
            e.name if names.count(e.name) == 1 else state.catalogue.short_address(e): e
            for e in logged
        }
        """The logged variables, by the names of their columns."""
        self.relink()

    def relink(self) -> None:
        """Have the program put together again before it next runs."""
        self._program: Program | None = None

    def refresh(self) -> State:
        """Take in any change to the description, and return the state."""
        edit = Edits.latest
        if edit != self._edit:
            now = fingerprint(self.network)
            if now != self._fingerprint:
                self.hooks.prepare(self.network)
                now = fingerprint(self.network)
                refuse_fixed_changes(self._fingerprint, now)
                described = self._own_copy()
                if self.state.clock[IN_TRIAL] and repr(described.schedule) != repr(
                    self.described.schedule
                ):
                    raise SimulationError("Change the schedule between trials, not during one.")
                self.adopt(State(copy.deepcopy(described), self.seed, self._kept(described)))
                self.described, self._fingerprint = described, now
            self._edit = edit
        return self.state

    def _kept(self, network: Network) -> Snapshot:
        """Return the state, less the variables that the changed network starts afresh."""
        network = copy.deepcopy(network)
        for layer, room in zip(self.state.growing, self.state.room, strict=True):
            network[layer.name].resize(int(room))
        entries = Catalogue(network).entries
        return {
            address: array
            for address, array in self.state.snapshot().items()
            if address not in entries or not self._is_outdated(array, entries[address])
        }

    def _is_outdated(self, array: NDArray[Any], new: Entry) -> bool:
        """Whether it has another shape or type now, or still holds a former initial value."""
        if (array.shape, array.dtype) != (new.stored_shape, new.variable.dtype):
            return True
        old, clock = self.state.catalogue.entries[new.address], self.state.clock
        if clock[TRIAL] or clock[IN_TRIAL] or not isinstance(old.variable.initial, str):
            return False
        return bool((array == getattr(old.mechanism, old.variable.initial)).all())

    def make_room(self) -> None:
        self.adopt(growth.enlarged(self.state, copy.deepcopy(self.described)))

    @property
    def program(self) -> Program:
        if self._program is None:
            results = [*self.logged.values(), *map(self.state.catalogue.find, self._collected)]
            staging = Staging(self.state, results)
            self._program = Program(
                self.state,
                self._kernels,
                staging,
                self.interventions,
                self.recordings,
                self.threads,
            )
        return self._program

    def link(self) -> None:
        """Compile or load the kernels now, so that the first batch is timed without that."""
        _ = self.program

    def prepare(self, learn: bool) -> None:
        """Get ready to start a trial."""
        clock = self.refresh().clock
        if clock[IN_TRIAL]:
            raise SimulationError(
                f"Trial {clock[TRIAL]} is under way. End it with finish_trial() or "
                "reset_activity() before you start another."
            )
        clock[LEARNING] = learn if isinstance(learn, bool) else checked(learn, bool, "learn")
        if self.state.growing and (self.state.live >= self.state.room).any():
            self.make_room()

    def run_table(
        self, trials: Trials, learn: bool, collect: Sequence[str] = ()
    ) -> dict[str, NDArray[Any]]:
        """Run trials in their order. Return the logged and collected variables, rows first."""
        trials = trials.meet(self.network)
        self.prepare(learn)
        for entry in map(self.state.catalogue.find, collect):
            if learn and growth.touches_growth(entry.part):
                raise ValidationError(
                    f"{entry.address} may grow while learning. Record it instead."
                )
        if tuple(collect) != self._collected:
            self._collected = tuple(collect)
            self.relink()
        for name, patterns in trials.patterns.items():
            self.program.staging.check(
                name, patterns.shape[1:] if trials.given[name].any() else None
            )
            self.program.staging.check_values(name, patterns)
        for name in trials.info.keys() & self.program.staging.inputs.keys():
            raise ValidationError(
                f"The column {name!r} only describes the trials, or holds text, so it would not "
                f"reach {name}. Give it as a pattern of numbers, or rename it."
            )
        patterns_in_use = {k: v for k, v in trials.patterns.items() if trials.given[k].any()}
        for recording in self.recordings:
            recording.expect(trials.count)
        labels = trials.labels if self.recordings else None
        entries = self.program.staging.results
        results = [np.empty((trials.count, e.size), e.variable.dtype) for e in entries]
        done = 0
        while done < trials.count:
            staging = self.program.staging
            count = min(trials.count - done, staging.capacity, self._batch_limits[learn])
            count = min([count, *(recording.make_room() for recording in self.recordings)])
            batch = slice(done, done + count)
            staging.load(patterns_in_use, trials.given, batch)
            started = time.perf_counter()
            ran = self.advance(count, None if labels is None else labels[batch])
            pace = ran / max(time.perf_counter() - started, 1e-6)
            self._batch_limits[learn] = max(1, int(min(pace * BATCH_SECONDS, 64 * count + 64)))
            for result, output in zip(results, staging.outputs, strict=True):
                result[done : done + ran] = output[:ran]
            done += ran
        names = [*self.logged, *collect]
        return {
            name: growth.as_seen(self.state, self.state.catalogue.entries[entry.address], result)
            for name, entry, result in zip(names, entries, results, strict=True)
        }

    def stage_one(self, patterns: Mapping[str, Any]) -> None:
        if not isinstance(patterns, Mapping):
            raise ValidationError(
                "Give patterns by the name of their layer, as in {'Input': pattern}, "
                f"not as a {type(patterns).__name__}."
            )
        self.program.staging.load_one(patterns)
        self.state.clock[ROW] = 0

    def advance_one(self, label: str, cycles: int = -1, phases: int = -1) -> None:
        for recording in self.recordings:
            recording.make_room()
        self.advance(1, [label], cycles, phases)

    def advance(self, rows: int, labels: Any, cycles: int = -1, phases: int = -1) -> int:
        """Run staged trials, and return how many ended."""
        self.hooks.tick()
        program, clock = self.program, self.state.clock
        clock[ROW] = 0
        try:
            outcome = program.team.during(program.loop.run, rows, cycles, phases)
        finally:
            for recording in self.recordings:
                recording.label_new_rows(labels)
        if outcome == loop.OUT_OF_ROOM:
            self.make_room()
        elif outcome != loop.DONE:
            where = f"in trial {clock[TRIAL]} (epoch {clock[EPOCH]}), counting from 0"
            if outcome == loop.FAILED:
                raise SimulationError(
                    f"{program.loop.failed_step.label} raised an exception {where}. "
                    "For its traceback, run again with NUMBA_DISABLE_JIT=1."
                )
            raise self._not_finite(where)
        return int(clock[ROW])

    def _not_finite(self, where: str) -> SimulationError:
        faulty = [
            self.state.catalogue.short_address(entry)
            for entry in self.state.catalogue.entries.values()
            if is_checked(entry) and not np.isfinite(self.state.arrays[entry.address]).all()
        ]
        return SimulationError(
            f"NaN or infinity {where}, in {', '.join(faulty[:12])}"
            f"{', ...' if len(faulty) > 12 else ''}. Look for extreme parameters, patterns or "
            "weights there, or a division by zero. That trial has changed no weight."
        )
