"""The scene experiment of Chelian et al. (2011), with pictures in the place of object codes."""

from pathlib import Path
from typing import Any, get_args

import numpy as np

from neurosim import Result, define_experiment, param
from neurosim.models.abl.glossary import TERMS
from neurosim.models.pbwm.glossary import SCENES
from neurosim.models.pbwm.lesions import Lesion
from neurosim.models.pixels.viewer import Viewer
from neurosim.tasks.patches import LARGEST_SIDE, SIDE, patches
from neurosim.tasks.scenes import Distribution, NonTargets, SceneTask


@define_experiment(
    name="scenes-from-pixels",
    runs=20,
    sweep={"distribution": list(get_args(Distribution))},
    ignored=lambda settings: {} if settings["images"] else {"side": "needs images=FOLDER"},
    glossary=TERMS | SCENES | {"naming_accuracy": "the share of unseen pictures that ABL names"},
)
def scenes_from_pixels(
    seed: int,
    distribution: Distribution = "even",
    nontargets: NonTargets = "uniform",
    lesion: Lesion = "none",
    distractors: int = param(0, low=0, high=100),
    max_epochs: int = param(500, low=1),
    naming_epochs: int = param(2, low=0),
    classes: Path | None = None,
    images: Path | None = None,
    side: int = param(SIDE, low=2, high=LARGEST_SIDE),
) -> Result:
    """ABL learns to name handwritten digits, and PBWM learns scenes that are made of them.

    Both are one network. ABL's graded output is all that PBWM is told of an object. The test has
    pictures that neither has seen. A wrong scene counts among the `recognition_errors` if ABL
    misnamed one of its objects, and otherwise among the `memory_errors`.

    `images` is a folder that holds a folder of pictures for each object, which are scaled to `side`
    pixels. ABL first sees each training picture alone, `naming_epochs` times.
    """
    task = SceneTask(
        seed,
        distribution=distribution,
        nontargets=nontargets,
        classes=classes,
        distractors=distractors,
        distractor_kind="shared",  # the dedicated ones would need pictures of their own
    )
    pictures = patches(task.inputs["Object"], images, side=side, seed=seed)
    viewer = Viewer(task, pictures, seed, lesion)
    viewer.learn_names(naming_epochs)
    log = viewer.sim.train(viewer.epoch, max_epochs, until_clean=2)
    log = log.drop(columns=log.filter(like="categories")).assign(epoch=log.index + 1)
    measures = {"converged": log.attrs["converged"], "epochs": len(log)}
    measures |= viewer.evaluate(np.random.default_rng([seed, 1]))

    def show() -> dict[str, Any]:
        from neurosim.models.pixels.plot import showcase

        return showcase(viewer, measures, np.random.default_rng([seed, 2]))

    return Result(measures, log, show)
