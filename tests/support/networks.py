"""Small networks that several test files use."""

import numpy as np

import neurosim as ns
from neurosim import leabra


def associator(hidden=(4, 4), **hidden_slots):
    net = ns.Network("associator")
    net.add(leabra.Input("Input", (3, 3)))
    net.add(leabra.Hidden("Hidden", hidden, **hidden_slots))
    net.add(leabra.Target("Output", (2, 3), inhibition=leabra.FFFB(gi=1.4)))
    net.connect("Input", "Hidden")
    net.connect("Hidden", "Output", feedback=0.2)
    return net


PAIRS = {"Input": np.eye(9)[:6] + np.eye(9)[3:], "Output": np.eye(6), "name": list("abcdef")}
FIRST = {"Input": PAIRS["Input"][0], "Output": PAIRS["Output"][0]}


def everything(sim):
    return {address: sim[address].tobytes() for address in sim.variables}
