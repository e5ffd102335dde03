"""Reward for a right answer, and the dopamine that tells how much of it was unexpected."""

from collections.abc import Sequence

import numpy as np

import neurosim as ns
from neurosim import Mechanism, Signal, Variable, View, kernel, leabra


class Outcome(Mechanism):
    """In the plus phase of a trial with a label and feedback: dopamine = reward - prediction.

    The reward is 1 if the answer layer's most active unit was right, else 0. The prediction is the
    activity of the layer that this sits on.
    """

    answer: leabra.Target
    feedback: Signal
    reward: Signal
    dopamine: Signal

    burst = Variable("one", np.nan, logged=True)
    """Dopamine above its baseline, on a trial with feedback."""
    dip = Variable("one", np.nan, logged=True)
    predicted_reward = Variable("one", np.nan, logged=True)

    writes = ("reward", "dopamine")

    @kernel("trial_start")
    def start(self) -> None:
        self.reward[0] = self.dopamine[0] = 0
        self.burst[0] = self.dip[0] = self.predicted_reward[0] = np.nan

    @kernel("phase_start", during="plus")
    def release(self, layer: View, answer: View) -> None:
        if self.feedback[0] and answer.given[0]:
            self.reward[0] = answer.correct[0]
            self.predicted_reward[0] = layer.act[0]
            self.dopamine[0] = self.reward[0] - layer.act[0]
            self.burst[0], self.dip[0] = max(self.dopamine[0], 0), max(-self.dopamine[0], 0)


def add_critic(net: ns.Network, inputs: Sequence[ns.Layer], answer: leabra.Target) -> Signal:
    """Add a layer that learns to predict reward from `inputs`, and return the signal "dopamine".

    A task withholds reward on some trials by giving the signal "feedback" a column of 0 and 1.
    """
    feedback = net.add(Signal("feedback", initial=1))
    reward, dopamine = net.add(Signal("reward")), net.add(Signal("dopamine"))
    critic = net.add(leabra.Layer("Critic", 1, neuron=leabra.RewardPrediction()))
    critic.attach(
        "outcome", Outcome(answer=answer, feedback=feedback, reward=reward, dopamine=dopamine)
    )
    for layer in inputs:
        net.connect(
            layer, critic, weights=0.5, rule=leabra.DeltaRule(dopamine=dopamine, lrate=0.05)
        )
    return dopamine
