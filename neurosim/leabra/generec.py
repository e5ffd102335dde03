"""GeneRec (O'Reilly 1996): a hidden unit's change from the minus to the plus phase is its error."""

from neurosim import Mechanism, Site, Variable, View, kernel, param
from neurosim.kernels import clip, fan_out, peak, synapse
from neurosim.leabra.chl import require_phases


class GeneRec(Mechanism):
    """With x the sender's and y the receiver's activity, in the minus and plus phases:

    wt += lrate * (x- - usual) * (y+ - y-), within 0..1
    usual += (x- - usual) / tau

    Counting a sender from its usual activity keeps the many senders that are nearly always on from
    drowning those that tell trials apart.
    """

    lrate: float = param(0.1, low=0)
    """The learning rate."""
    tau: float | None = param(100.0, low=1)
    """Over how many trials with an error the usual activity is taken. None leaves it at 0."""
    floor: float = param(0.0001, low=0)
    """A trial has no error, and changes nothing, unless some receiver changed by more than this."""

    usual = Variable("sender", learned=True)

    def check(self, site: Site) -> None:
        require_phases(self, site)

    @property
    def usual_rate(self) -> float:
        return 0.0 if self.tau is None else 1 / self.tau

    @kernel("learn", parallel=True)
    def learn(self, projection: View, sender: View, receiver: View) -> None:
        largest = 0.0
        for r in range(receiver.size):
            largest = peak(largest, abs(receiver.act_p[r] - receiver.act_m[r]))
        for s in range(sender.size if largest > self.floor else 0):
            self.usual[s] += self.usual_rate * (sender.act_m[s] - self.usual[s])
            step = self.lrate * (sender.act_m[s] - self.usual[s])
            for j in range(fan_out(projection, s)):
                k, r = synapse(projection, s, j)
                change = step * (receiver.act_p[r] - receiver.act_m[r])
                projection.wt[k] = clip(projection.wt[k] + change, 0, 1)
