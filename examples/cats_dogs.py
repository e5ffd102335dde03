"""A semantic network that completes patterns: chapter 3 of Computational Cognitive Neuroscience
(O'Reilly, Munakata, Frank, Hazy and contributors), with the parameters of its `ch3/cats_dogs`.

Departure: harmony is not computed.
"""

import sys

import numpy as np

import neurosim as ns
from neurosim import leabra

PETS = "Chloe Socks Sylvester Garfield Fuzzy Daisy Fido Spot Snoopy Penny"
UNITS = {
    "Name": PETS,
    "Identity": PETS,
    "Color": "black white brown orange",
    "FavoriteFood": "bugs grass scraps shoe",
    "Size": "small medium large",
    "Species": "cat dog",
    "FavoriteToy": "string feather bone shoe",
}
SHEET = {
    "Path": {"Path.Learn.Learn": False},
    "Layer": {
        "Layer.Inhib.ActAvg.Init": 0.25,
        "Layer.Inhib.ActAvg.Fixed": True,
        "Layer.Inhib.Layer.FBTau": 3,
        "Layer.Act.Clamp.Hard": False,
        "Layer.Act.Clamp.Gain": 1,
        "Layer.Act.XX1.Gain": 40,
        "Layer.Act.Dt.VmTau": 4,
    },
    ".Id": {"Layer.Inhib.Layer.Gi": 4.0},
}


def build(weights: str) -> ns.Simulator:
    net = ns.Network("CatsAndDogs", [ns.Phase("minus", 50), ns.Phase("plus", 50)])
    for name, units in UNITS.items():
        classes = ["Id"] if units == PETS else []
        net.add(leabra.Input(name, len(units.split()), labels=units.split(), classes=classes))
    net.connect("Name", "Identity", pattern=ns.OneToOne(), feedback=1.0)
    for feature in list(UNITS)[2:]:
        net.connect(feature, "Identity", feedback=1.0)
    ns.apply_sheet(net, SHEET)
    sim = ns.Simulator(net)
    ns.io.load_weights(sim, weights)
    return sim


def active(sim: ns.Simulator) -> dict[str, list[str]]:
    """Name the units of each layer that are at least half as active as its most active one."""
    found = {}
    for name, units in UNITS.items():
        act = sim[f"{name}.act"].ravel()
        found[name] = np.array(units.split())[act >= max(act.max() / 2, 0.1)].tolist()
    return found


def ask(sim: ns.Simulator, **cues: str) -> dict[str, list[str]]:
    patterns = {name: np.array(UNITS[name].split()) == unit for name, unit in cues.items()}
    sim.run_trial(patterns, learn=False)
    return active(sim)


def show(question: str, answer: dict[str, list[str]]) -> None:
    print(f"{question:10}", " | ".join(" ".join(answer[name]) for name in list(UNITS)[1:]))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(
            "Usage: python cats_dogs.py cats_dogs_pats.tsv cats_dogs.wts "
            "(from CompCogNeuro/sims, ch3/cats_dogs)"
        )
    sim = build(sys.argv[2])
    print("Cue       ", " | ".join(list(UNITS)[1:]))
    sim.test(ns.io.read_patterns(sys.argv[1]))
    show("(the file)", active(sim))
    for layer in "Name", "Species":
        for cue in UNITS[layer].split():
            show(cue, ask(sim, **{layer: cue}))
