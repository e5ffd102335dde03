"""The Wisconsin card sorting test, as an environment with Gymnasium's `reset` and `step`."""

from typing import Any

import numpy as np

DIMENSIONS, PILES = ("Colour", "Shape", "Number"), 4
INPUTS: dict[str, Any] = {
    **dict.fromkeys(DIMENSIONS, PILES),
    "Pile": PILES,
    "Verdict": ("right", "wrong"),
}


class CardSorting:
    """Put each card on one of four piles, by a rule that is never told and changes unannounced.

    A card matches a different pile in each dimension. After each sort comes a step that shows the
    card on its pile, with the verdict, and whose action counts for nothing. An observation is the
    pattern of each of `INPUTS`, and the signal "feedback". `sorts` lists how the sorts went.

    Args:
        cards: How many there are in an episode.
        streak: After this many right sorts in a row, the rule changes.
    """

    def __init__(self, cards: int = 128, streak: int = 10) -> None:
        self.cards, self.streak = cards, streak
        self._sorted = False
        self.sorts: list[dict[str, bool]] = []

    def reset(self, seed: int | None = None) -> tuple[dict[str, Any], dict[str, Any]]:
        self._rng = np.random.default_rng(seed)
        self._rule, self._old_rule = int(self._rng.integers(len(DIMENSIONS))), -1
        self._dealt = self._in_a_row = 0
        return self._deal(), {}

    def step(self, pile: int) -> tuple[dict[str, Any], float, bool, bool, dict[str, Any]]:
        if self._sorted:
            return self._deal(), 0.0, False, self._dealt > self.cards, {}
        right = bool(pile == self._card[self._rule])
        self._sorted, self._in_a_row = True, self._in_a_row + 1 if right else 0
        perseverative = self._old_rule >= 0 and bool(pile == self._card[self._old_rule])
        completes = self._in_a_row == self.streak
        self.sorts.append({"right": right, "perseverative": perseverative, "category": completes})
        if completes:
            self._old_rule, self._in_a_row = self._rule, 0
            self._rule = (self._rule + int(self._rng.integers(1, 3))) % len(DIMENSIONS)
        told = {"Pile": np.eye(PILES)[pile], "Verdict": [right, not right], "feedback": 0}
        return self._shown() | told, float(right), False, False, {}

    def _deal(self) -> dict[str, Any]:
        self._card = self._rng.permutation(PILES)[: len(DIMENSIONS)]
        self._sorted, self._dealt = False, self._dealt + 1
        return self._shown()

    def _shown(self) -> dict[str, Any]:
        return dict(zip(DIMENSIONS, np.eye(PILES)[self._card], strict=True))
