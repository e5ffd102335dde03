"""Deep Leabra's memory of the last trial: bursts, and the context that they leave."""

import numpy as np
from numpy.typing import NDArray

from neurosim import (
    Layer,
    Mechanism,
    Reference,
    Site,
    ValidationError,
    Variable,
    View,
    derived,
    kernel,
    param,
)
from neurosim.kernels import at_least, lanes, where
from neurosim.leabra.sending import Excitatory, add_row, work_out_scale
from neurosim.leabra.units import highest, living_mean, phase_switches
from neurosim.leabra.xcal import XCAL


class BurstTiming(Mechanism):
    """When a layer sends context, and when it takes in what it was sent."""

    phases: tuple[str, ...] = ("plus",)
    """It does both at the end of each of these."""


class Burst(BurstTiming):
    """The strongly active units burst in `phases`. Bursts make context, and drive a pulvinar.

    burst = act if act > max(least, mean act + relative * (max act - mean act)), else 0
    """

    least: float = param(0.1, low=0)
    """Activity up to this is no burst."""
    relative: float = param(0.1, low=0, high=1)
    """Nor is activity up to this share of the way from the layer's mean to its maximum."""

    burst = Variable("unit", activity=True)
    burst_before = Variable("unit", activity=True)
    """The burst of the last phase with bursts before this one."""

    @kernel("phase_start", during=lambda self: self.phases)
    def keep(self, layer: View) -> None:
        for i in lanes(layer.size):
            self.burst_before[i] = self.burst[i]

    @kernel("phase_start", during=lambda self: self.phases)
    @kernel("modulate", during=lambda self: self.phases)
    def fire(self, layer: View) -> None:
        mean = living_mean(layer, layer.act)
        threshold = at_least(mean + self.relative * (highest(layer.act) - mean), self.least)
        for i in lanes(layer.size):
            self.burst[i] = where(layer.act[i] > threshold, layer.act[i], 0)


def bursts_of(layer: Layer) -> Reference:
    """Return a layer's bursts. One without a `Burst` passes on all of its activity."""
    return Reference(layer, "burst" if _bursts(layer) else "act")


def _bursts(layer: Layer) -> bool:
    return any(isinstance(each, Burst) for each in layer.mechanisms().values())


def _burst_phases(site: Site, layer: Layer) -> NDArray[np.int64]:
    timings = (each for each in layer.mechanisms().values() if isinstance(each, BurstTiming))
    return phase_switches(site, next(timings, BurstTiming()).phases)


class Context(Excitatory):
    """Sends once, as the sender's bursts end. The receiver holds that input until the next time.

    ge_bias = Σ gscale * wt * burst, over the bursts above the sender's `axons.threshold`
    """

    arriving = Variable("receiver")
    """What has been sent in this trial, and not yet taken in."""

    transmit = None  # type: ignore[assignment]

    @derived
    def is_large(self, site: Site) -> int:
        return 0

    @derived
    def is_spread(self, site: Site) -> int:
        return 0

    @derived
    def bursts(self, site: Site) -> Reference:
        return bursts_of(site.part.sender)

    @derived
    def threshold(self, site: Site) -> float:
        return site.part.sender.axons.threshold

    @derived
    def sends(self, site: Site) -> NDArray[np.int64]:
        return _burst_phases(site, site.part.sender)

    @derived
    def takes(self, site: Site) -> NDArray[np.int64]:
        return _burst_phases(site, site.part.receiver)

    @kernel("trial_start")
    def start(self, receiver: View) -> None:
        for r in lanes(receiver.size):
            self.arriving[r] = 0

    @kernel("change")
    @kernel("phase_start", when="varies")
    def rescale(self, projection: View, sender: View, clock: View) -> None:
        work_out_scale(self, sender, clock)

    @kernel("phase_end")
    def deliver(self, projection: View, sender: View, receiver: View, clock: View) -> None:
        for s in range(sender.size if self.sends[clock.phase] else 0):
            if self.bursts[s] > self.threshold:
                add_row(self.arriving, projection, s, self.bursts[s] * self.gscale[0] * self.gain)
        for r in lanes(receiver.size if self.takes[clock.phase] else 0):
            receiver.ge_bias[r] = self.arriving[r]
            self.arriving[r] = 0


class ContextXCAL(XCAL):
    """XCAL for a `Context`: the sender counts with the burst that made this trial's context."""

    unused = ("silent",)
    silent = 0.0

    def check(self, site: Site) -> None:
        super().check(site)
        if not isinstance(site.part.transmission, Context):
            raise ValidationError(f"ContextXCAL on {site.part.name} needs transmission=Context().")

    @derived
    def outcome(self, site: Site) -> Reference:
        sender = site.part.sender
        return Reference(sender, "burst_before" if _bursts(sender) else "act_q0")

    expectation = outcome
