"""A bounded, random sample of the training data, from which the maps can be organised again."""

import numpy as np

from neurosim.models.abl.encoding import Floats
from neurosim.models.abl.organising import Labels

MOST_PER_CLASS = 500


class Reservoir:
    def __init__(self, feature_count: int) -> None:
        self.features: Floats = np.empty((0, feature_count))
        self.labels: Labels = np.empty(0, np.intp)
        self._tickets: Floats = np.empty(0)
        self.seen = 0

    @property
    def complete(self) -> bool:
        return self.seen == len(self.labels)

    def add(self, features: Floats, labels: Labels, rng: np.random.Generator) -> None:
        """Each sample draws a ticket, and a class keeps those with the lowest."""
        held = len(self.labels)
        self.seen += len(labels)
        labels = np.concatenate([self.labels, labels])
        tickets = np.concatenate([self._tickets, rng.random(len(features))])
        order = np.argsort(labels + tickets)
        rank = np.arange(len(order)) - np.searchsorted(labels[order], labels[order])
        kept = np.sort(order[rank < MOST_PER_CLASS])
        old, new = kept[kept < held], kept[kept >= held] - held
        self.features = np.concatenate([self.features[old], features[new]])
        self.labels, self._tickets = labels[kept], tickets[kept]

    def outgrow(self, low: Floats, high: Floats) -> bool:
        """Whether much of some class lies well outside these bounds on some feature."""
        margin = 0.1 * (high - low)
        outside = (self.features < low - margin) | (self.features > high + margin)
        return any(
            outside[self.labels == label].sum(axis=0).max() >= max(5, count / 4)
            for label, count in enumerate(np.bincount(self.labels))
        )
