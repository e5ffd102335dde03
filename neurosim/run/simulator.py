"""The simulator: what users call to run a network, read it and act on it."""

from __future__ import annotations

import copy
import math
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
from neurosim.describe.trials import Task, as_trials, draw
from neurosim.errors import SimulationError, ValidationError
from neurosim.record.recording import Recording
from neurosim.run import access, advancing, checkpoint, order, tables
from neurosim.run.batches import Batches
from neurosim.run.built import BuiltNetwork
from neurosim.run.interventions import Interventions
from neurosim.run.progress import Progress
from neurosim.run.training import Training

if TYPE_CHECKING:
    import pandas

Patterns = Mapping[str, Any]


class Simulator:
    """One running copy of a network. The same seed and calls give the same bits.

    A later change to the network's parameters takes effect at the next call, or is refused.
    """

    __slots__ = ("__weakref__", "_label", "_training", "built")

    def __init__(self, network: Network, seed: int = 0, *, threads: int = 1) -> None:
        """`threads` share the projections, with the same result. It pays from 500 units a layer."""
        checked(network, Network, "network")
        self._start(network, checked(seed, int, "seed", low=0), {}, Interventions(), Progress())
        self.built.check_contracts()
        self.built.threads = checked(threads, int, "threads", low=1, high=os.cpu_count() or 1)

    def _start(
        self,
        network: Network,
        seed: int,
        carried: Snapshot,
        interventions: Interventions,
        progress: Progress,
    ) -> None:
        self.built = BuiltNetwork(network, seed, carried, interventions)
        self._training = Training(self.built, progress)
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
        built, training = self.built, self._training
        log = tables.EpochLog(built, training.progress, until_clean, until_streak)
        task = task if callable(task) else as_trials(task)
        until = {"until_clean": until_clean, "until_streak": until_streak}
        epochs = built.hooks.train(self, task, epochs, {**until, "after_epoch": after_epoch})
        training.begin(task, counts=bool(until_clean or until_streak))
        built.link()
        for index in range(checked(epochs, int, "epochs", low=0)):
            trials = training.draw(task)
            if index == 0 and not (until_clean or until_streak or after_epoch):
                for recording in built.recordings:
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
        trials = draw(task, wiring.generator(self.seed, f"test at trial {self.trial}"))
        return tables.trial_frame(trials, self.run(trials, learn=False, collect=collect))

    def run(
        self, trials: Patterns, *, learn: bool, collect: Sequence[str] = ()
    ) -> dict[str, NDArray[Any]]:
        """Run trials once, in order. Return scores and collected variables as arrays."""
        collect = [collect] if isinstance(collect, str) else collect
        self.built.hooks.run(self, trials, learn)
        batches = Batches(self.built, as_trials(trials), learn, collect)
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
        advancing.advance_one(self.built, label, cycles=0)

    def present(self, patterns: Patterns) -> None:
        """Change the patterns of some layers or signals in mid-trial. None frees a layer."""
        built = self._in_trial()
        advancing.stage_one(built, patterns)
        for step in built.program.presenting(patterns):
            step.run()

    def run_cycles(self, count: int = 1) -> None:
        """Run cycles of the trial under way, on into its later phases."""
        built, first = self._in_trial(), self.cycle
        advancing.advance_one(built, self._label, cycles=checked(count, int, "count", low=0))
        if self.cycle - first < count:
            raise SimulationError(
                f"The trial ran out of cycles after {self.cycle - first} of these {count}. "
                "Call finish_trial(), then start another."
            )

    def run_phase(self, through: str | None = None) -> None:
        """Run to the end of the current phase, or of the one with that name or role."""
        count = self._phase_ahead(through) - self.built.state.clock[PHASE] + 1
        advancing.advance_one(self.built, self._label, phases=int(count))

    def end_phase(self, through: str | None = None) -> None:
        """As `run_phase`, but with no more cycles. Each phase still starts and ends."""
        advancing.advance_one(self.built, self._label, phases=0, ended=self._phase_ahead(through))

    def end_trial(self) -> dict[str, Any]:
        """As `finish_trial`, but with no more cycles: the activity as it stands is the answer.

        A learning trial that has not reached its plus phase still runs from there on.
        """
        return self._end_trial(ended=advancing.last_cut(self._in_trial()))

    def _phase_ahead(self, name: str | None) -> int:
        state = self._in_trial().state
        now = int(state.clock[PHASE])
        ahead = state.network.schedule[now:]
        if not ahead or name not in [None, *(each for phase in ahead for each in phase.names)]:
            names = ", ".join(phase.name for phase in ahead) or "none, so call finish_trial()"
            raise SimulationError(
                f"Cannot run the phase {name or 'after the last'}. The phases still ahead in "
                f"this trial are: {names}."
            )
        return now if name is None else state.network.phase_number(name)

    def finish_trial(self) -> dict[str, Any]:
        """Run the rest of the trial, learn if it is a learning one, and return its scores."""
        self._in_trial()
        return self._end_trial()

    def _stage_trial(self, patterns: Patterns, learn: bool, label: str) -> None:
        self.built.hooks.trial(self, patterns, label)
        advancing.prepare(self.built, learn)
        advancing.stage_one(self.built, patterns)
        self._label = str(label)

    def _end_trial(self, ended: int = -1) -> dict[str, Any]:
        built = self.built
        advancing.advance_one(built, self._label, ended=ended)
        outputs = built.program.staging.outputs
        return {
            name: access.read(built.state, entry) if entry.shape else _number(rows.item(0))
            for (name, entry), rows in zip(built.logged.items(), outputs, strict=False)
        }

    def _in_trial(self) -> BuiltNetwork:
        if not self.built.refresh().clock[IN_TRIAL]:
            raise SimulationError("No trial is under way. Call start_trial(patterns) first.")
        return self.built

    # Where the run stands

    @property
    def network(self) -> Network:
        """The description that this simulator was built from, and follows."""
        return self.built.network

    @property
    def seed(self) -> int:
        return self.built.seed

    @property
    def epoch(self) -> int:
        """How many epochs of training have ended."""
        return int(self.built.state.clock[EPOCH])

    @property
    def trial(self) -> int:
        """How many trials have ended, in training and testing."""
        return int(self.built.state.clock[TRIAL])

    @property
    def cycle(self) -> int:
        """How many cycles the latest trial has run."""
        return int(self.built.state.clock[CYCLE])

    @property
    def phase(self) -> str | None:
        """The name of the phase that the next cycle belongs to, or None if no cycle is left."""
        clock, schedule = self.built.state.clock, self.built.state.network.schedule
        return (
            schedule[clock[PHASE]].name
            if clock[IN_TRIAL] and clock[PHASE] < len(schedule)
            else None
        )

    @property
    def training(self) -> Training:
        """How far the epoch has come, for code that runs an epoch's trials itself."""
        return self._training

    def update_order(self, variables: bool = False) -> str:
        """Return the kernels in the order in which they run, and what each reads and writes."""
        self.built.refresh()
        return order.update_order(self.built, variables)

    def compile(self) -> None:
        """Compile now what a long run would compile on its way. That never changes a result."""
        self.built.refresh()
        self.built.program.fuse()

    # Variables

    @property
    def variables(self) -> list[str]:
        """The address of every variable and signal."""
        catalogue = self.built.refresh().catalogue
        return [catalogue.short_address(e) for e in catalogue.entries.values() if e.size]

    def __getitem__(self, address: str) -> NDArray[Any]:
        """Return a read-only copy of a variable, such as "Hidden.act", or of a signal."""
        state = self.built.refresh()
        return access.read(state, state.catalogue.find(address))

    def __setitem__(self, address: str, values: ArrayLike) -> None:
        """Set a variable to one number, or to an array of its shape or a flat one."""
        access.write(self.built.refresh(), address, values)
        self.built.note_written(address)

    def synapses(self, projection: Projection | str) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return the sending and the receiving unit of each value in a synapse variable."""
        part = self._part(projection, Projection)
        return growth.live_synapses(self.built.state, part)[1:]

    def weights(self, projection: Projection | str) -> NDArray[np.float32]:
        """Return a matrix with a row per receiver, and NaN where there is no synapse."""
        part = self._part(projection, Projection)
        return access.read_matrix(self.built.state, part)

    def set_weights(self, projection: Projection | str, matrix: ArrayLike) -> None:
        """Set weights from such a matrix. Where there is no synapse it must hold NaN or 0."""
        part = self._part(projection, Projection)
        access.write_matrix(self.built.state, part, matrix)

    def shape(self, layer: Layer | str) -> tuple[int, ...]:
        """Return a layer's shape, as far as it has grown."""
        part = self._part(layer, Layer)
        return growth.live_shape(self.built.state, part)

    def grow(self, layer: Layer | str, count: int = 1) -> None:
        """Add units to each pool of a growing layer, between trials."""
        advancing.prepare(self.built, learn=False)
        name = self._part(layer, Layer).name
        if not self.network[name].grows:
            raise ValidationError(f"{name} cannot grow. Describe it with grows=True.")
        for _ in range(checked(count, int, "count", low=0)):
            state = self.built.state
            state.live[state.growing.index(state.network[name])] += 1
            advancing.prepare(self.built, learn=False)

    def _part(self, part: Part | str, kind: type = Part) -> Any:
        found = self.built.refresh().network[part.name if isinstance(part, Part) else part]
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
        built = self.built

        def detach(recording: Recording) -> None:
            built.recordings.remove(recording)
            built.relink()

        built.recordings.append(Recording(built.refresh(), addresses, every, last, to, detach))
        built.relink()
        return built.recordings[-1]

    def clamp(self, address: str, values: ArrayLike, units: ArrayLike | None = None) -> None:
        """Hold a variable or signal at some values, whatever its mechanisms compute.

        Args:
            address: Such as "dopamine" or "Hidden.act".
            values: One number, or one for each element that is held.
            units: Flat indices, or a mask, of the elements to hold. By default, all.
        """
        built, state = self.built, self.built.with_spare_room()
        built.interventions.clamp(state, built.kernels, address, values, units)
        built.note_written(address)
        built.relink()

    def lesion(
        self, part: Part | str, units: ArrayLike | None = None, *, share: float | None = None
    ) -> None:
        """Kill a layer or some of its units, silence a signal, or cut a projection.

        `share` picks that part of a layer's units by the seed. A larger share includes a smaller.
        """
        self.built.with_spare_room()
        built, found = self.built, self._part(part)
        if checked(share, float | None, "share", low=0, high=1) is not None:
            if units is not None:
                raise ValidationError("Give a lesion `units` or a `share`, not both.")
            size = math.prod(self.shape(found))
            ranks = wiring.generator(self.seed, f"lesion of {found.name}").permutation(size)
            units = ranks < round(size * (share or 0))
            if share and not np.any(units):
                raise ValidationError(f"A share of {share:g} of {size} units is no unit at all.")
        built.interventions.lesion(built.state, built.kernels, found, units)
        built.adopt(built.state)

    def freeze(self, *projections: Projection | str) -> None:
        """Stop some projections from learning, or all of them."""
        chosen = [self._part(each, Projection) for each in projections or self.network.projections]
        self.built.interventions.frozen |= {projection.name for projection in chosen}
        self.built.relink()

    def release(self, target: Part | str | None = None) -> None:
        """Undo the clamps, lesions and freezing of one variable or part, or of everything."""
        built, name = self.built, target.name if isinstance(target, Part) else target
        built.interventions = built.interventions.without(built.refresh(), name)
        built.adopt(built.state)

    def reset_activity(self) -> None:
        """Return to rest, and drop any trial under way. Weights and all else learned stay."""
        advancing.rest(self.built)

    # Saving

    def save(self, path: str | os.PathLike[str], metadata: Mapping[str, Any] | None = None) -> None:
        """Write a checkpoint, from which `neurosim.load` carries on exactly."""
        checkpoint.write(self.__getstate__(), path, metadata)

    def untrained(self) -> Simulator:
        """Return a new simulator with this one's network, seed, clamps and lesions."""
        saved = self.__getstate__()
        room = {key: each for key, each in saved["arrays"].items() if key.endswith(":room")}
        return restored(saved | {"arrays": room, "progress": Progress()})

    def __getstate__(self) -> dict[str, Any]:
        """Return all that a copy needs. Recordings stay with the original."""
        built = self.built
        return {
            "arrays": built.refresh().snapshot(),
            "network": copy.deepcopy(built.network),
            "seed": built.seed,
            "interventions": built.interventions,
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


def _number(value: float) -> float:
    """Every NaN is the one object, so that two trials' scores can compare as equal."""
    return math.nan if value != value else value


def restored(saved: Mapping[str, Any]) -> Simulator:
    """Return the simulator whose `__getstate__` this is."""
    sim = Simulator.__new__(Simulator)
    sim.__setstate__(saved)
    return sim


def load(path: str | os.PathLike[str]) -> Simulator:
    """Return a simulator that carries on exactly where the saved one stood.

    No code in the file is run, and none that it names is imported, other than neurosim's own.
    Define or import your own mechanisms first.
    """
    with checkpoint.reading(path) as saved:
        sim = restored(saved)
        checkpoint.require_all_used(saved, sim.built.state)
        return sim
