"""What the Matrix hears besides the present input: the trial before, and a steady drive."""

from collections.abc import Sequence

import neurosim as ns
from neurosim import Variable, View, kernel, leabra, param
from neurosim.kernels import clip, lanes, total
from neurosim.leabra.units import Formula, require_units
from neurosim.models.pbwm.layers import active_units, expecting, free_name
from neurosim.models.pbwm.patterns import copies


class Lingering(leabra.Units):
    """Activity that outlasts its cause: act = the last trial's ge at the end of its minus phase."""

    heard = Variable("unit")

    unused = ("act_init",)

    @kernel("trial_start")
    def recall(self, layer: View) -> None:
        for i in lanes(layer.size):
            self.act[i] = clip(self.heard[i], 0, 1)

    @kernel("phase_end", during="minus")
    def listen(self, layer: View) -> None:
        for i in lanes(layer.size):
            self.heard[i] = self.ge[i]


class Background(Formula):
    """Two units: one always at `level`, and one that any input silences.

    With no input at all, these are what a gate can learn from.
    """

    source: ns.Layer
    """A layer whose excitation is that input."""
    level: float = param(0.3, low=0, high=1)
    """The activity of the unit that is always on."""

    def check(self, site: ns.Site) -> None:
        super().check(site)
        require_units(self, site, 2)

    @kernel("activate")
    def activate(self, source: View) -> None:
        self.act[0] = self.level
        self.act[1] = clip(1 - 2 * total(source.ge, 0, source.size), 0, 1)


def add_context(net: ns.Network, cues: Sequence[ns.Layer], prefix: str) -> list[leabra.Layer]:
    """Add the layers "Previous" and "Background" for some cues, and return them."""
    units = sum(cue.size for cue in cues)
    previous = leabra.Layer(
        free_name(net, f"{prefix}Previous"),
        (1, 1, 1, units),
        neuron=Lingering(g_tau=1),
        expected=expecting(sum(map(active_units, cues)), units),
    )
    net.add(previous)
    for cue, copy in copies(cues, 1):
        net.connect(cue, previous, pattern=copy, weights=1.0, scale=len(cues))
    background = leabra.Layer(
        free_name(net, f"{prefix}Background"),
        2,
        labels=("tonic", "idle"),
        neuron=Background(source=previous),
        expected=expecting(1, 2),
    )
    return [previous, net.add(background)]
