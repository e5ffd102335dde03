"""SNrThal, which turns a stripe's Go and NoGo into a gate, and the random Go that overrides it."""

import neurosim as ns
from neurosim import Mechanism, Signal, Site, ValidationError, Variable, View, kernel, param
from neurosim.kernels import at_least, span, uniform
from neurosim.models.pbwm.classic.matrix import go_sign, require_pairs
from neurosim.models.pbwm.classic.stripes import require_stripes


class SNrThal(Mechanism):
    """Drives a layer with one unit per stripe. Activity above `threshold` is a Go.

    ge = max(0, (sum of Go - sum of NoGo) / (sum of Go + sum of NoGo)), or 1 on a random Go
    """

    matrix: ns.Layer
    """The layer of Go and NoGo units."""
    random_go: Signal
    """1 for a stripe whose Go is forced."""
    gate: Signal
    """From the end of the plus phase, the activity of each stripe that has a Go. Otherwise 0."""
    second_gate: Signal
    """The same through the update phase, whose last cycle counts."""
    threshold: float = param(0.1, above=0)
    """The activity that counts as a Go."""

    writes = ("gate", "second_gate")

    def check(self, site: Site) -> None:
        require_stripes(site, self.matrix, self.random_go, self.gate, self.second_gate)
        require_pairs(self.matrix)
        if site.part.pool_size != 1:
            raise ValidationError(f"{site.part.name} needs one unit a stripe: {site.part.shape}.")

    @kernel("trial_start")
    def start(self, layer: View) -> None:
        for stripe in range(layer.size):
            self.gate[stripe] = self.second_gate[stripe] = 0

    @kernel("transmit")
    def weigh(self, layer: View, matrix: View) -> None:
        for stripe in range(layer.size):
            lead = total = 0.0
            for i in span(stripe, matrix.pool_size):
                lead += go_sign(i) * matrix.act[i]
                total += matrix.act[i]
            layer.ge_bias[stripe] = at_least(lead / at_least(total, 1e-6), self.random_go[stripe])

    @kernel("phase_end", during="plus")
    def decide(self, layer: View) -> None:
        _decide(self, layer, self.gate)

    @kernel("modulate", during="update")
    def decide_again(self, layer: View) -> None:
        _decide(self, layer, self.second_gate)


def _decide(self: SNrThal, layer: View, gates: View) -> None:
    for stripe in range(layer.size):
        gates[stripe] = layer.act[stripe] if layer.act[stripe] > self.threshold else 0


def _per_stripe(mechanism: Mechanism, site: Site) -> tuple[int]:
    return (site.part.size,)


class RandomGo(Mechanism):
    """The source of a signal that forces a Go on some learning trials: 1 if forced, else 0.

    A stripe is forced with the probability `rescue` if it is stuck or lagging:
        stuck:    go_dopamine < 0, and it has had no Go for `idle_trials`
        lagging:  go_dopamine < lagging_below, and more than `lag` below the other stripes' mean
    Any other stripe is forced with the probability baseline + per_shortfall * shortfall.
    """

    dopamine: Signal
    """One value for each stripe."""
    gate: Signal
    """Above 0 for a stripe that had a Go."""
    pv_error: Signal
    """The reward less the expected one."""
    rescue: float = param(0.1, low=0, high=1)
    """The chance of forcing a stripe that is stuck or lagging."""
    idle_trials: int = param(10, low=0)
    """How long without a Go a stripe is stuck."""
    lagging_below: float = 0.1
    """A stripe with more dopamine than this never lags."""
    lag: float = param(0.05, low=0)
    """How far behind the others a stripe lags."""
    baseline: float = param(0.0001, low=0, high=1)
    """The chance of forcing any stripe."""
    per_shortfall: float = param(0.06, low=0)
    """Makes exploration die away as errors do."""
    rate: float = param(0.005, low=0, high=1)
    """Of both running means."""

    go_dopamine = Variable(_per_stripe, learned=True)
    """The running mean of dopamine on the stripe's Go trials."""
    shortfall = Variable("one", learned=True)
    """The running mean of how far reward fell below what was expected."""
    idle = Variable(_per_stripe)
    stream = ns.random_stream()

    def check(self, site: Site) -> None:
        require_stripes(site, self.dopamine, self.gate)

    @kernel("trial_start")
    def force(self, signal: View, clock: View) -> None:
        stripes, total = len(self.idle), 0.0
        for stripe in range(stripes):
            total += self.go_dopamine[stripe]
        for stripe in range(stripes):
            own = self.go_dopamine[stripe]
            stuck = own < 0 and self.idle[stripe] >= self.idle_trials
            lagging = own < self.lagging_below and (own + self.lag) * (stripes - 1) < total - own
            usual = self.baseline + self.per_shortfall * self.shortfall[0]
            chance = self.rescue if stuck or lagging else usual
            signal.value[stripe] = clock.learning != 0 and uniform(self.stream) < chance

    @kernel("learn")
    def remember(self) -> None:
        self.shortfall[0] += self.rate * (at_least(-self.pv_error[0], 0) - self.shortfall[0])
        for stripe in range(len(self.idle)):
            if self.gate[stripe]:
                change = self.dopamine[stripe] - self.go_dopamine[stripe]
                self.go_dopamine[stripe] += self.rate * change
            self.idle[stripe] = 0 if self.gate[stripe] else self.idle[stripe] + 1
