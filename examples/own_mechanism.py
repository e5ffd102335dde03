"""A learning rule and a neuromodulator of your own. They compile like the built-in ones.

To step through a kernel in a debugger:  NUMBA_DISABLE_JIT=1 python -m pdb own_mechanism.py
"""

import time

import numpy as np

import neurosim as ns
from neurosim import leabra
from neurosim.kernels import clip, fan_out, synapse


class Surprise(ns.Mechanism):
    """Releases noradrenaline as far as the outcome differs from what a layer expected."""

    noradrenaline: ns.Signal
    writes = ("noradrenaline",)

    @ns.kernel("trial_end")
    def release(self, layer):
        largest = 0.0
        for i in range(layer.size):
            largest = max(largest, abs(layer.act_p[i] - layer.act_m[i]))
        self.noradrenaline[0] = largest


class SurprisedHebb(ns.Mechanism):
    """wt += lrate * noradrenaline * (coactivity in the plus phase - that in the minus phase)"""

    noradrenaline: ns.Signal
    lrate: float = ns.param(0.1, low=0)

    @ns.kernel("learn")
    def learn(self, projection, sender, receiver):
        rate = self.lrate * self.noradrenaline[0]
        for s in range(sender.size):
            for j in range(fan_out(projection, s)):
                k, r = synapse(projection, s, j)
                contrast = sender.act_p[s] * receiver.act_p[r] - sender.act_m[s] * receiver.act_m[r]
                projection.wt[k] = clip(projection.wt[k] + rate * contrast, 0, 1)


def network(own_rule, units=100):
    net = ns.Network("surprise")
    noradrenaline = net.add(ns.Signal("noradrenaline"))
    cue = net.add(leabra.Input("Input", units))
    answer = net.add(leabra.Target("Output", units, inhibition=leabra.FFFB(gi=1.4)))
    answer.attach("surprise", Surprise(noradrenaline=noradrenaline))
    rule = SurprisedHebb(noradrenaline=noradrenaline) if own_rule else leabra.CHL(lrate=0.1)
    net.connect(cue, answer, rule=rule)
    return net


def train(own_rule, units=100, epochs=20):
    """Return the log, and the CPU milliseconds of a trial."""
    rng = np.random.default_rng(0)
    pairs = {name: rng.random((20, units)) < 0.15 for name in ("Input", "Output")}
    sim = ns.Simulator(network(own_rule, units), seed=1)
    sim.train(pairs, epochs=0)  # compiles, or loads from the cache
    started = time.process_time()
    log = sim.train(pairs, epochs)
    return log, 1000 * (time.process_time() - started) / sim.trial


if __name__ == "__main__":
    for name, own_rule in [("Your rule", True), ("Built-in CHL", False)]:
        log, milliseconds = train(own_rule)
        first, last = log["sse"].iloc[[0, -1]]
        print(f"{name}: SSE {first:.2f} -> {last:.2f}, {milliseconds:.3f} ms a trial")
