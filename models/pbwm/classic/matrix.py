"""The Matrix of 2006: Go and NoGo units that alternate, and that dopamine excites or inhibits."""

from neurosim import Mechanism, Signal, Site, ValidationError, Variable, View, kernel, param
from neurosim.kernels import fan_out, span, synapse, where
from neurosim.leabra.weights import bounded
from neurosim.models.pbwm.classic.stripes import require_stripes


def go_sign(unit: int) -> float:
    """Return 1 for a Go unit, which is an even one, and -1 for a NoGo unit."""
    return where(unit & 1 == 0, 1, -1)


def require_pairs(matrix: View) -> None:
    if matrix.pool_size % 2:
        raise ValidationError(
            f"Go and NoGo units alternate, so a stripe of {matrix.name} needs an even number of "
            f"units, not {matrix.pool_size}."
        )


class DopamineCurrent(Mechanism):
    """In the update phase, bursts excite Go units and inhibit NoGo units. Dips do the reverse.

    da = gate * dopamine, times dip_gain if negative
    ge = ge+ +- gain * da * (contrast * y+ + 1 - contrast)

    The synaptic input stays at its plus-phase value, so dopamine alone changes the activity.
    """

    dopamine: Signal
    """One value for each stripe."""
    gate: Signal
    """Only a stripe that had a Go gets dopamine."""
    gain: float = param(0.03, low=0)
    """The excitation that a dopamine of 1 gives."""
    dip_gain: float = param(1.6, low=0)
    """Multiplies dips."""
    contrast: float = param(0.5, low=0, high=1)
    """How far the effect is limited to units that were active."""

    ge_p = Variable("unit")

    def check(self, site: Site) -> None:
        require_stripes(site, self.dopamine, self.gate)
        require_pairs(site.part)

    def blocked(self) -> "DopamineCurrent":
        """Return these receptors as the dopamine lesion leaves them."""
        return self.replace(gain=0)

    @kernel("trial_start")
    def listen(self, layer: View) -> None:
        layer.ge_gain[0] = 1
        for i in range(layer.size):
            layer.ge_bias[i] = 0

    @kernel("phase_end", during="plus")
    def hold_input(self, layer: View) -> None:
        layer.ge_gain[0] = 0
        for i in range(layer.size):
            self.ge_p[i] = layer.ge[i]

    @kernel("transmit", during="update")
    def modulate(self, layer: View) -> None:
        for stripe in range(layer.pools):
            da = self.gate[stripe] * self.dopamine[stripe]
            current = self.gain * da * (1 if da > 0 else self.dip_gain)
            for i in span(stripe, layer.pool_size):
                share = self.contrast * layer.act_p[i] + 1 - self.contrast
                layer.ge_bias[i] = self.ge_p[i] + go_sign(i) * current * share


class MatrixRule(Mechanism):
    """Learns what dopamine did: wt += lrate * x+ * (y++ - y+), with soft bounds."""

    lrate: float = param(1.5, low=0)
    """The learning rate."""

    @kernel("learn")
    def learn(self, projection: View, sender: View, receiver: View) -> None:
        for s in range(sender.size):
            rate = self.lrate * sender.act_p[s]
            for j in range(fan_out(projection, s) if rate > 0 else 0):
                k, r = synapse(projection, s, j)
                change = rate * (receiver.act[r] - receiver.act_p[r])
                projection.wt[k] = bounded(projection.wt[k], change, True)
