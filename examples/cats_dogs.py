"""A semantic network that completes patterns: chapter 3 of Computational Cognitive Neuroscience
(O'Reilly, Munakata, Frank, Hazy and contributors), with the parameters of its `ch3/cats_dogs`.

The network is that of the experiment `ccn-cats-dogs`.
"""

import sys

import numpy as np

import neurosim as ns
from neurosim.models.textbook.cats_dogs import UNITS, build, cue


def active(sim: ns.Simulator) -> dict[str, list[str]]:
    """Name the units of each layer that are at least half as active as its most active one."""
    found = {}
    for name, units in UNITS.items():
        act = sim[f"{name}.act"].ravel()
        found[name] = np.array(units.split())[act >= max(act.max() / 2, 0.1)].tolist()
    return found


def ask(sim: ns.Simulator, **cues: str) -> dict[str, list[str]]:
    sim.run_trial(cue(**cues), learn=False)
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
        for unit in UNITS[layer].split():
            show(unit, ask(sim, **{layer: unit}))
