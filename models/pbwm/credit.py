"""How the Matrix learns: dopamine acts on the synapses that had a part in a gate's decisions."""

from typing import Any

import numpy as np

import neurosim as ns
from neurosim import Mechanism, Signal, Site, Variable, View, derived, kernel, param
from neurosim.kernels import clip, fan_out, span, synapse
from neurosim.models.pbwm.gates import ChanceGating
from neurosim.models.pbwm.matrix import response


class StripeCredit(Mechanism):
    """Dopamine acts on the decisions that gave a stripe its present contents, and on no others.

    Those are its last Go and every NoGo since, so a Go replaces the trace as it does the contents.
    With x the sender's and y the receiver's activity:
        tag = surprise * (x - centring * usual x) * (y, if by_activity)
        wt += lrate * (da_early + da_lrn) * trace  +  relaxation * dip * (middle - wt)
        trace = (0 if the stripe gated, else trace) + tag

    An output gate or an action shapes the outcome of its own trial. So da_lrn acts on its tag at
    once, and its trace, for the next trial's da_early, is that tag alone.
    """

    thalamus: ns.Layer
    """The layer whose gates it learns for."""
    bonus: Signal | None = None
    """Adds to each release of dopamine, stripe by stripe, as a `Forecast` sends it."""
    lrate: float = param(0.06, low=0)
    """The learning rate."""
    relaxation: float = param(0.005, low=0, high=1)
    """Each dip in dopamine draws Go and NoGo back towards balance, so a bad habit is reopened."""
    kept: float = param(0.0, low=0, high=1)
    """The share of the trace that outlasts a Go."""
    by_activity: bool = False
    """Whether the receiver's activity enters the tag. Go and NoGo then come to differ: each grows
    fastest where it is already strong, so Go tells good choices apart, and NoGo bad ones."""
    centring: float = param(0.0, low=0, high=1)
    """Discounts a sender that is usually on, whose synapses would move every decision at once."""
    tau: float = param(100.0, low=1)
    """Over how many trials a sender's usual activity is taken."""
    lowest: float = param(0.0, high=1)
    """Weights lie between this and 1. Below 0, a sender inhibits more than it excites."""

    trace = Variable("synapse", learned=False)
    usual = Variable("sender", learned=True)
    credit = Variable("receiver")
    """Working room: a tag, but for its sender's part. The next three are such room too."""
    by_trace = Variable("receiver")
    by_sender = Variable("receiver")
    lasting = Variable("receiver")

    def check(self, site: Site) -> None:
        matrix, gating = site.part.receiver, self.thalamus.mechanisms().get("gating")
        if not isinstance(gating, ChanceGating) or "receptors" not in matrix.mechanisms():
            raise ns.ValidationError(
                f"{site.part.name} must end in a Matrix, whose thalamus has Selection or "
                "ExploringGating."
            )
        if {self.thalamus.size, self.bonus.size if self.bonus else matrix.pools} != {matrix.pools}:
            raise ns.ValidationError(
                f"{matrix.name} has {matrix.pools} stripes, so {self.thalamus.name} and any bonus "
                "need that size."
            )

    @property
    def gating(self) -> ChanceGating:
        return self.thalamus.gating

    @derived
    def bonuses(self, site: Site) -> Any:
        return self.bonus or np.zeros(site.part.receiver.pools, np.float32)

    @derived
    def receptors(self, site: Site) -> Mechanism:
        return site.part.receiver.receptors

    @kernel("learn")
    def learn(self, projection: View, sender: View, receiver: View, thalamus: View) -> None:
        _apportion(self, receiver, thalamus)
        relaxed = clip(self.relaxation * -self.receptors.sign * receiver.da_lrn[0], 0, 1)
        middle = (self.lowest + 1) / 2
        for s in range(sender.size):
            self.usual[s] += (sender.act_m[s] - self.usual[s]) / self.tau
            x = sender.act_m[s] - self.centring * self.usual[s]
            for j in range(fan_out(projection, s)):
                k, r = synapse(projection, s, j)
                change = self.by_trace[r] * self.trace[k] + self.by_sender[r] * x
                change += relaxed * (middle - projection.wt[k])
                projection.wt[k] = clip(projection.wt[k] + change, self.lowest, 1)
                self.trace[k] = self.lasting[r] * self.trace[k] + self.credit[r] * x


def _apportion(self: StripeCredit, receiver: View, thalamus: View) -> None:
    for stripe in range(receiver.pools):
        early, late = self.lrate * receiver.da_early[0], self.lrate * receiver.da_lrn[0]
        late += self.lrate * response(self.receptors, self.bonuses[stripe]) if late != 0 else 0
        maintains = stripe < self.gating.maintenance_stripes
        lasting = (self.kept if self.gating.gates[stripe] else 1) if maintains else 0
        for r in span(stripe, receiver.pool_size):
            own = receiver.act_m[r] if self.by_activity else 1
            self.credit[r], self.lasting[r] = thalamus.surprise[stripe] * own, lasting
            # What a maintenance stripe takes in now cannot have shaped this trial's answer.
            self.by_trace[r] = early + late if maintains else early
            self.by_sender[r] = 0 if maintains else late * self.credit[r]
