"""Chapter 4: what one layer of weights can learn, by association and by its errors."""

from typing import Any

import neurosim as ns
from neurosim import leabra
from neurosim.models.textbook.book import BOOK, RULES, Learning, expecting
from neurosim.tasks.mappings import Difficulty, two_classes

SOLVED = {("easy", "hebbian"), ("easy", "error"), ("hard", "error")}


@ns.define_experiment(
    name="ccn-pat-assoc",
    source=BOOK,
    sweep={"task": ["easy", "hard", "impossible"], "learning": ["error", "hebbian"]},
    published=lambda s: {"converged": float((s["task"], s["learning"]) in SOLVED)},
)
def pat_assoc(
    seed: int,
    task: Difficulty = "easy",
    learning: Learning = "error",
    max_epochs: int = ns.param(100, low=1),
) -> ns.Result:
    """Which problems can Hebbian and error-driven learning solve without a hidden layer?

    A run has converged after 5 epochs in a row without an error.
    """
    net = ns.Network("pattern associator")
    net.add(leabra.Input("Input", 4))
    net.add(leabra.Target("Output", 2, inhibition=leabra.FFFB(gi=1.4, fb=0.5)))
    net.connect("Input", "Output")
    layers = expecting(0.5) | {"averages.l_gain": 1.5}
    ns.apply_sheet(net, {"Projection": RULES[learning], "Layer": layers})

    sim = ns.Simulator(net, seed=seed)
    log = sim.train(two_classes(task), epochs=max_epochs, until_clean=5)

    def showcase() -> dict[str, Any]:
        return {"weights": ns.plot.weights(sim, "InputToOutput").figure}

    measures = {"converged": log.attrs["converged"], "epochs": len(log)}
    return ns.Result(measures, log[["epoch", "sse"]], showcase)
