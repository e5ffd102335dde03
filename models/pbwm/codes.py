"""How a stripe learns its code, from errors that come long after it stored something."""

from typing import Any

import numpy as np

import neurosim as ns
from neurosim import Mechanism, Site, Variable, View, derived, kernel, param
from neurosim.kernels import clip, fan_out, synapse, total


class Feedback(Mechanism):
    """Carries the receivers' errors back along a projection, without exciting its senders.

    error of a sender = scale * the sum over its synapses of (wt - 1/2) * (act_p - act_m)
    """

    error = Variable("sender")
    terms = Variable("receiver", working=True)

    @kernel("trial_end")
    def carry(self, projection: View, sender: View, receiver: View) -> None:
        for s in range(sender.size):
            for j in range(fan_out(projection, s)):
                k, r = synapse(projection, s, j)
                self.terms[j] = (projection.wt[k] - 0.5) * (receiver.act_p[r] - receiver.act_m[r])
            self.error[s] = projection.scale * total(self.terms, 0, fan_out(projection, s))


class StripeCode(Mechanism):
    """A synapse keeps a tag of the input that its stripe stored, for later errors to act on.

    wt += lrate * tag * the error of the deep unit that holds what the receiver took in
    tag = the sender's activity when the stripe last gated
    """

    held: ns.Layer
    """The deep layer."""
    direct: str | None = param(None, fixed=True)
    """The projection with `Feedback` from that layer to the cortex."""
    readout: str | None = param(None, fixed=True)
    """The one from the readout, whose errors go to the stripe whose output gate is open."""
    lrate: float = param(0.4, low=0)
    """The learning rate."""

    tag = Variable("synapse", learned=False)

    def check(self, site: Site) -> None:
        intake = getattr(self.held.mechanisms().get("maintenance"), "superficial", None)
        if intake is not site.part.receiver:
            raise ns.ValidationError(
                f"{self.held.name} does not hold what {site.part.receiver.name} takes in."
            )

    @derived
    def direct_error(self, site: Site) -> Any:
        return _errors(site, self.direct, self.held.size)

    @derived
    def readout_error(self, site: Site) -> Any:
        return _errors(site, self.readout, self.held.pool_size)

    @property
    def gates(self) -> ns.Signal:
        return self.held.maintenance.gates

    @kernel("learn")
    def learn(self, projection: View, sender: View, held: View) -> None:
        for s in range(sender.size):
            for stripe in range(fan_out(projection, s) // held.pool_size):
                is_read = self.gates[held.pools + stripe] if len(self.gates) > held.pools else 0
                for unit in range(held.pool_size):
                    k, r = synapse(projection, s, stripe * held.pool_size + unit)
                    error = self.direct_error[r] + is_read * self.readout_error[unit]
                    change = self.lrate * self.tag[k] * error
                    projection.wt[k] = clip(projection.wt[k] + change, 0, 1)
                    self.tag[k] = sender.act_p[s] if self.gates[stripe] else self.tag[k]


def _errors(site: Site, projection: str | None, size: int) -> Any:
    if projection is None:
        return np.zeros(size, np.float32)
    return ns.Reference(site.network[projection], "feedback.error")
