"""Acetylcholine from the striatum's cholinergic interneurons, which mark rewarding events."""

from typing import Any, ClassVar

from neurosim import Mechanism, Signal, Site, Variable, View, derived, kernel, param
from neurosim.kernels import at_least, peak
from neurosim.leabra.units import Formula, require_units


class Cholinergic(Formula):
    """act = the greatest salience among its inputs, or 1 if that is above `threshold`."""

    acetylcholine: Signal
    """The signal that it sends."""
    threshold: float | None = param(0.1, above=0)
    """None leaves the salience graded."""
    writes = ("acetylcholine",)

    salience = Variable("one")

    def check(self, site: Site) -> None:
        super().check(site)
        require_units(self, site)

    @property
    def all_or_none_above(self) -> float:
        return self.threshold or float("inf")

    @kernel("activate")
    def activate(self) -> None:
        self.act[0] = 1 if self.salience[0] > self.all_or_none_above else self.salience[0]
        self.salience[0] = 0

    @kernel("modulate")
    def broadcast(self) -> None:
        for i in range(len(self.acetylcholine)):
            self.acetylcholine[i] = self.act[0]


class Salience(Mechanism):
    """The transmission into a Cholinergic unit: |the sender's highest activity|, a cycle late."""

    effect: ClassVar[str] = "modulatory"

    highest = Variable("one")

    @derived
    def decay(self, site: Site) -> Any:
        return site.part.sender.neuron.decay

    @kernel("trial_start")
    def start(self) -> None:
        self.highest[0] *= 1 - self.decay

    @kernel("modulate")
    def measure(self, sender: View) -> None:
        highest = sender.act[0]
        for i in range(sender.size):
            highest = peak(highest, sender.act[i])
        self.highest[0] = highest

    @kernel("transmit")
    def transmit(self, receiver: View) -> None:
        receiver.salience[0] = at_least(receiver.salience[0], abs(self.highest[0]))
