"""A network as it is built: its state and its program, kept up with its description."""

from neurosim.assemble import binding, contracts, growth
from neurosim.assemble.catalogue import Entry
from neurosim.assemble.state import IN_TRIAL, PHASE, TRIAL, Snapshot, State
from neurosim.compiler import source
from neurosim.describe.changes import Change, EditReader, refuse_fixed
from neurosim.describe.network import Network
from neurosim.errors import SimulationError
from neurosim.record.recording import Recording
from neurosim.run import hooks, revision
from neurosim.run.interventions import Interventions
from neurosim.run.patching import Patcher
from neurosim.run.program import Program
from neurosim.run.staging import Staging


class BuiltNetwork:
    """`network` is the user's description. The state has a copy, as of the last `refresh`."""

    state: State
    kernels: list[binding.BoundKernel]
    logged: dict[str, Entry]
    """The logged variables, by the names of their columns."""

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
        self._edits = EditReader(network)
        self._is_sound = False  # a stored network opens even if it is not, and can then be mended
        self.adopt(State(self._checked_copy(), seed, carried))

    def _checked_copy(self) -> Network:
        network = self.network.own_copy()
        network.check()
        return network

    def check_contracts(self) -> None:
        if not self._is_sound:
            contracts.check(self.kernels, self.state.catalogue)
            self._is_sound = True

    def _bound(self, state: State) -> list[binding.BoundKernel]:
        return binding.bind(state, self.interventions.dead, self.interventions.held)

    def note_written(self, address: str) -> None:
        """Have kernels heed a variable that Python has set or clamped, if they passed it over."""
        if self.state.catalogue.find(address).address in self.state.unfed:
            self.adopt(self.state)

    def adopt(self, state: State, kernels: list[binding.BoundKernel] | None = None) -> None:
        kernels = self._bound(state) if kernels is None else kernels
        for recording in self.recordings:  # all first, or some would watch a discarded state
            recording.check(state)
        for recording in self.recordings:
            recording.attach(state)
        self.state, self.kernels = state, kernels
        self._patcher: Patcher | None = None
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
        self.relink()

    def relink(self) -> None:
        """Have the program put together again before it next runs."""
        self._program: Program | None = None

    def refresh(self) -> State:
        """Take in any change to the description or to users' kernels, and return the state."""
        if changes := self._edits.changes(self.state.network):
            self.hooks.prepare(self.network)
            changes = self._edits.changes(self.state.network) if self._edits.has_more else changes
        is_current = not self._users_code or all(each.is_current() for each in self._users_code)
        if not is_current or (changes and not self._patch(changes)):
            self._rebuild(changes)
        self._edits.settle()
        return self.state

    def _patch(self, changes: list[Change]) -> bool:
        clock = self.state.clock
        if not (clock[TRIAL] and self._is_sound):  # until then, first values follow parameters
            return False
        self._patcher = self._patcher or Patcher(self.state, self.kernels)
        return self._patcher.patch(changes, bool(clock[IN_TRIAL]))

    def _rebuild(self, changes: list[Change]) -> None:
        refuse_fixed(changes)
        described, clock = self._checked_copy(), self.state.clock
        addresses = [change.address for change in changes]
        if clock[IN_TRIAL] and "schedule" in addresses:
            raise SimulationError("Change the schedule between trials, not during one.")
        if clock[TRIAL]:
            revision.refuse_used_up(self.state.network, described)
        state = State(described, self.seed, revision.kept(self.state, self.kernels, described))
        kernels, due = self._bound(state), []
        if self._is_sound:
            contracts.check(kernels, state.catalogue)
        if clock[IN_TRIAL] and clock[PHASE] < len(described.schedule):
            active = [list(filter(self.interventions.allows, ks)) for ks in (self.kernels, kernels)]
            due = revision.catching_up(active[0], active[1], addresses)
        self.adopt(state, kernels)
        for step in self.program.steps_of(due) if due else ():
            step.run()

    def make_room(self) -> None:
        state = growth.enlarged(self.state, self.state.network.own_copy())
        self.interventions = self.interventions.enlarged(self.state, state)
        self.adopt(state)

    def with_spare_room(self) -> State:
        """As `refresh`, and leave each growing layer a place that stands for its units to come."""
        if (self.refresh().live >= self.state.room).any():
            self.make_room()
        return self.state

    def collect(self, addresses: tuple[str, ...]) -> None:
        """Have these variables copied out after each trial, besides the logged ones."""
        if addresses != self._collected:
            self._collected = addresses
            self.relink()

    @property
    def program(self) -> Program:
        return self._program or self.link()

    def link(self) -> Program:
        """Put the program together, which compiles or loads its kernels, unless that is done."""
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
