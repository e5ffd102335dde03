"""Chooses the recipe of the texture ensemble, without a look at the test part of any image.

    python benchmarks/abl_texture_recipe.py FOLDER [--classes N] [--runs N]

The training part of each image is divided again, and its last third scores the recipes.
"""

from pathlib import Path

import numpy as np
import typer
from abl_accuracy import ROWS, TEXTURES, accuracy

from neurosim.models.abl import ABLClassifier
from neurosim.models.abl.experiments import ENSEMBLE
from neurosim.tasks.textures import textures

RECIPES = [{"preset": "alike"}, {"preset": "auto"}, {"preset": "paper-dense", "axes": "rotated"}]


def main(folder: Path, classes: int = 12, runs: int = 1) -> None:
    split = textures(folder, TEXTURES[:classes], rows=ROWS, validation=True)
    for recipe in RECIPES:
        models = (ABLClassifier(**recipe, n_networks=ENSEMBLE, random_state=s) for s in range(runs))
        print(
            recipe, f"{100 * np.mean([accuracy(each, split) for each in models]):.2f}", flush=True
        )


if __name__ == "__main__":
    typer.run(main)
