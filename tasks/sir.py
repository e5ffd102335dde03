"""The store-ignore-recall task with two stores, SIR-2, or with one (O'Reilly & Frank 2006)."""

from string import ascii_uppercase
from typing import ClassVar

import numpy as np

from neurosim.describe.parameters import Parameters, param
from neurosim.describe.trials import Trials
from neurosim.tasks.symbols import one_hot

CONTROLS = ("S1", "S2", "I", "R1", "R2")


class SIR2(Parameters):
    """Repeat the item shown, and store it on S1 or S2. On R1 or R2, give that store's item.

    As in Go Leabra's example, a full store is never overwritten and an empty one never recalled,
    every trial is scored, and only recall is rewarded.
    Columns: Input and Output (a unit per item), Control (5 units), feedback.
    """

    items: int = param(4, low=2, high=len(ascii_uppercase))
    trials: int = param(100, low=1)

    stores: ClassVar[str] = "12"
    controls: ClassVar[tuple[str, ...]] = CONTROLS

    def __call__(self, rng: np.random.Generator) -> Trials:
        items = ascii_uppercase[: self.items]
        stores: dict[str, str] = {}
        steps: list[tuple[str, str | None, str]] = []
        for _ in range(self.trials):
            possible = ["I", *(("R" if store in stores else "S") + store for store in self.stores)]
            control, item = possible[rng.integers(len(possible))], items[rng.integers(self.items)]
            if control[0] == "R":
                steps.append((control, None, stores.pop(control[1])))
                continue
            steps.append((control, item, item))
            if control[0] == "S":
                stores[control[1]] = item
        controls, shown, answers = zip(*steps, strict=True)
        return Trials(
            {
                "Input": one_hot(shown, items).filled(0),
                "Control": one_hot(controls, self.controls),
                "Output": one_hot(answers, items),
                "feedback": np.array([item is None for item in shown]),
            },
            info={
                "step": [f"{control} {item or ''}".strip() for control, item, _ in steps],
                "control": controls,
            },
            ordered=True,
        )


class SIR1(SIR2):
    """The same task with one store, so Control has 3 units."""

    stores, controls = "1", ("S1", "I", "R1")
