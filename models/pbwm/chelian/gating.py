"""SNrThal, where a stripe's maintenance and output gates race each other."""

from neurosim import Layer, Mechanism, Signal, Site, ValidationError, View, kernel, param
from neurosim.kernels import peak, span
from neurosim.models.pbwm.chelian.neuron import GATING_PHASES
from neurosim.models.pbwm.classic.matrix import go_sign, require_pairs


class GoLead(Mechanism):
    """Drives a layer with a unit for each stripe, from one row of the Matrix's pools.

    ge = (Go - NoGo) / (Go + NoGo + damping) + tonic, where Go and NoGo are sums of activity
    """

    matrix: Layer
    """The layer of Go and NoGo units."""
    row: int = param(0, low=0, high=1)
    """0 for the Matrix's maintenance stripes, and 1 for its output stripes."""
    damping: float = param(1.0, above=0)
    """Makes a lead among weakly active units count for less."""
    tonic: float = 0.1
    """Nearly matches SNrThal's leak, so that a small lead is enough."""
    least: float = param(0.1, low=0)
    """Unless some unit of the stripe is this active, ge is 0."""

    def check(self, site: Site) -> None:
        require_pairs(self.matrix)
        require_both_rows(self.matrix, site.part.size)

    @kernel("transmit", during=GATING_PHASES)
    def weigh(self, layer: View, matrix: View) -> None:
        for stripe in range(layer.size):
            lead = total = most = 0.0
            for i in span(self.row * layer.size + stripe, matrix.pool_size):
                lead += go_sign(i) * matrix.act[i]
                total += matrix.act[i]
                most = peak(most, matrix.act[i])
            drive = lead / (total + self.damping) + self.tonic
            layer.ge_bias[stripe] = drive if most >= self.least else 0


class FirstGo(Mechanism):
    """The source of the maintenance gates, which also sends the output gates.

    In the phase "gating", the first of a stripe's two SNrThal units to pass the threshold wins,
    and the output unit wins a tie. Its activity then is the gate for the rest of the trial.
    """

    maintenance: Layer
    """The SNrThal layer of the maintenance gates."""
    output: Layer
    """That of the output gates."""
    output_gate: Signal
    """It sends the output Gos."""
    threshold: float = param(0.5, above=0)
    """The activity that counts as a Go."""

    writes = ("output_gate",)

    def check(self, site: Site) -> None:
        for part in (self.maintenance, self.output, self.output_gate):
            if part.size != site.part.size:
                raise ValidationError(f"{part.name} needs the size of {site.part.name}.")

    @kernel("trial_start")
    def start(self, signal: View, output: View) -> None:
        for stripe in range(output.size):
            signal.value[stripe] = self.output_gate[stripe] = 0

    @kernel("modulate", during="gating")
    def decide(self, signal: View, maintenance: View, output: View) -> None:
        for stripe in range(output.size):
            if signal.value[stripe] or self.output_gate[stripe]:
                continue
            if output.act[stripe] > self.threshold:
                self.output_gate[stripe] = output.act[stripe]
            elif maintenance.act[stripe] > self.threshold:
                signal.value[stripe] = maintenance.act[stripe]


def require_both_rows(part: Layer | Signal, stripes: int) -> None:
    """Refuse a layer that lacks a pool, or a signal that lacks a value, for some gate."""
    count = part.size if isinstance(part, Signal) else part.pools
    if count != 2 * stripes:
        raise ValidationError(
            f"{part.name} serves {count} gates, but {stripes} stripes have {2 * stripes}: first "
            "the maintenance gates, and then the output gates."
        )
