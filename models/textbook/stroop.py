"""Chapter 9: prefrontal cortex helps a weak habit to win against a strong one."""

from typing import Any

import numpy as np

import neurosim as ns
from neurosim import leabra
from neurosim.models.textbook.book import BOOK, PLAIN, expecting

NONE, GREEN, RED = (0, 0), (1, 0), (0, 1)
NAME, READ = GREEN, RED
CONDITIONS = {"control": NONE, "conflict": GREEN, "congruent": RED}
PRACTICE = [(NONE, GREEN, READ, GREEN), (NONE, RED, READ, RED)]
PRACTICE += [(GREEN, NONE, NAME, GREEN), (RED, NONE, NAME, RED)]
PUBLISHED = {(0.3, 30): {"conflict_ratio": 1.4}, (0.25, 30): {"conflict_ratio": 1.6}}


def table(rows: Any) -> ns.Trials:
    colors, words, task, answers = np.swapaxes(rows, 0, 1)
    return ns.Trials({"Colors": colors, "Words": words, "PFC": task, "Output": answers})


@ns.define_experiment(
    name="ccn-stroop", source=BOOK, published=lambda s: PUBLISHED.get((s["pfc"], s["vm_tau"]), {})
)
def stroop(seed: int, pfc: float = 0.3, vm_tau: float = 30.0) -> ns.Result:
    """Why does a word slow the naming of its ink, when the ink does not slow reading?

    `conflict_ratio` is the time to name a colour against a word, over the time with no word.
    `pfc` is the PFC's share of input in the test, and 0.25 stands for frontal damage.
    """
    net = ns.Network("Stroop")
    for name in ("Colors", "Words", "PFC"):
        net.add(leabra.Input(name, 2))
    net.add(leabra.Hidden("Hidden", (1, 2, 1, 2), inhibition=leabra.FFFB(gi=3, fb=0.5)))
    output = net.add(leabra.Visible("Output", 2, inhibition=leabra.FFFB(gi=2.1, fb=0.5)))
    net.connect("Colors", "Hidden", pattern=ns.Mask(np.eye(4, 2) > 0))
    net.connect("Words", "Hidden", pattern=ns.Mask(np.eye(4, 2, -2) > 0))
    net.connect("PFC", "Hidden", pattern=ns.Mask(np.eye(2).repeat(2, axis=0) > 0), relative=0.3)
    net.connect("Hidden", "Output", feedback=0.2)
    slow = {"l_gain": 1, "l_initial": 0.2, "l_min": 0.05, "hebbian_min": 0.05, "hebbian_max": 0.05}
    sheet: dict[str, Any] = {
        "Projection": PLAIN | {"weights": 0.25},
        "Layer": expecting(0.5) | {"neuron.rate.gain": 40, "averages": slow},
        "#PFCToHidden": {"rule.lrate": 0.01, "rule.hebbian": 0.1},
        "#OutputToHidden": {"rule.hebbian": 0.1},
        "#HiddenToOutput": {"rule.lrate": 0.08, "rule.hebbian": 0.1},
    }
    ns.apply_sheet(net, sheet)
    sim = ns.Simulator(net, seed=seed)
    sim.train(table(PRACTICE).repeated([6, 6, 2, 2]), epochs=55)  # we read more than we name

    net.schedule = [ns.Phase("minus", 250), ns.Phase("plus", 1)]
    output.response = leabra.ReactionTime(threshold=0.51)
    ns.apply_sheet(net, {"Layer": {"neuron.vm_tau": vm_tau}, "#PFCToHidden": {"relative": pfc}})
    naming = [(RED, other, NAME, RED) for other in CONDITIONS.values()]
    reading = [(other, RED, READ, RED) for other in CONDITIONS.values()]
    scores = sim.test(table(naming + reading).controlled(roles={"Output": "compare"}))
    cycles = scores["reaction_time"].to_numpy()
    times = {"naming": cycles[:3], "reading": cycles[3:]}

    def showcase() -> dict[str, Any]:
        return {"times": ns.plot.lines(times, list(CONDITIONS), ylabel="cycles to answer").figure}

    measures = {"conflict_ratio": times["naming"][1] / times["naming"][0]}
    measures["reading_ratio"] = times["reading"][1] / times["reading"][0]
    return ns.Result(measures | {"accuracy": scores["correct"].mean()}, None, showcase)
