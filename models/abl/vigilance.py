"""The search: vigilance rises until the prediction is close enough to the correct class."""

import numpy as np

from neurosim import Layer, Mechanism, Signal, View, kernel, param
from neurosim.kernels import peak


class Search(Mechanism):
    """Raises ρ from 0 until z_correct / max z ≥ criterion, or ρ is at its limit    (5)

    Outside learning trials ρ stays at 0.
    """

    outputs: Layer
    """The layer of classes."""
    resonance: Signal
    """1 once the criterion is met."""
    settled: Signal
    """Ends the search."""
    criterion: float = param(0.8, above=0, high=1)
    """How near the strongest class the correct one must come."""
    limit: float = param(100.0, low=0, high=10_000)
    """The highest vigilance. A search that reaches it adds a category."""
    step: float = param(1.0, low=0.1)
    """How far vigilance rises in a cycle."""
    growth: float = param(0.0, low=0)
    """Each step is at least this fraction of ρ, which shortens a long search."""
    learn_at_rest: bool = False
    """Let ρ fall back to 0 before learning, so the search only decides on new categories."""

    writes = ("resonance", "settled")

    @kernel("send", during="search")
    def rise(self, signal: View, clock: View) -> None:
        if clock.phase_cycle == 0:
            signal.value[0] = self.resonance[0] = self.settled[0] = 0
        elif self.settled[0]:  # and waits for the other networks of an ensemble
            return
        elif self.resonance[0]:
            signal.value[0] = 0
        else:
            rho = signal.value[0]
            signal.value[0] = min(rho + max(self.step, self.growth * rho), self.limit)

    @kernel("modulate", during="search")
    def judge(self, signal: View, outputs: View, clock: View) -> None:
        if not outputs.teaching[0] or self.resonance[0] or self.settled[0]:
            self.settled[0] = 1
            return
        strongest = 1e-30
        for k in range(outputs.live[0]):
            strongest = peak(strongest, outputs.act[k])
        if outputs.act[outputs.target[0]] >= self.criterion * strongest:
            self.resonance[0] = 1
            self.settled[0] = not self.learn_at_rest or clock.phase_cycle == 0
        else:  # counting steps also ends a search in which ρ is clamped
            self.settled[0] = (
                signal.value[0] >= self.limit
                or np.float32(clock.phase_cycle) * self.step >= self.limit
            )
