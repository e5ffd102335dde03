"""The PVLV critic: dopamine from primary rewards (PV) and from stimuli's learned values (LV)."""

import neurosim as ns
from neurosim import Mechanism, Signal, Variable, View, kernel, leabra, param
from neurosim.kernels import fan_out, synapse


class PVLV(Mechanism):
    answer: ns.Layer
    feedback: Signal
    pvi: ns.Layer
    lve: ns.Layer
    lvi: ns.Layer
    pv_error: Signal
    lve_error: Signal
    lvi_error: Signal
    low: float = 0.2
    high: float = 0.8
    pv_gain: float = param(1.0, low=0)
    lv_gain: float = param(1.0, low=0)
    local: float = param(1.0, low=0, high=1)
    tonic: float = 0.0

    writes = ("pv_error", "lve_error", "lvi_error")

    pve = Variable("one", 0.5)
    open = Variable("one")

    @kernel("trial_start")
    def start(self, signal: View) -> None:
        for stripe in range(len(signal.value)):
            signal.value[stripe] = 0

    @kernel("phase_start", during="plus")
    def reward(self, answer: View, pvi: View, lve: View, lvi: View) -> None:
        pve = answer.correct[0] if self.feedback[0] != 0 and answer.given[0] != 0 else 0.5
        self.pve[0] = pve
        self.open[0] = min(pve, pvi.act_m[0]) < self.low or max(pve, pvi.act_m[0]) > self.high
        self.pv_error[0] = pve - pvi.act_m[0]
        self.lve_error[0] = self.open[0] * (pve - _mean(lve.act_m))
        self.lvi_error[0] = self.open[0] * (pve - _mean(lvi.act_m))

    @kernel("modulate", during="update")
    def release(self, signal: View, lve: View, lvi: View) -> None:
        shared = _mean(lve.act) - _mean(lve.act_p) - _mean(lvi.act) + _mean(lvi.act_p)
        for j in range(lve.size):
            own = lve.act[j] - lve.act_p[j] - lvi.act[j] + lvi.act_p[j]
            learned = shared + self.local * (own - shared)
            signal.value[j] = (
                self.tonic + self.lv_gain * learned + self.pv_gain * self.open[0] * self.pv_error[0]
            )


def _mean(values):
    total = 0.0
    for i in range(len(values)):
        total += values[i]
    return total / len(values)


class ValueRule(Mechanism):
    error: Signal
    lrate: float = param(0.01, low=0)

    @kernel("learn")
    def learn(self, projection: View, sender: View) -> None:
        for s in range(sender.size):
            for j in range(fan_out(projection, s)):
                k, _ = synapse(projection, s, j)
                projection.wt[k] += self.lrate * self.error[0] * sender.act_p[s]
