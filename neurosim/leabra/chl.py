"""Contrastive Hebbian learning with a share of Hebbian learning: Leabra's rule before XCAL."""

from neurosim import Mechanism, Site, ValidationError, Variable, View, derived, kernel, param
from neurosim.kernels import clip, fan_out, synapse
from neurosim.leabra.units import Units
from neurosim.leabra.weights import Contrast, bounded, renew


def require_phases(rule: Mechanism, site: Site) -> None:
    for layer in (site.part.sender, site.part.receiver):
        if not isinstance(layer.neuron, Units):
            raise ValidationError(
                f"{type(rule).__name__} on {site.part.name} needs minus- and plus-phase activity, "
                f"and {layer.name} keeps none. Make it a leabra.Layer."
            )


class CHL(Mechanism):
    """With x the sender's and y the receiver's activity, in the minus and plus phases:

    error = (plus_gain * x+ y+ - x- y-) * (1 - lwt if that is positive, else lwt)
    hebb = y+ * (m * x+ - lwt)
    lwt += lrate * (hebbian * hebb + (1 - hebbian) * error)
    """

    lrate: float = param(0.01, low=0)
    """The learning rate."""
    hebbian: float = param(0.01, low=0, high=1)
    """The share of Hebbian learning. 0 is purely error-driven."""
    sparse_correction: float = param(0.4, low=0, high=1)
    """Lets sparse senders grow strong weights: m = 0.5 / (0.5 + this * (their activity - 0.5))."""
    plus_gain: float = param(1.0, low=0)
    """Above 1, whatever a layer settles on is strengthened a little, even with no target."""
    soft_bound: bool = True
    """Whether error-driven steps shrink as a weight nears 0 or 1."""
    contrast: Contrast = param(lambda: Contrast(offset=1.25), fixed=True)
    """Sharpens the weights that transmit."""

    lwt = Variable("synapse", follows=("wt", lambda self, wt: self.contrast.linear(wt)))
    """The linear weight."""

    def check(self, site: Site) -> None:
        require_phases(self, site)

    @derived
    def m(self, site: Site) -> float:
        return 0.5 / (0.5 + self.sparse_correction * (site.part.sender.expected.initial - 0.5))

    @kernel("learn")
    def learn(self, projection: View, sender: View, receiver: View) -> None:
        contrast_phases(self, projection, sender, receiver, self.lrate)


def contrast_phases(self: CHL, projection: View, sender: View, receiver: View, rate: float) -> None:
    error_rate, hebbian_rate = rate * (1 - self.hebbian), rate * self.hebbian
    for s in range(sender.size):
        minus, plus = sender.act_m[s], sender.act_p[s]
        if minus == 0 and plus == 0 and self.hebbian == 0:
            continue
        for j in range(fan_out(projection, s)):
            k, r = synapse(projection, s, j)
            before = self.lwt[k]
            error = self.plus_gain * plus * receiver.act_p[r] - minus * receiver.act_m[r]
            hebb = receiver.act_p[r] * (self.m * plus - before)
            moved = bounded(before, error_rate * error, self.soft_bound) + hebbian_rate * hebb
            self.lwt[k] = after = clip(moved, 0, 1)
            renew(projection, k, after != before, self.contrast, after)
