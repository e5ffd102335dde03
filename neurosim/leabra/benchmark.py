"""Go Leabra's benchmark: five square layers that learn random pairs of patterns."""

import itertools
import math
from typing import Annotated

import numpy as np
import typer

import neurosim as ns
from neurosim.benchmark import AsJson, Peer, Repeats, Seed, Workload, show
from neurosim.leabra import FFFB, Hidden, Input, Neuron, Target

USUAL_SIZES = [
    {"units": 25, "patterns": 100, "epochs": 10},
    {"units": 100, "patterns": 100, "epochs": 3},
    {"units": 625, "patterns": 20, "epochs": 5},
    {"units": 1024, "patterns": 10, "epochs": 5},
    {"units": 2025, "patterns": 10, "epochs": 2},
]


def five_layers(units: int) -> ns.Network:
    shape = (math.isqrt(units),) * 2
    net = ns.Network("five layers")
    layers = [
        Input("Input", shape),
        *(Hidden(f"Hidden{number}", shape) for number in (1, 2, 3)),
        Target("Output", shape, inhibition=FFFB(gi=1.4)),
    ]
    for layer in layers:
        net.add(layer).neuron = Neuron(gbar_l=0.2)
    net.connect("Input", "Hidden1")
    for sender, receiver in itertools.pairwise(layers[1:]):
        net.connect(sender, receiver, feedback=0.2)
    return net


def random_pairs(units: int, patterns: int, seed: int) -> ns.Trials:
    """Each pattern has a sixth of its units on."""
    rng, rows = np.random.default_rng(seed), (patterns, 1)
    ordered = np.tile(np.arange(math.isqrt(units) ** 2) < units // 6, rows)
    return ns.Trials({name: rng.permuted(ordered, axis=1) for name in ("Input", "Output")})


def workload(units: int, patterns: int, epochs: int, seed: int = 0) -> Workload:
    options = {"units": units, "patterns": patterns, "epochs": epochs}
    return Workload(
        "leabra", options, lambda: (five_layers(units), random_pairs(units, patterns, seed)), seed
    )


def leabra(
    units: Annotated[int, typer.Option(min=6, help="Per layer, rounded down to a square.")] = 100,
    patterns: Annotated[int, typer.Option(min=1)] = 100,
    epochs: Annotated[int, typer.Option(min=1)] = 3,
    seed: Seed = 0,
    peer: Peer = None,
    repeats: Repeats = 1,
    as_json: AsJson = False,
) -> None:
    """Time the five-layer network of Go Leabra's benchmark."""
    show(workload(units, patterns, epochs, seed).measure(peer, repeats), as_json)


vars(leabra)["usual_sizes"] = USUAL_SIZES
