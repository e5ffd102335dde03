"""How activity travels: only its changes are sent, scaled by how much input is expected."""

import math
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from neurosim import (
    Mechanism,
    PoolToPool,
    Projection,
    Reference,
    Site,
    ValidationError,
    Variable,
    View,
    derived,
    kernel,
    param,
)
from neurosim.kernels import at_least, fan_out, lanes, list_nonzero, row, runs, synapse, where
from neurosim.leabra.units import living_mean

LARGE = 100_000
"""Synapses."""
SPREAD_SYNAPSES, SPREAD_CELLS, SPREAD_DENSITY = 5000, 2**22, 0.2
"""The least synapses, most pairs of units and least share of them joined, for `is_spread`."""


class Axons(Mechanism):
    """Lists the units whose activity has changed enough to be sent again.

    The thresholds are part of the model: receivers sum `act_sent`, not `act`.
    """

    threshold: float = param(0.1, low=0)
    """Activity up to this counts as none."""
    delta: float = param(0.005, low=0)
    """A change up to this is not sent."""

    act_sent = Variable("unit", working=True)
    act_change = Variable("unit", working=True)
    changed = Variable("unit", dtype=np.uint32, working=True)
    changed_count = Variable("one", dtype=np.uint32, working=True)

    @kernel("trial_start")
    def start(self, layer: View) -> None:
        for i in lanes(layer.size):
            self.act_sent[i] = 0

    @kernel("send")
    def send(self, layer: View) -> None:
        for i in lanes(layer.size):
            active = layer.act[i] > self.threshold
            change = where(active, layer.act[i], 0) - self.act_sent[i]
            self.act_change[i] = where(abs(change) > where(active, self.delta, 0), change, 0)
            self.act_sent[i] += self.act_change[i]
        self.changed_count[0] = list_nonzero(self.act_change, self.changed)


class ExpectedActivity(Mechanism):
    """The share of the layer that is usually active. Its receivers divide their input by this."""

    initial: float = param(0.15, above=0, high=1)
    """Its value before the first trial."""
    fixed: bool = False
    """Keep `initial` for good. Otherwise it follows the mean plus-phase activity in training."""
    adjust: float = param(1.0, above=0)
    """Multiplies that mean."""
    tau: float = param(100.0, low=1)
    """Over how many trials the mean is taken."""
    use_first: bool = True
    """Go half of the way to the first mean at once."""

    act_m_avg = Variable("one", "initial", learned=True)
    act_p_avg = Variable("one", "initial", learned=True)

    def used_up(self) -> tuple[str, ...]:
        return () if self.fixed else ("initial", "use_first")

    @property
    def terms(self) -> tuple[float, float]:
        """The expected activity is the first of these plus the second times `act_p_avg`."""
        return (self.initial, 0.0) if self.fixed else (0.0, self.adjust)

    @property
    def first_rate(self) -> float:
        return 0.5 if self.use_first else 1 / self.tau

    @kernel("trial_start")
    def update(self, layer: View, clock: View) -> None:
        if clock.learning:
            self.act_m_avg[0] = _followed(self, self.act_m_avg[0], living_mean(layer, layer.act_m))
            self.act_p_avg[0] = _followed(self, self.act_p_avg[0], living_mean(layer, layer.act_p))


def _followed(self: ExpectedActivity, average: float, now: float) -> float:
    rate = self.first_rate if average == self.initial else 1 / self.tau
    return average if now < 0.0001 else average + rate * (now - average)


