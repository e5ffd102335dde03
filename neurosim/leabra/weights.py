"""What a learning rule does with a change of weight: bounds, contrast and balance."""

from typing import Any

import numpy as np

from neurosim import Parameters, ValidationError, View, param
from neurosim.kernels import Power, at_least, clip, peak, raised, where


def room(weight: float, change: float) -> float:
    """Return how far a weight can go in the direction of a change."""
    return where(change > 0, 1 - weight, weight)


def bounded(weight: float, change: float, soft: bool) -> float:
    """Add a change and keep the weight in 0..1. A soft bound shrinks steps towards either end."""
    return clip(weight + (change * room(weight, change) if soft else change), 0, 1)


class Contrast(Parameters):
    """Turns the linear weight that learns into the sharper one that transmits.

    wt = 1 / (1 + (offset * (1 - lwt) / lwt) ** gain)
    """

    gain: float = param(6.0, low=0.1, high=30)
    """1 gives no contrast."""
    offset: float = param(1.0, low=0.1, high=10)
    """Above 1, fewer weights end up strong."""

    @property
    def power(self) -> Power:
        return Power(exponent=self.gain)

    def linear(self, weights: Any) -> Any:
        """The inverse, for an array of weights."""
        if not ((weights >= 0) & (weights <= 1)).all():
            raise ValidationError(
                f"Weights that learn lie in 0..1, not {weights.min():g} to {weights.max():g}. "
                "Where synapses have scales, that holds for each weight over its scale."
            )
        # In float32, NumPy's powers differ from one CPU to another.
        strong, weak = np.power([weights, 1 - weights], 1 / self.gain, dtype=np.float64)
        return strong / (strong + weak / self.offset)


def enhanced(contrast: Contrast, weight: float) -> float:
    strong = raised(weight, contrast.power)
    return strong / (strong + raised(contrast.offset * (1 - weight), contrast.power))


def renew(projection: View, k: int, changed: bool, contrast: Contrast, linear: float) -> None:
    """Work out a weight from its linear one, if that has changed."""
    new = enhanced(contrast, linear)
    if projection.scaled:
        new *= projection.wt_scale[k]
    # A plain `where` would become a masked store, which is slow.
    projection.wt[k] = peak(where(changed, new, 0), where(changed, 0, projection.wt[k]))


class Balance(Parameters):
    """Slows the growth of a receiver's weights when they are high, and their fall when low.

    It looks at the mean of the weights that are at least `floor`.
    """

    interval: int = param(10, low=1)
    """Weight updates between two looks."""
    floor: float = 0.25
    """Weaker weights do not count."""
    low: float = 0.4
    """Below this mean, weights grow faster and fall more slowly."""
    low_gain: float = param(6.0, low=0)
    """How strongly they do."""
    high: float = 0.4
    """Above this mean, weights grow more slowly and fall faster."""
    high_gain: float = param(4.0, low=0)
    """How strongly they do."""


def growth_factor(balance: Balance, mean: float) -> float:
    """Return what multiplies an increase. 2 minus this multiplies a decrease."""
    if mean < balance.low:
        return 2 - 1 / (1 + balance.low_gain * (balance.low - at_least(mean, balance.floor)))
    return 1 / (1 + balance.high_gain * at_least(mean - balance.high, 0))
