"""Rules for the weights that a projection starts with."""

from __future__ import annotations

from dataclasses import KW_ONLY
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from neurosim.describe.connectivity import Synapses
from neurosim.describe.parameters import Parameters, param
from neurosim.errors import ValidationError

if TYPE_CHECKING:
    from neurosim.describe.parts import Layer


class FirstWeights(Parameters):
    """A rule for a projection's first weights. A subclass defines `draw`."""

    symmetric: bool = False
    """Whether a synapse copies the one that runs the other way, if that is symmetric too."""
    clipped: bool = False
    """Whether a draw outside 0..1 becomes the nearer of the two, as in Emergent."""

    def draw(
        self, sender: Layer, receiver: Layer, synapses: Synapses, rng: np.random.Generator
    ) -> ArrayLike:
        """Return a weight for each synapse. `synapses.pairs()` gives the units that each joins."""
        raise ValidationError(f"{type(self).__name__} needs the method `draw`.")


class Uniform(FirstWeights, kw_only=False):
    """Uniform in a range. Two opposite projections start equal, unless `symmetric` is off."""

    low: float = 0.25
    """The least weight."""
    high: float = 0.75
    """The greatest weight."""
    _: KW_ONLY
    symmetric: bool = True
    """Whether a synapse copies the one that runs the other way, if that is symmetric too."""

    positional = ("low", "high")

    def validate(self) -> None:
        if self.low > self.high:
            raise ValidationError(f"Uniform needs low <= high, not {self.low} and {self.high}.")

    def draw(self, sender: Layer, receiver: Layer, synapses: Synapses, rng: Any) -> ArrayLike:
        weights = rng.random(synapses.size, dtype=np.float32)
        weights *= self.high - self.low
        weights += self.low
        return weights


class Normal(FirstWeights, kw_only=False):
    """Gaussian, and by default cut off at 0 and 1."""

    mean: float = 0.5
    """The mean before any cutting off."""
    sd: float = param(0.1, low=0)
    """The standard deviation."""
    _: KW_ONLY
    clipped: bool = True
    """Whether a draw outside 0..1 becomes the nearer of the two."""

    positional = ("mean", "sd")

    def draw(self, sender: Layer, receiver: Layer, synapses: Synapses, rng: Any) -> ArrayLike:
        weights = rng.standard_normal(synapses.size, dtype=np.float32)
        weights *= self.sd
        weights += self.mean
        return weights


class Given(FirstWeights, kw_only=False):
    """The weights in a matrix with a row for each receiver. Units count in row-major order."""

    matrix: Any
    """Where the pattern makes no synapse, it must hold 0 or NaN."""

    positional = ("matrix",)

    def _assign(self, name: str, value: Any) -> None:
        super()._assign(name, np.asarray(value, np.float32) if name == "matrix" else value)

    def draw(self, sender: Layer, receiver: Layer, synapses: Synapses, rng: Any) -> ArrayLike:
        label = f"the projection from {sender.name} to {receiver.name}"
        return from_matrix(self.matrix, (receiver.size, sender.size), synapses.pairs(), label)


def from_matrix(matrix: ArrayLike, shape: tuple[int, ...], pairs: Any, label: str) -> Any:
    """Return a matrix's value for each pair of sender and receiver, and refuse to lose any."""
    rest, (senders, receivers) = np.array(matrix, np.float32), pairs
    if rest.shape != shape:
        raise ValidationError(
            f"The weights of {label} need the shape {shape} (receivers, senders), not {rest.shape}."
        )
    values = rest[receivers, senders]
    rest[receivers, senders] = 0
    if len(stray := np.argwhere(np.nan_to_num(rest))):
        raise ValidationError(
            f"The matrix has a weight, but {label} has no synapse from unit {stray[0, 1]} to unit "
            f"{stray[0, 0]}. Put NaN or 0 there."
        )
    return values
