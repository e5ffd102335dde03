"""Reber's (1967) finite-state grammar, as one endless sequence of letters."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim.describe.parameters import checked
from neurosim.describe.trials import Trials
from neurosim.tasks.symbols import one_hot

LETTERS = "BTSXVPE"
MOVES = (
    {"B": 1},
    {"T": 2, "P": 3},
    {"S": 2, "X": 4},
    {"T": 3, "V": 5},
    {"S": 6, "X": 3},
    {"V": 6, "P": 4},
    {"E": 0},
)
"""For each state, the letters that may come, and the state that each leads to."""


def reber_letters(rng: np.random.Generator, count: int) -> Trials:
    """Return a trial for each letter. Columns: Input, Legal (all that might have come), letter."""
    state, letters, legal = 0, [], []
    for coin in rng.integers(2, size=checked(count, int, "count", low=1)):
        choices = list(MOVES[state])
        letters.append(choices[coin % len(choices)])
        legal.append([letter in choices for letter in LETTERS])
        state = MOVES[state][letters[-1]]
    columns = {"Input": one_hot(letters, LETTERS), "Legal": np.array(legal)}
    return Trials(columns, info={"letter": letters}, ordered=True)


def predicts_legally(activity: Any, legal: Any) -> NDArray[np.bool_]:
    """Return, by row, whether some legal letter is above 0.4, and no other above 0.5."""
    activity, legal = np.reshape(activity, np.shape(legal)), np.asarray(legal, bool)
    return ((activity > 0.4) & legal).any(axis=1) & ~((activity > 0.5) & ~legal).any(axis=1)
