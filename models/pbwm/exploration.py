"""Gates that explore, and the learning rule that credits them for what a stripe holds."""

from typing import Any

import numpy as np

import neurosim as ns
from neurosim import Mechanism, Signal, Site, Variable, View, derived, kernel, leabra, param
from neurosim.kernels import at_least, clip, fan_out, lanes, synapse, uniform
from neurosim.models.pbwm.matrix import response
from neurosim.models.pbwm.thalamus import Gating


class Graded(leabra.Units):
    """A unit that stands for a population, whose mean rate is graded: act = ge, within 0..1."""

    @kernel("activate")
    def activate(self, layer: View) -> None:
        for i in lanes(layer.size):
            self.act[i] = clip(self.ge[i], 0, 1)


class ExploringGating(Gating):
    """While the network learns, the gates' threshold varies at random, so both choices get tried.

    chance = 1/2 + (act - threshold) / (exploration * acetylcholine), within 0..1
    surprise = (1 if the stripe gated, else 0) - chance
    """

    acetylcholine: Signal
    maintenance_stripes: int = param(low=1, fixed=True)
    """The stripes after these are output stripes."""
    exploration: float = param(1.0, low=0)
    sure: float = param(0.9, low=0.5, high=1)
    """A choice that is likelier than this is always made, so a skilled network makes no slips."""
    threshold: float = param(0.5, above=0)
    phases: tuple[str, ...] = ("q1",)
    maintenance_rest: float = 0.3
    """The activity of a maintenance stripe's unit when Go and NoGo are in balance."""
    output_rest: float = 0.85

    surprise = Variable("unit")
    stream = ns.random_stream()

    @kernel("trial_start")
    def rest(self, layer: View) -> None:
        for stripe in range(layer.size):
            maintains = stripe < self.maintenance_stripes
            layer.ge_bias[stripe] = self.maintenance_rest if maintains else self.output_rest
            self.gates[stripe] = 0

    @kernel("modulate")
    def decide(self, layer: View, clock: View) -> None:
        self.gate_now[0] = clock.phase_cycle == self.cycle and self.deciding[clock.phase]
        spread = self.exploration * self.acetylcholine[0] if clock.learning else 0
        for stripe in range(layer.size if self.gate_now[0] else 0):
            chance = clip(0.5 + (layer.act[stripe] - self.threshold) / at_least(spread, 1e-6), 0, 1)
            if abs(chance - 0.5) > self.sure - 0.5:
                chance = 1.0 if chance > 0.5 else 0.0
            self.gates[stripe] = 1 if _draw(self, clock) < chance else 0
            self.surprise[stripe] = self.gates[stripe] - chance


def _draw(self: ExploringGating, clock: View) -> float:
    return uniform(self.stream) if clock.learning else 0.5


class StripeCredit(Mechanism):
    """Dopamine acts on the decisions that gave a stripe its present contents, and on no others.

    Those are its last Go and every NoGo since, so a Go replaces the trace as it does the contents:
        wt += lrate * (da_lrn + bonus) * trace  +  relaxation * dip * (1/2 - wt)
        trace = (0 if the stripe gated, else trace) + surprise * sender's activity
    An output stripe holds nothing from one trial to the next, so its trace is this trial's alone.
    """

    thalamus: ns.Layer
    bonus: Signal | None = None
    """Further dopamine for each stripe, as a `Forecast` sends it."""
    lrate: float = param(0.06, low=0)
    relaxation: float = param(0.005, low=0, high=1)
    """Each dip in dopamine draws Go and NoGo back towards balance, so a bad habit is reopened."""
    kept: float = param(0.0, low=0, high=1)
    """The share of the trace that outlasts a Go."""

    trace = Variable("synapse", learned=False)

    def check(self, site: Site) -> None:
        matrix, gating = site.part.receiver, self.thalamus.mechanisms().get("gating")
        if not isinstance(gating, ExploringGating) or "receptors" not in matrix.mechanisms():
            raise ns.ValidationError(
                f"{site.part.name} must end in a Matrix, whose thalamus has ExploringGating."
            )
        if {self.thalamus.size, self.bonus.size if self.bonus else matrix.pools} != {matrix.pools}:
            raise ns.ValidationError(
                f"{matrix.name} has {matrix.pools} stripes, so {self.thalamus.name} and any bonus "
                "need that size."
            )

    @property
    def gating(self) -> ExploringGating:
        return self.thalamus.gating

    @derived
    def bonuses(self, site: Site) -> Any:
        return self.bonus or np.zeros(site.part.receiver.pools, np.float32)

    @derived
    def receptors(self, site: Site) -> Mechanism:
        return site.part.receiver.receptors

    @kernel("learn")
    def learn(self, projection: View, sender: View, receiver: View, thalamus: View) -> None:
        dopamine = receiver.da_lrn[0]
        relaxed = clip(self.relaxation * -self.receptors.sign * dopamine, 0, 1)
        for s in range(sender.size):
            for j in range(fan_out(projection, s)):
                k, r = synapse(projection, s, j)
                stripe = r // receiver.pool_size
                new = thalamus.surprise[stripe] * sender.act[s]
                # What a maintenance stripe takes in now cannot have shaped this trial's answer.
                earned = self.trace[k] if stripe < self.gating.maintenance_stripes else new
                own = dopamine + response(self.receptors, self.bonuses[stripe])
                change = self.lrate * own * earned + relaxed * (0.5 - projection.wt[k])
                projection.wt[k] = clip(projection.wt[k] + change, 0, 1)
                kept = self.kept if self.gating.gates[stripe] else 1
                self.trace[k] = new + kept * self.trace[k]
