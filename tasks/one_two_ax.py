"""The 1-2-AX task (O'Reilly & Frank 2006): a memory for the last letter inside one for a digit."""

import numpy as np

from neurosim.describe.parameters import Parameters, param
from neurosim.describe.trials import Trials
from neurosim.tasks.symbols import one_hot

SYMBOLS = "12ABCXYZ"
TARGETS = {"1": "AX", "2": "BY"}


class OneTwoAX(Parameters):
    """Answer R to the X of A-X after a 1 and to the Y of B-Y after a 2, and L to all else.

    A sequence is a digit and 1 to `max_pairs` pairs. Half the pairs are the digit's target; the
    rest are any of A, B, C and then any of X, Y, Z. Every trial is scored and has feedback.
    Columns: Input (8 units), Output (L, R), feedback.

    The authors' own project has `max_pairs=3`, `either_target=True` and `reward_pairs=True`.
    """

    sequences: int = param(25, low=1)
    max_pairs: int = param(4, low=1)
    either_target: bool = False
    """Whether that half of the pairs is A-X or B-Y whatever the digit."""
    reward_pairs: bool = False
    """Whether only a pair's second letter has feedback. Every trial still has its answer."""

    def __call__(self, rng: np.random.Generator) -> Trials:
        symbols, answers = "", ""
        for _ in range(self.sequences):
            digit = "12"[rng.integers(2)]
            symbols, answers = symbols + digit, answers + "L"
            for _ in range(rng.integers(self.max_pairs) + 1):
                any_pair = "ABC"[rng.integers(3)] + "XYZ"[rng.integers(3)]
                target = TARGETS["12"[rng.integers(2)] if self.either_target else digit]
                pair = target if rng.random() < 0.5 else any_pair
                symbols += pair
                answers += "LR" if pair == TARGETS[digit] else "LL"
        return Trials(
            {
                "Input": one_hot(symbols, SYMBOLS),
                "Output": one_hot(answers, "LR"),
                "feedback": np.isin(list(symbols), list("XYZ" if self.reward_pairs else SYMBOLS))
                * 1.0,
            },
            info={"symbol": list(symbols)},
            ordered=True,
        )
