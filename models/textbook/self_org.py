"""Chapter 4: Hebbian learning and competition find the parts of which inputs are made."""

from typing import Any

import neurosim as ns
from neurosim import leabra
from neurosim.models.textbook.book import BOOK, HEBBIAN, expecting
from neurosim.tasks.figures import lines


@ns.define_experiment(name="ccn-self-org", runs=8, source=BOOK, published={"unique_lines": 10})
def self_org(
    seed: int, epochs: int = ns.param(30, low=1), l_gain: float = 2.5, noise: float = 0.0
) -> ns.Result:
    """Does a network that only ever sees pairs of lines learn the single lines?

    `unique_lines` is how many of the 10 get a hidden code of their own. The book says that it is
    nearly always more than 5, and often all. `l_gain` sets how soon a busy unit gives way.
    """
    net = ns.Network("self-organising")
    net.add(leabra.Input("Input", (5, 5), noise=leabra.UnitNoise(on="act", spread=noise)))
    net.add(leabra.Hidden("Hidden", (4, 5), averages=leabra.Averages(l_gain=l_gain)))
    net.connect("Input", "Hidden", rule=leabra.XCAL(lrate=0.02, balance=leabra.Balance()))
    sheet = {"Projection": HEBBIAN, "#Input": expecting(0.4), "#Hidden": expecting(0.2)}
    ns.apply_sheet(net, sheet)
    sim = ns.Simulator(net, seed=seed)
    pairs, singles = lines(2).drop("Output"), lines(1).drop("Output")

    def probe(row: dict[str, float]) -> None:
        net.set("Hidden.inhibition.gi", 2.5)  # one line needs half as many winners
        codes = sim.test(singles, collect=["Hidden.act_m"])["Hidden.act_m"]
        net.set("Hidden.inhibition.gi", 1.8)
        row["unique_lines"] = ns.analysis.unique_patterns(codes)

    log = sim.train(pairs, epochs=epochs, after_epoch=probe)

    def showcase() -> dict[str, Any]:
        return {"weights": ns.plot.receptive_fields(sim, "InputToHidden").figure}

    return ns.Result({"unique_lines": log["unique_lines"].iloc[-1]}, log, showcase)
