"""Gates that explore while the network learns, so that both choices get tried."""

from typing import Any

import numpy as np

import neurosim as ns
from neurosim import Signal, Site, Variable, View, kernel, leabra, param
from neurosim.kernels import at_least, clip, exp, lanes, uniform
from neurosim.leabra.units import is_dead
from neurosim.models.pbwm.critic import was_given
from neurosim.models.pbwm.thalamus import Gating

_NEVER = -3e38


class Graded(leabra.Units):
    """A unit that stands for a population, whose mean rate is graded: act = ge, within 0..1."""

    @kernel("activate")
    def activate(self, layer: View) -> None:
        for i in lanes(layer.size):
            self.act[i] = clip(self.ge[i], 0, 1)


class ChanceGating(Gating):
    """Base of gating by chance, which `StripeCredit` learns from.

    surprise = (1 if the gate opened, else 0) - its chance
    """

    acetylcholine: Signal
    """Scales exploration."""
    maintenance_stripes: int = param(low=0, fixed=True)
    """The gates after these are for output stripes or for actions."""
    exploration: float = param(1.0, low=0)
    """Times acetylcholine, how much chance has a say. At 0 no gate explores, and none learns."""
    sure: float = param(0.9, low=0.5, high=1)
    """A choice that is likelier than this is always made, so a skilled network makes no slips."""
    threshold: float = param(0.5, above=0)
    phases: tuple[str, ...] = ("q1",)

    surprise = Variable("unit")
    stream = ns.random_stream()

    def check(self, site: Site) -> None:
        super().check(site)
        if self.maintenance_stripes > site.part.size:
            raise ns.ValidationError(
                f"{site.part.name} has {site.part.size} gates, so it cannot have "
                f"{self.maintenance_stripes} maintenance stripes."
            )


class Selection(ChanceGating):
    """Each maintenance gate opens or not. The gates after those compete, and only one opens.

    drive = sharpness * (act - threshold) = rest + sharpness * (mean Go - mean NoGo)
    spread = exploration * acetylcholine * min(doubt / calm, 1)
    the odds of a Go, or of one rival against another = exp(the difference in drive / spread)

    `doubt` is the mean size of recent dips in dopamine, so exploration fades as errors grow rare.
    With learning off the spread is 0.
    """

    matrix: ns.Layer
    """The Go layer, whose response to dopamine sets the doubt."""
    rests: tuple[float, ...]
    """Each gate's drive when Go and NoGo are in balance."""
    offered: Signal | None = None
    """Where a trial gives this, only the rivals that it marks can win."""
    abstention: float | None = None
    """The drive of a further rival, which opens no gate. By default one always opens."""
    sharpness: float = param(22.0, above=0)
    """The log odds that a lead of 1, of Go over NoGo, would give."""
    sure: float = param(0.935, low=0.5, high=1)
    calm: float = param(0.1, low=0)
    """The doubt below which exploration starts to fade. 0 keeps it from fading."""
    doubt_tau: float = param(30.0, low=1)
    """In trials with an outcome."""
    gain: float = param(1.0, low=0)

    doubt = Variable("one", 0.5, learned=True)

    offered_given = was_given("offered")

    def check(self, site: Site) -> None:
        super().check(site)
        if {len(self.rests), (self.offered or self.gates).size} != {site.part.size}:
            raise ns.ValidationError(
                f"{site.part.name} has {site.part.size} gates, so its rests and any signal of "
                "what is offered need as many values."
            )

    @property
    def offers(self) -> Any:
        return np.ones(self.gates.size, np.float32) if self.offered is None else self.offered

    @property
    def abstaining(self) -> float:
        """The activity that would give the drive of `abstention`."""
        return (
            _NEVER if self.abstention is None else self.threshold + self.abstention / self.sharpness
        )

    @property
    def doubtful(self) -> float:
        """The odds below which a choice is never made."""
        return (1 - self.sure) / self.sure

    @kernel("change")
    @kernel("trial_start")
    def rest(self, layer: View, clock: View) -> None:
        for gate in range(layer.size):
            layer.ge_bias[gate] = self.threshold + self.rests[gate] / self.sharpness
            if clock.cycle == 0:
                self.gates[gate] = 0

    @kernel("modulate")
    def decide(self, layer: View, clock: View) -> None:
        self.gate_now[0] = clock.phase_cycle == self.cycle and self.deciding[clock.phase]
        if not self.gate_now[0]:
            return
        fading = 1 if self.doubt[0] >= self.calm else self.doubt[0] / self.calm
        spread = self.exploration * self.acetylcholine[0] * fading if clock.learning else 0
        steepness = self.sharpness / at_least(spread, 1e-9)
        for gate in range(self.maintenance_stripes):
            lead = steepness * (layer.act[gate] - self.threshold)
            go, stay = _odds(self, min(lead, 0)), _odds(self, min(-lead, 0))
            chance = 0 if is_dead(layer, gate) else go / (go + stay)
            self.gates[gate] = 1 if _draw(self, clock) < chance else 0
            self.surprise[gate] = self.gates[gate] - chance
        _compete(self, layer, steepness, _draw(self, clock))

    @kernel("learn")
    def weigh_doubt(self, matrix: View) -> None:
        if matrix.da_lrn[0] != 0:
            self.doubt[0] += (at_least(-matrix.da_lrn[0], 0) - self.doubt[0]) / self.doubt_tau


