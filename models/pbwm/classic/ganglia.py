"""The basal ganglia of 2006: one Matrix of Go and NoGo units, SNrThal, and random Go."""

import neurosim as ns
from neurosim import Mechanism, Signal, Variable, View, kernel, param
from neurosim.kernels import at_least, fan_out, span, synapse, uniform
from neurosim.leabra.weights import bounded


class DopamineCurrent(Mechanism):
    dopamine: Signal
    gate: Signal
    forced: Signal
    gain: float = param(0.03, low=0)
    contrast: float = param(0.5, low=0, high=1)
    dip_gain: float = param(1.0, low=0)
    forced_dopamine: float = param(1.0, low=0)

    ge_plus = Variable("unit")

    @kernel("phase_start", during="update")
    def freeze(self, layer: View) -> None:
        layer.ge_gain[0] = 0
        for i in range(layer.size):
            self.ge_plus[i] = layer.ge[i]

    @kernel("transmit", during="update")
    def modulate(self, layer: View) -> None:
        for stripe in range(layer.pools):
            da = (
                self.gate[stripe] * self.dopamine[stripe]
                + self.forced[stripe] * self.forced_dopamine
            )
            current = self.gain * da * (1 if da > 0 else self.dip_gain)
            for i in span(stripe, layer.pool_size):
                share = self.contrast * layer.act_p[i] + 1 - self.contrast
                layer.ge_bias[i] = self.ge_plus[i] + (-current if i & 1 else current) * share

    @kernel("trial_start")
    def thaw(self, layer: View) -> None:
        layer.ge_gain[0] = 1
        for i in range(layer.size):
            layer.ge_bias[i] = 0


class MatrixRule(Mechanism):
    lrate: float = param(0.01, low=0)

    @kernel("learn")
    def learn(self, projection: View, sender: View, receiver: View) -> None:
        for s in range(sender.size):
            rate = self.lrate * sender.act_p[s]
            for j in range(fan_out(projection, s) if sender.act_p[s] > 0.01 else 0):
                k, r = synapse(projection, s, j)
                change = rate * (receiver.act[r] - receiver.act_p[r])
                projection.wt[k] = bounded(projection.wt[k], change, True)


class SNrThal(Mechanism):
    matrix: ns.Layer
    gate: Signal
    forced: Signal
    threshold: float = param(0.1, above=0)
    offset: float = 0.0

    writes = ("gate",)

    @kernel("transmit")
    def weigh(self, layer: View, matrix: View) -> None:
        for stripe in range(layer.size):
            balance = total = 0.0
            for i in span(stripe, matrix.pool_size):
                balance += -matrix.act[i] if i & 1 else matrix.act[i]
                total += matrix.act[i]
            layer.ge_bias[stripe] = (
                1
                if self.forced[stripe]
                else at_least(self.offset + balance / at_least(total, 1e-6), 0)
            )

    @kernel("phase_end", during="plus")
    def decide(self, layer: View) -> None:
        for stripe in range(layer.size):
            self.gate[stripe] = layer.act[stripe] if layer.act[stripe] > self.threshold else 0


class RandomGo(Mechanism):
    dopamine: Signal
    gate: Signal
    pv_error: Signal
    chance: float = param(0.1, low=0, high=1)
    baseline: float = param(0.0001, low=0, high=1)
    after_error: float = param(0.0, low=0, high=1)
    idle_trials: int = param(10, low=0)
    idle_below: float = 0.0
    lagging_below: float = 0.1
    lag: float = 0.05
    rate: float = param(0.005, low=0, high=1)

    mean = Variable(lambda self, site: (site.part.size,), learned=True)
    idle = Variable(lambda self, site: (site.part.size,))
    stream = ns.random_stream()

    @kernel("phase_start", during="minus")
    def force(self, signal: View, clock: View) -> None:
        stripes, total = len(self.mean), 0.0
        for j in range(stripes):
            total += self.mean[j]
        for j in range(stripes):
            mean = self.mean[j]
            others = (total - mean) / max(stripes - 1, 1)
            stuck = mean < self.idle_below and self.idle[j] >= self.idle_trials
            lagging = mean < self.lagging_below and mean < others - self.lag
            chance = self.chance if stuck or lagging else self.baseline
            if self.pv_error[0] < -0.3:
                chance += self.after_error
            signal.value[j] = clock.learning and uniform(self.stream) < chance

    @kernel("learn")
    def remember(self) -> None:
        for j in range(len(self.mean)):
            self.idle[j] = 0 if self.gate[j] else self.idle[j] + 1
            if self.gate[j]:
                self.mean[j] += self.rate * (self.dopamine[j] - self.mean[j])
