"""Accidents of Go's hippocampus and Deep Leabra, which its traces hold and neurosim leaves out."""

import neurosim as ns
from neurosim import leabra

fire = leabra.Burst.fire


class GoBurst(leabra.Burst):
    """Bursts decay with the layer, and the first cycle of a phase still shows the last ones."""

    before: tuple[str, ...]

    @ns.derived
    def neuron(self, site):
        return site.part.neuron

    @ns.kernel("trial_start")
    def decay(self, layer):
        for i in range(layer.size):
            self.burst[i] += self.neuron.decay * (self.neuron.act_init - self.burst[i])

    @ns.kernel("modulate", during=lambda self: self.phases)
    def fire(self, layer):
        fire(self, layer)

    @ns.kernel("phase_end", during=lambda self: self.before)
    def keep(self, layer):
        for i in range(layer.size):
            self.burst_before[i] = self.burst[i]


class GoContext(leabra.Context):
    """From any layer but a superficial or a deep one, context carries nothing."""

    @ns.derived
    def gain(self, site):
        return 0.0


class Undriven(ns.Mechanism):
    """While the drivers act, the units of a pool from `first` on keep their excitation."""

    first: int
    phases: tuple[str, ...]

    kept = ns.Variable("unit")
    overrides = ("ge",)

    @ns.kernel("phase_start", during=lambda self: self.phases)
    def keep(self, layer):
        for i in range(layer.size):
            self.kept[i] = layer.ge[i]

    @ns.kernel("integrate", during=lambda self: self.phases)
    def restore(self, layer):
        for i in range(layer.size):
            if i % layer.pool_size >= self.first:
                layer.ge[i] = self.kept[i]


def send_afresh(sim):
    """At a theta switch all is sent again, and so are changes that were too small to send."""
    for address in sim.variables:
        if address.endswith((".act_sent", ".ge_raw", ".gi_raw", ".delivered")):
            sim[address] = 0


def count_as_hidden(sim, name):
    """After a test, ECout has the Hebbian learning of a hidden layer for one trial."""
    if averages := sim.network[name].averages:
        sim[f"{name}.hebbian_share"] = max(1 - sim[f"{name}.cos_diff_avg"], averages.error_min)
