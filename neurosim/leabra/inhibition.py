"""Inhibition that stands in for a layer's interneurons."""

from neurosim import Mechanism, Site, ValidationError, Variable, View, derived, kernel, param
from neurosim.kernels import at_least, lanes, peak, span
from neurosim.leabra.units import layer_decay


class Inhibition(Mechanism):
    """Base of inhibition that groups of units share. A subclass raises their `gi_pool`.

    In a layer's slot `inhibition` the one group is the layer. In `pool_inhibition` each pool is one.
    """

    def check(self, site: Site) -> None:
        if site.slot == "pool_inhibition" and len(site.part.shape) != 4:
            raise ValidationError(
                f"{site.part.name} {site.part.shape} has no pools. Give it a 4-D shape, or use "
                "`inhibition` in place of `pool_inhibition`."
            )

    @derived
    def groups(self, site: Site) -> int:
        return site.part.pools if site.slot == "pool_inhibition" else 1

    @derived
    def group_size(self, site: Site) -> int:
        return site.part.size // self.value("groups", site)


def per_group(mechanism: Inhibition, site: Site) -> tuple[int]:
    """The scope of a variable with one value for each group."""
    return (mechanism.value("groups", site),)


class FFFB(Inhibition):
    """Feedforward inhibition follows the group's excitation, and feedback follows its activity.

    ffi = ff * max(0, mean ge + max_vs_avg * (max ge - mean ge) - ff0)
    fbi += (fb * mean act - fbi) / fb_tau
    level = gi * (ffi + fbi)
    """

    gi: float = param(1.8, low=0)
    """The overall strength, and the first thing to tune. Higher is sparser; 1.5 to 2.3 is usual."""
    ff: float = param(1.0, low=0)
    fb: float = param(1.0, low=0)
    fb_tau: float = param(1.4, above=0)
    """Raise it if activity oscillates."""
    ff0: float = 0.1
    max_vs_avg: float = param(0.0, low=0, high=1)

    ffi = Variable(per_group)
    fbi = Variable(per_group)
    level = Variable(per_group)
    mean_act = Variable(per_group)

    decay = layer_decay

    @derived
    def per_unit(self, site: Site) -> float:
        return 1 / self.value("group_size", site)

    @property
    def fb_rate(self) -> float:
        return 1 / self.fb_tau

    @kernel("trial_start")
    def start(self) -> None:
        for g in range(self.groups):
            self.fbi[g] *= 1 - self.decay
            self.mean_act[g] *= 1 - self.decay

    @kernel("inhibit")
    def inhibit(self, layer: View) -> None:
        for g in range(self.groups):
            units = span(g, self.group_size)
            ge = 0.0
            for i in units:
                ge += layer.ge[i]
            ge *= self.per_unit
            if self.max_vs_avg > 0:
                highest = ge
                for i in units:
                    highest = peak(highest, layer.ge[i])
                ge += self.max_vs_avg * (highest - ge)
            self.ffi[g] = self.ff * at_least(ge - self.ff0, 0)
            self.fbi[g] += self.fb_rate * (self.fb * self.mean_act[g] - self.fbi[g])
            self.level[g] = level = self.gi * (self.ffi[g] + self.fbi[g])
            for i in units:
                layer.gi_pool[i] = at_least(layer.gi_pool[i], level)

    @kernel("modulate")
    def measure(self, layer: View) -> None:
        for g in range(self.groups):
            act = 0.0
            for i in span(g, self.group_size):
                act += layer.act[i]
            self.mean_act[g] = act * self.per_unit


class SelfInhibition(Mechanism):
    """Each unit inhibits itself, which makes its response more graded.

    gi_self += (gi * act - gi_self) / tau
    """

    gi: float = param(0.4, low=0)
    tau: float = param(1.4, above=0)

    gi_self = Variable("unit")

    decay = layer_decay

    @kernel("trial_start")
    def start(self, layer: View) -> None:
        for i in lanes(layer.size):
            self.gi_self[i] *= 1 - self.decay

    @kernel("inhibit")
    def inhibit(self, layer: View) -> None:
        for i in lanes(layer.size):
            self.gi_self[i] += (self.gi * layer.act[i] - self.gi_self[i]) / self.tau
            layer.gi_extra[i] += self.gi_self[i]
