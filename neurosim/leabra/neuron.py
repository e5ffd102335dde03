"""Leabra's point neuron."""

from typing import Any

from neurosim import Site, ValidationError, Variable, View, derived, kernel, param
from neurosim.kernels import clip, lanes
from neurosim.leabra.rate import NXX1, nxx1
from neurosim.leabra.units import Units


class Neuron(Units):
    """A membrane with excitatory, leak, inhibitory and potassium channels, and a rate code.

    inet = sum over the channels of g * gbar * (erev - vm)
    vm  += integ / vm_tau * inet
    act += integ / vm_tau * (nxx1(ge - the ge that would hold vm at threshold) - act)
    """

    gbar_e: float = param(1.0, low=0)
    gbar_l: float = param(0.1, low=0)
    gbar_i: float = param(1.0, low=0)
    gbar_k: float = param(1.0, low=0)
    erev_e: float = 1.0
    erev_l: float = 0.3
    erev_i: float = 0.25
    erev_k: float = 0.25
    vm_tau: float = param(3.3, above=0)
    """Time constant of the membrane and of activity, in cycles."""
    vm_init: float = 0.4
    vm_min: float = 0.0
    vm_max: float = 2.0
    quiet: float = 0.01
    """Below this activity the rate follows vm, so that a unit takes time to start firing."""
    rate: NXX1 = param(NXX1)

    vm = Variable("unit", "vm_init")
    inet = Variable("unit")
    gi = Variable("unit")
    gk = Variable("unit")
    act_lrn = Variable("unit", "act_init", activity=True)
    """The activity that it would have without adaptation. Learning uses this."""
    gi_pool = Variable("unit")
    """In each cycle, the inhibition of the layer and of its pools raise this to their level."""
    gi_extra = Variable("unit")
    """In each cycle, all other sources of inhibition add to this."""
    hard_clamped = Variable("one")

    def validate(self) -> None:
        if self.erev_e <= self.rate.threshold or self.vm_min > self.vm_max:
            raise ValidationError(
                "A Neuron needs erev_e above rate.threshold, and vm_min <= vm_max."
            )

    @property
    def vm_rate(self) -> float:
        return self.integ / self.vm_tau

    @property
    def per_excitation(self) -> float:
        return 1 / (self.rate.threshold - self.erev_e)

    @derived
    def adapts(self, site: Site) -> bool:
        return getattr(site.part, "adaptation", None) is not None

    @kernel("trial_start")
    def start_membrane(self, layer: View) -> None:
        for i in range(layer.size):
            relax_membrane(self, layer, i, self.decay)

    @kernel("activate")
    def activate(self, layer: View) -> None:
        for i in lanes(layer.size):
            self.gi[i] = self.gi_pool[i] + self.gi_extra[i]
            self.gi_pool[i] = self.gi_extra[i] = 0
        if self.hard_clamped[0]:
            return
        theta = self.rate.threshold
        for i in lanes(layer.size):
            ge, gi, gk = (
                self.gbar_e * self.ge[i],
                self.gbar_i * self.gi[i],
                self.gbar_k * self.gk[i],
            )
            vm = self.vm[i]
            self.inet[i] = (
                ge * (self.erev_e - vm)
                + self.gbar_l * (self.erev_l - vm)
                + gi * (self.erev_i - vm)
                + gk * (self.erev_k - vm)
            )
            self.vm[i] = vm = clip(vm + self.vm_rate * self.inet[i], self.vm_min, self.vm_max)

            opposed = gi * (self.erev_i - theta) + self.gbar_l * (self.erev_l - theta)
            excess = ge - opposed * self.per_excitation
            adaptation = gk * (self.erev_k - theta) * self.per_excitation
            starting = (self.act[i] < self.quiet) & (vm <= theta)
            firing = nxx1(self.rate, vm - theta if starting else excess - adaptation)
            unadapted = (
                nxx1(self.rate, vm - theta if starting else excess) if self.adapts else firing
            )
            self.act[i] += self.vm_rate * (firing - self.act[i])
            self.act_lrn[i] += self.vm_rate * (unadapted - self.act_lrn[i])


def relax_membrane(neuron: Any, units: View, i: int, amount: float) -> None:
    """Move one unit's membrane some of the way back to rest."""
    units.vm[i] += amount * (neuron.vm_init - units.vm[i])
    units.gi[i] -= amount * units.gi[i]
    units.gk[i] -= amount * units.gk[i]
    units.inet[i] = 0
