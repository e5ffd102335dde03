"""What the maps were organised for, and whether the data have since outgrown that."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from neurosim.models.abl.encoding import Floats
from neurosim.models.abl.organising import Labels
from neurosim.models.abl.reservoir import Reservoir

GROWTH = 1.25
"""Waiting for growth by a factor keeps the cost of all relearning in proportion to the data."""
SHIFTED_SHARE = 0.05
STRAYS_IN_ALL, STRAYS_IN_A_CLASS, FEWEST_STRAYS = 0.01, 0.25, 3
HEADROOM = 0.3
SURVEYED_PER_CLASS = 2000

Tallies = dict[int, Floats]
"""For each class, a row of counts for each feature's bin, and a column for each feature."""


class Coverage:
    """A feature has six bins: below its map, the four quarters of the data, and above it."""

    def __init__(self, spanned: Floats, examples: Reservoir, circular: Sequence[int]) -> None:
        features, labels = examples.samples(SURVEYED_PER_CLASS)
        low, high = spanned.min(axis=0), spanned.max(axis=0)
        low[circular], high[circular] = -np.inf, np.inf
        quartiles = np.sort(features, axis=0)[np.arange(1, 4) * len(features) // 4]
        self._edges = np.vstack([low, quartiles, np.nextafter(high, np.inf)])
        self._seen = examples.seen
        self._then = {
            label: tally * self._seen[label] / tally[:, 0].sum()
            for label, tally in self._tallies(features, labels).items()
        }
        self._since: Tallies = {}

    def _tallies(self, features: Floats, labels: Labels) -> Tallies:
        tallies = {}
        for label in np.unique(labels).tolist():
            own = features[labels == label]
            below = [np.count_nonzero(own < edge, axis=0) for edge in self._edges]
            tallies[label] = np.diff(below, axis=0, prepend=0, append=len(own))
        return tallies

    def note(self, features: Floats, labels: Labels) -> None:
        for label, tally in self._tallies(features, labels).items():
            self._since[label] = self._since.get(label, 0) + tally

    def outgrown(self, examples: Reservoir) -> bool:
        seen = examples.seen
        if len(seen) >= GROWTH * len(self._seen) or self._overrun(seen).any():
            return True
        now, then = sum(seen.values()), sum(self._seen.values())
        # More of the same is no reason to give up what was learned from samples that are gone.
        return now >= GROWTH * then and (
            examples.complete or self._shift(now, then) > SHIFTED_SHARE
        )

    def _shift(self, now: int, then: int) -> float:
        """Return the share of the data that has changed class or bin, on the worst feature."""
        gains = (
            (self._then.get(label, 0) * (1 - now / then) + tally).clip(0).sum(axis=0)
            for label, tally in self._since.items()
        )
        return float(np.max(sum(gains))) / now

    def headroom(self, features: Floats, seen: dict[int, int]) -> Floats:
        """Return how far to extend each feature's map, so that it stays ahead of a drift."""
        below, above = self._overrun(seen)
        return HEADROOM * np.ptp(features, axis=0) * (1 * above - below)

    def _overrun(self, seen: dict[int, int]) -> NDArray[np.bool_]:
        """Return whether too many samples fell below each feature's map, and above it."""
        strays = np.array([tally[[0, -1]] for tally in self._since.values()])
        counts = np.array([seen[label] for label in self._since])[:, None, None]
        in_all = strays.sum(axis=0) >= max(STRAYS_IN_ALL * sum(seen.values()), FEWEST_STRAYS)
        return in_all | (strays >= (STRAYS_IN_A_CLASS * counts).clip(FEWEST_STRAYS)).any(axis=0)
