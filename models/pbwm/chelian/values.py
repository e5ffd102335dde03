"""The critic's layers, in which three units that prefer 0, 0.5 and 1 stand for a value."""

import numpy as np

from neurosim import Mechanism, Signal, Site, ValidationError, Variable, View, kernel, param
from neurosim.kernels import at_least, at_most, clip, exp, fan_out, row, span, synapse, where
from neurosim.leabra.units import Units
from neurosim.models.pbwm.chelian.neuron import GATING_PHASES

REST, LEAK = 0.15, 0.1
"""The potential that inhibition and the leak pull towards, and the leak's conductance."""
LEAST_TOTAL = 0.2
"""Less activity than this in a pool stands for a value nearer 0."""


class ValueUnits(Units):
    """Pools of three linear units, at the potential where their currents balance.

    gi is that of `AverageKWTA` with k = 1, where Emergent's fourth, silent unit is a loser too.
    act = gain * max(0, vm - threshold), blurred, and at most 1
    decoded = the mean of the units' preferences, weighted by act
    """

    g_tau: float = param(1 / 0.7, above=0)
    prior: float = param(0.5, low=0, high=1)
    """The value before any learning."""
    prior_current: float = param(0.03, low=0)
    """The excitation that the units for that value get."""
    q: float = param(0.9, low=0, high=1)
    """Where between the losers and the winner inhibition lies."""
    threshold: float = param(0.17, above=REST, high=0.9)
    """The potential at which a unit starts to fire."""
    gain: float = param(220.0, above=0)
    """The slope of activity above that."""
    blur: float = param(0.0071, above=0)
    """The standard deviation of the noise in the potential."""
    each_cycle: bool = False
    """Whether the value is kept up while the gates decide, and not only when a phase ends."""

    decoded = Variable("pool", "prior")
    decoded_m = Variable("pool", "prior")
    """The value at the end of the minus phase."""

    def check(self, site: Site) -> None:
        super().check(site)
        if site.part.pool_size != 3:
            raise ValidationError(f"{site.part.name} needs 3 units a value: {site.part.shape}.")

    @kernel("activate", during=GATING_PHASES, when="each_cycle")
    def activate(self, layer: View) -> None:
        _balance(self, layer)

    @kernel("phase_end", during="minus")
    def keep_minus(self, layer: View) -> None:
        _balance(self, layer)
        for i in range(layer.size):
            self.act_m[i], self.decoded_m[i // 3] = self.act[i], self.decoded[i // 3]

    @kernel("phase_end", during="plus")
    def keep_plus(self, layer: View) -> None:
        _balance(self, layer)
        for i in range(layer.size):
            self.act_p[i] = self.act[i]


def code(value: float, unit: int) -> float:
    """Return a unit's share of a value, which is split between the two that it lies between."""
    return at_least(1 - abs(2 * value - np.float32(unit % 3)), 0)


def _balance(self: ValueUnits, layer: View) -> None:
    for pool in range(layer.pools):
        high, total = -LEAK, 0.0
        for i in span(pool, 3):
            g_theta = _excitation(self, i) * (1 - self.threshold) / (self.threshold - REST) - LEAK
            high, total = max(high, g_theta), total + g_theta
        low = (total - high) / 3
        gi = at_least(low + self.q * (high - low), 0)
        for i in span(pool, 3):
            ge = _excitation(self, i)
            vm = (ge + REST * (LEAK + gi)) / (ge + LEAK + gi)
            excess = self.blur * _ramp((vm - self.threshold) / self.blur)
            self.act[i] = at_most(self.gain * excess, 1)
            if layer.lesioned:
                self.act[i] *= layer.alive[i]
        first = row(pool, 3)
        none, half, whole = self.act[first], self.act[first + 1], self.act[first + 2]
        self.decoded[pool] = (0.5 * half + whole) / at_least(none + half + whole, LEAST_TOTAL)


def _excitation(self: ValueUnits, i: int) -> float:
    return at_least(self.ge[i] + self.prior_current * code(self.prior, i), 0)


def _ramp(z: float) -> float:
    """Return the mean of max(0, z + standard normal noise), with a series for the normal's tail."""
    t = 1 / (1 + 0.33267 * abs(z))
    tail_over_density = t * (0.4361836 + t * (0.937298 * t - 0.1201676))
    density = 0.3989423 * exp(-0.5 * z * z)
    return at_least(z, 0) + density * at_least(1 - abs(z) * tail_over_density, 0)


class ValueCodeRule(Mechanism):
    """For `ValueUnits`: wt += lrate * (the target's code - y-) * x+, within 0..1."""

    target: Signal | None = None
    """The value to learn. Without one it is 0."""
    only_if: Signal | None = None
    """If given, it learns only while this is 1."""
    lrate: float = param(0.01, low=0)
    """The learning rate."""
    decreases: float = param(1.0, low=0)
    """Multiplies the steps that lower a weight."""

    aim = property(lambda self: self.target or np.zeros(1, np.float32))
    allowed = property(lambda self: self.only_if or np.ones(1, np.float32))

    def check(self, site: Site) -> None:
        if not isinstance(site.part.receiver.neuron, ValueUnits):
            raise ValidationError(f"{site.address} needs a receiver of ValueUnits.")

    @kernel("learn")
    def learn(self, projection: View, sender: View, receiver: View) -> None:
        for s in range(sender.size):
            step = self.lrate * self.allowed[0] * sender.act_p[s]
            for j in range(fan_out(projection, s) if step > 0 else 0):
                k, r = synapse(projection, s, j)
                error = code(self.aim[0], r) - receiver.act_m[r]
                change = step * error * where(error < 0, self.decreases, 1)
                projection.wt[k] = clip(projection.wt[k] + change, 0, 1)
