"""Leabra's point neuron."""

from typing import Any

from neurosim import Reference, Site, ValidationError, Variable, View, derived, kernel, param
from neurosim.kernels import at_least, clip, lanes, where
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
    act_lrn = Variable("unit", "act_init", activity=True, clamped_with="act")
    """The activity that it would have without adaptation. Learning uses this."""
    excess = Variable("unit")
    """How far the unit is above threshold, which the rate code turns into firing."""
    excess_lrn = Variable("unit", when="adapts")
    gi_layer = Variable("one")
    gi_pool = Variable("unit")
    """In each cycle, inhibition sets this and gi_layer. The unit gets the stronger."""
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

    @derived
    def gk(self, site: Site) -> Any:
        """The potassium conductance, which the layer's `adaptation` keeps."""
        return Reference(site.part, "adaptation.gk") if self.value("adapts", site) else (0.0,)

    @kernel("trial_start")
    def start_membrane(self, layer: View) -> None:
        for i in range(layer.size):
            relax_membrane(self, layer, i, self.decay)

    @kernel("activate")
    def activate(self, layer: View) -> None:
        for i in lanes(layer.size):
            self.gi[i] = at_least(self.gi_pool[i], self.gi_layer[0]) + self.gi_extra[i]
            self.gi_pool[i] = self.gi_extra[i] = 0
        self.gi_layer[0] = 0
        if self.hard_clamped[0]:
            return
        # Two short loops overlap their iterations better than one long one.
        for i in lanes(layer.size):
            _charge(self, i)
        for i in lanes(layer.size):
            firing = nxx1(self.rate, self.excess[i])
            self.act[i] += self.vm_rate * (firing - self.act[i])
            if self.adapts:
                firing = nxx1(self.rate, self.excess_lrn[i])
            self.act_lrn[i] += self.vm_rate * (firing - self.act_lrn[i])


def _charge(self: Neuron, i: int) -> None:
    ge, gi = self.gbar_e * self.ge[i], self.gbar_i * self.gi[i]
    vm, theta = self.vm[i], self.rate.threshold
    inet = ge * (self.erev_e - vm) + self.gbar_l * (self.erev_l - vm) + gi * (self.erev_i - vm)
    if self.adapts:
        inet += self.gbar_k * self.gk[i] * (self.erev_k - vm)
    self.inet[i] = inet
    self.vm[i] = vm = clip(vm + self.vm_rate * self.inet[i], self.vm_min, self.vm_max)

    opposed = gi * (self.erev_i - theta) + self.gbar_l * (self.erev_l - theta)
    excess = ge - opposed * self.per_excitation
    starting = (self.act[i] < self.quiet) & (vm <= theta)
    if self.adapts:
        self.excess_lrn[i] = where(starting, vm - theta, excess)
        excess -= self.gbar_k * self.gk[i] * (self.erev_k - theta) * self.per_excitation
    self.excess[i] = where(starting, vm - theta, excess)


def relax_membrane(neuron: Any, units: View, i: int, amount: float) -> None:
    """Move one unit's membrane some of the way back to rest."""
    units.vm[i] += amount * (neuron.vm_init - units.vm[i])
    units.gi[i] -= amount * units.gi[i]
    units.inet[i] = 0
