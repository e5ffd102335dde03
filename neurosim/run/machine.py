"""Keeps a network's state and its compiled program up to date, and runs staged trials."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np

from neurosim.assemble import binding, contracts, growth
from neurosim.compiler import source
from neurosim.assemble.state import (
    EPOCH,
    IN_TRIAL,
    LEARNING,
    PHASE,
    ROW,
    TRIAL,
    Snapshot,
    State,
    is_checked,
)
from neurosim.describe.changes import fingerprint, refuse_fixed_changes
from neurosim.describe.network import Network
from neurosim.describe.parameters import Edits, checked
from neurosim.errors import SimulationError, ValidationError
from neurosim.record.recording import Recording
from neurosim.run import hooks, loop, revision
from neurosim.run.interventions import Interventions
from neurosim.run.program import Program
from neurosim.run.staging import Staging


class Machine:
    def __init__(
        self, network: Network, seed: int, carried: Snapshot, interventions: Interventions
    ) -> None:
        self.network, self.seed, self.interventions = network, seed, interventions
        self.hooks = hooks.current.get()
        self.recordings: list[Recording] = []
        self.threads = 1
        self.batch_limits = [1, 1]
        """How many trials to run at a time, without and with learning."""
        self._collected: tuple[str, ...] = ()
        self.hooks.prepare(network)
        self._edit, self._fingerprint = Edits.latest, fingerprint(network)
        self.described = self._own_copy()
        self._is_sound = False  # a stored network opens even if it is not, and can then be mended
        self.adopt(State(copy.deepcopy(self.described), seed, carried))

    def _own_copy(self) -> Network:
        network = copy.deepcopy(self.network)
        network.check()
        return network

    def check_contracts(self) -> None:
        if not self._is_sound:
            contracts.check(self.kernels, self.state.catalogue)
            self._is_sound = True

    def adopt(self, state: State, kernels: list[binding.BoundKernel] | None = None) -> None:
        kernels = binding.bind(state, self.interventions.dead) if kernels is None else kernels
        for recording in self.recordings:  # all first, or some would watch a discarded state
            recording.check(state)
        for recording in self.recordings:
            recording.attach(state)
        self.state, self.kernels = state, kernels
        users = (each.step.source for each in kernels if not source.is_built_in(each.function))
        self._users_code = list(dict.fromkeys(users))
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
        """Take in any change to the description or to users' kernels, and return the state."""
        edit = Edits.latest
        is_edited = edit != self._edit and fingerprint(self.network) != self._fingerprint
        if is_edited or not all(each.is_current() for each in self._users_code):
            self._revise()
        self._edit = edit
        return self.state

    def _revise(self) -> None:
        self.hooks.prepare(self.network)
        before, now, clock = self._fingerprint, fingerprint(self.network), self.state.clock
        refuse_fixed_changes(before, now)
        described = self._own_copy()
        if clock[IN_TRIAL] and repr(described.schedule) != repr(self.described.schedule):
            raise SimulationError("Change the schedule between trials, not during one.")
        if clock[TRIAL]:
            revision.refuse_used_up(self.described, described)
        carried = revision.kept(self.state, self.kernels, described)
        state = State(copy.deepcopy(described), self.seed, carried)
        kernels, due = binding.bind(state, self.interventions.dead), []
        if self._is_sound:
            contracts.check(kernels, state.catalogue)
        if clock[IN_TRIAL] and clock[PHASE] < len(described.schedule):
            changes = [address for address in now if now[address] != before.get(address)]
            active = [list(filter(self.interventions.allows, ks)) for ks in (self.kernels, kernels)]
            due = revision.catching_up(active[0], active[1], changes)
        self.adopt(state, kernels)
        self.described, self._fingerprint = described, now
        for step in self.program.steps_of(due) if due else ():
            step.run()

    def make_room(self) -> None:
        self.adopt(growth.enlarged(self.state, copy.deepcopy(self.described)))

    @property
    def program(self) -> Program:
        if self._program is None:
            self.check_contracts()
            results = [*self.logged.values(), *map(self.state.catalogue.find, self._collected)]
            staging = Staging(self.state, self.kernels, results)
            self._program = Program(
                self.state,
                self.kernels,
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

    def collect(self, addresses: tuple[str, ...]) -> None:
        """Have these variables copied out after each trial, besides the logged ones."""
        if addresses != self._collected:
            self._collected = addresses
            self.relink()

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

    def advance(self, rows: int, labels: Any, cycles: int = -1, phases: int = -1) -> None:
        """Run staged trials."""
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
                raise program.loop.failed_step.failure(f" {where}")
            raise self._not_finite(where)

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
