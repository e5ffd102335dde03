"""An actor and a critic that learn from dopamine, for a network that acts in an environment.

The minus phase shows a situation and ends in a choice. The plus phase shows what came of it.
"""

from collections.abc import Sequence

import neurosim as ns
from neurosim import Mechanism, Signal, Site, Variable, View, kernel, param
from neurosim.kernels import exp, fan_out, lanes, synapse, uniform
from neurosim.leabra.layers import Layer
from neurosim.leabra.units import Units, is_dead, require_units


class _Linear(Units):
    """Units that stand for populations, whose rate above or below baseline is their input."""

    credit = Variable("unit")
    """How far each unit answers for this trial's outcome."""

    @kernel("activate")
    def activate(self, layer: View) -> None:
        for i in lanes(layer.size):
            self.act[i] = self.ge[i]


class Actor(_Linear):
    """One unit wins: at random while learning, with a chance in proportion to exp(gain * act).

    credit = (1 for the winner, else 0) - chance
    """

    gain: float = param(5.0, low=0)
    """Higher values explore less."""

    choice = Variable("one", dtype="int32", logged=True)
    stream = ns.random_stream()

    @kernel("phase_end", during="minus")
    def choose(self, layer: View, clock: View) -> None:
        best, total = 0, 0.0
        for i in range(layer.size):
            leads = is_dead(layer, best) or self.act[i] > self.act[best]
            best = i if leads and not is_dead(layer, i) else best
        for i in range(layer.size):
            odds = exp(max(self.gain * (self.act[i] - self.act[best]), -30.0))
            self.credit[i] = 0 if is_dead(layer, i) and i != best else odds
            total += self.credit[i]
        draw = total * uniform(self.stream) if clock.learning else -1.0
        for i in range(layer.size):
            best = i if 0 <= draw < self.credit[i] else best
            draw -= self.credit[i]
            self.credit[i] /= -total
        self.choice[0] = best
        self.credit[best] += 1


class Critic(_Linear):
    """Predicts the reward still to come, and sends the error of that prediction as dopamine.

    dopamine = reward + discount * act * (1 - terminated) - act_m,  in the plus phase
    """

    reward: Signal
    """The reward of this trial."""
    terminated: Signal
    """1 when an episode has ended, so that no more is expected."""
    dopamine: Signal
    """The signal that it sends."""
    discount: float = param(0.9, low=0, high=1)
    """What a reward is worth for each trial that it lies ahead."""

    writes = ("dopamine",)

    def check(self, site: Site) -> None:
        super().check(site)
        require_units(self, site)

    @kernel("trial_start")
    def await_outcome(self) -> None:
        self.dopamine[0], self.credit[0] = 0, 1

    @kernel("modulate", during="plus")
    def release(self) -> None:
        ahead = self.discount * self.act[0] * (1 - self.terminated[0])
        self.dopamine[0] = self.reward[0] + ahead - self.act_m[0]


class Reinforcement(Mechanism):
    """Dopamine changes the synapses that had a part in the latest choices and predictions.

    trace = trace_decay * trace + sender's act_m * receiver's credit
    wt += lrate * dopamine * trace
    """

    dopamine: Signal
    """The error in predicting reward."""
    lrate: float = param(0.2, low=0)
    """The learning rate."""
    trace_decay: float = param(0.5, low=0, high=1)
    """The share of the trace that outlasts a trial. Raise it for late rewards."""

    trace = Variable("synapse", learned=False)

    @kernel("learn")
    def learn(self, projection: View, sender: View, receiver: View) -> None:
        for s in range(sender.size):
            for j in range(fan_out(projection, s)):
                k, r = synapse(projection, s, j)
                self.trace[k] *= self.trace_decay
                self.trace[k] += sender.act_m[s] * receiver.credit[r]
                projection.wt[k] += self.lrate * self.dopamine[0] * self.trace[k]


def add_actor_critic(
    net: ns.Network, inputs: Sequence[ns.Layer | str], actions: int, *, discount: float = 0.9
) -> None:
    """Add the layers "Action" and "Value", fed by `inputs`, and the signals of a `Critic`.

    Run it with `run_episodes(..., act="Action", show_outcome=True)`.
    """
    reward, ended, dopamine = (net.add(Signal(n)) for n in ("reward", "terminated", "dopamine"))
    critic = Critic(reward=reward, terminated=ended, dopamine=dopamine, discount=discount)
    for layer in Layer("Action", actions, neuron=Actor()), Layer("Value", 1, neuron=critic):
        net.add(layer)
        for sender in inputs:
            net.connect(sender, layer, weights=0.0, rule=Reinforcement(dopamine=dopamine))
