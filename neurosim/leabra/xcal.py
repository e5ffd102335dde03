"""XCAL, Leabra's learning rule: error-driven and Hebbian learning in one function."""

from typing import Any

import numpy as np

from neurosim import Reference, Site, ValidationError, Variable, View, derived, kernel, param
from neurosim.kernels import CACHED, PIECE, fan_out, first_run, peak, prefetch, runs, synapse, where
from neurosim.leabra.learning import SmoothedRule, change_weight, decayed_norm, smoothed


class CoactivityRule(SmoothedRule):
    """Base of the rules whose Hebbian term is hebbian * xcal(coactivity, receiver's avg_l)."""

    error_driven: float = param(1.0, low=0)
    """The weight of error-driven learning. 0 leaves Hebbian learning alone."""
    hebbian: float | None = param(None, low=0)
    """By default each receiver sets this, as its avg_l_lrn."""
    reversal: float = param(0.1, above=0, high=1)
    """Below this share of the threshold, the fall shrinks back to 0."""
    floor: float = param(0.0001, low=0)
    """Coactivity below this changes nothing."""

    def check(self, site: Site) -> None:
        for layer in (site.part.sender, site.part.receiver):
            if "averages" not in layer.mechanisms():
                raise ValidationError(
                    f"{type(self).__name__} on {site.part.name} needs running averages, and "
                    f"{layer.name} has none. Give that layer averages=Averages(), or connect with "
                    "rule=None."
                )

    @property
    def hebbian_terms(self) -> tuple[float, float]:
        """The Hebbian rate is the first of these plus the second times avg_l_lrn."""
        return (0.0, 1.0) if self.hebbian is None else (self.hebbian, 0.0)


class XCAL(CoactivityRule):
    """A weight rises where the outcome's coactivity exceeds a threshold, and falls below it.

    x = sender's avg_s_lrn * receiver's avg_s_lrn
    d = error_driven * xcal(x, sender's avg_m * receiver's avg_m) + hebbian * xcal(x, avg_l)
    """

    silent: float = param(0.01, low=0)
    """A sender with less short and medium activity than this does not learn."""
    also_after: tuple[str, ...] = ()
    """Phases after which it works out a change too. Weights still move only after the trial."""

    pending = Variable("synapse", when="learns_early", learned=False)

    retired = ("change",)

    @property
    def learns_early(self) -> bool:
        return bool(self.also_after)

    @derived
    def outcome(self, site: Site) -> Reference:
        """What stands for the sender in the outcome's coactivity."""
        return Reference(site.part.sender, "avg_s_lrn")

    @derived
    def expectation(self, site: Site) -> Reference:
        """What stands for the sender in the threshold."""
        return Reference(site.part.sender, "avg_m")

    @kernel("phase_end", during=lambda self: self.also_after, when="learns_early")
    def learn_early(self, projection: View, sender: View, receiver: View, clock: View) -> None:
        if clock.learning:
            _sweep(self, projection, sender, receiver, False)

    @kernel("learn", parallel=True)
    def learn(self, projection: View, sender: View, receiver: View) -> None:
        _sweep(self, projection, sender, receiver, True)


def _xcal(self: CoactivityRule, x: float, threshold: float) -> float:
    return where(x > self.reversal * threshold, x - threshold, x * (1 - 1 / self.reversal))


def hebbian_term(self: CoactivityRule, receiver: View, r: int, x: float) -> float:
    rate = self.hebbian_terms[0] + self.hebbian_terms[1] * receiver.avg_l_lrn[r]
    return where(x < self.floor, 0, rate * _xcal(self, x, receiver.avg_l[r]))


def _sweep(self: XCAL, projection: View, sender: View, receiver: View, final: bool) -> None:
    s = _next_active(self, sender, 0)
    while s < sender.size:
        following = _next_active(self, sender, s + 1)
        starts = projection.runs.starts
        ahead: Any = np.int64(starts[first_run(projection, min(following, sender.size - 1))])
        highest = norm = decayed_norm(self, s)
        for run in runs(projection, s):
            for first in range(0, fan_out(projection.runs, run), PIECE):
                end = min(first + PIECE, fan_out(projection.runs, run))
                if projection.size > CACHED:
                    prefetch(self.moment, ahead + first, ahead + (end if self.momentum else 0))
                    prefetch(self.lwt, ahead + first, ahead + end)
                    prefetch(projection.wt, ahead + first, ahead + end)
                for j in range(first, end):
                    k, r = synapse(projection.runs, run, j)
                    d = _drive(self, receiver, s, r)
                    highest = peak(highest, abs(d)) if self.normalize else highest
                    _take(self, projection, k, r, smoothed(self, k, d, norm), final)
            ahead += fan_out(projection.runs, run)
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


def _drive(self: XCAL, receiver: View, s: int, r: int) -> float:
    x = self.outcome[s] * receiver.avg_s_lrn[r]
    d = self.error_driven * _xcal(self, x, self.expectation[s] * receiver.avg_m[r])
    return where(x < self.floor, 0, d) + hebbian_term(self, receiver, r, x)


def _take(self: XCAL, projection: View, k: int, r: int, change: float, final: bool) -> None:
    if self.learns_early:
        change += self.pending[k]
        self.pending[k] = 0 if final else change
    if final:
        change_weight(self, projection, k, r, change)
