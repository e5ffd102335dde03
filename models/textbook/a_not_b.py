"""Chapter 9: an infant's habit against its memory, in Piaget's hiding game."""

from typing import Any

import numpy as np

import neurosim as ns
from neurosim import leabra
from neurosim.models.textbook.book import BOOK, HEBBIAN, expecting
from neurosim.tasks.hiding_game import hiding_games

SHEET: dict[str, Any] = {
    "Projection": HEBBIAN | {"rule.lrate": 0.02},
    ".Faint": {"rule.lrate": 0.005},
    "Layer": {
        "neuron": {"rate.gain": 20, "vm_tau": 10, "decay": 0},
        "inhibition": {"gi": 1.3, "fb": 0.5},
        "averages": {"l_gain": 0.6, "l_initial": 0.2, "l_min": 0.1, "l_tau": 100},
        **expecting(0.05),
    },
    "#Gaze": {"inhibition.gi": 2},
    "#Reach": {"neuron.rate.gain": 100, "inhibition": {"gi": 1.7, "fb": 1}},
}
PUBLISHED = {(0.4, 3): {"reaches_b": 0}, (0.7, 3): {"reaches_b": 1}}


@ns.define_experiment(
    name="ccn-a-not-b",
    runs=1,
    source=BOOK,
    sweep={"recurrence": [0.4, 0.58, 0.62, 0.7]},
    published=lambda s: PUBLISHED.get((s["recurrence"], s["delay"]), {}),
)
def a_not_b(seed: int, recurrence: float = 0.4, delay: int = ns.param(3, low=0)) -> ns.Result:
    """Why does an infant reach to A for a toy that it saw being hidden at B?

    `recurrence` is the weight that keeps a memory active, and grows with age. In the book, gaze and
    reach part ways at 0.58.
    """
    net = ns.Network("A-not-B", [ns.Phase("minus", 12), ns.Phase("plus", 4)])
    net.add(leabra.Hidden("Hidden", 3))
    own_place = ns.Given(0.3 + 0.4 * np.eye(3))
    net.connect(net.add(leabra.Input("Location", 3)), "Hidden", weights=own_place, scale=1.5)
    for cue in (leabra.Input("Cover", 2), leabra.Input("Toy", 2)):
        net.connect(net.add(cue), "Hidden", weights=0.3, scale=1.5, classes=["Faint"])
    net.connect("Hidden", net.add(leabra.Hidden("Gaze", 3)), weights=own_place, scale=1.5)
    net.connect("Hidden", net.add(leabra.Visible("Reach", 3)), weights=own_place, rule=None)
    for name, weight in [("Hidden", recurrence), ("Gaze", 0.3)]:
        net.connect(name, name, pattern=ns.OneToOne(), weights=weight, rule=None)
    ns.apply_sheet(net, SHEET)

    sim, games = ns.Simulator(net, seed=seed), hiding_games(delay)
    seen = sim.run(games, learn=True, collect=["Hidden.act", "Gaze.act", "Reach.act"])
    at_b = games["block"] == "B"
    acts = {name: seen[f"{name}.act"][at_b, 0] for name in ("Hidden", "Gaze", "Reach")}

    def showcase() -> dict[str, Any]:
        curves = {f"{name} {'AB'[i]}": act[:, i] for name, act in acts.items() for i in (0, 1)}
        steps = [f"{number}\n{step}" for number, step in enumerate(games["step"][at_b], 1)]
        return {"b_trial": ns.plot.lines(curves, steps, ylabel="activity").figure}

    reach, gaze = (acts[name][-1].argmax() for name in ("Reach", "Gaze"))
    return ns.Result({"reaches_b": reach == 1, "looks_b": gaze == 1}, showcase=showcase)
