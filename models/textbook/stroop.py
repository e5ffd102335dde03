"""Chapter 9: prefrontal cortex helps a weak habit to win against a strong one."""

from typing import Any

import numpy as np

import neurosim as ns
from neurosim import leabra
from neurosim.models.textbook.book import BOOK, PLAIN, expecting

NONE, GREEN, RED = (0, 0), (1, 0), (0, 1)
NAME, READ = GREEN, RED
CONDITIONS = {"control": NONE, "conflict": GREEN, "congruent": RED}


def table(*rows: Any) -> ns.Trials:
    return ns.Trials(
        dict(zip(["Colors", "Words", "PFC", "Output"], np.swapaxes(rows, 0, 1), strict=True))
    )


@ns.define_experiment(
    name="ccn-stroop",
    runs=5,
    source=BOOK,
    published=lambda s: {0.3: {"conflict_ratio": 1.4}, 0.25: {"conflict_ratio": 1.6}}.get(
        s["pfc"], {}
    ),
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
    practice = [(NONE, c, READ, c) for c in (GREEN, RED)] + [
        (c, NONE, NAME, c) for c in (GREEN, RED)
    ]
    sim.train(table(*practice).repeated([6, 6, 2, 2]), epochs=55)  # we read more than we name

    net.schedule = [ns.Phase("minus", 250), ns.Phase("plus", 1)]
    output.response = leabra.ReactionTime(threshold=0.51)
    ns.apply_sheet(net, {"Layer": {"neuron.vm_tau": vm_tau}, "#PFCToHidden": {"relative": pfc}})
    tests = {
        "naming": table(*[(RED, other, NAME, RED) for other in CONDITIONS.values()]),
        "reading": table(*[(other, RED, READ, RED) for other in CONDITIONS.values()]),
    }
    scores = {
        k: sim.test(each.controlled(roles={"Output": "compare"})) for k, each in tests.items()
    }
    times = {task: each["reaction_time"] for task, each in scores.items()}

    def showcase() -> dict[str, Any]:
        return {"times": ns.plot.lines(times, list(CONDITIONS), ylabel="cycles to answer").figure}

    measures = {"conflict_ratio": times["naming"][1] / times["naming"][0]}
    measures["reading_ratio"] = times["reading"][1] / times["reading"][0]
    return ns.Result(measures | {"accuracy": scores["naming"]["correct"].mean()}, None, showcase)