class Excitatory(Mechanism):
    """Adds gscale * weight * activity to the receivers' excitation.

    gscale = scale * relative / (the sum of `relative` into the layer) / n,
    where n is how many of a receiver's senders are expected to be active.
    """

    effect: ClassVar[str] = "excitatory"

    gscale = Variable("one")
    sent_gain = Variable("one", "gain")
    """The `gain` with which this trial's input has been sent."""
    delivered = Variable("receiver", when="is_large", working=True)
    """What it has given each receiver so far in this trial."""
    keeps_count = Variable("one", working=True)
    """Whether `delivered` has been kept since the trial started."""
    fresh = Variable("receiver", when="is_large", working=True)
    active = Variable("sender", dtype=np.uint32, when="is_large", working=True)
    spread = Variable(lambda _, site: (_cells(site),), when="is_spread", working=True)
    """The weights as full rows, with 0 where there is no synapse."""
    is_current = Variable("sender", when="is_spread", working=True)
    """Whether a sender's row has been copied there in this phase."""

    def check(self, site: Site) -> None:
        sender = site.part.sender
        if not {"axons", "expected"} <= sender.mechanisms().keys():
            raise ValidationError(
                f"{site.part.name} needs a sender with Leabra's `axons` and `expected` activity, "
                f"and {sender.name} has none. Make it a leabra.Layer."
            )

    @derived
    def target(self, site: Site) -> Reference:
        return Reference(site.part.receiver, "ge_in")

    @derived
    def gain(self, site: Site) -> float:
        """A further factor, for a subclass to set."""
        return 1.0

    @derived
    def strength(self, site: Site) -> float:
        rivals = sum(projection.relative for projection in _rivals(site))
        return site.part.scale * site.part.relative / (rivals or 1)

    @derived
    def varies(self, site: Site) -> bool:
        return bool(site.part.scale_by) or any(each.relative_by for each in _rivals(site))

    @derived
    def strengths(self, site: Site) -> NDArray[np.float32]:
        """If the strength varies, it is here by whether the trial learns, and by phase."""
        schedule = site.network.schedule if self.value("varies", site) else ()
        table = np.zeros((2, len(schedule)), np.float32)
        for learning, nth in np.ndindex(table.shape) if schedule else ():
            moment = schedule[nth], bool(learning)
            rivals = sum(projection.strengths(*moment)[1] for projection in _rivals(site))
            table[learning, nth] = math.prod(site.part.strengths(*moment)) / (rivals or 1)
        return table

    @derived
    def fan_in(self, site: Site) -> float:
        return max(1.0, site.network.synapse_count(site.part) / site.part.receiver.size)

    @derived
    def full(self, site: Site) -> int:
        """A number rather than a switch, so that another pattern needs no new compiling."""
        return int(
            site.network.synapse_count(site.part) == site.part.sender.size * site.part.receiver.size
        )

    @derived
    def is_large(self, site: Site) -> int:
        """Whether reading weights costs so much that it pays to choose the fewer rows."""
        return int(self.value("full", site) and site.network.synapse_count(site.part) > LARGE)

    @derived
    def is_spread(self, site: Site) -> int:
        """Whether so few synapses are missing that adding whole rows beats picking receivers."""
        count, cells = site.network.synapse_count(site.part), _cells(site)
        is_dense = max(SPREAD_SYNAPSES, SPREAD_DENSITY * cells) <= count < cells <= SPREAD_CELLS
        return int(is_dense and not isinstance(site.part.pattern, PoolToPool))

    @derived
    def expectation(self, site: Site) -> tuple[float, float]:
        return site.part.sender.expected.terms

    @kernel("trial_start")
    def set_scale(self, sender: View, clock: View) -> None:
        work_out_scale(self, sender, clock)
        self.keeps_count[0] = 1
        for r in range(len(self.delivered)):
            self.delivered[r] = 0

    @kernel("change")
    @kernel("phase_start", when="varies")
    def rescale(self, projection: View, sender: View, clock: View) -> None:
        """Receivers hold the sum of what was sent, so they get the difference that it makes."""
        before = self.gscale[0] * self.sent_gain[0]
        work_out_scale(self, sender, clock)
        more = self.gscale[0] * self.sent_gain[0] - before
        for s in range(sender.size if more != 0 else 0):
            if sender.act_sent[s] != 0:
                add_row(self.target, projection, s, more * sender.act_sent[s])
                self.keeps_count[0] = 0

    @kernel("phase_start", when="is_spread")
    def forget_rows(self, sender: View) -> None:
        for s in lanes(sender.size):
            self.is_current[s] = 0

    @kernel("transmit", parallel=True)
    def transmit(self, projection: View, sender: View) -> None:
        scale = self.gscale[0] * self.gain
        count = int(sender.changed_count[0]) if scale != 0 else 0
        if self.is_large and count:
            _send_the_fewer(self, projection, sender, count, scale)
        elif self.full:
            _add_rows(self.target, projection.wt, sender.changed, count, sender.act_change, scale)
        elif self.is_spread:
            _spread_rows(self, projection, sender.changed, count)
            _add_rows(self.target, self.spread, sender.changed, count, sender.act_change, scale)
        else:
            for n in range(count):
                s = sender.changed[n]
                add_row(self.target, projection, s, sender.act_change[s] * scale)


def _cells(site: Site) -> int:
    return site.part.sender.size * site.part.receiver.size


def _spread_rows(self: Excitatory, projection: View, senders: Any, count: int) -> None:
    for n in range(count):
        s = senders[n]
        if self.is_current[s]:
            continue
        for run in runs(projection, s):
            for j in range(fan_out(projection.runs, run)):
                k, r = synapse(projection.runs, run, j)
                self.spread[row(s, len(self.target)) + r] = projection.wt[k]
        self.is_current[s] = 1


