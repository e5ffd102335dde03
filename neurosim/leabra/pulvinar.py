"""How other layers impose the outcome on a pulvinar, whose minus phase has predicted it."""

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
from neurosim.describe.parts import four_axes
from neurosim.kernels import at_least, at_most, lanes, peak, row, span, where
from neurosim.leabra.context import bursts_of
from neurosim.leabra.units import highest, phase_switches, squared_misses

FAINT = 0.1
"""A driver whose strongest unit is below this is not scaled up."""
ACTIVE_POOL = 0.5
"""A driver's pool counts towards the mean if its strongest unit is above this."""


class Drive(Mechanism):
    """What a pulvinar's `Driver`s do to it. With m a driver's highest activity:

    b = the driver's burst / m;  over several pools, (1 - mean_share) * max + mean_share * mean
    ge is driven by (1 - min(1, m / takeover)) * ge_raw + scale * b
    """

    phases: tuple[str, ...] = ("plus",)
    """When the drivers act."""
    off: bool = False
    """Leave the layer to its own prediction throughout."""
    scale: float = param(0.3, low=0)
    """The excitation from a driver's strongest unit."""
    takeover: float = param(0.6, above=0)
    """A driver this active shuts out the prediction wholly."""
    binary: bool = False
    """Give `binary_on` or `binary_off` in place of scale * b."""
    binary_threshold: float = 0.4
    """The least b that counts as on."""
    binary_on: float = param(0.3, low=0)
    """The excitation of a unit that is on."""
    binary_off: float = param(0.0, low=0)
    """The excitation of a unit that is off."""
    mean_share: float = param(0.0, low=0, high=1)
    """The share of the active pools' mean, against their maximum."""
    all_pools: bool = False
    """Whether each pool hears all of a driver's pools, and not only those at its own place."""
    tolerance: float = param(0.5, low=0)
    """A unit that is less than this from its outcome counts as right."""

    prediction_sse = Variable("one", np.nan, logged=True)
    """The sum of squared errors of the units that were predicted wrongly."""

    teaches = True

    @kernel("trial_end")
    def score(self, layer: View) -> None:
        self.prediction_sse[0] = squared_misses(layer, layer.act_p, self.tolerance)


class Driver(Mechanism):
    """Drives a block of each pool, as long as a pool of `source`. Each driver takes the next."""

    source: Layer
    """The layer whose bursts, or else whose activity, are the outcome."""

    strongest = Variable(lambda self, _: (self.source.pool_size,), working=True)
    summed = Variable(lambda self, _: (self.source.pool_size,), working=True)

    def check(self, site: Site) -> None:
        if not isinstance(site.part.mechanisms().get("drive"), Drive):
            raise ValidationError(f"{site.part.name} needs to be a Pulvinar to have a Driver.")
        if (needed := self.value("first", site) + self.source.pool_size) > site.part.pool_size:
            raise ValidationError(
                f"The drivers of {site.part.name}, up to {self.source.name}, need {needed} units "
                f"in each of its pools, which have {site.part.pool_size}."
            )

    @derived
    def drive(self, site: Site) -> Drive:
        return site.part.drive

    @derived
    def neuron(self, site: Site) -> Mechanism:
        return site.part.neuron

    @derived
    def bursts(self, site: Site) -> Reference:
        return bursts_of(self.source)

    @derived
    def acts(self, site: Site) -> NDArray[np.int64]:
        return phase_switches(site, () if site.part.drive.off else site.part.drive.phases)

    @derived
    def first(self, site: Site) -> int:
        mechanisms = site.part.mechanisms()
        earlier = list(mechanisms.values())[: list(mechanisms).index(site.slot)]
        return sum(each.source.pool_size for each in earlier if isinstance(each, Driver))

    @property
    def pooled(self) -> bool:
        return len(self.source.shape) == 4

    @property
    def columns(self) -> int:
        return self.source.shape[1] if self.pooled else 1

    @derived
    def groups(self, site: Site) -> NDArray[np.int64]:
        """For each pool, the source's pools that it hears: top, left, bottom and right."""
        ours, theirs = (four_axes(each.shape)[:2] for each in (site.part, self.source))
        places = np.argwhere(np.ones(ours))
        if site.part.drive.all_pools or not self.pooled:
            return np.tile([0, 0, *theirs], (len(places), 1))
        edges = np.hstack([places, places + 1]) * (theirs * 2) / (ours * 2)
        return (edges + 0.5).astype(np.int64)

    @kernel("integrate")
    def impose(self, layer: View, source: View, clock: View) -> None:
        """The neuron has just moved ge towards ge_raw, so this adds only the difference."""
        if not self.acts[clock.phase]:
            return
        most = highest(source.act)
        gain = 1 / most if most > FAINT else 1
        shut = at_most(most / self.drive.takeover, 1) * layer.ge_gain[0]
        for pool in range(layer.pools):
            _gather(self, source, pool)
            first = row(pool, layer.pool_size) + self.first
            for u in range(source.pool_size):
                change = _excitation(self.drive, gain * self.strongest[u])
                change -= shut * np.float32(layer.ge_raw[first + u])
                layer.ge[first + u] += self.neuron.g_rate * change


def _gather(self: Driver, source: View, pool: int) -> None:
    """Leave in `strongest` what a pool gets from its group of the source's pools."""
    size, active = source.pool_size, 0.0
    for u in lanes(size):
        self.strongest[u], self.summed[u] = 0 if self.pooled else self.bursts[u], 0
    if not self.pooled:
        return
    for y in range(self.groups[pool, 0], self.groups[pool, 2]):
        for x in range(self.groups[pool, 1], self.groups[pool, 3]):
            nth, most = y * self.columns + x, 0.0
            for i in span(nth, size):
                most = peak(most, source.act[i])
            counts = where(most > ACTIVE_POOL, 1.0, 0.0)
            active += counts
            for u in range(size):
                self.strongest[u] = peak(self.strongest[u], self.bursts[row(nth, size) + u])
                self.summed[u] += counts * self.bursts[row(nth, size) + u]
    for u in lanes(size):
        mean = self.summed[u] / at_least(active, 1)
        self.strongest[u] += self.drive.mean_share * (mean - self.strongest[u])


def _excitation(drive: Drive, level: float) -> float:
    if drive.binary:
        return where(level >= drive.binary_threshold, drive.binary_on, drive.binary_off)
    return drive.scale * level
