"""The Matrix: a row of pools for the maintenance gates, and a row for the output gates."""

from typing import Any

import numpy as np

import neurosim as ns
from neurosim import Layer, Mechanism, Signal, Site, ValidationError, Variable, View, kernel, param
from neurosim.kernels import fan_out, row, span, synapse, uniform, where
from neurosim.leabra.weights import bounded
from neurosim.models.pbwm.chelian.gating import require_both_rows
from neurosim.models.pbwm.chelian.neuron import GATING_PHASES
from neurosim.models.pbwm.classic.matrix import go_sign, require_pairs


class GateBias(Mechanism):
    """Leans towards storing until a reward is expected, and towards output when one is.

    It multiplies the input of Go or NoGo units, after kWTA has seen it.
    """

    pfc: Layer
    """The maintenance stripes."""
    expected: Signal
    """1 while a reward is expected."""
    store_at_reward: float = param(0.5, low=0)
    """For maintenance Go units, when a reward is expected."""
    output_empty: float = param(0.5, low=0)
    """For the output Go units of an empty stripe."""
    output_full: float = param(0.9, low=0)
    """For a full stripe's output NoGo units when a reward is expected, and else its Go units."""

    def check(self, site: Site) -> None:
        require_pairs(site.part)
        require_both_rows(site.part, self.pfc.pools)

    @kernel("integrate", during=GATING_PHASES)
    def lean(self, layer: View, pfc: View) -> None:
        for stripe in range(pfc.pools):
            _scale(layer, stripe, self.store_at_reward if self.expected[0] else 1, 1)
            if not pfc.full[stripe]:
                _scale(layer, pfc.pools + stripe, self.output_empty, 1)
            elif self.expected[0]:
                _scale(layer, pfc.pools + stripe, 1, self.output_full)
            else:
                _scale(layer, pfc.pools + stripe, self.output_full, 1)


def _scale(layer: View, pool: int, go: float, no_go: float) -> None:
    for i in span(pool, layer.pool_size):
        layer.ge_factor[i] = where(go_sign(i) > 0, go, no_go)


class OverdueGo(Mechanism):
    """Explores, by faint noise on every trial and a random Go where a gate is overdue.

    A maintenance gate is overdue if its stripe has been empty for longer than a random limit, and
    no reward is expected. An output gate is if its stripe has been full that long, and one is.
    """

    pfc: Layer
    """The maintenance stripes."""
    patch: Layer
    """Each stripe's value, which lowers its maintenance noise by up to half."""
    pvi: Layer
    """The expected reward, which does so for output noise."""
    expected: Signal
    """1 while a reward is expected."""
    random_go: Signal
    """It sends 1 for each gate that it pushes."""
    units: int = param(4, low=1)
    """How many units of a pool get the noise, and how many Go units the push."""
    noise: float = param(0.0001, low=0)
    """The excitation that they get in a maintenance pool."""
    output_noise: float = param(0.0005, low=0)
    """In an output pool."""
    push: float = param(0.02, low=0)
    """The excitation of a random Go."""
    wait: int = param(20, low=0)
    """The limit is from this to twice this many trials, and is drawn anew after each use."""

    patience = Variable("pool", -1)
    """Where between its bounds the limit lies, from 0 to 1. Negative until drawn."""
    chosen = Variable("unit")
    """1 for the units that get the noise, or the push."""
    stream = ns.random_stream()

    writes = ("random_go",)

    def check(self, site: Site) -> None:
        require_pairs(site.part)
        for part in (site.part, self.random_go):
            require_both_rows(part, self.pfc.pools)
        if self.patch.pools != self.pfc.pools or 2 * self.units > site.part.pool_size:
            raise ValidationError(
                f"{site.address} needs {self.units} Go units in each pool, and a pool of "
                f"{self.patch.name} for each stripe."
            )

    @kernel("trial_start")
    def start(self, layer: View) -> None:
        for pool in range(layer.pools):
            _choose(self, layer, pool, 1)
            self.random_go[pool] = 0
            if self.patience[pool] < 0:
                self.patience[pool] = uniform(self.stream)

    @kernel("transmit", during=GATING_PHASES)
    def excite(self, layer: View, patch: View, pvi: View) -> None:
        for pool in range(layer.pools):
            if self.random_go[pool]:
                amount = self.push
            elif pool < patch.pools:
                amount = self.noise * (1 - 0.5 * patch.decoded[pool])
            else:
                amount = self.output_noise * (1 - 0.5 * pvi.decoded[0])
            for i in span(pool, layer.pool_size):
                layer.ge_bias[i] = amount * self.chosen[i]

    @kernel("modulate", during=GATING_PHASES)
    def force(self, layer: View, pfc: View) -> None:
        for pool in range(layer.pools):
            is_output, stripe = pool >= pfc.pools, pool % pfc.pools
            is_due = is_output == (pfc.full[stripe] != 0) and is_output == (self.expected[0] != 0)
            limit = np.float32(self.wait) * (1 + self.patience[pool])
            if is_due and pfc.age[stripe] > limit and not self.random_go[pool]:
                _choose(self, layer, pool, 2)
                self.random_go[pool], self.patience[pool] = 1, -1


