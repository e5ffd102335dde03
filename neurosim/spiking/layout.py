"""Where each unit sits among the neurons, and each trial in time."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim import Layer, UnknownNameError


class Layout:
    """Copies of a network run side by side. Trial n is round n // copies of copy n % copies.

    Neurons count by layer, then by copy, then by unit.
    """

    def __init__(self, layers: Sequence[Layer], trials: int, copies: int) -> None:
        self.trials, self.copies, self.rounds = trials, copies, math.ceil(trials / copies)
        self.sizes = {layer.name: layer.size for layer in layers}
        self.size = copies * sum(self.sizes.values())
        starts = copies * np.cumsum([0, *self.sizes.values()])
        self._starts = dict(zip(self.sizes, map(int, starts), strict=False))

    def span(self, layer: str) -> slice:
        if layer not in self.sizes:
            raise UnknownNameError("The spiking network has no layer", layer, self.sizes)
        return slice(self._starts[layer], self._starts[layer] + self.copies * self.sizes[layer])

    def neurons(self, layer: str) -> NDArray[Any]:
        """Return a layer's neurons, by copy and unit."""
        return np.r_[self.span(layer)].reshape(self.copies, -1)

    def by_time(self, values: NDArray[Any]) -> NDArray[Any]:
        """Turn (trial, sample, unit) into (time, neuron). Spare copies repeat the last trial."""
        trials = np.minimum(np.arange(self.rounds * self.copies), self.trials - 1)
        rounds = values[trials].reshape(self.rounds, self.copies, *values.shape[1:])
        return rounds.swapaxes(1, 2).reshape(-1, self.copies * values.shape[2])

    def by_trial(self, values: NDArray[Any]) -> NDArray[Any]:
        """Undo `by_time`."""
        units = values.shape[1] // self.copies
        rounds = values.reshape(self.rounds, -1, self.copies, units).swapaxes(1, 2)
        return rounds.reshape(self.rounds * self.copies, -1, units)[: self.trials]
