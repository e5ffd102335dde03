"""The simulator: what users call to run a network, read it and act on it."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neurosim.assemble import growth, memory, wiring
from neurosim.assemble.state import CYCLE, EPOCH, IN_TRIAL, PHASE, TRIAL, Snapshot
from neurosim.describe.network import Network
from neurosim.describe.parameters import checked
from neurosim.describe.parts import Layer, Part, Projection
from neurosim.describe.trials import Task, as_trials
from neurosim.errors import SimulationError, ValidationError
from neurosim.record.recording import Recording
from neurosim.run import access, tables
from neurosim.run.batches import Batches
from neurosim.run.interventions import Interventions
from neurosim.run.machine import Machine
from neurosim.run.progress import Progress
from neurosim.run.training import Training

if TYPE_CHECKING:
    import pandas

Patterns = Mapping[str, Any]


class Simulator:
    """One running copy of a network. The same seed and calls give the same bits.

    A later change to the network's parameters takes effect at the next call, or is refused.
    """

    __slots__ = ("__weakref__", "_label", "_machine", "_training")

    def __init__(self, network: Network, seed: int = 0, *, threads: int = 1) -> None:
        """`threads` share the projections, with the same result. It pays from 500 units a layer."""
        checked(network, Network, "network")
        self._start(network, checked(seed, int, "seed", low=0), {}, Interventions(), Progress())
        self._machine.check_contracts()
        self._machine.threads = checked(threads, int, "threads", low=1, high=os.cpu_count() or 1)

    def _start(
        self,
        network: Network,
        seed: int,
        carried: Snapshot,
        interventions: Interventions,
        progress: Progress,
    ) -> None:
        self._machine = Machine(network, seed, carried, interventions)
        self._training = Training(self._machine, progress)
        self._label = ""

    # Running whole trials

    def train(
        self,
        task: Task,
        epochs: int = 1,
        *,
        until_clean: int | None = None,
        until_streak: int | None = None,
        after_epoch: Callable[[dict[str, float]], object] | None = None,
    ) -> pandas.DataFrame:
        """Learn a task, and return a row per epoch with the mean scores of its scored trials.

        Called again with the same task, it carries on an epoch that was interrupted, and a streak.

        Args:
            task: A table of trials, which each epoch shuffles, or a function `rng -> trials`.
            epochs: The most epochs to run.
            until_clean: Stop after this many epochs in a row without an error.
                The table's `attrs["converged"]` tells whether that happened.
            until_streak: Likewise, after the epoch that brings this many scored trials in a row
                without an error.
            after_epoch: Called with each epoch's row. It may change parameters, add columns to
                the row, or return True to stop.
        """
        machine, training = self._machine, self._training
        log = tables.EpochLog(machine, training.progress, until_clean, until_streak)
        task = task if callable(task) else as_trials(task)
        training.begin(task, counts=bool(until_clean or until_streak))
        machine.link()
        for index in range(checked(epochs, int, "epochs", low=0)):
            trials = training.draw(task)
            if index == 0 and not (until_clean or until_streak or after_epoch):
                for recording in machine.recordings:
                    recording.expect(epochs * trials.count)
            row = training.run_epoch(task, trials, log)
            converged = log.converged
            verdict = after_epoch(row) if after_epoch else None
            if converged:
                training.progress.task = ""  # so that a later call earns its own streak
            if verdict is True or verdict is np.True_ or converged:
                break
        return log.frame()

    def test(self, task: Task, collect: Sequence[str] = ()) -> pandas.DataFrame:
        """Run a task once, in order and without learning, and return a row per trial.

        Args:
            task: As for `train`.
            collect: Variables to add as columns, as they stand at the end of each trial.
        """
        if callable(task):
            task = task(wiring.generator(self.seed, f"test at trial {self.trial}"))
        trials = as_trials(task)
        return tables.trial_frame(trials, self.run(trials, learn=False, collect=collect))

    def run(
        self, trials: Patterns, *, learn: bool, collect: Sequence[str] = ()
    ) -> dict[str, NDArray[Any]]:
        """Run trials once, in order. Return scores and collected variables as arrays."""
        collect = [collect] if isinstance(collect, str) else collect
        batches = Batches(self._machine, as_trials(trials), learn, collect)
        while not batches.finished:
            batches.advance()
        return batches.results()

    def run_trial(
        self, patterns: Patterns, *, learn: bool = True, label: str = ""
    ) -> dict[str, Any]:
        """Run one trial, and return its scores. Layers that get no pattern run free."""
        self._stage_trial(patterns, learn, label)
        return self._end_trial()

    # Stepping through a trial

    def start_trial(self, patterns: Patterns, *, learn: bool = True, label: str = "") -> None:
        """Present patterns and stop before the first cycle."""
        self._stage_trial(patterns, learn, label)
        self._machine.advance_one(label, cycles=0)

    def present(self, patterns: Patterns) -> None:
        """Change the patterns of some layers or signals in mid-trial. None frees a layer."""
        machine = self._in_trial()
        machine.stage_one(patterns)
        for step in machine.program.presenting(patterns):
            step.run()

    def run_cycles(self, count: int = 1) -> None:
        """Run cycles of the trial under way, on into its later phases."""
        machine, first = self._in_trial(), self.cycle
        machine.advance_one(self._label, cycles=checked(count, int, "count", low=0))
        if self.cycle - first < count:
            raise SimulationError(
                f"The trial ran out of cycles after {self.cycle - first} of these {count}. "
                "Call finish_trial(), then start another."
            )

    def run_phase(self, through: str | None = None) -> None:
        """Run to the end of the current phase, or of the one named."""
        machine = self._in_trial()
        ahead = [phase.name for phase in machine.described.schedule][machine.state.clock[PHASE] :]
        if not ahead or through not in [None, *ahead]:
            raise SimulationError(
                f"Cannot run the phase {through or 'after the last'}. The phases still ahead in "
                f"this trial are: {', '.join(ahead) or 'none, so call finish_trial()'}."
            )
        machine.advance_one(self._label, phases=ahead.index(through) + 1 if through else 1)

    def finish_trial(self) -> dict[str, Any]:
        """Run the rest of the trial, learn if it is a learning one, and return its scores."""
        self._in_trial()
        return self._end_trial()

    def _stage_trial(self, patterns: Patterns, learn: bool, label: str) -> None:
        self._machine.prepare(learn)
        self._machine.stage_one(patterns)
        self._label = str(label)

    def _end_trial(self) -> dict[str, Any]:
        machine = self._machine
        machine.advance_one(self._label)
        outputs = machine.program.staging.outputs
        return {
            name: access.read(machine.state, entry) if entry.shape else rows.item(0)
            for (name, entry), rows in zip(machine.logged.items(), outputs, strict=False)
        }

    def _in_trial(self) -> Machine:
        if not self._machine.refresh().clock[IN_TRIAL]:
            raise SimulationError("No trial is under way. Call start_trial(patterns) first.")
        return self._machine

    # Where the run stands

    @property
    def network(self) -> Network:
        """The description that this simulator was built from, and follows."""
        return self._machine.network

    @property
    def seed(self) -> int:
        return self._machine.seed

    @property
    def epoch(self) -> int:
        """How many epochs of training have ended."""
        return int(self._machine.state.clock[EPOCH])

    @property
    def trial(self) -> int:
        """How many trials have ended, in training and testing."""
        return int(self._machine.state.clock[TRIAL])

    @property
    def cycle(self) -> int:
        """How many cycles the latest trial has run."""
        return int(self._machine.state.clock[CYCLE])

    # Variables

    @property
    def variables(self) -> list[str]:
        """The address of every variable and signal."""
        catalogue = self._machine.refresh().catalogue
        return [catalogue.short_address(e) for e in catalogue.entries.values() if e.size]

    def __getitem__(self, address: str) -> NDArray[Any]:
        """Return a read-only copy of a variable, such as "Hidden.act", or of a signal."""
        state = self._machine.refresh()
        return access.read(state, state.catalogue.find(address))

    def __setitem__(self, address: str, values: ArrayLike) -> None:
        """Set a variable to one number, or to an array of its shape or a flat one."""
        access.write(self._machine.refresh(), address, values)

    def synapses(self, projection: Projection | str) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return the sending and the receiving unit of each value in a synapse variable."""
        part = self._part(projection, Projection)
        return growth.live_synapses(self._machine.state, part)[1:]

    def weights(self, projection: Projection | str) -> NDArray[np.float32]:
        """Return a matrix with a row per receiver, and NaN where there is no synapse."""
        part = self._part(projection, Projection)
        return access.read_matrix(self._machine.state, part)

    def set_weights(self, projection: Projection | str, matrix: ArrayLike) -> None:
        """Set weights from such a matrix. Where there is no synapse it must hold NaN or 0."""
        part = self._part(projection, Projection)
        access.write_matrix(self._machine.state, part, matrix)

    def shape(self, layer: Layer | str) -> tuple[int, ...]:
        """Return a layer's shape, as far as it has grown."""
        part = self._part(layer, Layer)
        return growth.live_shape(self._machine.state, part)

    def grow(self, layer: Layer | str, count: int = 1) -> None:
        """Add units to each pool of a growing layer, between trials."""
        self._machine.prepare(learn=False)
        name = self._part(layer, Layer).name
        if not self.network[name].grows:
            raise ValidationError(f"{name} cannot grow. Describe it with grows=True.")
        for _ in range(checked(count, int, "count", low=0)):
            state = self._machine.state
            state.live[state.growing.index(state.network[name])] += 1
            self._machine.prepare(learn=False)

    def _part(self, part: Part | str, kind: type = Part) -> Any:
        found = self._machine.refresh().network[part.name if isinstance(part, Part) else part]
        if not isinstance(found, kind):
            raise ValidationError(f"{found.name} is not a {kind.__name__.lower()}.")
        return found

    # Watching and intervening

    def record(
        self,
        *addresses: str,
        every: Literal["cycle", "phase", "trial"] = "trial",
        last: int | None = None,
        to: str | os.PathLike[str] | None = None,
    ) -> Recording:
        """Record variables and signals from now on. That never changes a result.

        Args:
            addresses: Such as "Hidden.act", "dopamine" or "*.act".
            every: When to take a sample: at the end of each cycle, phase or trial.
            last: Keep only this many of the latest samples.
            to: A new folder to stream the samples to, in place of memory.
        """
        machine = self._machine

        def detach(recording: Recording) -> None:
            machine.recordings.remove(recording)
            machine.relink()

        machine.recordings.append(Recording(machine.refresh(), addresses, every, last, to, detach))
        machine.relink()
        return machine.recordings[-1]

    def clamp(self, address: str, values: ArrayLike, units: ArrayLike | None = None) -> None:
        """Hold a variable or signal at some values, whatever its mechanisms compute.

        Args:
            address: Such as "dopamine" or "Hidden.act".
            values: One number, or one for each element that is held.
            units: Flat indices, or a mask, of the elements to hold. By default, all.
        """
        machine = self._machine
        machine.interventions.clamp(machine.refresh(), machine.kernels, address, values, units)
        machine.relink()

    def lesion(self, part: Part | str, units: ArrayLike | None = None) -> None:
        """Kill a layer or some of its units, silence a signal, or cut a projection."""
        machine, found = self._machine, self._part(part)
        machine.interventions.lesion(machine.state, machine.kernels, found, units)
        machine.adopt(machine.state)

    def freeze(self, *projections: Projection | str) -> None:
        """Stop some projections from learning, or all of them."""
        chosen = [self._part(each, Projection) for each in projections or self.network.projections]
        self._machine.interventions.frozen |= {projection.name for projection in chosen}
        self._machine.relink()

    def release(self, target: Part | str | None = None) -> None:
        """Undo the clamps, lesions and freezing of one variable or part, or of everything."""
        machine, name = self._machine, target.name if isinstance(target, Part) else target
        machine.interventions = machine.interventions.without(machine.refresh(), name)
        machine.adopt(machine.state)

    def reset_activity(self) -> None:
        """Return to rest, and drop any trial under way. Weights and all else learned stay."""
        self._machine.state.clock[IN_TRIAL] = 0
        state = self._machine.refresh()
        state.rest(state.catalogue.entries.values())
        self._machine.interventions.impose(state, state.catalogue.entries.values())

    # Saving

    def save(self, path: str | os.PathLike[str], metadata: Mapping[str, Any] | None = None) -> None:
        """Write a checkpoint, from which `neurosim.load` carries on exactly."""
        from neurosim.run import checkpoint

        checkpoint.save(self, path, metadata)

    def __getstate__(self) -> dict[str, Any]:
        """Return all that a copy needs. Recordings stay with the original."""
        machine = self._machine
        return {
            "arrays": machine.refresh().snapshot(),
            "network": machine.described,
            "seed": machine.seed,
            "interventions": machine.interventions,
            "progress": self._training.progress,
        }

    def __setstate__(self, saved: Mapping[str, Any]) -> None:
        interventions = Interventions(**copy.deepcopy(vars(saved["interventions"])))
        progress = copy.deepcopy(saved.get("progress", Progress()))
        arrays = memory.copied(saved["arrays"])
        self._start(saved["network"], saved["seed"], arrays, interventions, progress)

    def __copy__(self) -> Simulator:
        """A shallow copy would share its lesions and its description with the original."""
        return copy.deepcopy(self)

    def __repr__(self) -> str:
        return (
            f"<Simulator of {self.network.name!r}, seed {self.seed}, "
            f"after {self.epoch} epochs and {self.trial} trials>"
        )