def _choose(self: OverdueGo, layer: View, pool: int, step: int) -> None:
    """Draw `units` of a pool, evenly from every `step`th unit."""
    wanted, first = np.float32(self.units), row(pool, layer.pool_size)
    for i in span(pool, layer.pool_size):
        self.chosen[i] = 0
    for nth in range(0, layer.pool_size, step):
        if uniform(self.stream) * np.float32((layer.pool_size - nth) // step) < wanted:
            self.chosen[first + nth] = 1
            wanted -= 1


class GatedReceptors(Mechanism):
    """Credits the units that were active when their gate fired, or else when gating ended.

    credit = +- gain * dopamine * that activity, plus for Go units and minus for NoGo units
    """

    dopamine: Signal
    """One value for each gate."""
    gate: Signal
    """The maintenance Gos."""
    output_gate: Signal
    """The output Gos."""
    gain: float = param(0.1, low=0)
    """Multiplies dopamine."""
    output_gain: float = param(2.0, low=0)
    """How many times faster the output gates learn."""

    act_gate = Variable("unit", activity=True)
    credit = Variable("unit")

    def check(self, site: Site) -> None:
        require_pairs(site.part)
        for gates in (self.gate, self.output_gate):
            for part in (site.part, self.dopamine):
                require_both_rows(part, gates.size)

    def blocked(self) -> "GatedReceptors":
        """Return these receptors as the dopamine lesion leaves them."""
        return self.replace(gain=0)

    @kernel("activate", during="gating")
    def keep(self, layer: View) -> None:
        for pool in range(layer.pools):
            if not go_of(self, pool):
                for i in span(pool, layer.pool_size):
                    self.act_gate[i] = layer.act[i]

    @kernel("learn")
    def assign(self, layer: View) -> None:
        for pool in range(layer.pools):
            gain = self.gain * (1 if pool < len(self.gate) else self.output_gain)
            for i in span(pool, layer.pool_size):
                self.credit[i] = go_sign(i) * gain * self.dopamine[pool] * self.act_gate[i]


def go_of(self: Any, pool: int) -> float:
    """Return the gate that a pool of the Matrix controls."""
    stripes = len(self.gate)
    return self.gate[pool] if pool < stripes else self.output_gate[pool - stripes]


class CreditRule(Mechanism):
    """wt += lrate * pace * x * the receiver's `credit`, with soft bounds."""

    pace: Signal
    """Multiplies the learning rate."""
    lrate: float = param(0.05, low=0)
    """The learning rate."""

    @kernel("learn")
    def learn(self, projection: View, sender: View, receiver: View) -> None:
        for s in range(sender.size):
            step = self.lrate * self.pace[0] * sender.act_m[s]
            for j in range(fan_out(projection, s) if step > 0 else 0):
                k, r = synapse(projection, s, j)
                projection.wt[k] = bounded(projection.wt[k], step * receiver.credit[r], True)
