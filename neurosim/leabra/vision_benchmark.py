"""Times the network of the textbook's objrec, which has tiled projections, on random patterns."""

import numpy as np

import neurosim as ns
from neurosim.benchmark import Workload, epochs_command
from neurosim.leabra import FFFB, ExpectedActivity, Hidden, Input, Target

OBJECTS, ACTIVE = 20, 150


def objrec_network() -> ns.Network:
    net = ns.Network("object recognition")
    layers = {
        Input("V1", (10, 10, 5, 4), pool_inhibition=FFFB()): 0.1,
        Hidden("V4", (5, 5, 7, 7), pool_inhibition=FFFB()): 0.05,
        Hidden("IT", (10, 10)): 0.1,
        Target("Output", (4, 5), inhibition=FFFB(gi=2.8)): 0.05,
    }
    for layer, active in layers.items():
        net.add(layer).expected = ExpectedActivity(initial=active)
    net.connect("V1", "V4", pattern=ns.Tiles(topography=ns.Topography()))
    net.connect("V4", "IT", feedback=0.1)
    net.connect("IT", "Output", feedback=0.1)
    return net


def workload(epochs: int, seed: int = 0) -> Workload:
    def make() -> tuple[ns.Network, ns.Task]:
        net = objrec_network()
        ordered = np.tile(np.arange(net["V1"].size) < ACTIVE, (OBJECTS, 1))
        images = np.random.default_rng(seed).permuted(ordered, axis=1)
        return net, ns.Trials({"V1": images, "Output": np.eye(OBJECTS)})

    return Workload("objrec", {"epochs": epochs}, make, seed)


objrec = epochs_command(
    workload,
    "Time the textbook's network for object recognition, on random patterns.",
    usual=5,
    trials=20,
)
