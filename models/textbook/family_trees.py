"""Chapter 4: a deep network learns who is related to whom (after Hinton, 1986)."""

from typing import Any, Literal

import neurosim as ns
from neurosim import leabra
from neurosim.models.textbook.book import BOOK, PLAIN, RULES
from neurosim.tasks import mappings

PUBLISHED = {"both": {"converged": 1, "epochs": 35}, "hebbian": {"accuracy": 0.25}}


@ns.define_experiment(
    name="ccn-family-trees",
    runs=5,
    source=BOOK,
    sweep={"learning": ["both", "hebbian"]},
    published=lambda s: PUBLISHED.get(s["learning"], {}),
)
def family_trees(
    seed: int,
    learning: Literal["both", "error", "hebbian"] = "both",
    max_epochs: int = ns.param(100, low=1),
) -> ns.Result:
    """Can a network with a unit for each person invent a code for how people are related?

    The book's takes 20 to 50 epochs, of which we show the middle.
    """
    net = ns.Network("family trees")
    net.add(leabra.Input("Agent", (4, 6)))
    net.add(leabra.Input("Relation", (2, 6)))
    for name in ("AgentCode", "RelationCode", "Hidden", "PatientCode"):
        net.add(
            leabra.Hidden(name, (7, 7), inhibition=leabra.FFFB(gi=2 if "Code" in name else 1.6))
        )
    net.add(leabra.Target("Patient", (4, 6), inhibition=leabra.FFFB(gi=2.8)))
    for name in ("Agent", "Relation"):
        net.connect(name, f"{name}Code")
        net.connect(f"{name}Code", "Hidden", feedback=0.3)
    net.connect("Hidden", "PatientCode", feedback=0.3)
    net.connect("PatientCode", "Patient", feedback=0.3)
    lrate, l_gain = (0.01, 2.5) if learning == "hebbian" else (0.04, 1.5)
    rule = RULES.get(learning, PLAIN) | {"rule.lrate": lrate, "rule.balance": leabra.Balance()}
    ns.apply_sheet(net, {"Projection": rule}, {"Layer": {"averages.l_gain": l_gain}})

    sim, questions = ns.Simulator(net, seed=seed), mappings.family_trees()
    log = sim.train(questions, epochs=max_epochs, until_clean=1)

    def showcase() -> dict[str, Any]:
        with sim.record("Hidden.act_m") as codes:
            sim.test(questions)
        return {"clusters": ns.plot.clusters(codes.data).figure}

    measures = {"converged": log.attrs["converged"], "epochs": len(log)}
    accuracy = 1 - log["error"].iloc[-1]
    return ns.Result(measures | {"accuracy": accuracy}, log[["epoch", "error"]], showcase)
