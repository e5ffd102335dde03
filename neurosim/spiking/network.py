"""Builds the Brian2 objects that stand for a Leabra network."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import brian2
import numpy as np
import pandas
from brian2 import ms

from neurosim import SimulationError, Simulator, Site, ValidationError, leabra
from neurosim.assemble import wiring
from neurosim.assemble.memory import require_memory
from neurosim.describe.parameters import checked
from neurosim.describe.trials import Task, draw
from neurosim.spiking import cells, groups, pools
from neurosim.spiking.layout import Layout
from neurosim.spiking.rate_run import Drive, RateRun
from neurosim.spiking.replay import Replay
from neurosim.spiking.roles import translated

SIDE_BY_SIDE_SYNAPSES = 500_000
"""Past this, a step's arithmetic outweighs its overhead, and more copies only take memory."""
BYTES_PER_SYNAPSE = 100
CYCLE_MS, ANSWER_MS = 10, 750
GRADED_GAIN = 10
"""Below this gain a layer's rates lie so close together that they take twice as long to count."""


def export(
    sim: Simulator,
    task: Task,
    *,
    traces: Sequence[str] = (),
    replayed: Sequence[str] = (),
    copies: int | None = None,
    cycle_ms: int | None = None,
) -> SpikingNetwork:
    """Return a Brian2 network with a simulator's weights, set up to replay some trials.

    The simulator is left as it is.

    Args:
        sim: A simulator of a Leabra network, usually trained.
        task: The trials, as for `Simulator.test`. They run in order, from rest.
        traces: The layers whose membrane potentials to record.
        replayed: Layers that are to fire at the rates of the rate run, instead of being simulated.
        copies: How many trials to run side by side. By default, as many as is quickest if
            trials are independent, and otherwise 1.
        cycle_ms: How long a cycle lasts. Longer cycles average over more spikes. By default 10,
            or more if the answer would otherwise be due before 750 ms (1,500 ms if some layer's
            `rate.gain` is below 10).
    """
    checked(sim, Simulator, "sim")
    checked(copies, int | None, "copies", low=1)
    checked(cycle_ms, int | None, "cycle_ms", low=1)
    trials = draw(task, wiring.generator(sim.seed, "spikes"))
    if not trials.count:
        raise ValidationError("There are no trials to replay.")
    run = RateRun(sim, trials, _names(replayed, "replayed"))
    graded = any(layer.neuron.rate.gain < GRADED_GAIN for layer in run.roles.simulated)
    cycle_ms = cycle_ms or max(CYCLE_MS, math.ceil(ANSWER_MS * (1 + graded) / run.answer_cycle))
    return SpikingNetwork(run, _layout(run, copies), cycle_ms, _names(traces, "traces"))


def _names(names: Sequence[str], label: str) -> tuple[str, ...]:
    return checked([names] if isinstance(names, str) else names, tuple[str, ...], label)


