"""Undoes each of our departures from the ABL paper, alone and together, on its vowel benchmark.

    python benchmarks/abl_departures.py FILE [--runs N] [--seed S]

Every row has the same seeds, so its gain is a mean of paired differences.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import typer

import neurosim as ns
from neurosim.models import abl
from neurosim.models.abl.recipes import PRESETS
from neurosim.tasks.vowel import vowels

PAPER = PRESETS["paper"]
UNDONE = {
    "centres at h / L": {"shift": 0.5 / PAPER.nodes},
    "scaling from all the data": {"scale_by_all": True},
    "tails kept": {"cutoff": 1e-30},
    "every category learns": {"least_share": 0},
    "pruned nodes silent": {"silent": True},
}
TOGETHER = {name: value for changes in UNDONE.values() for name, value in changes.items()}
AS_PRINTED = {"criterion": 1e-30}  # the ratio upside down is never below the criterion
ROWS = {
    "ours": {},
    **UNDONE,
    "those five together": TOGETHER,
    "steps of 0.25": {"step": 0.25},
    "steps of 4": {"step": 4},
    "equation 5 as printed": AS_PRINTED,
    "the five, and equation 5": TOGETHER | AS_PRINTED,
}


def accuracy(
    split, seed, shift=0, scale_by_all=False, cutoff=PAPER.cutoff, silent=False, step=1, **learning
):
    train, test = split.train_features, split.test_features
    known = np.vstack([train, test]) if scale_by_all else train
    low, span = known.min(axis=0), np.ptp(known, axis=0)
    maps = abl.FeatureMaps(widths=tuple(PAPER.width * known.std(axis=0) / span), cutoff=cutoff)
    classes = len(split.class_names)
    net = abl.abl_network(classes, maps, learning=abl.Learning(**learning), room=127)
    net["vigilance"].source.step = step
    if silent:  # past the parameter's bound, which is there to keep some category answering
        vars(net["MapsToBasis"].transmission)["background"] = 0.0
    sim = ns.Simulator(net, seed)
    lessons = {"Maps": (train - low) / span - shift, "Output": np.eye(classes)[split.train_labels]}
    sim.train(lessons, PAPER.epochs)
    answers = sim.run({"Maps": (test - low) / span - shift}, learn=False)["choice"]
    return 100 * np.mean(answers == split.test_labels)


def main(data: Path, runs: int = 40, seed: int = 1000) -> None:
    split, seeds = vowels(data), range(seed, seed + runs)
    scores = pd.DataFrame(
        {name: [accuracy(split, each, **ROWS[name]) for each in seeds] for name in ROWS}
    )
    gains = scores.sub(scores["ours"], axis=0)
    columns = {"mean": scores.mean(), "sd": scores.std(), "gain": gains.mean(), "se": gains.sem()}
    print(pd.DataFrame(columns).round(1).to_string())


if __name__ == "__main__":
    typer.run(main)
