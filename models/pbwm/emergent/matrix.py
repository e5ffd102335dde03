"""What Go Leabra's Matrix has of its own: its trace rule, and inhibition by acetylcholine."""

from typing import Any

import numpy as np

from neurosim import (
    Mechanism,
    Signal,
    Site,
    ValidationError,
    Variable,
    View,
    derived,
    kernel,
    param,
)
from neurosim.kernels import LANES, at_most, fan_out, lanes, synapse
from neurosim.leabra.weights import bounded
from neurosim.models.pbwm.matrix import Receptors


class CholinergicInhibition(Mechanism):
    """Holds some stripes back until acetylcholine marks a reward: gi += strength * (1 - ACh)."""

    acetylcholine: Signal
    """Lifts the inhibition as it rises to 1."""
    stripes: tuple[int, ...] = param(low=0)
    """Usually the output stripes."""
    strength: float = param(0.3, low=0)
    """The inhibition with no acetylcholine."""

    def check(self, site: Site) -> None:
        if not self.stripes or max(self.stripes) >= site.part.pools:
            raise ValidationError(
                f"Choose among the stripes 0 to {site.part.pools - 1} of {site.part.name}, "
                f"not {self.stripes}."
            )

    @derived
    def strengths(self, site: Site) -> Any:
        """One for each unit, with room for `lanes` to run into."""
        inhibited = np.isin(np.arange(site.part.size + LANES) // site.part.pool_size, self.stripes)
        return np.float32(self.strength) * inhibited

    @kernel("inhibit")
    def inhibit(self, layer: View) -> None:
        for i in lanes(layer.size):
            layer.gi_extra[i] += self.strengths[i] * (1 - self.acetylcholine[0])


class TraceRule(Mechanism):
    """Each gating decision leaves a trace in the synapses, and later dopamine acts on that trace.

    After each of `phases`, with y the receiver's activity:
        change += lrate * da_lrn * trace
        new = sender's activity * 2y(1 - y) * (1 if the stripe gated, else -not_gated)
        trace += new - decay * |new| * trace - ach_decay * acetylcholine * trace
    The weights move once, after the trial.
    """

    gates: Signal
    """Above 0 for a stripe that has gated."""
    acetylcholine: Signal
    """Marks a reward, which uses the trace up."""
    lrate: float = param(0.04, low=0)
    """The learning rate."""
    not_gated: float = param(0.7, low=0)
    """The size of the trace that a shut gate leaves."""
    nogo_burst: float = param(0.1, low=0)
    """Scales what a burst teaches the NoGo units of a stripe that stayed shut."""
    decay: float = param(1.0, low=0)
    """How far a new trace replaces the old."""
    ach_decay: float = param(0.0, low=0)
    """How far acetylcholine clears the trace."""
    derivative: bool = True
    """Use 2y(1 - y), so that units which are already sure learn little. Otherwise use y."""
    soft_bound: bool = True
    """Whether steps shrink as a weight nears 0 or 1."""
    phases: tuple[str, ...] = ("q2",)
    """Where it learns besides the end of the trial."""

    trace = Variable("synapse", learned=False)
    pending = Variable("synapse", learned=False)

    def check(self, site: Site) -> None:
        matrix = site.part.receiver
        if self.gates.size != matrix.pools:
            raise ValidationError(
                f"{matrix.name} has {matrix.pools} stripes, but the signal {self.gates.name!r} has "
                f"{self.gates.size} values."
            )

    @kernel("phase_end", during=lambda self: self.phases)
    @kernel("learn")
    def leave_trace(self, projection: View, sender: View, receiver: View, clock: View) -> None:
        dopamine = receiver.da_lrn[0] if clock.learning else 0
        burst_on_nogo = dopamine < 0 and self.receptors.sign < 0
        kept = 1 - at_most(self.acetylcholine[0] * self.ach_decay, 1)
        for s in range(sender.size):
            for j in range(fan_out(projection, s)):
                k, r = synapse(projection, s, j)
                trace, y = self.trace[k], receiver.act[r]
                damping = self.nogo_burst if burst_on_nogo and trace < 0 else 1
                self.pending[k] += self.lrate * damping * dopamine * trace
                new = sender.act[s] * (2 * y * (1 - y) if self.derivative else y)
                new *= 1 if self.gates[self.stripe_of[r]] > 0 else -self.not_gated
                self.trace[k] = new + (1 - at_most(self.decay * abs(new), 1)) * kept * trace

    @kernel("learn")
    def change_weights(self, projection: View) -> None:
        for k in range(projection.size):
            moved = bounded(projection.wt[k], self.pending[k], self.soft_bound)
            projection.wt[k] = moved if self.pending[k] != 0 else projection.wt[k]
            self.pending[k] = 0

    @derived
    def receptors(self, site: Site) -> Receptors:
        return site.part.receiver.receptors

    @derived
    def stripe_of(self, site: Site) -> Any:
        matrix = site.part.receiver
        return np.arange(matrix.size, dtype=np.uint32) // matrix.pool_size
