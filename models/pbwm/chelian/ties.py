"""kWTA for units whose inputs are nearly equal, as those of an untrained Matrix are."""

from neurosim import Site, ValidationError, View, kernel, leabra, param
from neurosim.kernels import at_least, span, where
from neurosim.leabra.inhibition import share
from neurosim.leabra.kwta import bracket
from neurosim.leabra.units import living
from neurosim.models.pbwm.chelian.neuron import GATING_PHASES


class TieBreakingKWTA(leabra.KWTA):
    """kWTA that parts near ties. It acts until the end of the phase "gating".

    tie = max(0, 1 - (high - low) / high / tie_range), if high is above `tie_above`
    low is multiplied by 1 - relief * tie, and units under high get (1 + tie) times the inhibition.
    """

    average: bool = False
    """Whether high and low are means, as in `AverageKWTA`."""
    tie_above: float = param(1.0, low=0)
    """Weaker input than this is left as it is."""
    tie_range: float = param(0.2, above=0)
    """How near, as a share of high, low must be to count as a tie."""
    relief: float = param(0.005, low=0, high=1)
    """How far a full tie lowers low, and so lifts the winners over threshold."""

    @property
    def averaged(self) -> bool:
        return self.average

    def check(self, site: Site) -> None:
        super().check(site)
        if not getattr(site.part.neuron, "gating_only", False):
            raise ValidationError(
                f"{site.address} ends with the phase 'gating', so {site.part.name} needs a "
                "MembraneNeuron(gating_only=True)."
            )

    @kernel("inhibit", during=GATING_PHASES)
    def inhibit(self, layer: View) -> None:
        for g in range(self.groups):
            size = int(living(layer, g, self.group_size))
            self.level[g] = _part(self, layer, g, size) if size else 0
        share(self)


def _part(self: TieBreakingKWTA, layer: View, g: int, size: int) -> float:
    """Give a group's losers their extra inhibition, and return what all its units share."""
    winning, high, low = bracket(self, layer, g, size)
    tie = at_least(1 - (high - low) / high / self.tie_range, 0) if high > self.tie_above else 0
    low *= 1 - self.relief * tie
    level = at_least(low + self.q * (high - low), 0)
    for i in span(g, self.group_size):
        layer.gi_extra[i] += where(layer.ge[i] < winning, tie * level, 0)
    return level
