"""How long a layer takes to answer."""

from typing import Any

import numpy as np

from neurosim import (
    Layer,
    Mechanism,
    Reference,
    Signal,
    Site,
    ValidationError,
    Variable,
    View,
    derived,
    kernel,
    param,
)
from neurosim.kernels import lanes, peak, where
from neurosim.leabra.units import plus_phase, require_units


class ReactionTime(Mechanism):
    """Logs the first cycle, before the plus phase, in which some unit is above a threshold.

    Activity that is left from the trial before must first fall to the threshold. If it never does,
    and no other unit crosses, the answer was there from cycle 1.
    """

    threshold: float = 0.5
    """The activity that counts as a response. Raise it for a more cautious subject."""
    settled: float | None = param(None, above=0)
    """If given, no unit may have changed by more than this in that cycle."""
    after: Signal | None = None
    """If given, there is no response until this has been above 0 in the trial, as a go cue is."""
    stop: Signal | None = None
    """Becomes 1 with the response, so that it can end a phase or the trial."""

    reaction_time = Variable("one", np.nan, logged=True)
    """In cycles, counting from 1. NaN on a trial with no response."""
    responded = Variable("one", logged=True)
    earlier = Variable("unit", when="waits_to_settle", working=True)
    left_over = Variable("unit", when="carries_over", working=True)
    cued = Variable("one", when="waits_for_cue", working=True)

    writes = ("stop",)

    plus = plus_phase

    def check(self, site: Site) -> None:
        if self.after and self.after.size != 1:
            raise ValidationError(
                f"{site.part.name} can wait for a single value, but the signal "
                f"{self.after.name!r} has {self.after.size}."
            )

    @property
    def waits_for_cue(self) -> bool:
        return self.after is not None

    @property
    def cue(self) -> Any:
        return self.after or np.ones(1, np.float32)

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
    def carries_over(self, site: Site) -> bool:
        is_guarded = self.waits_to_settle or self.waits_for_cue
        return not is_guarded and getattr(site.part.neuron, "decay", 0) < 1

    @kernel("trial_start")
    def start(self, layer: View) -> None:
        self.reaction_time[0], self.responded[0] = np.nan, 0
        for i in range(len(self.earlier)):
            self.earlier[i] = layer.act[i]
        for i in range(len(self.left_over)):
            self.left_over[i] = layer.act[i] > self.threshold
        if self.waits_for_cue:
            self.cued[0] = 0

    @kernel("modulate")
    def watch(self, layer: View, clock: View) -> None:
        if self.responded[0] or clock.phase >= self.plus:
            return
        highest, change = -np.inf, 0.0
        for i in lanes(layer.size):
            is_unit = np.int32(i) < np.int32(layer.size)
            if self.carries_over:
                self.left_over[i] = where(layer.act[i] > self.threshold, self.left_over[i], 0)
                is_unit &= self.left_over[i] == 0
            highest = peak(highest, where(is_unit, layer.act[i], -np.inf))
            if self.waits_to_settle:
                change = peak(change, where(is_unit, abs(layer.act[i] - self.earlier[i]), 0))
                self.earlier[i] = layer.act[i]
        if _is_cued(self) and highest > self.threshold and change <= self.calm:
            self.reaction_time[0], self.responded[0] = clock.cycle + 1, 1

    @kernel("phase_end", during="minus", when="carries_over")
    def accept_left_over(self, layer: View) -> None:
        for i in range(layer.size):
            if self.left_over[i] and not self.responded[0]:
                self.reaction_time[0], self.responded[0] = 1, 1

    @kernel("modulate", when="stops")
    def tell(self) -> None:
        stop: View = self.stop
        stop[0] = self.responded[0]


def _is_cued(self: ReactionTime) -> bool:
    if self.waits_for_cue and self.cue[0] > 0:
        self.cued[0] = 1
    return not self.waits_for_cue or self.cued[0] > 0


class Accumulator(ReactionTime):
    """Times an answer by the evidence that builds up for it, so a close contest takes longer.

    evidence = max(evidence + vigour * (act - the highest act among the other units), 0)

    The response comes when some unit's evidence reaches the threshold. Its time is interpolated
    within that cycle. It suits a layer with one unit for each answer, and changes no activity.
    """

    threshold: float = param(15.0, above=0)
    """The evidence that makes a response. It takes this many cycles with no rival at all."""
    vigour: Layer | None = None
    """A layer with a unit for each answer, whose activity scales that answer's evidence."""

    evidence = Variable("unit")

    unused = ("settled",)

    @derived
    def carries_over(self, site: Site) -> bool:
        return False  # what is left is evidence like any other

    def check(self, site: Site) -> None:
        super().check(site)
        if self.vigour:
            require_units(self, site, self.vigour.size)

    @derived
    def rates(self, site: Site) -> Any:
        return Reference(self.vigour, "act") if self.vigour else np.ones(site.part.size, np.float32)

    @kernel("trial_start")
    def forget(self, layer: View) -> None:
        for i in range(layer.size):
            self.evidence[i] = 0

    @kernel("modulate")
    def watch(self, layer: View, clock: View) -> None:
        if self.responded[0] or clock.phase >= self.plus or not _is_cued(self):
            return
        first = second = 0.0
        for i in range(layer.size):
            first, second = max(first, layer.act[i]), max(second, min(first, layer.act[i]))
        for i in range(layer.size):
            gain = self.rates[i] * (layer.act[i] - (second if layer.act[i] == first else first))
            self.evidence[i] = max(self.evidence[i] + gain, 0)
            if gain > 0 and self.evidence[i] >= self.threshold:
                early = min((self.evidence[i] - self.threshold) / gain, 1)
                self.reaction_time[0], self.responded[0] = clock.cycle + 1 - early, 1
