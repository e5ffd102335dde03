"""Face categories, bottom-up and top-down: chapter 3 of Computational Cognitive Neuroscience
(O'Reilly, Munakata, Frank, Hazy and contributors), with the parameters of its `ch3/faces`.

Departure: the original switches the category layers' type between Compare and Input. Here they
are always Input layers, which run free on a trial that gives them no pattern.
"""

import sys

import numpy as np

import neurosim as ns
from neurosim import leabra

CATEGORIES = {
    "Emotion": ["happy", "sad"],
    "Gender": ["female", "male"],
    "Identity": ["Alberto", "Betty", "Lisa", "Mark", "Wendy", "Zane", *["unused"] * 4],
}
SHEET = {
    "Path": {"Path.Learn.Learn": False},
    "Layer": {"Layer.Inhib.ActAvg.Init": 0.15, "Layer.Inhib.ActAvg.Fixed": True},
    "#Input": {
        "Layer.Inhib.Layer.Gi": 2.0,
        "Layer.Act.Clamp.Hard": False,
        "Layer.Act.Clamp.Gain": 0.2,
    },
    "#Identity": {"Layer.Inhib.Layer.Gi": 3.6},
    "#Gender": {"Layer.Inhib.Layer.Gi": 1.6},
    "#Emotion": {"Layer.Inhib.Layer.Gi": 1.3},
}


def build(weights: str) -> ns.Simulator:
    net = ns.Network("Faces", [ns.Phase("minus", 15), ns.Phase("plus", 5)])
    net.add(leabra.Input("Input", (16, 16)))
    for name, labels in CATEGORIES.items():
        net.add(leabra.Input(name, len(labels), labels=labels))
        net.connect("Input", name, feedback=1.0)
    ns.apply_sheet(net, SHEET)
    sim = ns.Simulator(net)
    ns.io.load_weights(sim, weights, lossy=True)  # like Go Emergent, drop C++ biases
    return sim


def categorize(sim: ns.Simulator, face: np.ndarray) -> dict[str, str]:
    sim.run_trial({"Input": face}, learn=False)
    return {name: labels[sim[f"{name}.act"].argmax()] for name, labels in CATEGORIES.items()}


def imagine(sim: ns.Simulator, **chosen: str) -> np.ndarray:
    clamped = {name: np.array(CATEGORIES[name]) == label for name, label in chosen.items()}
    sim.run_trial(clamped, learn=False)
    return sim["Input.act"]


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("Usage: python faces.py faces.tsv faces.wts (from CompCogNeuro/sims, ch3/faces)")
    faces, sim = ns.io.read_patterns(sys.argv[1]), build(sys.argv[2])
    for name, face in zip(faces["Name"], faces["Input"], strict=True):
        print(f"{name:14} is seen as", *categorize(sim, face).values())
    print("\nTop-down, from happy, female and Lisa:")
    imagined = imagine(sim, Emotion="happy", Gender="female", Identity="Lisa")
    for row in imagined[::-1]:  # Emergent's row 0 is at the bottom
        print("".join("##" if act > 0.5 else "::" if act > 0.1 else "  " for act in row))
