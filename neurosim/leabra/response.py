"""How long a layer takes to answer."""

import numpy as np

from neurosim import Mechanism, Signal, Site, Variable, View, derived, kernel, param
from neurosim.kernels import lanes, peak, where
from neurosim.leabra.units import plus_phase


class ReactionTime(Mechanism):
    """Logs the first cycle, before the plus phase, in which some unit is above a threshold."""

    threshold: float = 0.5
    """The activity that counts as a response. Raise it for a more cautious subject."""
    settled: float | None = param(None, above=0)
    """If given, no unit may have changed by more than this in that cycle."""
    stop: Signal | None = None
    """Becomes 1 with the response, so that it can end a phase or the trial. On a trial that learns
    it stays 0, if it would end the plus phase too."""

    reaction_time = Variable("one", np.nan, logged=True)
    """In cycles, counting from 1. NaN on a trial with no response."""
    responded = Variable("one", logged=True)
    earlier = Variable("unit", when="waits_to_settle", working=True)

    writes = ("stop",)

    plus = plus_phase

    @property
    def waits_to_settle(self) -> bool:
        return self.settled is not None

    @property
    def calm(self) -> float:
        return self.settled or 0.0

    @property
    def stops(self) -> bool:
        return self.stop is not None

    @derived
    def spares_learning(self, site: Site) -> int:
        last = site.network.last_ended_by(self.stop) if self.stop else -1
        return int(last >= self.value("plus", site))

    @kernel("trial_start")
    def start(self, layer: View) -> None:
        self.reaction_time[0], self.responded[0] = np.nan, 0
        for i in range(len(self.earlier)):
            self.earlier[i] = layer.act[i]

    @kernel("modulate")
    def watch(self, layer: View, clock: View) -> None:
        if self.responded[0] or clock.phase >= self.plus:
            return
        highest, change = -np.inf, 0.0
        for i in lanes(layer.size):
            is_unit = np.int32(i) < np.int32(layer.size)
            highest = peak(highest, where(is_unit, layer.act[i], -np.inf))
            if self.waits_to_settle:
                change = peak(change, where(is_unit, abs(layer.act[i] - self.earlier[i]), 0))
                self.earlier[i] = layer.act[i]
        if highest > self.threshold and change <= self.calm:
            self.reaction_time[0], self.responded[0] = clock.cycle + 1, 1

    @kernel("modulate", when="stops")
    def tell(self, clock: View) -> None:
        stop: View = self.stop
        stop[0] = 0 if clock.learning and self.spares_learning else self.responded[0]
