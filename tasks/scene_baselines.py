"""Classifiers with no memory and with a perfect one, to set beside a model of the scene task."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.svm import SVC

from neurosim.describe.trials import Trials
from neurosim.tasks.scenes import SceneTask


def score_baseline(
    task: SceneTask, memory: Literal["none", "perfect"], rng: np.random.Generator
) -> dict[str, float]:
    """Train a support vector machine on the task's training scenes, and return its measures.

    With no memory it sees a scene's last fixation. With a perfect one it sees them all, aligned
    on the last, and no distractors.
    """
    span = max(map(len, task.labels)) if memory == "perfect" else 1

    def features(trials: Trials) -> NDArray[np.float32]:
        kept = trials.take(trials["role"] != "distractor")
        inputs = np.hstack([kept["Object"], kept["Sector"]])
        scenes = np.split(inputs, np.flatnonzero(kept["role"] == "last")[:-1] + 1)
        return np.array([np.pad(scene, ((span, 0), (0, 0)))[-span:].ravel() for scene in scenes])

    training = task(rng)
    labels = training["Output"][training["role"] == "last"].argmax(axis=1)
    machine = SVC(C=10).fit(features(training), labels)
    return task.evaluate(lambda trials: machine.predict(features(trials)), rng)
