"""Behaviour recognition: telling what a vehicle did from a run of glimpses of it at a gate."""

import numpy as np

from neurosim.describe.parameters import Parameters, param
from neurosim.describe.trials import Trials
from neurosim.tasks.symbols import one_hot

PLACES = ("left", "gate", "right")
BEHAVIOURS = {
    ("left", "right"): "exits",
    ("right", "left"): "enters",
    ("left", "left"): "stays in",
    ("right", "right"): "turned away",
}


class Behaviour(Parameters):
    """A car is seen on one side of a gate, then at it for a while, then on one side again.

    The last glimpse is scored. Without memory, half the answers are wrong.
    Columns: Place (left, gate, right), Output (the four `BEHAVIOURS`), feedback.
    """

    episodes: int = param(25, low=1)
    max_wait: int = param(3, low=1)
    """The car is glimpsed at the gate from 1 to this many times."""

    def __call__(self, rng: np.random.Generator) -> Trials:
        places: list[str] = []
        labels: list[str | None] = []
        for route in rng.integers(len(BEHAVIOURS), size=self.episodes):
            (start, end), behaviour = list(BEHAVIOURS.items())[route]
            wait = rng.integers(self.max_wait) + 1
            places += [start, *["gate"] * wait, end]
            labels += [*[None] * (wait + 1), behaviour]
        last = np.array([label is not None for label in labels])
        return Trials(
            {
                "Place": one_hot(places, PLACES),
                "Output": one_hot(labels, list(BEHAVIOURS.values())),
                "feedback": last,
            },
            info={"place": places},
            scored=last,
            ordered=True,
        )
