"""Prefrontal stripes whose maintenance a Go toggles."""

import neurosim as ns
from neurosim import Mechanism, Variable, View, kernel, param
from neurosim.kernels import span


class ToggledMaintenance(Mechanism):
    snrthal: ns.Layer
    gain: float = param(1.0, low=0)

    full = Variable("pool")

    @property
    def threshold(self) -> float:
        return self.snrthal.gating.threshold

    @kernel("phase_end", during="plus")
    def toggle(self, layer: View, snrthal: View) -> None:
        for stripe in range(layer.pools):
            if snrthal.act[stripe] > self.threshold:
                _maintain(self, layer, stripe, self.full[stripe] == 0)

    @kernel("phase_end", during="update")
    def store(self, layer: View, snrthal: View) -> None:
        for stripe in range(layer.pools):
            if snrthal.act[stripe] > self.threshold and self.full[stripe] == 0:
                _maintain(self, layer, stripe, True)


def _maintain(self: ToggledMaintenance, layer: View, stripe: int, on: bool) -> None:
    self.full[stripe] = on
    for i in span(stripe, layer.pool_size):
        layer.ge_bias[i] = self.gain * layer.act[i] if on else 0
