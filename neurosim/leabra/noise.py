"""Emergent's kinds of noise, which are added to a unit's state and not to its input."""

from typing import Literal

from neurosim import Mechanism, Variable, View, kernel, param, random_stream
from neurosim.kernels import at_least, normal, uniform


class UnitNoise(Mechanism):
    """In each cycle, adds a random draw to each unit's excitation, potential or activity.

    The time constants do not scale the draw, so one that lasts builds up to tau times its size.
    """

    on: Literal["ge", "vm", "act"] = "ge"
    """The variable that gets it. Only "act" reaches a hard-clamped input."""
    distribution: Literal["gaussian", "uniform"] = "gaussian"
    """What it is drawn from."""
    spread: float = param(0.01, low=0)
    """The standard deviation, or half the width of the uniform range."""
    mean: float = 0.0
    """The centre of the draws."""
    each_cycle: bool = True
    """Draw anew in every cycle. Otherwise a draw lasts the trial."""

    draw = Variable("unit")
    stream = random_stream()

    overrides = ("act",)

    @property
    def in_ge(self) -> bool:
        return self.on == "ge"

    @property
    def in_vm(self) -> bool:
        return self.on == "vm"

    @property
    def in_act(self) -> bool:
        return self.on == "act"

    @property
    def is_gaussian(self) -> bool:
        return self.distribution == "gaussian"

    @property
    def for_clamp(self) -> str | None:
        """The variable that a hard clamp adds to its pattern."""
        return "draw" if self.in_act else None

    @kernel("trial_start")
    @kernel("change")
    @kernel("transmit", when="each_cycle")
    def redraw(self, layer: View) -> None:
        for i in range(layer.size):
            unit = normal(self.stream) if self.is_gaussian else 2 * uniform(self.stream) - 1
            self.draw[i] = self.mean + self.spread * unit

    @kernel("integrate", when="in_ge")
    def shake_ge(self, layer: View) -> None:
        for i in range(layer.size):
            layer.ge[i] += self.draw[i]

    @kernel("activate", when="in_vm")
    def shake_vm(self, layer: View) -> None:
        for i in range(layer.size):
            layer.vm[i] += self.draw[i]

    @kernel("activate", when="in_act")
    def shake_act(self, layer: View) -> None:
        for i in range(layer.size):
            layer.act[i] = at_least(layer.act[i] + self.draw[i], 0)
