"""Chapter 4: a hidden layer recodes a problem that one layer of weights cannot learn."""

from typing import Any

import neurosim as ns
from neurosim import leabra
from neurosim.models.textbook.book import BOOK, RULES, Learning, expecting
from neurosim.tasks.mappings import Difficulty, two_classes


@ns.define_experiment(
    name="ccn-err-driven-hidden",
    source=BOOK,
    sweep={"learning": ["error", "hebbian"]},
    published=lambda s: {"converged": 1} if s["learning"] == "error" else {},
)
def err_driven_hidden(
    seed: int,
    task: Difficulty = "impossible",
    learning: Learning = "error",
    max_epochs: int = ns.param(500, low=1),
) -> ns.Result:
    """Does a hidden layer make the impossible problem possible?

    In the book, error-driven learning reaches 5 clean epochs in all but an occasional run.
    """
    net = ns.Network("hidden layer")
    net.add(leabra.Input("Input", 4))
    net.add(leabra.Hidden("Hidden", 4))
    net.add(leabra.Target("Output", 2))
    net.connect("Input", "Hidden")
    net.connect("Hidden", "Output", feedback=0.3)
    layers = expecting(0.5) | {"averages.l_gain": 1.5, "inhibition.gi": 1.3}
    ns.apply_sheet(net, {"Projection": RULES[learning], "Layer": layers})

    sim, problem = ns.Simulator(net, seed=seed), two_classes(task)
    log = sim.train(problem, epochs=max_epochs, until_clean=5)

    def showcase() -> dict[str, Any]:
        codes = sim.run(problem, learn=False, collect=["Hidden.act_m"])["Hidden.act_m"][:, 0]
        units = {f"hidden unit {unit}": acts for unit, acts in enumerate(codes.T)}
        inputs = ["".join(f"{value:.0f}" for value in row) for row in problem["Input"]]
        return {
            "hidden_code": ns.plot.bars(units, inputs, xlabel="input", ylabel="activity").figure
        }

    measures = {"converged": log.attrs["converged"], "epochs": len(log)}
    return ns.Result(measures, log[["epoch", "sse"]], showcase)
