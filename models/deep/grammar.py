"""Deep Leabra learns to predict the letters of a grammar, with no teacher but the next letter."""

from typing import Any

import numpy as np

import neurosim as ns
from neurosim import leabra
from neurosim.benchmark import Workload, epochs_command
from neurosim.tasks.grammar import LETTERS, predicts_legally, reber_letters

EPOCH, TEST = 100, 1000
"""In trials."""


def build_network(hidden: int = 8) -> ns.Network:
    net = ns.Network("grammar")
    expected = leabra.ExpectedActivity(fixed=True)
    net.add(leabra.Input("Input", len(LETTERS), labels=tuple(LETTERS), expected=expected))
    leabra.add_deep_area(net, "Hidden", (hidden, hidden), ["Input"]).pulvinar.labels = (*LETTERS,)
    return net


@ns.define_experiment(name="deep-grammar")
def grammar(
    seed: int,
    max_epochs: int = ns.param(100, low=1, high=10_000),
    hidden: int = ns.param(8, low=1, high=100),
) -> ns.Result:
    """Deep Leabra learns to predict Reber's grammar, as in Emergent's deep_fsa example.

    A run ends after two epochs of 100 letters in a row without an illegal prediction. The
    superficial and the context layer have `hidden` rows and columns.
    """
    letters = reber_letters(np.random.default_rng(seed), max_epochs * EPOCH + TEST)
    sim = ns.Simulator(build_network(hidden), seed)

    def accuracy(count: int, learn: bool) -> float:
        trials = letters.take(slice(sim.trial, sim.trial + count))
        results = sim.run(trials.drop("Legal"), learn=learn, collect="HiddenP.act_m")
        return float(predicts_legally(results["HiddenP.act_m"], trials["Legal"]).mean())

    log: list[float] = []
    while not (converged := log[-2:] == [1, 1]) and len(log) < max_epochs:
        log.append(accuracy(EPOCH, learn=True))

    def showcase() -> dict[str, Any]:
        return ns.view.before_and_after(sim, letters.take(slice(12)).drop("Legal"))

    measures = {"converged": converged, "epochs": len(log), "test_accuracy": accuracy(TEST, False)}
    return ns.Result(measures, {"accuracy": log}, showcase)


def workload(epochs: int, seed: int = 0) -> Workload:
    def make() -> tuple[ns.Network, ns.Task]:
        net = build_network()
        net.add(leabra.Input("Legal", len(LETTERS)))  # Go's network shows these too
        letters = reber_letters(np.random.default_rng(seed), epochs * EPOCH)
        drawn = iter([letters.take(slice(n * EPOCH, (n + 1) * EPOCH)) for n in range(epochs)])
        return net, lambda _: next(drawn)

    return Workload("deep", {"epochs": epochs}, make, seed, score="prediction_sse")


benchmark = epochs_command(
    workload,
    "Time Deep Leabra on the grammar of Go Leabra's deep_fsa example.",
    usual=20,
    trials=100,
)
