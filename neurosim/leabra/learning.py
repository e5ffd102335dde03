"""What XCAL and its relatives share: how a synapse's raw change is smoothed, and then made."""

import numpy as np

from neurosim import Mechanism, Variable, View, kernel, param
from neurosim.kernels import at_least, fan_out, runs, synapse, where
from neurosim.leabra.units import is_dead
from neurosim.leabra.weights import Balance, Contrast, bounded, growth_factor, renew


class SmoothedRule(Mechanism):
    """Base of rules that work out a raw change d for each synapse, and leave the rest to this.

    norm = max(its decayed self, |d|), shared by the synapses of a sender
    moment = its decayed self + d
    change = lrate * (norm_gain / norm) * (momentum_gain * moment)
    """

    lrate: float = param(0.04, low=0)
    """The learning rate. Lower it, to 0.01 or 0.02, for large networks or late in training."""
    normalize: bool = True
    """Whether changes are divided by their recent size, which speeds up learning."""
    norm_tau: float = param(1000.0, low=1)
    """Over how many trials that size is remembered."""
    norm_gain: float = param(0.15, low=0)
    """Makes up for the larger steps that dividing gives."""
    norm_min: float = param(0.001, above=0)
    """The least size that a change is divided by."""
    momentum: bool = True
    """Whether changes build up while they agree, and cancel while they do not."""
    momentum_tau: float = param(10.0, low=1)
    """Over how many trials they build up."""
    momentum_gain: float = param(0.1, low=0)
    """Makes up for the larger steps that momentum gives."""
    soft_bound: bool = True
    """Whether steps shrink as a weight nears 0 or 1."""
    contrast: Contrast = param(Contrast, fixed=True)
    """Sharpens the weights that transmit."""
    balance: Balance | None = None
    """Keeps a few units from taking over. It helps deep networks."""

    lwt = Variable("synapse", follows=("wt", lambda self, wt: self.contrast.linear(wt)))
    """The linear weight."""
    moment = Variable("synapse", when="momentum")
    norm = Variable("sender", learned=True)
    growth = Variable("receiver", 1, when="balanced", learned=True)
    strong_sum = Variable("receiver", when="balanced")
    strong_count = Variable("receiver", when="balanced")
    updates = Variable("one", dtype=np.int64, learned=True)

    @property
    def balanced(self) -> bool:
        return self.balance is not None

    def learn(self, projection: View, sender: View, receiver: View) -> None:
        """The subclass's kernel. Naming it here puts it before `rebalance`."""

    @kernel("learn", when="balanced", parallel=True)
    def rebalance(self, projection: View, sender: View, receiver: View) -> None:
        balance: View = self.balance
        self.updates[0] += 1
        if self.updates[0] % balance.interval:
            return
        for r in range(receiver.size):
            self.strong_sum[r] = self.strong_count[r] = 0
        for s in range(sender.size):
            for run in runs(projection, s):
                for j in range(0 if is_dead(sender, s) else fan_out(projection.runs, run)):
                    k, r = synapse(projection.runs, run, j)
                    strong = projection.wt[k] >= balance.floor
                    self.strong_sum[r] += projection.wt[k] if strong else 0
                    self.strong_count[r] += 1 if strong else 0
        for r in range(receiver.size):
            mean = self.strong_sum[r] / at_least(self.strong_count[r], 1)
            self.growth[r] = growth_factor(balance, mean)


def decayed_norm(self: SmoothedRule, s: int) -> float:
    return self.norm[s] * (1 - 1 / self.norm_tau)


def smoothed(self: SmoothedRule, k: int, d: float, norm: float) -> float:
    rate = self.lrate * (self.momentum_gain if self.momentum else 1)
    if self.normalize:
        rate = rate * self.norm_gain / at_least(abs(d), at_least(norm, self.norm_min))
    if self.momentum:
        self.moment[k] = d = self.moment[k] * (1 - 1 / self.momentum_tau) + d
    return rate * d


def change_weight(self: SmoothedRule, projection: View, k: int, r: int, change: float) -> None:
    if self.balanced:
        change *= where(change > 0, self.growth[r], 2 - self.growth[r])
    self.lwt[k] = linear = bounded(self.lwt[k], change, self.soft_bound)
    renew(projection, k, change != 0, self.contrast, linear)
