"""Chapter 9: an infant's habit against its memory, in Piaget's hiding game."""

from typing import Any

import numpy as np

import neurosim as ns
from neurosim import leabra
from neurosim.models.textbook.book import BOOK, HEBBIAN, expecting


def hiding(place: int, delay: int, lid_first: float = 0.15) -> list[tuple[Any, ...]]:
    """Return the steps of one game, each with how striking the places, the lid and the toy are."""
    toy, lid = (np.where(np.arange(2) == place, level, 0.1) for level in (0.95, 0.5))
    steps = [
        ("start", (0.15, 0.15), lid_first, 0),
        *[("toy", toy, 0.1, 0.95)] * 3,
        ("lid", lid, 0.5, 0.5),
    ]
    return [*steps, *[("delay", (0.4, 0.4), 0.4, 0)] * delay, ("choice", (0.6, 0.6), 0.6, 0)]


@ns.define_experiment(
    name="ccn-a-not-b",
    runs=1,
    source=BOOK,
    sweep={"recurrence": [0.4, 0.58, 0.62, 0.7]},
    published=lambda s: (
        {"reaches_b": s["recurrence"] == 0.7}
        if s["delay"] == 3 and s["recurrence"] in (0.4, 0.7)
        else {}
    ),
)
def a_not_b(seed: int, recurrence: float = 0.4, delay: int = ns.param(3, low=0)) -> ns.Result:
    """Why does an infant reach to A for a toy that it saw being hidden at B?

    `recurrence` is the weight that keeps a memory active, and grows with age. In the book, at 0.58
    the infant looks to B but reaches to A.
    """
    net = ns.Network("A-not-B", [ns.Phase("minus", 12), ns.Phase("plus", 4)])
    net.add(leabra.Hidden("Hidden", 3))
    net.add(leabra.Hidden("Gaze", 3))
    net.add(leabra.Visible("Reach", 3))
    own_place = ns.Given(0.3 + 0.4 * np.eye(3))
    for name, size, lrate in [("Location", 3, 0.02), ("Cover", 2, 0.005), ("Toy", 2, 0.005)]:
        first = own_place if name == "Location" else 0.3
        net.connect(
            net.add(leabra.Input(name, size)),
            "Hidden",
            weights=first,
            scale=1.5,
            rule=leabra.XCAL(lrate=lrate),
        )
    net.connect("Hidden", "Gaze", weights=own_place, scale=1.5, rule=leabra.XCAL(lrate=0.02))
    net.connect("Hidden", "Reach", weights=own_place, rule=None)
    for name, weight in [("Hidden", recurrence), ("Gaze", 0.3)]:
        net.connect(name, name, pattern=ns.OneToOne(), weights=weight, rule=None)
    layers = {
        "neuron": {"rate.gain": 20, "vm_tau": 10, "decay": 0},
        "inhibition": {"gi": 1.3, "fb": 0.5},
    }
    layers["averages"] = {"l_gain": 0.6, "l_initial": 0.2, "l_min": 0.1, "l_tau": 100}
    sheet = {
        "Projection": HEBBIAN,
        "Layer": layers | expecting(0.05),
        "#Gaze": {"inhibition.gi": 2},
    }
    ns.apply_sheet(
        net, sheet, {"#Reach": {"neuron.rate.gain": 100, "inhibition": leabra.FFFB(gi=1.7)}}
    )

    sim = ns.Simulator(net, seed=seed)
    for block in (hiding(0, 1) * 4, hiding(0, delay, 0) * 2, hiding(1, delay)):  # practice, A, B
        steps, places, lids, toys = (np.array(column) for column in zip(*block, strict=True))
        shown = {"Location": np.pad(places, [(0, 0), (0, 1)]), "Reach": np.zeros((len(block), 3))}
        shown |= {"Cover": np.outer(lids, (1, 0)), "Toy": np.outer(toys, (1, 0))}
        roles = {"Reach": np.where(steps == "choice", "compare", "input")}  # else out of reach
        sim.reset_activity()
        trials = ns.Trials(shown).controlled(roles=roles, learn=steps != "delay")
        seen = sim.run(trials, learn=True, collect=["Hidden.act", "Gaze.act", "Reach.act"])
    acts = {name: seen[f"{name}.act"][:, 0] for name in ("Hidden", "Gaze", "Reach")}

    def showcase() -> dict[str, Any]:
        curves = {f"{name} {'AB'[i]}": act[:, i] for name, act in acts.items() for i in (0, 1)}
        names = [f"{number + 1}\n{step}" for number, step in enumerate(steps)]
        return {"b_trial": ns.plot.lines(curves, names, ylabel="activity").figure}

    chose_b = {
        "reaches_b": acts["Reach"][-1].argmax() == 1,
        "looks_b": acts["Gaze"][-1].argmax() == 1,
    }
    return ns.Result(chose_b, showcase=showcase)
