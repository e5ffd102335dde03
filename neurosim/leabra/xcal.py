"""XCAL, Leabra's learning rule: error-driven and Hebbian learning in one function."""

import numpy as np

from neurosim import Mechanism, Site, ValidationError, Variable, View, kernel, param
from neurosim.kernels import CACHED, PIECE, at_least, fan_out, peak, prefetch, synapse, where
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
    """The learning rate. Lower it, to 0.01 or 0.02, for large networks or late in training."""
    error_driven: float = param(1.0, low=0)
    """The weight of error-driven learning. 0 leaves Hebbian learning alone."""
    hebbian: float | None = param(None, low=0)
    """By default each receiver sets this, as its avg_l_lrn."""
    reversal: float = param(0.1, above=0, high=1)
    """Below this share of the threshold, the fall shrinks back to 0."""
    floor: float = param(0.0001, low=0)
    """Coactivity below this changes nothing."""
    silent: float = param(0.01, low=0)
    """A sender with less short and medium activity than this does not learn."""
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
    also_after: tuple[str, ...] = ()
    """Phases after which it works out a change too. Weights still move only after the trial."""

    lwt = Variable("synapse", follows=("wt", lambda self, wt: self.contrast.linear(wt)))
    """The linear weight."""
    moment = Variable("synapse", when="momentum")
    pending = Variable("synapse", when="learns_early", learned=False)
    norm = Variable("sender", learned=True)
    growth = Variable("receiver", 1, when="balanced", learned=True)
    strong_sum = Variable("receiver", when="balanced")
    strong_count = Variable("receiver", when="balanced")
    updates = Variable("one", dtype=np.int64, learned=True)

    retired = ("change",)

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
    s = _next_active(self, sender, 0)
    while s < sender.size:
        following = _next_active(self, sender, s + 1)
        ahead = synapse(projection, min(following, sender.size - 1), 0)[0]
        highest = norm = self.norm[s] * (1 - 1 / self.norm_tau)
        for first in range(0, fan_out(projection, s), PIECE):
            end = min(first + PIECE, fan_out(projection, s))
            if projection.size > CACHED:
                prefetch(self.moment, ahead + first, ahead + (end if self.momentum else 0))
                prefetch(self.lwt, ahead + first, ahead + end)
                prefetch(projection.wt, ahead + first, ahead + end)
            for j in range(first, end):
                k, r = synapse(projection, s, j)
                d = _drive(self, sender, receiver, s, r)
                highest = peak(highest, abs(d)) if self.normalize else highest
                _take(self, projection, k, r, _smoothed(self, k, d, norm), final)
        self.norm[s], s = highest, following
    for s in range(sender.size if final and self.learns_early else 0):
        for j in range(fan_out(projection, s) if _is_silent(self, sender, s) else 0):
            k, r = synapse(projection, s, j)
            _take(self, projection, k, r, 0.0, final)


def _is_silent(self: XCAL, sender: View, s: int) -> bool:
    return sender.avg_s[s] < self.silent and sender.avg_m[s] < self.silent


def _next_active(self: XCAL, sender: View, s: int) -> int:
    while s < sender.size and _is_silent(self, sender, s):
        s += 1
    return s


def _drive(self: XCAL, sender: View, receiver: View, s: int, r: int) -> float:
    x = sender.avg_s_lrn[s] * receiver.avg_s_lrn[r]
    hebbian = self.hebbian_terms[0] + self.hebbian_terms[1] * receiver.avg_l_lrn[r]
    d = self.error_driven * _xcal(self, x, sender.avg_m[s] * receiver.avg_m[r])
    return where(x < self.floor, 0, d + hebbian * _xcal(self, x, receiver.avg_l[r]))


def _smoothed(self: XCAL, k: int, d: float, norm: float) -> float:
    rate = self.lrate * (self.momentum_gain if self.momentum else 1)
    if self.normalize:
        rate = rate * self.norm_gain / at_least(abs(d), at_least(norm, self.norm_min))
    if self.momentum:
        self.moment[k] = d = self.moment[k] * (1 - 1 / self.momentum_tau) + d
    return rate * d


def _take(self: XCAL, projection: View, k: int, r: int, change: float, final: bool) -> None:
    if self.learns_early:
        change += self.pending[k]
        self.pending[k] = 0 if final else change
    if final:
        if self.balanced:
            change *= where(change > 0, self.growth[r], 2 - self.growth[r])
        self.lwt[k] = linear = bounded(self.lwt[k], change, self.soft_bound)
        projection.wt[k] = renewed(change != 0, enhanced(self.contrast, linear), projection.wt[k])
