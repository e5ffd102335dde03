"""A bounded, random sample of each class, from which the networks rehearse and relearn."""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim.models.abl.encoding import Floats
from neurosim.models.abl.organising import Labels

Samples = tuple[Floats, Labels]


def _room(feature_count: int) -> int:
    """A class keeps 10,000 samples, but from 0.5 to 16 MiB of them, and never fewer than 500."""
    return max(min(10_000, 2**21 // feature_count), 2**16 // feature_count, 500)


@dataclass
class _Kept:
    """Each sample of a class draws a ticket, and those with tickets up to `bar` are kept."""

    features: Floats
    tickets: Floats
    seen: int = 0
    bar: float = 1.0

    def add(self, features: Floats, tickets: Floats) -> None:
        self.seen += len(tickets)
        admitted = tickets <= self.bar
        if not admitted.any():
            return
        self.features = np.concatenate([self.features, features[admitted]])
        self.tickets = np.concatenate([self.tickets, tickets[admitted]])
        room = _room(features.shape[1])
        if len(self.tickets) > room:
            rows = self.lowest(room)
            self.features, self.tickets = self.features[rows], self.tickets[rows]
            self.bar = self.tickets.max()

    def lowest(self, count: int) -> NDArray[np.intp]:
        if count >= len(self.tickets):
            return np.arange(len(self.tickets))
        return np.sort(np.argpartition(self.tickets, count - 1)[:count])


class Reservoir:
    def __init__(self) -> None:
        self._classes: dict[int, _Kept] = {}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._classes = state.get("_classes", {})
        if "labels" in state:  # release 0.1 kept 500 of each class, and only counted the total
            for label in np.unique(state["labels"]):
                rows = state["labels"] == label
                tickets = state["_tickets"][rows]
                overflowed = len(tickets) == 500 and state["seen"] > len(rows)
                bar = tickets.max() if overflowed else 1.0
                seen = round(len(tickets) / bar)
                self._classes[int(label)] = _Kept(state["features"][rows], tickets, seen, bar)

    @property
    def seen(self) -> dict[int, int]:
        """How many samples each class has had."""
        return {label: kept.seen for label, kept in self._classes.items()}

    @property
    def complete(self) -> bool:
        return all(kept.seen == len(kept.tickets) for kept in self._classes.values())

    def add(self, features: Floats, labels: Labels, rng: np.random.Generator) -> None:
        tickets = rng.random(len(labels))
        for label in np.unique(labels).tolist():
            kept = self._classes.setdefault(label, _Kept(features[:0].copy(), np.empty(0)))
            rows = labels == label
            kept.add(features[rows], tickets[rows])

    def samples(self, most_per_class: int = sys.maxsize) -> Samples:
        return self._take([kept.lowest(most_per_class) for kept in self._classes.values()])

    def draw(self, count: int, rng: np.random.Generator, least_per_class: int = 0) -> Samples:
        """Return about `count` samples, with the classes in the proportions that were seen.

        A class repeats its samples only when it has used them all.
        """
        seen = np.array(list(self.seen.values()))
        quotas = np.floor(count * seen / seen.sum() + rng.random(len(seen))).astype(int)
        quotas = np.maximum(quotas, np.minimum(seen, least_per_class))
        held = [len(kept.tickets) for kept in self._classes.values()]
        return self._take(
            [
                np.resize(rng.choice(size, min(size, quota), replace=False), quota)
                for size, quota in zip(held, quotas, strict=True)
            ]
        )

    def _take(self, rows: list[NDArray[Any]]) -> Samples:
        parts = [kept.features[own] for kept, own in zip(self._classes.values(), rows, strict=True)]
        return np.concatenate(parts), np.repeat(list(self._classes), list(map(len, parts)))
