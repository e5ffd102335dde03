"""Changes within a unit that its inputs do not cause: adaptation and noise."""

from typing import Any

from neurosim import (
    Mechanism,
    Parameters,
    Reference,
    Site,
    Variable,
    View,
    derived,
    kernel,
    param,
    random_stream,
)
from neurosim.kernels import lanes, normal
from neurosim.leabra.units import layer_decay


class Channel(Parameters):
    """A potassium channel that firing opens. A `rise` of 0 switches it off.

    g += act * rise * (most - g) - g / tau
    """

    rise: float = param(low=0)
    """How quickly firing opens it."""
    most: float = param(low=0)
    """Its greatest conductance."""
    tau: float = param(above=0)
    """How slowly it closes, in cycles."""


def _opened(channel: Channel, g: float, act: float) -> float:
    return g + act * channel.rise * (channel.most - g) - g / channel.tau


class KNa(Mechanism):
    """Sodium-gated potassium adaptation, at three time scales."""

    rate: float = param(0.8, low=0)
    """Converts activity to the chance of a spike in one cycle. Real spikes need none."""
    fast: Channel = param(lambda: Channel(rise=0.05, most=0.1, tau=50))
    """Adapts within a phase."""
    medium: Channel = param(lambda: Channel(rise=0.02, most=0.1, tau=200))
    """Adapts within a trial or two."""
    slow: Channel = param(lambda: Channel(rise=0.001, most=1, tau=1000))
    """Adapts over many trials."""

    gk = Variable("unit")
    """The sum of the three. A neuron looks for this name in the slot `adaptation`."""
    g_fast = Variable("unit")
    g_medium = Variable("unit")
    g_slow = Variable("unit")

    decay = layer_decay

    @derived
    def spiking(self, site: Site) -> bool:
        return "spike" in site.part.neuron.variables()

    @derived
    def spikes(self, site: Site) -> Any:
        return Reference(site.part, "neuron.spike") if self.value("spiking", site) else (0.0,)

    @kernel("trial_start")
    def start(self, layer: View) -> None:
        for i in lanes(layer.size):
            self.gk[i] *= 1 - self.decay

    @kernel("activate")
    def adapt(self, layer: View) -> None:
        if layer.hard_clamped[0]:
            return
        for i in lanes(layer.size):
            act = self.spikes[i] if self.spiking else self.rate * layer.act[i]
            self.g_fast[i] = _opened(self.fast, self.g_fast[i], act)
            self.g_medium[i] = _opened(self.medium, self.g_medium[i], act)
            self.g_slow[i] = _opened(self.slow, self.g_slow[i], act)
            self.gk[i] = self.g_fast[i] + self.g_medium[i] + self.g_slow[i]


class Noise(Mechanism):
    """Gaussian noise in each unit's excitatory input, or in the activity of a clamped input."""

    sd: float = param(0.01, low=0)
    """The standard deviation. Excitation is usually 0.1 to 0.5."""
    each_cycle: bool = False
    """Draw anew in every cycle. By default a draw lasts the trial, which has far more effect."""

    ge_noise = Variable("unit")
    stream = random_stream()

    for_clamp = "ge_noise"
    """The variable that a hard clamp adds to its pattern."""

    @kernel("trial_start")
    def start(self, layer: View) -> None:
        for i in range(layer.size):
            self.ge_noise[i] = 0  # as is ge_raw, which held it
        redraw(self, layer)

    @kernel("change")
    @kernel("transmit", when="each_cycle")
    def jitter(self, layer: View) -> None:
        redraw(self, layer)


def redraw(self: Noise, layer: View) -> None:
    for i in range(layer.size):
        noise = self.sd * normal(self.stream)
        layer.ge_in[i] += noise - self.ge_noise[i]
        self.ge_noise[i] = noise
