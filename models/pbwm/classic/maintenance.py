"""Prefrontal stripes whose maintenance a Go toggles."""

from neurosim import Mechanism, Signal, Site, ValidationError, Variable, View, kernel, param
from neurosim.kernels import span
from neurosim.models.pbwm.classic.stripes import require_stripes


class ToggledMaintenance(Mechanism):
    """A full stripe keeps its pattern by extra excitation: gain * its activity when it stored.

    After the plus phase, a Go fills an empty stripe or empties a full one. After the update phase
    it only fills an empty one. So two Gos replace the contents, and NoGo changes nothing.
    """

    gate: Signal
    """The Gos at the end of the plus phase."""
    second_gate: Signal
    """The Gos at the end of the update phase."""
    gain: float = param(0.4, low=0)
    """The excitation that holds a unit."""

    full = Variable("pool")

    def check(self, site: Site) -> None:
        require_stripes(site, self.gate, self.second_gate)
        for part in site.network.parts[site.network.parts.index(site.part) :]:
            for mechanism in part.mechanisms().values():
                if any(getattr(mechanism, name) is self.gate for name in mechanism.writes):
                    raise ValidationError(
                        f"{site.part.name} would act before {part.name} has set its gates. Add it "
                        f"to the network after {part.name}."
                    )

    @kernel("phase_end", during="plus")
    def toggle(self, layer: View) -> None:
        for stripe in range(layer.pools):
            if self.gate[stripe]:
                _maintain(self, layer, stripe, not self.full[stripe])

    @kernel("phase_end", during="update")
    def store(self, layer: View) -> None:
        for stripe in range(layer.pools):
            if self.second_gate[stripe] and not self.full[stripe]:
                _maintain(self, layer, stripe, True)


def _maintain(self: ToggledMaintenance, layer: View, stripe: int, on: bool) -> None:
    self.full[stripe] = on
    for i in span(stripe, layer.pool_size):
        layer.ge_bias[i] = self.gain * layer.act[i] if on else 0
