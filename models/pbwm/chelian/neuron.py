"""The point neuron of Emergent 5.1, whose rate follows its membrane potential."""

from neurosim import Layer, Mechanism, Site, ValidationError, Variable, View, kernel, leabra, param
from neurosim.kernels import at_least, clip, lanes
from neurosim.leabra.neuron import relax_membrane
from neurosim.leabra.rate import nxx1
from neurosim.leabra.units import highest, plus_phase, relax_units

GATING_PHASES = ("early", "gating")
"""The start of the minus phase, in which the basal ganglia decide."""


def _rate_code() -> leabra.NXX1:
    """A fit, within 0.007, to u / (u + 1) under Emergent's blur, exp(-(x / 0.005) ** 2)."""
    below = {"sigmoid_gain": 2.736, "sigmoid_scale": 0.225}
    above = {"interp_range": 0.0038, "correction": 0.555, "correction_range": 2.771}
    return leabra.NXX1(threshold=0.25, gain=600, **below, **above)


class MembraneNeuron(leabra.Neuron):
    """A point neuron that fires by its potential, and so needs tens of cycles to settle.

    inet = (ge_factor * ge + ge_offset) * gbar_e * (erev_e - vm) + the leak and inhibition
    vm  += integ / vm_tau * inet, by at most `max_step`
    act  = nxx1(vm - threshold)
    """

    erev_l: float = 0.15
    erev_i: float = 0.15
    vm_init: float = 0.15
    vm_tau: float = param(1 / 0.3, above=0)
    g_tau: float = param(1 / 0.7, above=0)
    rate: leabra.NXX1 = param(_rate_code)
    max_step: float = param(0.025, above=0)
    """The most that vm moves in a cycle."""
    plus_decay: float = param(0.0, low=0, high=1)
    """How far the unit returns to rest when the plus phase starts."""
    gating_only: bool = False
    """Whether it stands still once the phase "gating" is over."""

    ge_factor = Variable("unit", 1)
    """Multiplies excitation. kWTA sees neither this nor `ge_offset`."""
    ge_offset = Variable("unit")
    act_step = Variable("unit")
    """How far activity moved in the last cycle."""

    def validate(self) -> None:
        super().validate()
        usual = leabra.Neuron()
        for name in ("quiet", "gbar_k", "erev_k"):
            if getattr(self, name) != getattr(usual, name):
                raise ValidationError(f"{name} has no effect on a MembraneNeuron.")

    def check(self, site: Site) -> None:
        super().check(site)
        if self.value("adapts", site):
            raise ValidationError(f"{site.part.name} has a MembraneNeuron, which cannot adapt.")

    @kernel("phase_start", during="plus")
    def restart(self, layer: View) -> None:
        for i in range(layer.size):
            relax_units(self, layer, i, self.plus_decay)
            relax_membrane(self, layer, i, self.plus_decay)

    @kernel("activate", during=lambda neuron: GATING_PHASES if neuron.gating_only else None)  # type: ignore[arg-type, return-value]
    def activate(self, layer: View) -> None:
        for i in lanes(layer.size):
            self.gi[i] = at_least(self.gi_pool[i], self.gi_layer[0]) + self.gi_extra[i]
            self.gi_pool[i] = self.gi_extra[i] = self.act_step[i] = 0
        self.gi_layer[0] = 0
        for i in lanes(0 if self.hard_clamped[0] else layer.size):
            ge, vm = self.ge_factor[i] * self.ge[i] + self.ge_offset[i], self.vm[i]
            inet = ge * self.gbar_e * (self.erev_e - vm) + self.gbar_l * (self.erev_l - vm)
            self.inet[i] = inet = inet + self.gi[i] * self.gbar_i * (self.erev_i - vm)
            vm += clip(self.vm_rate * inet, -self.max_step, self.max_step)
            self.vm[i] = clip(vm, self.vm_min, self.vm_max)
        for i in lanes(0 if self.hard_clamped[0] else layer.size):
            act = nxx1(self.rate, self.vm[i] - self.rate.threshold)
            self.act_step[i] = abs(act - self.act[i])
            self.act[i] = self.act_lrn[i] = act

    fire = None  # type: ignore[assignment]


class Settling(Mechanism):
    """The source of a signal that ends a phase: 1 once the cortex has stopped changing."""

    hidden: Layer
    """A layer of `MembraneNeuron`s that must be still."""
    answer: Layer
    """Another."""
    pfc: Layer
    """A third."""
    change: float = param(0.005, low=0)
    """No unit's activity may have moved by this much in the last cycle."""
    least_cycles: int = param(35, low=1)
    """Of the whole minus phase, and of the plus phase."""

    plus = plus_phase

    @kernel("modulate", during=("minus", "plus"))
    def watch(self, signal: View, hidden: View, answer: View, pfc: View, clock: View) -> None:
        cycles = 1 + (clock.phase_cycle if clock.phase == self.plus else clock.cycle)
        signal.value[0] = cycles >= self.least_cycles and (
            max(highest(hidden.act_step), highest(answer.act_step), highest(pfc.act_step))
            < self.change
        )
