"""Dopamine as an error in predicting reward, by Rescorla-Wagner or by temporal differences.

Each piece is the `neuron` of a layer of one unit. Add the layers in the order reward, prediction,
(value,) dopamine, since each reads this cycle's activity of those before it.
"""

import neurosim as ns
from neurosim import Mechanism, Signal, Site, View, kernel, param
from neurosim.kernels import clip, fan_out, lanes, synapse
from neurosim.leabra.units import Formula, Units, plus_phase, require_units


class RewardPrediction(Units):
    """The reward that the inputs predict: act = ge, limited to low..high."""

    low: float = 0.01
    """The lowest prediction."""
    high: float = 0.99
    """The highest prediction."""

    @kernel("activate")
    def activate(self, layer: View) -> None:
        for i in lanes(layer.size):
            self.act[i] = clip(self.ge[i], self.low, self.high)


class Dopamine(Mechanism):
    """Sends the activity of a layer's one unit as dopamine. Others see it a cycle later."""

    dopamine: Signal
    """The signal that it sends."""
    writes = ("dopamine",)

    def check(self, site: Site) -> None:
        require_units(self, site)

    @kernel("modulate")
    def broadcast(self, layer: View) -> None:
        for i in range(len(self.dopamine)):
            self.dopamine[i] = layer.act[0]


class PredictionError(Formula):
    """act = reward - prediction while the reward layer is clamped, and otherwise 0."""

    reward: ns.Layer
    """The layer that is clamped to the reward."""
    prediction: ns.Layer
    """The layer that predicts it."""

    def check(self, site: Site) -> None:
        super().check(site)
        require_units(self, site)

    @kernel("activate")
    def activate(self, reward: View, prediction: View) -> None:
        self.act[0] = reward.act[0] - prediction.act[0] if reward.clamped[0] else 0


class DeltaRule(Mechanism):
    """Trains a RewardPrediction, except further into its limits: wt += lrate * dopamine * act."""

    dopamine: Signal
    """The error in predicting reward."""
    lrate: float = param(0.04, low=0)
    """The learning rate."""

    @kernel("learn")
    def learn(self, projection: View, sender: View, receiver: View) -> None:
        dopamine = self.dopamine[0]
        for s in range(sender.size):
            for j in range(fan_out(projection, s)):
                k, r = synapse(projection, s, j)
                if (receiver.ge[r] - receiver.act[r]) * dopamine <= 0:
                    projection.wt[k] += self.lrate * dopamine * sender.act[s]


class ValuePrediction(Units):
    """V, the reward still to come: act = ge in the plus phase, and the last trial's before it."""

    plus = plus_phase

    @kernel("activate")
    def activate(self, layer: View, clock: View) -> None:
        for i in lanes(layer.size):
            self.act[i] = self.ge[i] if clock.phase >= self.plus else self.act_p[i]


class ValueTarget(Units):
    """act = reward + discount * V in the plus phase, and the last trial's V before it.

    The reward comes in as `ge`, through a fixed weight of 1.
    """

    prediction: ns.Layer
    """The layer with the `ValuePrediction`."""
    discount: float = param(0.9, low=0, high=1)
    """What a reward is worth for each trial that it lies ahead."""

    plus = plus_phase

    def check(self, site: Site) -> None:
        super().check(site)
        require_units(self, site)

    @kernel("activate")
    def activate(self, prediction: View, clock: View) -> None:
        now = self.ge[0] + self.discount * prediction.act[0]
        self.act[0] = now if clock.phase >= self.plus else prediction.act_p[0]


class TemporalDifference(Formula):
    """act = the ValueTarget's change from the minus phase to the plus phase, and 0 before."""

    target: ns.Layer
    """The layer with the `ValueTarget`."""

    plus = plus_phase

    def check(self, site: Site) -> None:
        super().check(site)
        require_units(self, site)

    @kernel("activate")
    def activate(self, target: View, clock: View) -> None:
        self.act[0] = target.act[0] - target.act_m[0] if clock.phase >= self.plus else 0


class TDRule(Mechanism):
    """Trains a ValuePrediction: wt += lrate * dopamine * the last trial's activity."""

    dopamine: Signal
    """The temporal-difference error."""
    lrate: float = param(0.04, low=0)
    """The learning rate."""

    @kernel("learn")
    def learn(self, projection: View, sender: View) -> None:
        for s in range(sender.size):
            for j in range(fan_out(projection, s)):
                k, _ = synapse(projection, s, j)
                projection.wt[k] += self.lrate * self.dopamine[0] * sender.act_q0[s]
