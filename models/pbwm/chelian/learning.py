"""How the cortex learns: CHL and bias weights, more slowly once the task is nearly learned."""

from typing import Any

import numpy as np

from neurosim import Mechanism, Signal, Site, Variable, View, derived, kernel, leabra, param
from neurosim.kernels import at_least, mean, where
from neurosim.leabra.chl import contrast_phases


class Pace(Mechanism):
    """The source of a factor on learning rates: `slowed` after a good epoch, and otherwise 1."""

    reward: Signal
    """The trial's reward."""
    judged: Signal
    """1 on the trials whose reward counts."""
    good: float = 0.9
    """The mean reward that makes an epoch good."""
    slowed: float = param(0.1, low=0)
    """The factor in the epoch after."""
    every: int | None = param(None, low=1)
    """If given, so many rewards count as an epoch, for trials that do not come in epochs."""

    epoch = Variable("one", dtype=np.int32, learned=True)
    earned = Variable("one", learned=True)
    """The sum of the epoch's rewards."""
    count = Variable("one", learned=True)
    last_mean = Variable("one", learned=True)

    @property
    def period(self) -> float:
        return float(self.every or 0)

    @kernel("trial_end")
    def follow(self, signal: View, clock: View) -> None:
        if self.count[0] >= self.period if self.period else clock.epoch != self.epoch[0]:
            self.last_mean[0] = self.earned[0] / at_least(self.count[0], 1)
            self.epoch[0], self.earned[0], self.count[0] = clock.epoch, 0, 0
        if clock.learning and self.judged[0]:
            self.earned[0] += self.reward[0]
            self.count[0] += 1
        signal.value[0] = self.slowed if self.last_mean[0] >= self.good else 1


def _factor(mechanism: Any) -> Any:
    return mechanism.pace or np.ones(1, np.float32)


class PacedCHL(leabra.CHL):
    """CHL whose rate a signal multiplies. While the sending layer is silent, nothing is learned."""

    hebbian: float = param(0.001, low=0, high=1)
    pace: Signal | None = None
    """Multiplies the learning rate."""
    silent: float = param(0.001, low=0)
    """A layer with a lower mean activity in the plus phase is silent."""

    factor = property(_factor)

    @kernel("learn")
    def learn(self, projection: View, sender: View, receiver: View) -> None:
        if mean(sender.act_p, 0, sender.size) >= self.silent:
            contrast_phases(self, projection, sender, receiver, self.lrate * self.factor[0])


class BiasWeights(Mechanism):
    """Excitation of a `MembraneNeuron`'s own, which kWTA does not see.

    ge_offset = bias / the number of the unit's synapses
    bias += lrate * pace * (y+ - y-)
    """

    lrate: float = param(0.01, low=0)
    """The learning rate."""
    pace: Signal | None = None
    """Multiplies the learning rate."""
    least_error: float = param(0.1, low=0)
    """A smaller difference between the phases is ignored."""

    bias = Variable("unit", learned=True)

    factor = property(_factor)

    @derived
    def per_synapse(self, site: Site) -> float:
        synapses = sum(map(site.network.synapse_count, site.network.incoming(site.part)))
        return site.part.size / max(synapses, site.part.size)

    @kernel("trial_start")
    def excite(self, layer: View) -> None:
        for i in range(layer.size):
            layer.ge_offset[i] = self.per_synapse * self.bias[i]

    @kernel("learn")
    def learn(self, layer: View) -> None:
        rate = self.lrate * self.factor[0]
        for i in range(layer.size):
            error = layer.act_p[i] - layer.act_m[i]
            self.bias[i] += where(abs(error) < self.least_error, 0, rate * error)
