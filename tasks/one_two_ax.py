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
    """

    sequences: int = param(25, low=1)
    max_pairs: int = param(4, low=1)

    def __call__(self, rng: np.random.Generator) -> Trials:
        symbols, answers = "", ""
        for _ in range(self.sequences):
            digit = "12"[rng.integers(2)]
            symbols, answers = symbols + digit, answers + "L"
            for _ in range(rng.integers(self.max_pairs) + 1):
                any_pair = "ABC"[rng.integers(3)] + "XYZ"[rng.integers(3)]
                pair = TARGETS[digit] if rng.random() < 0.5 else any_pair
                symbols += pair
                answers += "LR" if pair == TARGETS[digit] else "LL"
        return Trials(
            {
                "Input": one_hot(symbols, SYMBOLS),
                "Output": one_hot(answers, "LR"),
                "feedback": np.ones(len(symbols)),
            },
            info={"symbol": list(symbols)},
            ordered=True,
        )
