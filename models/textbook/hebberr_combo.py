"""Chapter 4: Hebbian and error-driven learning in one network."""

from typing import Any, Literal

import numpy as np

import neurosim as ns
from neurosim import leabra
from neurosim.models.textbook.book import BOOK, ERROR_DRIVEN, HEBBIAN, RULES, expecting
from neurosim.tasks.figures import lines

HELD_OUT = 7


@ns.define_experiment(
    name="ccn-hebberr-combo", source=BOOK, sweep={"learning": ["both", "error", "hebbian"]}
)
def hebberr_combo(
    seed: int,
    learning: Literal["both", "error", "hebbian"] = "both",
    epochs: int = ns.param(80, low=1),
    noise: float = 0.0,
) -> ns.Result:
    """Which kind of learning names the lines in pairs that it has never seen?

    The book gives no number. Error-driven learning masters the training pairs, and Hebbian
    learning does not. `both` has Hebbian input weights, which are meant to help with new pairs.
    """
    net = ns.Network("lines")
    net.add(leabra.Input("Input", (5, 5), noise=leabra.UnitNoise(on="act", spread=noise)))
    hidden = net.add(leabra.Hidden("Hidden", (6, 5), inhibition=leabra.FFFB(gi=1.5)))
    net.add(leabra.Target("Output", (2, 5)))
    net.connect("Input", "Hidden")
    net.connect("Hidden", "Output", feedback=0.3)
    layers = expecting(0.2) | {"averages.l_gain": 3}
    ns.apply_sheet(net, {"Projection": RULES.get(learning, ERROR_DRIVEN), "Layer": layers})
    hidden.averages = leabra.Averages(l_gain=3.5)
    if learning == "both":
        slow = {"rule.lrate": 0.02, "rule.balance": leabra.Balance()}
        ns.apply_sheet(net, {"#InputToHidden": HEBBIAN | slow})

    sim, pairs = ns.Simulator(net, seed=seed), lines(2)
    is_new = np.random.default_rng(seed).permutation(pairs.count) < HELD_OUT

    def probe(row: dict[str, float]) -> None:
        row["test_error"] = sim.test(pairs.take(is_new))["error"].mean()

    log = sim.train(pairs.take(~is_new), epochs=epochs, after_epoch=probe)

    def showcase() -> dict[str, Any]:
        return {"weights": ns.plot.receptive_fields(sim, "InputToHidden").figure}

    right = 1 - log.iloc[-1]
    measures = {"train_accuracy": right["error"], "test_accuracy": right["test_error"]}
    return ns.Result(measures, log[["epoch", "error", "test_error"]], showcase)
