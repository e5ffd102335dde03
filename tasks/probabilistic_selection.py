"""The probabilistic selection task of Frank, Seeberger & O'Reilly (2004)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from neurosim.describe.trials import Trials
from neurosim.tasks.symbols import one_hot

CHANCES = {"A": 0.8, "B": 0.2, "C": 0.7, "D": 0.3, "E": 0.6, "F": 0.4}
"""How often each symbol pays, when its pair is shown."""
SYMBOLS = tuple(CHANCES)
TRAINING_PAIRS, REPEATS = ("AB", "CD", "EF"), 20


def training(rng: np.random.Generator) -> Trials:
    """Return a block of 60 choices. On each, one symbol of the pair pays.

    Columns: Prompt (one unit, always on), offered (the pair), payoff.
    """
    pairs = rng.permutation(TRAINING_PAIRS * REPEATS)
    paying = [first if rng.random() < CHANCES[first] else second for first, second in pairs]
    return _trials(list(pairs), payoff=one_hot(paying, SYMBOLS))


def transfer(rng: np.random.Generator) -> Trials:
    """Return new pairs, of A or B with each of C to F, with no feedback."""
    pairs = rng.permutation([first + second for first in "AB" for second in "CDEF"] * REPEATS)
    return _trials(list(pairs), feedback=np.zeros(len(pairs)))


def score(trials: Trials, choices: ArrayLike) -> dict[str, float]:
    """Return how often A was chosen and B avoided, from the unit chosen on each transfer trial."""
    chosen = np.array(SYMBOLS)[np.asarray(choices)]
    with_a = np.char.startswith(trials["pair"], "A")
    return {
        "choose_a": float(np.mean(chosen[with_a] == "A")),
        "avoid_b": float(np.mean(chosen[~with_a] != "B")),
    }


def _trials(pairs: Sequence[str], **columns: ArrayLike) -> Trials:
    shown = np.array([[symbol in pair for symbol in SYMBOLS] for pair in pairs])
    return Trials(
        {"Prompt": np.ones(len(pairs)), "offered": shown, **columns}, info={"pair": pairs}
    )
