"""How activity travels: only its changes are sent, scaled by how much input is expected."""

from typing import ClassVar

import numpy as np

from neurosim import (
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
from neurosim.kernels import at_least, fan_out, lanes, list_nonzero, synapse, where
from neurosim.leabra.units import living_mean


class Axons(Mechanism):
    """Lists the units whose activity has changed enough to be sent again.

    The thresholds are part of the model: receivers sum `act_sent`, not `act`.
    """

    threshold: float = param(0.1, low=0)
    """Activity up to this counts as none."""
    delta: float = param(0.005, low=0)
    """A change up to this is not sent."""

    act_sent = Variable("unit")
    act_change = Variable("unit")
    changed = Variable("unit", dtype=np.uint32)
    changed_count = Variable("one", dtype=np.uint32)

    @derived
    def in_use(self, site: Site) -> bool:
        return any(projection.sender is site.part for projection in site.network.projections)

    @kernel("trial_start")
    def start(self, layer: View) -> None:
        for i in lanes(layer.size):
            self.act_sent[i] = 0

    @kernel("send", when="in_use")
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
    use_first: bool = True
    """Go half of the way to the first mean at once."""

    act_m_avg = Variable("one", "initial", learned=True)
    act_p_avg = Variable("one", "initial", learned=True)

    def used_up(self) -> tuple[str, ...]:
        return () if self.fixed else ("initial", "use_first")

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
        rivals = [
            projection.relative
            for projection in site.network.incoming(site.part.receiver)
            if isinstance(projection.transmission, Excitatory)
            and isinstance(projection.transmission, Inhibitory) == isinstance(self, Inhibitory)
        ]
        return site.part.scale * site.part.relative / (sum(rivals) or 1)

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
    def expectation(self, site: Site) -> tuple[float, float]:
        """The sender's expected activity is the first of these plus the second times its mean."""
        expected = site.part.sender.expected
        return (expected.initial, 0.0) if expected.fixed else (0.0, expected.adjust)

    @kernel("trial_start")
    def set_scale(self, sender: View) -> None:
        _set_scale(self, sender)

    @kernel("change")
    def rescale(self, projection: View, sender: View) -> None:
        """Receivers hold the sum of what was sent, so they get the difference that it makes."""
        before = self.gscale[0] * self.sent_gain[0]
        _set_scale(self, sender)
        more = self.gscale[0] * self.sent_gain[0] - before
        for s in range(sender.size):
            for j in range(fan_out(projection, s)):
                k, r = synapse(projection, s, j)
                self.target[r] += more * sender.act_sent[s] * projection.wt[k]

    @kernel("transmit", parallel=True)
    def transmit(self, projection: View, sender: View) -> None:
        scale, count, senders = self.gscale[0] * self.gain, sender.changed_count[0], sender.changed
        fours = count // 4 if self.full else 0
        for n in range(fours):  # four rows at once share one pass over the receivers
            a, b, c, d = senders[4 * n], senders[4 * n + 1], senders[4 * n + 2], senders[4 * n + 3]
            for r in range(fan_out(projection, a)):
                self.target[r] += _input(projection, sender, scale, a, r)
                self.target[r] += _input(projection, sender, scale, b, r)
                self.target[r] += _input(projection, sender, scale, c, r)
                self.target[r] += _input(projection, sender, scale, d, r)
        for s in senders[4 * fours : count]:
            for j in range(fan_out(projection, s)):
                _, r = synapse(projection, s, j)
                self.target[r] += _input(projection, sender, scale, s, j)


def _set_scale(self: Excitatory, sender: View) -> None:
    share = self.expectation[0] + self.expectation[1] * sender.act_p_avg[0]
    active = _whole(share * np.float32(sender.size))
    if self.fan_in != sender.size:  # a sample of the senders may hold a few more than its share
        active = min(_whole(share * self.fan_in) + 2, int(self.fan_in), active)
    self.gscale[0], self.sent_gain[0] = self.strength / np.float32(active), self.gain


def _input(projection: View, sender: View, scale: float, s: int, nth: int) -> float:
    return (sender.act_change[s] * scale) * projection.wt[synapse(projection, s, nth)[0]]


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
