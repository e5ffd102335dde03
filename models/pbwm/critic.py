"""Reward, and the dopamine that tells how much better than expected things have turned out."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import neurosim as ns
from neurosim import Mechanism, Signal, Site, Variable, View, derived, kernel, leabra, param
from neurosim.kernels import fan_out, synapse
from neurosim.models.pbwm.layers import add_feedback, free_name, named_layers

LRATE = 0.02


def was_given(name: str) -> Any:
    """A derived value: whether the task has set, on this trial, the signal in that parameter."""

    def flag(mechanism: Mechanism, site: Site) -> Any:
        signal = getattr(mechanism, name)
        return ns.Reference(signal, "given") if signal else np.zeros(1, np.float32)

    return derived(flag)


class Outcome(Mechanism):
    """In the plus phase of a trial with feedback: dopamine = scaled reward - prediction.

    The reward is the task's own: `reward` plus the chosen answer's `payoff`, where it gives either.
    Otherwise it is 1 if the answer was right, and 0 if it was wrong. It is scaled to 0..1 by the
    range of all rewards so far. The prediction is the activity of the layer that this sits on.
    """

    answer: leabra.Target
    """The layer that is judged."""
    feedback: Signal
    """0 on a trial whose outcome is withheld."""
    reward: Signal
    """The task's reward, or else the one that this works out."""
    dopamine: Signal
    """The signal that it sends."""
    payoff: Signal | None = None
    """What each answer would earn."""
    released: Signal | None = None
    """The dopamine that `burst` and `dip` report, if another mechanism has the last word on it."""

    earned = Variable("one", np.nan, logged=True)
    """The reward, on a trial with feedback."""
    burst = Variable("one", np.nan, logged=True)
    """Dopamine above its baseline, on a trial with feedback."""
    dip = Variable("one", np.nan, logged=True)
    predicted_reward = Variable("one", np.nan, logged=True)
    lowest = Variable("one", 0, learned=True)
    highest = Variable("one", 1, learned=True)
    judged = Variable("one")
    """Whether this trial has an outcome to tell."""

    writes = ("reward", "dopamine")

    reward_given, payoff_given = was_given("reward"), was_given("payoff")

    def check(self, site: Site) -> None:
        if self.payoff and self.payoff.size != self.answer.size:
            raise ns.ValidationError(
                f"{self.payoff.name} needs a value for each of the {self.answer.size} units of "
                f"{self.answer.name}, not {self.payoff.size}."
            )

    @property
    def reported(self) -> Signal:
        return self.released or self.dopamine

    @property
    def payoffs(self) -> Any:
        return self.payoff or np.zeros(self.answer.size, np.float32)

    @kernel("trial_start")
    def start(self) -> None:
        self.reward[0] *= self.reward_given[0]
        self.dopamine[0] = 0
        self.burst[0] = self.dip[0] = self.predicted_reward[0] = self.earned[0] = np.nan

    @kernel("phase_start")
    def await_outcome(self, answer: View) -> None:
        has_outcome = answer.given[0] or self.reward_given[0] or self.payoff_given[0]
        self.judged[0] = 1 if self.feedback[0] and has_outcome else 0

    @kernel("phase_start", during="plus")
    def judge(self, answer: View) -> None:
        if self.judged[0] and self.payoff_given[0] and answer.choice[0] >= 0:
            self.reward[0] += self.payoffs[answer.choice[0]]
        elif self.judged[0] and not (self.reward_given[0] or self.payoff_given[0]):
            self.reward[0] = answer.correct[0]

    @kernel("phase_start", during="plus")
    def release(self, layer: View, clock: View) -> None:
        if not self.judged[0]:
            return
        self.earned[0] = reward = self.reward[0]
        lowest, highest = min(self.lowest[0], reward), max(self.highest[0], reward)
        if clock.learning:
            self.lowest[0], self.highest[0] = lowest, highest
        self.predicted_reward[0] = lowest + (highest - lowest) * layer.act[0]
        self.dopamine[0] = (reward - lowest) / (highest - lowest) - layer.act[0]

    @kernel("trial_end")
    def report(self) -> None:
        if self.judged[0]:
            self.burst[0], self.dip[0] = max(self.reported[0], 0), max(-self.reported[0], 0)


