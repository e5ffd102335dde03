"""A point neuron that fires single spikes."""

from neurosim import ValidationError, Variable, View, kernel, param
from neurosim.kernels import at_most
from neurosim.leabra.neuron import Neuron

CYCLES_PER_SECOND = 1000
LATE, EARLY = 1.2, 0.8
"""An interval this many times the usual one shows that the rate has changed."""


class SpikingNeuron(Neuron):
    """Leabra's membrane, which spikes and resets when vm passes `rate.threshold`.

    Its `act`, which it sends, is the rate that the intervals between its spikes imply:

    act += integ / vm_tau * (min(1, 1000 / (max_hz * integ * interval)) - act)
    """

    vm_reset: float = 0.3
    """The potential after a spike."""
    refractory: int = param(3, low=0)
    """For how many cycles it stays there."""
    max_hz: float = param(180.0, above=0)
    """The rate that counts as an activity of 1. A cycle is a millisecond."""
    interval_tau: float = param(5.0, low=1)
    """Over how many intervals the usual one is taken."""

    spike = Variable("unit", activity=True)
    """1 in the cycle of a spike. `KNa` opens with this, in place of the rate."""
    since = Variable("unit", -1)
    """Cycles since the last spike, or -1 before the first."""
    interval = Variable("unit")
    """The usual number of cycles between spikes, or 0 before the second."""

    unused = ("quiet",)

    def validate(self) -> None:
        super().validate()
        if self.vm_reset >= self.rate.threshold:
            raise ValidationError("A SpikingNeuron needs vm_reset below rate.threshold.")

    @property
    def shortest(self) -> float:
        return CYCLES_PER_SECOND / (self.max_hz * self.integ)

    @kernel("trial_start")
    def forget_spikes(self, layer: View) -> None:
        for i in range(layer.size if self.decay == 1 else 0):
            self.spike[i], self.since[i], self.interval[i] = 0, -1, 0

    @kernel("activate")
    def fire(self, layer: View) -> None:
        if self.has_clamp and self.hard_clamped[0]:
            return
        for i in range(layer.size):
            _step(self, i)
            rate = at_most(self.shortest / self.interval[i], 1) if self.interval[i] > 0 else 0
            self.act[i] += self.vm_rate * (rate - self.act[i])
            self.act_lrn[i] = self.act[i]


def _step(self: SpikingNeuron, i: int) -> None:
    waited, usual = self.since[i] + 1, self.interval[i]
    is_resting = 0 < waited <= self.refractory
    fires = not is_resting and self.vm[i] > self.rate.threshold
    if fires or is_resting:
        self.vm[i], self.inet[i] = self.vm_reset, 0
    if fires and waited > 0 and (usual == 0 or waited < EARLY * usual):
        self.interval[i] = waited
    elif usual > 0 and (fires or waited > LATE * usual):
        self.interval[i] = usual + (waited - usual) / self.interval_tau
    self.spike[i] = 1 if fires else 0
    self.since[i] = 0 if fires else (waited if waited > 0 else -1)
