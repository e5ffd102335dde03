"""The phonological loop task (O'Reilly & Frank 2006): hear three phonemes, then repeat them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from neurosim.describe.trials import Trials
from neurosim.tasks.symbols import one_hot

PHONEMES, LENGTH, SET_SIZE = 10, 3, 300
LOOP_INPUTS = {"Input": range(PHONEMES), "Mode": ("encode", "recall"), "Position": "123"}


@dataclass(frozen=True)
class Loop:
    """A set of sequences, each heard over three trials and then recalled over three.

    Only recall has a label, a score and feedback.
    Columns: Input and Output (10 phonemes), Mode (encode, recall), Position (3 units), feedback.
    """

    sequences: NDArray[np.int_]

    def __call__(self, rng: np.random.Generator) -> Trials:
        phonemes = np.tile(rng.permutation(self.sequences), 2).ravel()
        recall, position = np.divmod(np.arange(phonemes.size) % (2 * LENGTH), LENGTH)
        steps = np.char.add(np.where(recall, "recall ", "encode "), (position + 1).astype(str))
        return Trials(
            {
                "Input": one_hot(phonemes, range(PHONEMES)).data * (recall == 0)[:, None],
                "Mode": one_hot(recall, range(2)),
                "Position": one_hot(position, range(LENGTH)),
                "Output": one_hot(
                    [
                        phoneme if due else None
                        for phoneme, due in zip(phonemes, recall, strict=True)
                    ],
                    range(PHONEMES),
                ),
                "feedback": recall,
            },
            info={"step": steps},
            scored=recall,
            ordered=True,
        )


def split_loop(rng: np.random.Generator) -> tuple[Loop, Loop]:
    """Return a training and a test task, with 300 different sequences each out of the 1,000."""
    numbers = rng.permutation(PHONEMES**LENGTH)[: 2 * SET_SIZE]
    sequences = np.column_stack(np.unravel_index(numbers, (PHONEMES,) * LENGTH))
    return Loop(sequences[:SET_SIZE]), Loop(sequences[SET_SIZE:])