class Anticipation(Mechanism):
    """Releases dopamine twice in a trial: for what its cues promise, and then for its outcome.

    It sits on a layer whose activity V predicts the reward of later trials, above the usual.
        minus phase:  dopamine = (prediction - usual, if judged) + discount * V - the last trial's V
        plus phase:   dopamine = reward_error - (V, if the episode has ended)

    So a gate is rewarded as soon as a stripe holds something of worth, not only at the answer.
    """

    critic: ns.Layer
    """The layer with the `Outcome`."""
    reward_error: Signal
    """The dopamine that the `Outcome` sends."""
    terminated: Signal
    """1 when an episode has ended, so that no more is expected."""
    dopamine: Signal
    """The signal that it sends."""
    discount: float = param(0.9, low=0, high=1)
    """What a reward is worth for each trial that it lies ahead."""
    tau: float = param(30.0, low=1)
    """Over how many outcomes the usual reward is taken."""

    usual = Variable("one", 0.5, learned=True)
    early_error = Variable("one")
    final_error = Variable("one")

    writes = ("dopamine",)

    ended = was_given("terminated")

    @kernel("trial_start")
    def start(self) -> None:
        self.dopamine[0] = 0

    @kernel("phase_start", during="minus")
    def promise(self, layer: View, critic: View) -> None:
        now = critic.judged[0] * (critic.act[0] - self.usual[0])
        self.dopamine[0] = now + self.discount * layer.act[0] - layer.act_q0[0]
        self.early_error[0] = self.dopamine[0]

    @kernel("phase_start", during="plus")
    def deliver(self, critic: View, clock: View) -> None:
        self.dopamine[0] = self.reward_error[0]
        if critic.judged[0] and clock.learning:
            self.usual[0] += (critic.act[0] + self.reward_error[0] - self.usual[0]) / self.tau

    @kernel("modulate", during="plus")
    def close(self, layer: View) -> None:
        """It comes a cycle late, so that the cortex rehearses by the reward alone."""
        self.final_error[0] = -layer.act_m[0] * self.terminated[0] * self.ended[0]
        self.dopamine[0] = self.reward_error[0] + self.final_error[0]


class ValueRule(Mechanism):
    """Trains V by temporal differences, with x the sender's activity:

    wt += lrate * (minus-phase error * the last trial's x + an ended episode's error * x)
    """

    lrate: float = param(LRATE, low=0)
    """The learning rate."""

    @kernel("learn")
    def learn(self, projection: View, sender: View, receiver: View) -> None:
        before, now = self.lrate * receiver.early_error[0], self.lrate * receiver.final_error[0]
        for s in range(sender.size):
            for j in range(fan_out(projection, s)):
                k, _ = synapse(projection, s, j)
                projection.wt[k] += before * sender.act_q0[s] + now * sender.act_m[s]


def add_critic(net: ns.Network, inputs: Sequence[ns.Layer | str], answer: leabra.Target) -> Signal:
    """Add layers that learn to predict reward from `inputs`, and return the signal "dopamine".

    A task may give the signals "feedback" (0 withholds the outcome), "reward" and "payoff".
    Each circuit that is added later shows its stripes to the critic too.
    """
    feedback = add_feedback(net)
    reward, error, terminated, dopamine = (
        net.add(Signal(name)) for name in ("reward", "reward_error", "terminated", "dopamine")
    )
    payoff = net.add(Signal("payoff", answer.size))
    critic = net.add(leabra.Layer("Critic", 1, neuron=leabra.RewardPrediction(g_tau=1)))
    told = {"feedback": feedback, "reward": reward, "payoff": payoff}
    critic.attach("outcome", Outcome(answer=answer, dopamine=error, released=dopamine, **told))
    unbounded = leabra.RewardPrediction(g_tau=1, low=-1000, high=1000)
    value = net.add(leabra.Layer(free_name(net, "Value"), 1, neuron=unbounded))
    value.attach(
        "anticipation",
        Anticipation(critic=critic, reward_error=error, terminated=terminated, dopamine=dopamine),
    )
    for layer in named_layers(net, inputs, "inputs"):
        show_critic(net, layer, 1 / len(inputs))
    return dopamine


def show_critic(net: ns.Network, layer: ns.Layer, share: float) -> None:
    """Connect a layer to both predictions of each critic that the network has."""
    for value in net.layers:
        if isinstance(mechanism := value.extras.get("anticipation"), Anticipation):
            rule = leabra.DeltaRule(dopamine=mechanism.reward_error, lrate=LRATE)
            settings: dict[str, Any] = {"relative": share, "classes": ("Critic",)}
            net.connect(layer, mechanism.critic, weights=0.5, rule=rule, **settings)
            net.connect(layer, value, weights=0.0, rule=ValueRule(), **settings)
