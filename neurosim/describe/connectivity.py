"""Connectivity patterns: which sending units reach which receiving units."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neurosim.describe.parameters import Parameters, param
from neurosim.errors import ValidationError

if TYPE_CHECKING:
    from neurosim.describe.parts import Layer

SHORTEST_RUN = 12
"""Where runs of neighbouring receivers are this long on average, they beat a list of units."""


class Synapses(NamedTuple):
    """The synapses that exist, ordered by sender and then by receiver.

    Sender s has the synapses `starts[s]` to `starts[s + 1]`. Where every sender reaches one
    unbroken run of units, `first[s]` is the first of them, and `receivers` is empty.
    Otherwise `receivers` names the unit of each synapse, and `first` is empty.
    """

    starts: NDArray[np.uint32]
    first: NDArray[np.uint32]
    receivers: NDArray[np.uint32]

    @classmethod
    def runs(cls, first: NDArray[Any], counts: ArrayLike) -> Synapses:
        starts = np.concatenate([[0], np.cumsum(np.broadcast_to(counts, first.shape))])
        return cls(starts.astype(np.uint32), first.astype(np.uint32), np.empty(0, np.uint32))

    @classmethod
    def listed(cls, rows: list[NDArray[Any]]) -> Synapses:
        """Build from each sender's receivers, in ascending order."""
        first = np.array([row[0] if len(row) else 0 for row in rows])
        runs = cls.runs(first, [len(row) for row in rows])
        if all(len(row) == 0 or row[-1] - row[0] == len(row) - 1 for row in rows):
            return runs
        receivers = np.concatenate(rows, dtype=np.uint32, casting="unsafe")
        return cls(runs.starts, np.empty(0, np.uint32), receivers)

    @classmethod
    def between(
        cls, sender: Layer, receiver: Layer, senders: ArrayLike, receivers: ArrayLike
    ) -> Synapses:
        """Build from the sending and the receiving unit of each synapse, in any order."""
        senders, receivers = np.ravel(senders), np.ravel(receivers)
        for layer, units in (sender, senders), (receiver, receivers):
            is_whole = units.dtype.kind in "iu" or not units.size
            if (
                not is_whole
                or len(units) != len(senders)
                or ((units < 0) | (units >= layer.size)).any()
            ):
                raise ValidationError(
                    f"Synapses need as many senders as receivers, and the units of {layer.name} "
                    f"are the whole numbers from 0 to {layer.size - 1}."
                )
        keys = np.sort(senders.astype(np.int64) << 32 | receivers.astype(np.int64))
        if (keys[1:] == keys[:-1]).any():
            raise ValidationError(
                f"Two synapses join the same units of {sender.name} and {receiver.name}."
            )
        ends = np.searchsorted(keys, np.arange(1, sender.size) << 32)
        return cls.listed(np.split(keys.astype(np.uint32), ends))

    @property
    def size(self) -> int:
        return int(self.starts[-1])

    @property
    def contiguous(self) -> bool:
        return self.receivers.size == 0

    def pairs(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return the sending and the receiving unit of each synapse."""
        starts = self.starts.astype(np.int64)
        senders = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
        if not self.contiguous:
            return senders, self.receivers.astype(np.int64)
        return senders, np.arange(self.size) + (self.first - starts[:-1])[senders]

    def in_runs(self) -> tuple[NDArray[np.uint32], Synapses]:
        """Return each sender's first run, and the same synapses with a row for each unbroken run.

        Where that would not pay, the first is empty and the second is unchanged.
        """
        is_break = np.diff(self.receivers) != 1
        if self.contiguous or SHORTEST_RUN * np.count_nonzero(is_break) > self.size:
            return np.empty(0, np.uint32), self
        within = np.setdiff1d(np.flatnonzero(is_break) + 1, self.starts)
        starts = np.sort(np.concatenate([self.starts, within]))
        firsts = np.arange(len(self.starts)) + np.searchsorted(within, self.starts)
        units = self.receivers[np.minimum(starts[:-1], self.size - 1)]
        return firsts.astype(np.uint32), Synapses.runs(units, np.diff(starts))

    def find(self, senders: ArrayLike, receivers: ArrayLike) -> NDArray[np.int64]:
        """Return the position of the synapse between each pair of units, or -1 if it has none."""
        own_senders, own_receivers = self.pairs()
        keys = np.append(own_senders << 32 | own_receivers, np.iinfo(np.int64).max)
        wanted = np.asarray(senders, np.int64) << 32 | np.asarray(receivers, np.int64)
        positions = np.searchsorted(keys, wanted)
        return np.where(keys[positions] == wanted, positions, -1)


class Pattern(Parameters):
    """A rule for which synapses exist. A subclass defines `connect`."""

    regular: ClassVar[bool] = False
    """Whether the same rule also serves in the other direction, and after a layer has grown."""

    def connect(self, sender: Layer, receiver: Layer, rng: np.random.Generator) -> Synapses:
        """Return the synapses, as `Synapses.between` builds them. Draw only from `rng`."""
        raise ValidationError(f"{type(self).__name__} needs the method `connect`.")

    def count(self, sender: Layer, receiver: Layer) -> int:
        """Return about how many synapses it makes, or raise if the layers do not fit it.

        By default it connects them once. Override that where it would be slow.
        """
        return getattr(self.connect(sender, receiver, np.random.default_rng(0)), "size", 0)

    @property
    def scaled(self) -> bool:
        """Whether each synapse has a scale. A subclass that says so defines `scales`."""
        return False

    def scales(self, sender: Layer, receiver: Layer, synapses: Synapses) -> ArrayLike:
        """Return a factor above 0 for each synapse's weight, which learning then keeps to."""
        raise ValidationError(
            f"{type(self).__name__} is `scaled`, so it needs the method `scales`."
        )

    def _require_equal(self, what: str, sender: Layer, receiver: Layer) -> None:
        sent, received = getattr(sender, what), getattr(receiver, what)
        if sent != received:
            raise ValidationError(
                f"{type(self).__name__} needs layers of the same {what.replace('_', ' ')}, but "
                f"{sender.name} {sender.shape} has {sent} and {receiver.name} {receiver.shape} has "
                f"{received}. Change a shape, or give the synapses as a Mask."
            )


class Full(Pattern):
    """Every sender reaches every receiver. Within one layer, no unit reaches itself by default."""

    self_connections: bool = False
    """Whether a unit reaches itself, in a projection within one layer."""
    regular = True

    def count(self, sender: Layer, receiver: Layer) -> int:
        return sender.size * (receiver.size - (sender is receiver and not self.self_connections))

    def connect(self, sender: Layer, receiver: Layer, rng: np.random.Generator) -> Synapses:
        if sender is receiver and not self.self_connections:
            units = np.arange(sender.size, dtype=np.uint32)
            return Synapses.listed([np.delete(units, unit) for unit in units])
        return Synapses.runs(np.zeros(sender.size), receiver.size)


class OneToOne(Pattern):
    """Unit i reaches unit i."""

    regular = True

    def count(self, sender: Layer, receiver: Layer) -> int:
        self._require_equal("size", sender, receiver)
        return sender.size

    def connect(self, sender: Layer, receiver: Layer, rng: np.random.Generator) -> Synapses:
        return Synapses.runs(np.arange(sender.size), 1)


class PoolToPool(Pattern):
    """Every unit of pool p reaches every unit of pool p."""

    regular = True

    def count(self, sender: Layer, receiver: Layer) -> int:
        self._require_equal("pools", sender, receiver)
        return sender.size * receiver.pool_size

    def connect(self, sender: Layer, receiver: Layer, rng: np.random.Generator) -> Synapses:
        pool = np.arange(sender.size) // sender.pool_size
        return Synapses.runs(pool * receiver.pool_size, receiver.pool_size)


class UnitToUnit(Pattern):
    """Unit i of every pool reaches unit i of every pool."""

    regular = True

    def count(self, sender: Layer, receiver: Layer) -> int:
        self._require_equal("pool_size", sender, receiver)
        return sender.size * receiver.pools

    def connect(self, sender: Layer, receiver: Layer, rng: np.random.Generator) -> Synapses:
        unit = np.arange(sender.size) % sender.pool_size
        if receiver.pools == 1:
            return Synapses.runs(unit, 1)
        return Synapses.listed(list(unit[:, None] + np.arange(receiver.pools) * receiver.pool_size))


class Sparse(Pattern, kw_only=False):
    """Each receiver hears from the same number of senders, chosen at random."""

    fraction: float = param(above=0, high=1)
    """The share of the senders that each receiver hears."""
    positional = ("fraction",)

    def count(self, sender: Layer, receiver: Layer) -> int:
        candidates = sender.size - (sender is receiver)
        per_receiver = int(self.fraction * candidates + 0.5)
        if per_receiver == 0:
            raise ValidationError(
                f"A fraction of {self.fraction} of {sender.name}'s {candidates} units is no unit "
                "at all. Raise the fraction."
            )
        return per_receiver * receiver.size

    def connect(self, sender: Layer, receiver: Layer, rng: np.random.Generator) -> Synapses:
        from scipy.sparse import csc_array

        lateral = sender is receiver
        per_receiver = self.count(sender, receiver) // receiver.size
        chosen = np.empty((receiver.size, per_receiver), np.int32)
        for unit in range(receiver.size):
            drawn = rng.choice(sender.size - lateral, per_receiver, replace=False, shuffle=False)
            chosen[unit] = drawn + (lateral & (drawn >= unit))
        columns = np.arange(0, chosen.size + 1, per_receiver, dtype=np.int32)
        by_sender = csc_array(
            (np.ones(chosen.size, bool), chosen.ravel(), columns), (sender.size, receiver.size)
        ).tocsr()
        return Synapses.listed(np.split(by_sender.indices, by_sender.indptr[1:-1]))


class Mask(Pattern, kw_only=False):
    """The synapses where `mask[receiver, sender]` is true. Units count in row-major order."""

    mask: Any
    """A row for each receiver, and a column for each sender."""
    positional = ("mask",)

    def _assign(self, name: str, value: Any) -> None:
        mask = np.asarray(value)
        if mask.ndim != 2 or not (mask.dtype == bool or np.isin(mask, (0, 1)).all()):
            raise ValidationError(
                "A Mask is a 2-D array of true and false (or 1 and 0), with a row per receiving "
                f"unit, but got {mask.dtype} values of shape {mask.shape}."
            )
        super()._assign(name, mask.astype(bool, copy=False))

    def count(self, sender: Layer, receiver: Layer) -> int:
        wanted = (receiver.size, sender.size)
        if self.mask.shape != wanted:
            hint = " Transpose it." if self.mask.shape == wanted[::-1] else ""
            raise ValidationError(
                f"A mask from {sender.name} to {receiver.name} needs the shape {wanted} "
                f"(receivers, senders), not {self.mask.shape}.{hint}"
            )
        return int(np.count_nonzero(self.mask))

    def connect(self, sender: Layer, receiver: Layer, rng: np.random.Generator) -> Synapses:
        return Synapses.listed([np.flatnonzero(column).astype(np.uint32) for column in self.mask.T])


class Reverse(Pattern, kw_only=False):
    """The synapses of an earlier projection, each running the other way with the same scale."""

    projection: str
    """The name of the projection that runs the other way."""
    positional = ("projection",)
