"""Inhibition that stands in for a layer's interneurons."""

from typing import Any

from neurosim import (
    Mechanism,
    Reference,
    Site,
    ValidationError,
    Variable,
    View,
    derived,
    kernel,
    param,
)
from neurosim.kernels import at_least, lanes, mean, means, peak, repeat, span
from neurosim.leabra.units import is_dead, layer_decay, over_living, rate_of


def per_group(mechanism: Mechanism, site: Site) -> tuple[int]:
    """The scope of a variable with one value for each group of an Inhibition."""
    return (mechanism.value("groups", site),)


class Inhibition(Mechanism):
    """Base of inhibition that groups of units share. A subclass sets `level` and calls `share`.

    In the slot `inhibition` the one group is the layer. In `pool_inhibition` each pool is one.
    """

    level = Variable(per_group)

    def check(self, site: Site) -> None:
        if self.value("pooled", site) and len(site.part.shape) != 4:
            raise ValidationError(
                f"{site.part.name} {site.part.shape} has no pools. Give it a 4-D shape, or use "
                "`inhibition` in place of `pool_inhibition`."
            )

    @derived
    def pooled(self, site: Site) -> bool:
        return site.slot == "pool_inhibition"

    @derived
    def groups(self, site: Site) -> int:
        return site.part.pools if self.value("pooled", site) else 1

    @derived
    def group_size(self, site: Site) -> int:
        return site.part.size // self.value("groups", site)

    @derived
    def shared(self, site: Site) -> Reference:
        return Reference(site.part, "gi_pool" if self.value("pooled", site) else "gi_layer")


def group_means(self: Inhibition, layer: View, values: Any, results: Any) -> None:
    """Fill `results` with each group's mean over its living units."""
    if self.pooled:
        means(values, self.group_size, results)
    else:
        results[0] = mean(values, 0, self.group_size)
    for g in range(self.groups if layer.lesioned else 0):
        results[g] *= over_living(layer, g, self.group_size)


def share(self: Inhibition) -> None:
    """Give each group's `level` to its units."""
    if self.pooled:
        repeat(self.level, self.group_size, self.shared)
    else:
        self.shared[0] = self.level[0]


class FFFB(Inhibition):
    """Feedforward inhibition follows the group's excitation, and feedback follows its activity.

    ffi = ff * max(0, mean ge + max_vs_avg * (max ge - mean ge) - ff0)
    fbi += (fb * mean act - fbi) / fb_tau
    level = gi * (ffi + fbi)
    """

    gi: float = param(1.8, low=0)
    """The overall strength, and the first thing to tune. Higher is sparser; 1.5 to 2.3 is usual."""
    ff: float = param(1.0, low=0)
    """The weight of feedforward inhibition, which anticipates activity."""
    fb: float = param(1.0, low=0)
    """The weight of feedback inhibition. Lower it, to 0.5, if a small layer oscillates."""
    fb_tau: float = param(1.4, above=0)
    """Raise it if activity oscillates."""
    ff0: float = 0.1
    """Mean excitation up to this causes no feedforward inhibition."""
    max_vs_avg: float = param(0.0, low=0, high=1)
    """At 1 it follows the most excited unit, which suits a layer with one winner."""

    ffi = Variable(per_group)
    fbi = Variable(per_group)
    mean_ge = Variable(per_group)
    mean_act = Variable(per_group)

    decay, fb_rate = layer_decay, rate_of("fb_tau")

    @property
    def uses_max(self) -> bool:
        return self.max_vs_avg > 0

    @kernel("trial_end")
    def remember(self, layer: View) -> None:
        group_means(self, layer, layer.act, self.mean_act)

    @kernel("trial_start")
    def start(self) -> None:
        for g in range(self.groups):
            self.fbi[g] *= 1 - self.decay
            self.mean_act[g] *= 1 - self.decay

    @kernel("inhibit")
    def inhibit(self, layer: View, clock: View) -> None:
        group_means(self, layer, layer.ge, self.mean_ge)
        if clock.cycle > 0:  # in the first cycle, what is left of the last trial's stands
            group_means(self, layer, layer.act, self.mean_act)
        groups = self.groups if self.pooled else 1
        for g in lanes(groups) if self.pooled and not self.uses_max else range(groups):
            ge = highest = self.mean_ge[g]
            if self.uses_max:
                for i in span(g, self.group_size):
                    highest = highest if is_dead(layer, i) else peak(highest, layer.ge[i])
                ge += self.max_vs_avg * (highest - ge)
            self.ffi[g] = self.ff * at_least(ge - self.ff0, 0)
            self.fbi[g] += self.fb_rate * (self.fb * self.mean_act[g] - self.fbi[g])
            self.level[g] = self.gi * (self.ffi[g] + self.fbi[g])
        share(self)


class SelfInhibition(Mechanism):
    """Each unit inhibits itself, which makes its response more graded.

    gi_self += (gi * act - gi_self) / tau
    """

    gi: float = param(0.4, low=0)
    """Its strength."""
    tau: float = param(1.4, above=0)
    """Its time constant, in cycles."""

    gi_self = Variable("unit")

    decay, rate = layer_decay, rate_of("tau")

    @kernel("trial_start")
    def start(self, layer: View) -> None:
        for i in lanes(layer.size):
            self.gi_self[i] *= 1 - self.decay

    @kernel("inhibit")
    def inhibit(self, layer: View) -> None:
        for i in lanes(layer.size):
            self.gi_self[i] += self.rate * (self.gi * layer.act[i] - self.gi_self[i])
            layer.gi_extra[i] += self.gi_self[i]
