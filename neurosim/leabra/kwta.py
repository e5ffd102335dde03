"""k-winners-take-all: inhibition that leaves about k units of a layer or pool above threshold."""

import numpy as np

from neurosim import Mechanism, Site, ValidationError, Variable, View, derived, kernel, param
from neurosim.kernels import Real, at_least, peak, span, where
from neurosim.leabra.inhibition import Inhibition, per_group, share
from neurosim.leabra.neuron import Neuron
from neurosim.leabra.rate import SILENT, nxx1
from neurosim.leabra.units import is_dead, living

_HUGE, _PARTS = 1e38, 16  # kernels take a larger number as float64, which is slow


class _ByThreshold(Inhibition):
    """Base of inhibition that is worked out from what would hold a unit at threshold.

    g_theta = (ge * gbar_e * (erev_e - theta) + gbar_l * (erev_l - theta)) / (theta - erev_i)
    """

    k: int = param(1, low=1)
    """How many units win, in the layer or in each pool."""

    def check(self, site: Site) -> None:
        super().check(site)
        name, neuron, size = site.part.name, site.part.neuron, self.value("group_size", site)
        if self.k > size:
            raise ValidationError(f"{site.address} has {size} units, so it cannot have k={self.k}.")
        if not isinstance(neuron, Neuron):
            raise ValidationError(f"kWTA needs a threshold, so {name} needs a leabra.Neuron.")
        if neuron.gbar_i == 0 or neuron.erev_i >= neuron.rate.threshold:
            raise ValidationError(
                f"No inhibition can hold the units of {name} at threshold. kWTA needs gbar_i above "
                "0, and erev_i below rate.threshold."
            )

    @derived
    def g_theta(self, site: Site) -> tuple[float, float]:
        """The slope and intercept of a rising line in ge, so that units can be ranked by ge."""
        neuron = site.part.neuron
        theta = neuron.rate.threshold
        opposed = neuron.gbar_i * (theta - neuron.erev_i)
        return (
            neuron.gbar_e * (neuron.erev_e - theta) / opposed,
            neuron.gbar_l * (neuron.erev_l - theta) / opposed,
        )


class KWTA(_ByThreshold):
    """Sets inhibition between what would silence the kth most excited unit and the next one.

    g_theta = the inhibition that holds a unit at threshold
    level = low + q * (high - low),  high = the kth largest g_theta,  low = the (k+1)th

    Units that tie for kth place all sit at threshold. If k is the whole group, low is 0.
    """

    q: float = param(0.25, low=0, high=1)
    """Where between the losers and the winners inhibition lies. Higher is sparser."""
    tie_gap: float = param(0.0, low=0, high=1)
    """Keeps low at least this share under high, so that units which nearly tie all fire."""

    cut = Variable(per_group)
    """An excitation that parted winners from losers last time. The search starts there."""

    @property
    def averaged(self) -> bool:
        return False

    @kernel("inhibit")
    def inhibit(self, layer: View) -> None:
        for g in range(self.groups):
            size = int(living(layer, g, self.group_size))
            if size == 0:
                self.level[g] = 0
                continue
            _, high, low = bracket(self, layer, g, size)
            self.level[g] = at_least(low + self.q * (high - low), 0)
        share(self)


class AverageKWTA(KWTA):
    """As KWTA, but high is the mean g_theta of the top k and low the mean of the rest.

    The number of active units then varies with the shape of the input.
    """

    q: float = param(0.6, low=0, high=1)

    @property
    def averaged(self) -> bool:
        return True


