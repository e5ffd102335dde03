"""Small networks of a user's own, with known answers, for the tests of figures and pages."""

import numpy as np

import neurosim as ns
from neurosim import leabra

AWKWARD = '</script><img src=x onerror=alert(1)> $\\oops{$ {{7}} "é"'


class Decide(ns.Mechanism):
    """On cycle 4, the first input opens the left gate and the last one the right."""

    cue: ns.Layer
    gates: ns.Signal
    gate_now: ns.Signal
    writes = ("gates", "gate_now")

    @ns.kernel("modulate")
    def decide(self, cue, clock):
        self.gate_now[0] = clock.cycle == 4
        for stripe in range(2):
            self.gates[stripe] = cue.act[2 * stripe] if clock.cycle >= 4 else 0


class Listen(ns.Mechanism):
    gates: ns.Signal


class Count(ns.Mechanism):
    act = ns.Variable("unit", 0.5)


def gated_network(name="Input"):
    net = ns.Network(name, [ns.Phase("minus", 15), ns.Phase("plus", 5)])
    net.add(ns.Signal("dopamine"))
    gates, now = net.add(ns.Signal("gates", 2)), net.add(ns.Signal("gate_now"))
    cue = net.add(leabra.Input(name, 3, labels=("A", "B", name)))
    decider = net.add(leabra.Hidden("Decider", 2, labels=("left", "right")))
    decider.attach("decide", Decide(cue=cue, gates=gates, gate_now=now))
    hidden = net.add(leabra.Hidden("Hidden", (1, 2, 2, 3)))
    hidden.attach("listen", Listen(gates=gates))
    answer = net.add(leabra.Target("Output", 2))
    net.connect(cue, hidden)
    net.connect(hidden, answer, pattern=ns.Mask(1 - np.eye(2, 12, 6)), feedback=0.2)
    net.connect(hidden, hidden, transmission=leabra.Inhibitory(), scale=0.01, rule=None)
    return net


def gated_trials(name="Input"):
    patterns = {name: np.eye(3)[[0, 1, 1, 2]], "Output": np.eye(2)[[0, 1, 1, 0]]}
    labels = ["store" if name == "Input" else name, "ignore", "ignore", "recall"]
    return ns.Trials(patterns | {"dopamine": [0, -0.25, 0, 0.75]}, info={"name": labels})


def growing_simulator():
    net = ns.Network("growing", [ns.Phase("only", 1)])
    net.add(ns.Layer("Grown", (1, 30, 1, 0), grows=True, neuron=Count()))
    return ns.Simulator(net)


def growing_recording():
    """Three trials, with none, one and two units in each of 30 pools."""
    sim = growing_simulator()
    sim.grow("Grown", 2)
    data = ns.view.capture(sim, {"name": ["a", "b", "c"]})
    return data.where(data["Grown_x"] < data["time"])
