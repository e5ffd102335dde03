"""Runs trials in the rate code, for what the spiking network is given and is compared with."""

import copy
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurosim import Simulator, Trials
from neurosim.spiking.roles import assign, translated


class Drive(NamedTuple):
    """What reaches a layer from outside the spiking network, by trial, cycle and unit."""

    imposed: Any
    """The activity that a unit is made to have, or NaN while it is free."""
    ge_bias: Any = 0.0
    ge_gain: Any = 1.0
    gi_bias: Any = 0.0


class RateRun:
    """The trials, run from rest and without learning on a copy of a simulator."""

    def __init__(self, original: Simulator, trials: Trials, replayed: Collection[str]) -> None:
        self.sim, self.trials = copy.deepcopy(original), trials
        self.sim.reset_activity()
        built = self.sim.built
        self.network = built.state.network
        self.roles = assign(built, replayed)
        self.layers = list(filter(self.roles.has_neurons, self.network.layers))
        self._held, self._dead = built.interventions.held, built.interventions.dead

        self.phase_ends = np.cumsum([phase.cycles for phase in self.network.schedule])
        self.cycles = int(self.phase_ends[-1])
        self.answer_cycle = int(self.phase_ends[self.network.phase_number("minus")])
        addresses = [f"{layer.name}.act" for layer in self.layers]
        addresses += [each for layer in self.roles.simulated for each in self._sources(layer)]
        with self.sim.record(*addresses, every="cycle") as recording:
            self.sim.run(trials, learn=False)
        data, catalogue = recording.data, built.state.catalogue
        self._values = {
            each: data[catalogue.short_address(catalogue.find(each))].values for each in addresses
        }
        self.drives = {layer.name: self._drive(layer) for layer in self.layers}

    def __getitem__(self, address: str) -> NDArray[np.float32]:
        return self._values[address].reshape(self.trials.count, self.cycles, -1)

    def alive(self, layer: Any) -> NDArray[np.bool_]:
        return ~self._dead.get(layer.name, np.zeros(layer.size, bool))

    def is_ever_free(self, layer: Any) -> bool:
        return bool(np.isnan(self.drives[layer.name].imposed).any())

    def lingering(self) -> list[str]:
        """Return the spiking layers in which one trial leaves a trace for the next."""
        return [
            layer.name
            for layer in self.roles.simulated
            if self.is_ever_free(layer)
            and (layer.neuron.decay < 1 or translated(layer, "adaptation"))
        ]

    def _sources(self, layer: Any) -> list[str]:
        names = ["hard_clamped", "ge_bias", "ge_gain"]
        names += ["ge_noise"] * bool(translated(layer, "noise"))
        addresses = [f"{layer.name}.{name}" for name in names]
        if "inhibition" in dict(self.roles.drives[layer.name]):
            addresses += [f"{layer.name}.gi", *self._shared_gi(layer), *self._own_gi(layer)]
        return addresses

    def _shared_gi(self, layer: Any) -> list[str]:
        slots = ("inhibition", "pool_inhibition")
        return [f"{layer.name}.{slot}.level" for slot in slots if translated(layer, slot)]

    def _own_gi(self, layer: Any) -> list[str]:
        own = [f"{layer.name}.self_inhibition.gi_self"] * bool(translated(layer, "self_inhibition"))
        return own + [
            f"{each.name}.gi_syn"
            for each in self.roles.projections
            if each.receiver is layer and "gi_syn" in each.transmission.variables()
        ]

    def _drive(self, layer: Any) -> Drive:
        name, act = layer.name, self[f"{layer.name}.act"]
        sent = np.where(act > getattr(translated(layer, "axons"), "threshold", 0), act, 0)
        if not self.roles.is_simulated(layer):
            return Drive(sent)
        held = ~np.isnan(self._held.get(f"{name}.neuron.act", np.nan)) | ~self.alive(layer)
        imposed = np.where(held | (self[f"{name}.hard_clamped"] != 0), sent, np.nan)
        ge_bias, ge_gain = self[f"{name}.ge_bias"], self[f"{name}.ge_gain"]
        if translated(layer, "noise"):
            ge_bias = ge_bias + ge_gain * self[f"{name}.ge_noise"]
        if f"{name}.gi" not in self._values:
            return Drive(imposed, ge_bias, ge_gain)
        # gi_extra is spent within each cycle, so it is found as what the rest leaves of gi.
        shared: Any = 0
        for level in map(self.__getitem__, self._shared_gi(layer)):
            shared = np.maximum(shared, level.repeat(layer.size // level.shape[-1], axis=-1))
        own = sum(map(self.__getitem__, self._own_gi(layer)))
        return Drive(imposed, ge_bias, ge_gain, self[f"{name}.gi"] - shared - own)