class SoftWTA(_ByThreshold):
    """Holds the group's total activity at that of k winners, which close rivals then share.

    level is such that the sum of nxx1(ge - the ge at threshold) = k * full

    What a target adds to one unit it thus takes from the others, so a layer's errors sum to 0,
    and they vanish once the right unit leads by a margin.
    """

    full: float = param(0.95, above=0, high=0.99)
    """The activity of a clear winner. It should be that of the layer's targets."""

    tried = Variable(lambda self, site: (_PARTS,), working=True)
    """The total activity at each of some thresholds, which are tried side by side."""

    @derived
    def neuron(self, site: Site) -> Mechanism:
        return site.part.neuron

    @property
    def lead(self) -> float:
        """gain * (ge - threshold) of a clear winner, with some to spare."""
        return 1.2 * self.full / (1 - self.full)

    @kernel("inhibit")
    def inhibit(self, layer: View) -> None:
        neuron: View = self.neuron
        for g in range(self.groups):
            high, minus_low = -_HUGE, -_HUGE
            for i in span(g, self.group_size):
                if not is_dead(layer, i):
                    high, minus_low = peak(high, layer.ge[i]), peak(minus_low, -layer.ge[i])
            if layer.lesioned and high == -_HUGE:
                self.level[g] = 0
                continue
            step = 1 / (neuron.rate.gain * neuron.gbar_e)
            low = (high if self.k == 1 else -minus_low) - self.lead * step
            high += 2 * step
            for _ in range(3 if self.k == 1 else 5):  # each round narrows it to one of the parts
                part = (high - low) * (1 / np.float32(_PARTS))
                low += part * _parts_too_active(self, layer, g, low, part)
                high = low + part
            self.level[g] = at_least(self.g_theta[0] * (low + high) / 2 + self.g_theta[1], 0)
        share(self)


def _parts_too_active(self: SoftWTA, layer: View, g: int, low: Real, part: Real) -> Real:
    """Return how many steps of `part` above `low` a threshold still leaves too much activity."""
    neuron: View = self.neuron
    for j in range(_PARTS):
        self.tried[j] = 0
    for i in span(g, self.group_size):
        lead = neuron.gbar_e * (layer.ge[i] - low)
        if is_dead(layer, i) or lead * neuron.rate.steepness > SILENT:
            continue
        for j in range(_PARTS):
            excess = lead - neuron.gbar_e * part * np.float32(np.int32(j + 1))
            self.tried[j] += nxx1(neuron.rate, excess)
    count = np.int32(0)
    for j in range(_PARTS):
        count = np.int32(count + (self.tried[j] > np.float32(self.k) * self.full))
    return np.float32(min(int(count), _PARTS - 1))


def bracket(self: KWTA, layer: View, g: int, size: int) -> tuple[Real, Real, Real]:
    """Return the winners' ge, and the `high` and `low` between which inhibition is put."""
    k = min(self.k, size)
    winning, losing = _border(self, layer, g, k)
    if self.averaged:
        winning, losing = _means(self, layer, g, winning, k, size)
    high = self.g_theta[0] * winning + self.g_theta[1]
    low = self.g_theta[0] * losing + self.g_theta[1] if k < size else 0
    return winning, high, min(low, (1 - self.tie_gap) * high)


def _border(self: KWTA, layer: View, g: int, k: int) -> tuple[float, float]:
    """Return the kth and (k+1)th largest ge, by bisection. A settling layer takes one pass."""
    high, low, cut = _HUGE, -_HUGE, self.cut[g]
    for _ in range(self.group_size + 1):  # each pass but the first rules out a unit
        count, minus_least, most, top, minus_bottom = np.int32(0), -_HUGE, -_HUGE, -_HUGE, -_HUGE
        for i in span(g, self.group_size):
            if is_dead(layer, i):
                continue
            ge = layer.ge[i]
            count = np.int32(count + (ge > cut))  # whole numbers can be added in any order
            minus_least = peak(minus_least, where(ge > cut, -ge, -_HUGE))
            most = peak(most, where(ge > cut, -_HUGE, ge))
            top, minus_bottom = peak(top, ge), peak(minus_bottom, -ge)
        if count == k:
            self.cut[g] = cut
            return -minus_least, most
        if count > k:
            high, low = min(high, top), -minus_least
        else:
            high, low = most, max(low, -minus_bottom)
        if low >= high:
            break
        middle = (low + high) / 2
        cut = middle if middle < high else low
    return high, high


def _means(self: KWTA, layer: View, g: int, kth: Real, k: int, size: int) -> tuple[Real, Real]:
    above = below = 0.0
    for i in span(g, self.group_size):
        if not is_dead(layer, i):
            above += at_least(layer.ge[i] - kth, 0)
            below += at_least(kth - layer.ge[i], 0)
    return kth + above / np.float32(k), kth - below / np.float32(max(size - k, 1))