def _rivals(site: Site) -> list[Projection]:
    """Return the projections that share the receiver's excitation, or its inhibition, with one."""
    inhibits = isinstance(site.part.transmission, Inhibitory)
    return [
        projection
        for projection in site.network.incoming(site.part.receiver)
        if isinstance(projection.transmission, Excitatory)
        and isinstance(projection.transmission, Inhibitory) == inhibits
    ]


def work_out_scale(self: Excitatory, sender: View, clock: View) -> None:
    share = self.expectation[0] + self.expectation[1] * sender.act_p_avg[0]
    active = _whole(share * np.float32(sender.size))
    if self.fan_in != sender.size:  # a sample of the senders may hold a few more than its share
        active = min(_whole(share * self.fan_in) + 2, int(self.fan_in), active)
    strength = self.strengths[clock.learning, clock.phase] if self.varies else self.strength
    self.gscale[0], self.sent_gain[0] = strength / np.float32(active), self.gain


def _send_the_fewer(
    self: Excitatory, projection: View, sender: View, count: int, scale: float
) -> None:
    """Where many units fall silent, the input from those still active is the shorter sum."""
    active = list_nonzero(sender.act_sent, self.active) if self.keeps_count[0] else count
    if active < count:
        _add_rows(self.fresh, projection.wt, self.active, active, sender.act_sent, scale)
    else:
        _add_rows(self.fresh, projection.wt, sender.changed, count, sender.act_change, scale)
    for r in lanes(len(self.target)):
        change = self.fresh[r] - where(active < count, self.delivered[r], 0)
        self.target[r] += change
        self.delivered[r] += change
        self.fresh[r] = 0


def _add_rows(sums: Any, wt: Any, senders: Any, count: int, acts: Any, scale: float) -> None:
    """Add the first `count` senders' full rows, four at once to share a pass over the sums."""
    for n in range(0, count, 4):
        a, by_a = _nth_row(senders, n, count, acts, len(sums), scale)
        b, by_b = _nth_row(senders, n + 1, count, acts, len(sums), scale)
        c, by_c = _nth_row(senders, n + 2, count, acts, len(sums), scale)
        d, by_d = _nth_row(senders, n + 3, count, acts, len(sums), scale)
        for r in lanes(len(sums)):
            sums[r] += (by_a * wt[a + r] + by_b * wt[b + r]) + (by_c * wt[c + r] + by_d * wt[d + r])


def _nth_row(senders: Any, nth: int, count: int, acts: Any, units: int, scale: float) -> Any:
    """Return where a sender's weights start, and their factor. Past the last sender, that is 0."""
    s = senders[where(nth < count, nth, count - 1)]
    return row(s, units), where(nth < count, acts[s] * scale, 0)


def add_row(sums: Any, projection: View, s: int, factor: float) -> None:
    for run in runs(projection, s):
        count = fan_out(projection.runs, run)
        if count == 1:  # vectors that overlap would wait for each other
            k, r = synapse(projection.runs, run, 0)
            sums[r] += factor * projection.wt[k]
            continue
        for j in range(count):
            k, r = synapse(projection.runs, run, j)
            sums[r] += factor * projection.wt[k]


def _whole(count: float) -> int:
    """Round halves up, to at least 1."""
    return max(1, int(np.float64(count) + 0.5))


class Inhibitory(Excitatory):
    """Adds to the receivers' inhibition instead. `relative` counts among such projections only."""

    effect = "inhibitory"

    gi_in = Variable("receiver")
    gi_raw = Variable("receiver")
    gi_syn = Variable("receiver")

    @derived
    def target(self, site: Site) -> Reference:
        return Reference(site.part, "gi_in")

    @derived
    def neuron(self, site: Site) -> Mechanism:
        return site.part.receiver.neuron

    @kernel("trial_start")
    def start(self, receiver: View) -> None:
        for i in lanes(receiver.size):
            self.gi_raw[i] = 0
            self.gi_syn[i] *= 1 - self.neuron.decay

    @kernel("inhibit")
    def inhibit(self, receiver: View) -> None:
        for i in lanes(receiver.size):
            self.gi_raw[i] += self.gi_in[i]
            self.gi_in[i] = 0
            moved = self.gi_syn[i] + self.neuron.g_rate * (self.gi_raw[i] - self.gi_syn[i])
            self.gi_syn[i] = at_least(moved, 0)
            receiver.gi_extra[i] += self.gi_syn[i]
