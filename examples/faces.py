"""Face categories, bottom-up and top-down: chapter 3 of Computational Cognitive Neuroscience
(O'Reilly, Munakata, Frank, Hazy and contributors), with the parameters of its `ch3/faces`.

The network is that of the experiment `ccn-faces`.
"""

import sys

import numpy as np

import neurosim as ns
from neurosim.models.textbook.faces import CATEGORIES, build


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