def _odds(self: Selection, behind: float) -> float:
    """Return the odds of a choice against the strongest one."""
    odds = exp(behind)
    return odds if odds >= self.doubtful and behind > -30 else 0


def _compete(self: Selection, layer: View, steepness: float, draw: float) -> None:
    first, best = self.maintenance_stripes, self.abstaining
    for gate in range(first, layer.size):
        best = max(best, layer.act[gate]) if _is_offered(self, layer, gate) else best
    total = _odds(self, steepness * (self.abstaining - best)) if self.abstaining > _NEVER else 0
    winner, passed = -1, total
    for gate in range(first, layer.size):  # `surprise` holds the odds until they can be compared
        behind = steepness * (layer.act[gate] - best)
        odds = _odds(self, behind) if _is_offered(self, layer, gate) else 0
        self.surprise[gate], total = odds, total + odds
    for gate in range(first, layer.size):
        winner = gate if passed <= draw * total and self.surprise[gate] > 0 else winner
        passed += self.surprise[gate]
    for gate in range(first, layer.size):
        self.gates[gate] = 1 if gate == winner else 0
        self.surprise[gate] = self.gates[gate] - self.surprise[gate] / at_least(total, 1e-30)


def _is_offered(self: Selection, layer: View, gate: int) -> bool:
    return (self.offers[gate] > 0 or not self.offered_given[0]) and not is_dead(layer, gate)


def _draw(self: ChanceGating, clock: View) -> float:
    return uniform(self.stream) if clock.learning else 0.5


class ExploringGating(ChanceGating):
    """Every gate decides by itself, output gates too, with a chance that is linear in its unit.

    chance = 1/2 + (act - threshold) / (exploration * acetylcholine), within 0..1
    """

    maintenance_rest: float = 0.3
    """The activity of a maintenance stripe's unit when Go and NoGo are in balance."""
    output_rest: float = 0.85
    """The same for an output stripe's unit."""

    @kernel("change")
    @kernel("trial_start")
    def rest(self, layer: View, clock: View) -> None:
        for stripe in range(layer.size):
            maintains = stripe < self.maintenance_stripes
            layer.ge_bias[stripe] = self.maintenance_rest if maintains else self.output_rest
            if clock.cycle == 0:
                self.gates[stripe] = 0

    @kernel("modulate")
    def decide(self, layer: View, clock: View) -> None:
        self.gate_now[0] = clock.phase_cycle == self.cycle and self.deciding[clock.phase]
        spread = self.exploration * self.acetylcholine[0] if clock.learning else 0
        for stripe in range(layer.size if self.gate_now[0] else 0):
            chance = clip(0.5 + (layer.act[stripe] - self.threshold) / at_least(spread, 1e-6), 0, 1)
            if is_dead(layer, stripe):
                chance = 0.0
            elif abs(chance - 0.5) > self.sure - 0.5:
                chance = 1.0 if chance > 0.5 else 0.0
            self.gates[stripe] = 1 if _draw(self, clock) < chance else 0
            self.surprise[stripe] = self.gates[stripe] - chance
