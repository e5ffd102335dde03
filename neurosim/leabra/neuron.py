"""Leabra's point neuron."""

from typing import Any

from neurosim import Fed, Reference, Site, ValidationError, Variable, View, derived, kernel, param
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
    """Multiplies excitation."""
    gbar_l: float = param(0.1, low=0)
    """The leak conductance. Raise it, to 0.2, for units that need more input to fire."""
    gbar_i: float = param(1.0, low=0)
    """Multiplies inhibition."""
    gbar_k: float = param(1.0, low=0)
    """Multiplies adaptation."""
    erev_e: float = 1.0
    """The potential that excitation pulls towards. 0 to 1 stands for -100 to 0 mV."""
    erev_l: float = 0.3
    """The potential that the leak pulls towards."""
    erev_i: float = 0.25
    """The potential that inhibition pulls towards."""
    erev_k: float = 0.25
    """The potential that adaptation pulls towards."""
    vm_tau: float = param(3.3, above=0)
    """Time constant of the membrane and of activity, in cycles."""
    vm_init: float = 0.4
    """The potential at rest. Nearer the threshold, a unit starts sooner."""
    vm_min: float = 0.0
    """The lowest potential."""
    vm_max: float = 2.0
    """The highest potential."""
    quiet: float = 0.01
    """Below this activity the rate follows vm, so that a unit takes time to start firing."""
    rate: NXX1 = param(NXX1)
    """Turns excitation above threshold into firing."""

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

    has_pools, has_extra, has_clamp = Fed("gi_pool"), Fed("gi_extra"), Fed("hard_clamped")

    def validate(self) -> None:
        if self.erev_e <= self.rate.threshold or self.vm_min > self.vm_max:
            raise ValidationError(
                "A Neuron needs erev_e above rate.threshold, and vm_min <= vm_max."
            )

    @property
    def vm_rate(self) -> float:
        return self.integ / self.vm_tau

    @property
    def at_threshold(self) -> tuple[float, float, float]:
        """The ge * gbar_e that holds vm at threshold: per unit of gi, of gk, and for the leak."""
        theta, channels = (
            self.rate.threshold,
            [(self.gbar_i, self.erev_i), (self.gbar_k, self.erev_k)],
        )
        i, k, leak = (
            g * (erev - theta) / (theta - self.erev_e)
            for g, erev in [*channels, (self.gbar_l, self.erev_l)]
        )
        return i, k, leak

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
            gi = at_least(self.gi_pool[i] if self.has_pools else 0, self.gi_layer[0])
            self.gi[i] = gi + self.gi_extra[i] if self.has_extra else gi
        for i in lanes(layer.size if self.has_pools else 0):
            self.gi_pool[i] = 0
        for i in lanes(layer.size if self.has_extra else 0):
            self.gi_extra[i] = 0
        self.gi_layer[0] = 0
        if not _is_free(self):
            return
        for i in lanes(layer.size):
            _charge(self, i)

    @kernel("activate")
    def fire(self, layer: View) -> None:
        """A step of its own, since the CPU overlaps short steps of several layers best."""
        if not _is_free(self):
            return
        for i in lanes(layer.size):
            firing = nxx1(self.rate, self.excess[i])
            self.act[i] += self.vm_rate * (firing - self.act[i])
            if self.adapts:
                firing = nxx1(self.rate, self.excess_lrn[i])
            self.act_lrn[i] += self.vm_rate * (firing - self.act_lrn[i])


def _is_free(self: Neuron) -> bool:
    return not (self.has_clamp and self.hard_clamped[0])


def _charge(self: Neuron, i: int) -> None:
    ge, gi = self.gbar_e * self.ge[i], self.gbar_i * self.gi[i]
    vm, theta = self.vm[i], self.rate.threshold
    inet = ge * (self.erev_e - vm) + self.gbar_l * (self.erev_l - vm) + gi * (self.erev_i - vm)
    if self.adapts:
        inet += self.gbar_k * self.gk[i] * (self.erev_k - vm)
    self.inet[i] = inet
    self.vm[i] = vm = clip(vm + self.vm_rate * self.inet[i], self.vm_min, self.vm_max)

    excess = ge - (self.gi[i] * self.at_threshold[0] + self.at_threshold[2])
    starting = (self.act[i] < self.quiet) & (vm <= theta)
    if self.adapts:
        self.excess_lrn[i] = where(starting, vm - theta, excess)
        excess -= self.gk[i] * self.at_threshold[1]
    self.excess[i] = where(starting, vm - theta, excess)


def relax_membrane(neuron: Any, units: View, i: int, amount: float) -> None:
    """Move one unit's membrane some of the way back to rest."""
    units.vm[i] += amount * (neuron.vm_init - units.vm[i])
    units.gi[i] -= amount * units.gi[i]
    units.inet[i] = 0
