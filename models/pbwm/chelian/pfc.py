"""Maintenance stripes that learn their code, and the output stripes that pass it on."""

from neurosim import (
    Layer,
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
from neurosim.kernels import span
from neurosim.leabra.units import Formula
from neurosim.models.pbwm.classic.stripes import require_stripes


class GatedMaintenance(Mechanism):
    """A full stripe keeps its pattern by extra excitation: gain * its activity when it stored.

    A maintenance Go clears a full stripe at once, and stores when the trial ends. An output Go
    clears it when the trial ends. For learning, with go the stripe's gate of either kind:
    y+ = y- + (idle_learning + (1 - idle_learning) * go) * (y+ - y-)
    """

    gate: Signal
    """The maintenance Gos."""
    output_gate: Signal
    """The output Gos."""
    gain: float = param(0.5, low=0)
    """The excitation that holds a unit."""
    clearing: float = param(0.9, low=0, high=1)
    """How far clearing moves vm to rest."""
    longest: int = param(100, low=1)
    """After more trials than this, a full stripe is cleared."""
    idle_learning: float = param(0.05, low=0, high=1)
    """The share of its error that a stripe with no Go learns from."""

    full = Variable("pool")
    age = Variable("pool")
    """Trials since the stripe last stored or was cleared."""

    overrides = ("vm", "act_p")

    def check(self, site: Site) -> None:
        require_stripes(site, self.gate, self.output_gate)

    @derived
    def rest(self, site: Site) -> float:
        return site.part.neuron.vm_init

    @kernel("modulate", during="gating")
    def make_room(self, layer: View) -> None:
        for stripe in range(layer.pools):
            if self.gate[stripe] and self.full[stripe]:
                _clear(self, layer, stripe)

    @kernel("trial_end")
    def maintain(self, layer: View) -> None:
        for stripe in range(layer.pools):
            self.age[stripe] += 1
            is_spent = self.output_gate[stripe] != 0 or self.age[stripe] > self.longest
            if self.gate[stripe]:
                self.full[stripe], self.age[stripe] = 1, 0
                for i in span(stripe, layer.pool_size):
                    layer.ge_bias[i] = self.gain * layer.act[i]
            elif self.full[stripe] and is_spent:
                _clear(self, layer, stripe)
            go = self.gate[stripe] + self.output_gate[stripe]
            share = self.idle_learning + (1 - self.idle_learning) * go
            for i in span(stripe, layer.pool_size):
                layer.act_p[i] = layer.act_m[i] + share * (layer.act_p[i] - layer.act_m[i])


def _clear(self: GatedMaintenance, layer: View, stripe: int) -> None:
    self.full[stripe] = self.age[stripe] = 0
    for i in span(stripe, layer.pool_size):
        layer.ge_bias[i] = 0
        layer.vm[i] += self.clearing * (self.rest - layer.vm[i])


class GatedCopy(Formula):
    """Output stripes, which either kind of Go opens: act = go * the maintenance unit's activity."""

    maintained: Layer
    """The maintenance stripes."""
    gate: Signal
    """The maintenance Gos."""
    output_gate: Signal
    """The output Gos."""

    def check(self, site: Site) -> None:
        super().check(site)
        require_stripes(site, self.maintained, self.gate, self.output_gate)
        if self.maintained.size != site.part.size:
            raise ValidationError(f"{site.part.name} needs the shape of {self.maintained.name}.")

    @kernel("activate")
    def copy(self, layer: View, maintained: View) -> None:
        for stripe in range(layer.pools):
            go = self.gate[stripe] + self.output_gate[stripe]
            for i in span(stripe, layer.pool_size):
                self.act[i] = go * maintained.act[i]