def _layout(run: RateRun, copies: int | None) -> Layout:
    count, lingering = run.trials.count, run.lingering()
    synapses = sum(map(run.network.synapse_count, run.roles.projections))
    if copies is None:
        most = 1 if lingering else max(1, SIDE_BY_SIDE_SYNAPSES // max(synapses, 1))
        copies = math.ceil(count / math.ceil(count / most))
    if copies > 1 and lingering:
        raise ValidationError(
            f"These trials cannot run side by side, since each leaves activity or adaptation "
            f"behind in {', '.join(lingering)}. Leave out `copies`."
        )
    copies = min(copies, count)
    require_memory(
        copies * synapses * BYTES_PER_SYNAPSE,
        f"A Brian2 network of {copies * synapses:,} synapses",
        "Use fewer `copies`, or a smaller network.",
    )
    return Layout(run.layers, count, copies)


class SpikingNetwork:
    """A Leabra network as Brian2 objects. `export` makes one.

    Attributes:
        network: The `brian2.Network` that holds all the others.
        neurons: One `NeuronGroup`, with a neuron for each unit of each copy.
        layers: Its subgroups, by name.
        pools: A `NeuronGroup` that computes inhibition from the neurons of each pool.
        synapses: The `Synapses`, under "excitatory" and "inhibitory". `wt` is the learned weight.
        projections: For each projection, by name, its `Synapses` and its slice of them.
        stimulus: The operation that feeds in the patterns and all that is replayed.
        spikes: A `SpikeMonitor` of all the neurons.
        traces: A `StateMonitor` of `v` for each layer that was asked for.
        duration: How long the trials take.
    """

    def __init__(self, run: RateRun, layout: Layout, cycle_ms: int, traces: Sequence[str]) -> None:
        self._run, self._layout, self._cycle_ms = run, layout, cycle_ms
        self._trial = run.cycles * cycle_ms * ms
        self.duration = layout.rounds * self._trial
        self._require_memory(traces)
        self.neurons = self._make_neurons()
        self.layers = {name: self.neurons[layout.span(name)] for name in layout.sizes}
        self.pools, *pooling = pools.build(run, layout, self.neurons, cycle_ms)
        self.projections: dict[str, tuple[brian2.Synapses, slice]] = {}
        self.synapses = {
            effect: self._make_synapses(projections, target)
            for effect, target in [("excitatory", "ge_raw"), ("inhibitory", "gi_raw")]
            if (projections := self._projections(effect))
        }
        self.stimulus = self._make_stimulus()
        self.spikes = brian2.SpikeMonitor(self.neurons, codeobj_class=self.neurons.codeobj_class)
        self.traces = {
            name: brian2.StateMonitor(
                self.layers[name], "v", record=True, **groups.alongside(self.neurons)
            )
            for name in traces
        }
        self.network = brian2.Network(
            self.neurons, self.pools, pooling, self.synapses, self.spikes, self.traces
        )

    @property
    def parts(self) -> pandas.DataFrame:
        """For each layer and signal, its `role` and what it takes `from_rate_run`."""
        run, rows = self._run, {}
        for layer in run.network.layers:
            if not run.roles.is_simulated(layer):
                how = "as regular spike trains" if layer in run.layers else "with no spikes"
                rows[layer.name] = "replayed", f"all its activity, {how}"
            elif not run.is_ever_free(layer):
                rows[layer.name] = "clamped", "all its activity, as regular spike trains"
            else:
                rows[layer.name] = "simulated", "; ".join(self._borrowed(layer)) or "nothing"
        rows |= {signal.name: ("replayed", "its value") for signal in run.network.signals}
        return pandas.DataFrame.from_dict(rows, "index", columns=["role", "from_rate_run"])

    def run(self) -> Replay:
        """Simulate what is left of the trials, and return their spikes."""
        if self._steps_left() > 0:
            self.network.run(self._steps_left() * cells.STEP_MS * ms, namespace={})
        if self._steps_left() > 0:  # Brian2 answers Ctrl-C by returning early
            raise SimulationError(
                f"Brian2 stopped after {self.network.t} of {self.duration}. Call run() to go on."
            )
        return Replay(self._run, self._layout, self._cycle_ms, self.spikes, self.traces)

    def __repr__(self) -> str:
        layout, synapses = self._layout, sum(map(len, self.synapses.values()))
        lines = [
            f"Spiking {self._run.network.name!r}: {layout.size:,} neurons, {synapses:,} synapses; "
            f"{layout.trials} trials, {layout.copies} at a time",
            *(
                f"  {name}: {role}; from the rate run: {borrowed}"
                for name, role, borrowed in self.parts.itertuples()
            ),
        ]
        return "\n".join(lines)

    def _steps_left(self) -> int:
        return round(float((self.duration - self.network.t) / ms) / cells.STEP_MS)

    def _borrowed(self, layer: Any) -> list[str]:
        drives, clamp = self._run.roles.drives[layer.name], translated(layer, "clamp")
        borrowed = [f"{effect} by {source}" for effect, source in sorted(drives)]
        if clamp and not clamp.hard:
            borrowed.append("excitation by its pattern")
        if translated(layer, "noise"):
            borrowed.append("its noise")
        if not np.isnan(self._run.drives[layer.name].imposed).all():
            borrowed.append("activity while clamped or lesioned")
        return borrowed

    def _require_memory(self, traces: Sequence[str]) -> None:
        layout = self._layout
        cycles = layout.rounds * self._run.cycles
        traced = sum(layout.neurons(name).size for name in traces)
        require_memory(
            8 * cycles * (len(Drive._fields) * layout.size + 3 * self._cycle_ms * traced),
            f"A replay of {layout.trials:,} trials",
            "Replay fewer trials, or record fewer `traces`.",
            share=0.5,
        )

    def _make_neurons(self) -> brian2.NeuronGroup:
        run, layout = self._run, self._layout
        model, start = cells.neuron_model(run.layers, bool(self._projections("inhibitory")))
        neurons = groups.from_blocks(
            model,
            [
                (layout.copies * layer.size, cells.neuron_parameters(layer, self._cycle_ms))
                for layer in run.layers
            ],
            start,
            self._trial,
            brian2.Clock(cells.STEP_MS * ms),
            namespace=dict(cells.CONSTANTS),
            threshold=cells.THRESHOLD,
            reset=cells.RESET,
            refractory=cells.REFRACTORY,
        )
        for name, rest in cells.RESTING.items():
            setattr(neurons, name, getattr(neurons, rest)[:])
        neurons.free = neurons.ge_gain = 1
        # Imposed spike trains start out of step, as evenly as the golden ratio spreads them.
        units = [
            np.tile(np.arange(layer.size), layout.copies) + n for n, layer in enumerate(run.layers)
        ]
        neurons.phase_init = np.concatenate(units) * (math.sqrt(5) - 1) / 2 % 1
        return neurons

    def _projections(self, effect: str) -> list[Any]:
        return [
            projection
            for projection in self._run.roles.projections
            if isinstance(projection.transmission, leabra.Inhibitory) == (effect == "inhibitory")
            and self._run.network.synapse_count(projection)
        ]

    def _make_synapses(self, projections: list[Any], target: str) -> brian2.Synapses:
        sim, layout = self._run.sim, self._layout
        synapses = brian2.Synapses(
            self.neurons,
            self.neurons,
            "wt : 1\nscale : 1 (constant)",
            on_pre=f"{target}_post += scale*wt*jump_post",
            namespace={},
            **groups.alongside(self.neurons),
        )
        columns, first = [], 0
        for each in projections:
            senders, receivers = sim.synapses(each.name)
            gain = each.transmission.value("gain", Site(self._run.network, each, "transmission"))
            count = layout.copies * len(senders)
            columns.append(
                (
                    layout.neurons(each.sender.name)[:, senders].ravel(),
                    layout.neurons(each.receiver.name)[:, receivers].ravel(),
                    np.tile(sim[f"{each.name}.wt"], layout.copies),
                    np.full(count, gain * sim[f"{each.name}.gscale"]),
                )
            )
            self.projections[each.name] = synapses, slice(first, first + count)
            first += count
        i, j, weights, scales = map(np.concatenate, zip(*columns, strict=True))
        synapses.connect(i=i, j=j)
        synapses.wt, synapses.scale = weights, scales
        return synapses

    def _make_stimulus(self) -> Any:
        run, cycle = self._run, self._cycle_ms * ms
        code = []
        for name in Drive._fields:
            values = [getattr(run.drives[layer.name], name) for layer in run.layers]
            if all(np.all(each == Drive._field_defaults.get(name, np.nan)) for each in values):
                continue
            shapes = [(run.trials.count, run.cycles, layer.size) for layer in run.layers]
            blocks = map(self._layout.by_time, map(np.broadcast_to, values, shapes))
            table = np.nan_to_num(np.hstack(list(blocks), dtype=float), copy=False, nan=-1)
            self.neurons.namespace[f"{name}_table"] = brian2.TimedArray(table, dt=cycle)
            code.append(f"{name} = {name}_table(t, i)")
        code += ["free = int(imposed < 0)", "imposed = clip(imposed, 0, inf)"]
        return self.neurons.run_regularly("\n".join(code), dt=cycle, when="before_start", order=-1)
