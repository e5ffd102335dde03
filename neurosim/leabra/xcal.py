"""XCAL, Leabra's learning rule: error-driven and Hebbian learning in one function."""

import numpy as np

from neurosim import Mechanism, Site, ValidationError, Variable, View, kernel, param
from neurosim.kernels import at_least, fan_out, peak, synapse, where
from neurosim.leabra.units import is_dead
from neurosim.leabra.weights import Balance, Contrast, bounded, enhanced, growth_factor, renewed


class XCAL(Mechanism):
    """A weight rises where the outcome's coactivity exceeds a threshold, and falls below it.

    x = sender's avg_s_lrn * receiver's avg_s_lrn
    d = error_driven * xcal(x, sender's avg_m * receiver's avg_m) + hebbian * xcal(x, avg_l)
    norm = max(its decayed self, |d|), shared by the synapses of a sender
    moment = its decayed self + d
    change = lrate * (norm_gain / norm) * (momentum_gain * moment)
    """

    lrate: float = param(0.04, low=0)
    error_driven: float = param(1.0, low=0)
    hebbian: float | None = param(None, low=0)
    """By default each receiver sets this, as its avg_l_lrn."""
    reversal: float = param(0.1, above=0, high=1)
    """Below this share of the threshold, the fall shrinks back to 0."""
    floor: float = param(0.0001, low=0)
    """Coactivity below this changes nothing."""
    silent: float = param(0.01, low=0)
    """A sender with less short and medium activity than this does not learn."""
    normalize: bool = True
    norm_tau: float = param(1000.0, low=1)
    norm_gain: float = param(0.15, low=0)
    norm_min: float = param(0.001, above=0)
    momentum: bool = True
    momentum_tau: float = param(10.0, low=1)
    momentum_gain: float = param(0.1, low=0)
    soft_bound: bool = True
    contrast: Contrast = param(Contrast, fixed=True)
    balance: Balance | None = None
    also_after: tuple[str, ...] = ()
    """Phases after which it works out a change too. Weights still move only after the trial."""

    lwt = Variable("synapse", follows=("wt", lambda self, wt: self.contrast.linear(wt)))
    """The linear weight."""
    moment = Variable("synapse", when="momentum")
    pending = Variable("synapse", when="learns_early", learned=False)
    change = Variable("receiver")
    """Working room, for the synapses of one sender."""
    norm = Variable("sender", learned=True)
    growth = Variable("receiver", 1, when="balanced", learned=True)
    strong_sum = Variable("receiver", when="balanced")
    strong_count = Variable("receiver", when="balanced")
    updates = Variable("one", dtype=np.int64, learned=True)

    def check(self, site: Site) -> None:
        for layer in (site.part.sender, site.part.receiver):
            if "averages" not in layer.mechanisms():
                raise ValidationError(
                    f"XCAL on {site.part.name} needs running averages, and {layer.name} has none. "
                    "Give that layer averages=Averages(), or connect with rule=None."
                )

    @property
    def balanced(self) -> bool:
        return self.balance is not None

    @property
    def learns_early(self) -> bool:
        return bool(self.also_after)

    @property
    def hebbian_terms(self) -> tuple[float, float]:
        """The Hebbian rate is the first of these plus the second times avg_l_lrn."""
        return (0.0, 1.0) if self.hebbian is None else (self.hebbian, 0.0)

    @kernel("phase_end", during=lambda self: self.also_after, when="learns_early")
    def learn_early(self, projection: View, sender: View, receiver: View, clock: View) -> None:
        if clock.learning:
            _sweep(self, projection, sender, receiver, False)

    @kernel("learn", parallel=True)
    def learn(self, projection: View, sender: View, receiver: View) -> None:
        _sweep(self, projection, sender, receiver, True)

    @kernel("learn", when="balanced", parallel=True)
    def rebalance(self, projection: View, sender: View, receiver: View) -> None:
        balance: View = self.balance
        self.updates[0] += 1
        if self.updates[0] % balance.interval:
            return
        for r in range(receiver.size):
            self.strong_sum[r] = self.strong_count[r] = 0
        for s in range(sender.size):
            for j in range(0 if is_dead(sender, s) else fan_out(projection, s)):
                k, r = synapse(projection, s, j)
                strong = projection.wt[k] >= balance.floor
                self.strong_sum[r] += projection.wt[k] if strong else 0
                self.strong_count[r] += 1 if strong else 0
        for r in range(receiver.size):
            mean = self.strong_sum[r] / at_least(self.strong_count[r], 1)
            self.growth[r] = growth_factor(balance, mean)


def _xcal(self: XCAL, x: float, threshold: float) -> float:
    return where(x > self.reversal * threshold, x - threshold, x * (1 - 1 / self.reversal))


def _sweep(self: XCAL, projection: View, sender: View, receiver: View, final: bool) -> None:
    # Short loops over one sender's synapses overlap their iterations better than one long loop.
    for s in range(sender.size):
        silent = sender.avg_s[s] < self.silent and sender.avg_m[s] < self.silent
        if silent and not self.learns_early:
            continue
        if not silent:
            _compare(self, projection, sender, receiver, s)
            _smooth(self, projection, s)
        if self.learns_early:
            for j in range(fan_out(projection, s)):
                k, _ = synapse(projection, s, j)
                self.change[j] = self.pending[k] + (0 if silent else self.change[j])
                self.pending[k] = 0 if final else self.change[j]
        if final:
            _move_weights(self, projection, s)


def _compare(self: XCAL, projection: View, sender: View, receiver: View, s: int) -> None:
    for j in range(fan_out(projection, s)):
        _, r = synapse(projection, s, j)
        x = sender.avg_s_lrn[s] * receiver.avg_s_lrn[r]
        hebbian = self.hebbian_terms[0] + self.hebbian_terms[1] * receiver.avg_l_lrn[r]
        d = self.error_driven * _xcal(self, x, sender.avg_m[s] * receiver.avg_m[r])
        self.change[j] = where(x < self.floor, 0, d + hebbian * _xcal(self, x, receiver.avg_l[r]))


def _smooth(self: XCAL, projection: View, s: int) -> None:
    norm = highest = self.norm[s] * (1 - 1 / self.norm_tau)
    for j in range(fan_out(projection, s)):
        k, _ = synapse(projection, s, j)
        d, rate = self.change[j], self.lrate
        if self.normalize:
            highest = peak(highest, abs(d))
            rate *= self.norm_gain / at_least(abs(d), at_least(norm, self.norm_min))
        if self.momentum:
            self.moment[k] = self.moment[k] * (1 - 1 / self.momentum_tau) + d
            d = self.momentum_gain * self.moment[k]
        self.change[j] = rate * d
    self.norm[s] = highest


def _move_weights(self: XCAL, projection: View, s: int) -> None:
    for j in range(fan_out(projection, s)):
        k, r = synapse(projection, s, j)
        change = self.change[j]
        if self.balanced:
            change *= where(change > 0, self.growth[r], 2 - self.growth[r])
        self.lwt[k] = bounded(self.lwt[k], change, self.soft_bound)
        weight = enhanced(self.contrast, self.lwt[k])
        projection.wt[k] = renewed(change != 0, weight, projection.wt[k])
