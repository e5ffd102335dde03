"""What it takes for a network to have solved a task."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

import neurosim as ns
from neurosim.describe.parameters import checked
from neurosim.describe.trials import Task, draw_epoch

if TYPE_CHECKING:
    import pandas

STREAK, TEST_TRIALS, PASS_MARK, BUDGET = 200, 3000, 0.97, 60_000


class Attempt(NamedTuple):
    solved: bool
    trials: int
    """The trials of training, up to the end of the epoch in which the streak was reached."""
    test_accuracy: float
    log: pandas.DataFrame
    """As `Simulator.train` returns it."""


def solve(sim: ns.Simulator, task: Task, budget: int = BUDGET) -> Attempt:
    """Train until 200 labelled trials in a row are right, and then test once, with learning off.

    The task is solved if that streak comes within `budget` trials, and at least 97% of the labelled
    trials are right among the 3,000 of the test.
    """
    checked(budget, int, "budget", low=1)
    start = sim.trial
    log = sim.train(
        task, budget, until_streak=STREAK, after_epoch=lambda _: sim.trial - start >= budget
    )
    trials = sim.trial - start
    score = accuracy(sim, task)
    return Attempt(
        log.attrs["converged"] and trials <= budget and score >= PASS_MARK, trials, score, log
    )


def accuracy(sim: ns.Simulator, task: Task) -> float:
    """Return the share of right answers in at least 3,000 trials, with learning off."""
    rng = np.random.default_rng([sim.seed, sim.trial])
    end, answers = sim.trial + TEST_TRIALS, []
    while sim.trial < end:
        epoch = draw_epoch(task, rng)
        answers.append(sim.run(epoch, learn=False)["correct"][epoch.scored])
    right = np.concatenate(answers)
    if np.isnan(right).all():
        raise ns.ValidationError("No scored trial has a label in the column 'Output' to judge by.")
    return float(np.nanmean(right))
