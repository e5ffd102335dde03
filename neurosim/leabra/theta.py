"""The hippocampus's mechanisms: two learning rules, and the clamp that closes its loop."""

import numpy as np

from neurosim import Layer, Site, ValidationError, Variable, View, derived, kernel, param
from neurosim.kernels import at_least, clip, fan_out, lanes, peak, runs, synapse
from neurosim.leabra.chl import require_phases
from neurosim.leabra.clamping import Clamp, engage
from neurosim.leabra.learning import SmoothedRule, change_weight, decayed_norm, smoothed
from neurosim.leabra.units import living_mean, plus_phase, squared_misses
from neurosim.leabra.weights import renew, room
from neurosim.leabra.xcal import CoactivityRule, hebbian_term

NEGLIGIBLE = 1e-6
"""A sender with less activity than this would move no weight by more than rounding does."""


class ThetaRule(SmoothedRule):
    """Base of the rules that compare the plus phase with an earlier phase of their choice."""

    minus: str = "minus"
    """The phase at whose end the activity counts as the expectation."""
    normalize = False
    momentum = False

    sender_minus = Variable("sender")
    receiver_minus = Variable("receiver")

    def check(self, site: Site) -> None:
        require_phases(self, site)
        super().check(site)

    @kernel("phase_end", during=lambda self: self.minus)
    def keep_minus(self, sender: View, receiver: View) -> None:
        for s in lanes(sender.size):
            self.sender_minus[s] = sender.act[s]
        for r in lanes(receiver.size):
            self.receiver_minus[r] = receiver.act[r]


def _error(self: ThetaRule, sender: View, receiver: View, s: int, r: int) -> float:
    return sender.act_p[s] * receiver.act_p[r] - self.sender_minus[s] * self.receiver_minus[r]


def _is_silent(self: ThetaRule, sender: View, s: int) -> bool:
    """Whether a sender has no part in the error, and no norm or momentum to keep up."""
    is_smoothed = self.normalize or self.momentum
    return not is_smoothed and max(sender.act_p[s], self.sender_minus[s]) < NEGLIGIBLE


class ThetaXCAL(ThetaRule, CoactivityRule):
    """Emergent's EcCa1Path. With x the sender's and y the receiver's activity:

    d = error_driven * (x+ y+ - x- y-) + XCAL's Hebbian term
    """

    minus = "q1"

    @kernel("learn", parallel=True)
    def learn(self, projection: View, sender: View, receiver: View) -> None:
        for s in range(sender.size):
            if _is_silent(self, sender, s) and sender.avg_s_lrn[s] < self.floor:
                continue
            highest = norm = decayed_norm(self, s)
            for run in runs(projection, s):
                for j in range(fan_out(projection.runs, run)):
                    k, r = synapse(projection.runs, run, j)
                    d = self.error_driven * _error(self, sender, receiver, s, r)
                    d += hebbian_term(
                        self, receiver, r, sender.avg_s_lrn[s] * receiver.avg_s_lrn[r]
                    )
                    highest = peak(highest, abs(d)) if self.normalize else highest
                    change_weight(self, projection, k, r, smoothed(self, k, d, norm))
            self.norm[s] = highest


class ThetaCHL(ThetaRule):
    """Emergent's CHLPath: the equations of `CHL`, with XCAL's balance, norm and momentum.

    d = hebbian * y+ * (m * x+ - lwt) + (1 - hebbian) * (x+ y+ - x- y-) * (1 - lwt or lwt)
    m = 0.5 / (0.5 + sparse_correction * (the sender's expected activity - 0.5))
    """

    hebbian: float = param(0.001, low=0, high=1)
    """The share of Hebbian learning."""
    sparse_correction: float = param(0.4, low=0, high=1)
    """Lets sparse senders grow strong weights."""
    least_activity: float = param(0.001, above=0)
    """Nothing is learned from a layer with less mean activity. It also bounds m's divisor."""

    fading = Variable("receiver", working=True)
    """The share of its linear weight that a synapse from a silent sender loses."""

    unused = ("soft_bound",)
    soft_bound = False  # both terms bound themselves

    @derived
    def expectation(self, site: Site) -> tuple[float, float]:
        return site.part.sender.expected.terms

    @kernel("learn", parallel=True)
    def learn(self, projection: View, sender: View, receiver: View) -> None:
        if living_mean(sender, sender.act_p) < self.least_activity:
            return
        share = self.expectation[0] + self.expectation[1] * sender.act_p_avg[0]
        m = 0.5 / at_least(0.5 + self.sparse_correction * (share - 0.5), self.least_activity)
        for r in lanes(receiver.size):
            fall = (2 - self.growth[r]) if self.balanced else 1
            self.fading[r] = self.lrate * self.hebbian * receiver.act_p[r] * fall
        for s in range(sender.size):
            if _is_silent(self, sender, s):
                _fade(self, projection, s)
                continue
            highest = norm = decayed_norm(self, s)
            for run in runs(projection, s):
                for j in range(fan_out(projection.runs, run)):
                    k, r = synapse(projection.runs, run, j)
                    error = _error(self, sender, receiver, s, r)
                    hebb = receiver.act_p[r] * (m * sender.act_p[s] - self.lwt[k])
                    d = self.hebbian * hebb + (1 - self.hebbian) * error * room(self.lwt[k], error)
                    highest = peak(highest, abs(d)) if self.normalize else highest
                    change_weight(self, projection, k, r, smoothed(self, k, d, norm))
            self.norm[s] = highest


def _fade(self: ThetaCHL, projection: View, s: int) -> None:
    """Most senders are silent, and for them the rule comes down to this."""
    for run in runs(projection, s):
        for j in range(fan_out(projection.runs, run)):
            k, r = synapse(projection.runs, run, j)
            self.lwt[k] = linear = at_least(self.lwt[k] - self.fading[r] * self.lwt[k], 0)
            renew(projection, k, self.fading[r] != 0, self.contrast, linear)


class EchoClamp(Clamp):
    """In the plus phase of a learning trial, clamps its layer to another layer's activity.

    In a test the layer stays free, and a pattern that it is given only serves to score it.
    """

    source: Layer
    """The layer whose activity, as the plus phase starts, is the target."""
    tolerance: float = param(0.5, low=0)
    """A unit that is less than this from its target counts as right."""

    recall_sse = Variable("one", np.nan, logged=True)
    """The sum of squared errors of the units that are wrong at the end of the minus phase."""

    plus, teaches = plus_phase, True

    def check(self, site: Site) -> None:
        if self.source.size != site.part.size or self.source is site.part:
            raise ValidationError(
                f"{site.part.name} can only echo another layer of {site.part.size} units, which "
                f"{self.source.name} is not."
            )

    @kernel("present")
    @kernel("phase_start", during="plus")
    def present(self, layer: View, source: View, clock: View) -> None:
        echoes = clock.learning != 0 and clock.phase >= self.plus
        for i in lanes(layer.size if echoes else 0):
            self.pattern[i] = source.act[i]
        engage(self, layer, echoes)

    @kernel("trial_end")
    def score(self, layer: View, clock: View) -> None:
        for i in lanes(layer.size):
            self.pattern[i] = clip(self.pattern[i], self.low, self.high)
        sse = squared_misses(layer, self.pattern, self.tolerance)
        self.recall_sse[0] = sse if clock.learning or self.given[0] else np.nan
