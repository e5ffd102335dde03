"""The connections that fill stripes. They take memory in proportion to their synapses."""

from collections.abc import Iterator, Sequence

import numpy as np

import neurosim as ns
from neurosim.describe.connectivity import Pattern, Synapses


class IntoStripes(Pattern):
    """Reaches the first `stripes` pools: all their units, or with an `offset`, as a copy."""

    stripes: int = ns.param(low=1)
    """How many pools it reaches."""
    offset: int | None = ns.param(None, low=0)
    """Unit i then reaches the unit offset + i of each of them."""

    def count(self, sender: ns.Layer, receiver: ns.Layer) -> int:
        needed = 1 if self.offset is None else self.offset + sender.size
        if self.stripes > receiver.pools or needed > receiver.pool_size:
            raise ns.ValidationError(
                f"To take in {sender.name}, {receiver.name} needs at least {self.stripes} stripes "
                f"of {needed} units, not the shape {receiver.shape}."
            )
        return sender.size * self.stripes * (receiver.pool_size if self.offset is None else 1)

    def connect(self, sender: ns.Layer, receiver: ns.Layer, rng: np.random.Generator) -> Synapses:
        if self.offset is None:
            return Synapses.runs(np.zeros(sender.size), self.stripes * receiver.pool_size)
        firsts = self.offset + receiver.pool_size * np.arange(self.stripes)
        return Synapses.listed(list(np.arange(sender.size)[:, None] + firsts))


class Chained(Pattern):
    """Each stripe of `readers` gets a unit-for-unit copy of the same place in `sources`."""

    sources: tuple[int, ...] = ns.param(low=0)
    """The stripes that are copied."""
    readers: tuple[int, ...] = ns.param(low=0)
    """For each of those, the stripe that gets the copy."""

    def count(self, sender: ns.Layer, receiver: ns.Layer) -> int:
        self._require_equal("pool_size", sender, receiver)
        paired = len(set(self.sources)) == len(self.sources) == len(self.readers) > 0
        if not paired or max(self.sources) >= sender.pools or max(self.readers) >= receiver.pools:
            raise ns.ValidationError(
                f"A chain needs different stripes of {sender.name}, and for each one of "
                f"{receiver.name}, not {self.sources} and {self.readers}."
            )
        return len(self.sources) * sender.pool_size

    def connect(self, sender: ns.Layer, receiver: ns.Layer, rng: np.random.Generator) -> Synapses:
        reader = np.full(sender.pools, -1)
        reader[list(self.sources)] = self.readers
        stripe, unit = np.divmod(np.arange(sender.size), sender.pool_size)
        read = reader[stripe] >= 0
        return Synapses.runs(read * (reader[stripe] * sender.pool_size + unit), read)


class Channels(Pattern):
    """Unit i reaches every unit of pool i."""

    def count(self, sender: ns.Layer, receiver: ns.Layer) -> int:
        if sender.size != receiver.pools:
            raise ns.ValidationError(
                f"{sender.name} needs a unit for each of the {receiver.pools} pools of "
                f"{receiver.name}, not {sender.size}."
            )
        return receiver.size

    def connect(self, sender: ns.Layer, receiver: ns.Layer, rng: np.random.Generator) -> Synapses:
        return Synapses.runs(np.arange(sender.size) * receiver.pool_size, receiver.pool_size)


def copies(layers: Sequence[ns.Layer], stripes: int) -> Iterator[tuple[ns.Layer, IntoStripes]]:
    """Yield each layer with the pattern that copies it into stripes, after those before it."""
    offset = 0
    for layer in layers:
        yield layer, IntoStripes(stripes=stripes, offset=offset)
        offset += layer.size
