"""Patterns in which a receiver hears the senders near its own place: tiles, circles, rectangles."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurosim.describe.connectivity import Pattern, Synapses
from neurosim.describe.parameters import Parameters, param
from neurosim.describe.parts import Layer, four_axes
from neurosim.errors import ValidationError

Y, X = AXES = range(2)


class _Links(NamedTuple):
    """The sending and the receiving position of each link along one axis."""

    senders: NDArray[np.int64]
    receivers: NDArray[np.int64]


class _Topographic(Pattern):
    """Each axis is linked on its own, so that no step looks at every pair of units."""

    wrap: bool = True
    """Whether the sender's opposite edges meet. Otherwise a field is cut off at the edge."""
    reciprocal: bool = False
    """Make the synapses that these settings would make from the receiver to the sender."""

    def connect(self, sender: Layer, receiver: Layer, rng: np.random.Generator) -> Synapses:
        pairs = self._pairs(*self._in_order(sender, receiver))
        return Synapses.between(sender, receiver, *self._in_order(*pairs))

    def count(self, sender: Layer, receiver: Layer) -> int:
        if count := self._count(*self._in_order(sender, receiver)):
            return count
        raise ValidationError(
            f"{self} makes no synapse from {sender.name} {sender.shape} to {receiver.name} "
            f"{receiver.shape}. Check its start and its size."
        )

    def scales(self, sender: Layer, receiver: Layer, synapses: Synapses) -> NDArray[Any]:
        return self._scales(*self._in_order(sender, receiver), *self._in_order(*synapses.pairs()))

    def _in_order(self, first: Any, second: Any) -> tuple[Any, Any]:
        return (second, first) if self.reciprocal else (first, second)

    def _pairs(self, sender: Layer, receiver: Layer) -> tuple[Any, Any]:
        raise NotImplementedError

    def _count(self, sender: Layer, receiver: Layer) -> int:
        raise NotImplementedError

    def _scales(self, sender: Layer, receiver: Layer, senders: Any, receivers: Any) -> Any:
        raise NotImplementedError

    def _windows(self, corners: NDArray[Any], size: int, sender: Layer, length: int) -> _Links:
        """Link each receiving position to `size` of the `length` sending ones, from its corner."""
        if self.wrap and size > length:
            raise ValidationError(
                f"{self} is {size} across where {sender.name} {sender.shape} has {length}, so it "
                "would wrap onto itself. Make it smaller, or pass wrap=False."
            )
        senders = corners.astype(np.int64)[:, None] + np.arange(size)
        senders = senders % length if self.wrap else senders
        inside = (senders >= 0) & (senders < length)
        return _Links(senders[inside], np.nonzero(inside)[0])


class Gaussian(Parameters):
    """A bump over a tile's positions, centred by the receiver's place within its own pool."""

    sigma: float = param(0.6, above=0)
    """Its width, as a share of half the extent along a row."""
    shift: float = 1.0
    """How far the centre moves with the receiver. At 1 it goes from edge to edge."""
    wrap: bool = True
    """Whether distances wrap round, with the first and the last position as one."""

    def along(self, position: Any, extents: list[int], axis: int, place: Any) -> Any:
        """Return its factor for one axis, for receivers at a `place` between -1 and 1."""
        offset = position - extents[axis] / 2 * (1 + self.shift * place)
        offset = _wrapped(offset, extents[axis]) if self.wrap and extents[axis] else offset
        return _bump(offset**2, self.sigma * (extents[X] / 2 or 1))


class Topography(Parameters):
    """Scales for a tile's synapses: low + (high - low) * the product of two Gaussians."""

    low: float = param(0.8, above=0)
    """The scale far from the centre."""
    high: float = param(1.0, above=0)
    """The scale at the centre."""
    tile: Gaussian | None = param(Gaussian)
    """Over all the units of the tile."""
    pool: Gaussian | None = param(Gaussian)
    """Over the units of each sending pool."""


class Tiles(_Topographic):
    """Receiving pool i hears all of the sending pools from start + i * step on, along each axis.

    Pairs are (rows, columns). A 2-D layer is one pool.
    """

    size: tuple[int, int] = param((4, 4), low=1)
    """A tile, in sending pools."""
    step: tuple[int, int] = param((2, 2), low=0)
    """How far apart the tiles of neighbouring pools lie."""
    start: tuple[int, int] = (-1, -1)
    """The corner of the first tile."""
    topography: Topography | None = None
    """Gives each unit of a pool a part of the tile that it favours."""

    @property
    def scaled(self) -> bool:
        return self.topography is not None

    def _corners(self, pools: Any, axis: int) -> Any:
        return self.start[axis] + pools * self.step[axis]

    def _links(self, sender: Layer, receiver: Layer, axis: int) -> _Links:
        corners = self._corners(np.arange(_grid(receiver)[axis]), axis)
        return self._windows(corners, self.size[axis], sender, _grid(sender)[axis])

    def _count(self, sender: Layer, receiver: Layer) -> int:
        tiles = math.prod(len(self._links(sender, receiver, axis).senders) for axis in AXES)
        return tiles * sender.pool_size * receiver.pool_size

    def _pairs(self, sender: Layer, receiver: Layer) -> tuple[Any, Any]:
        links = (self._links(sender, receiver, axis) for axis in AXES)
        senders, receivers = (
            np.arange(layer.size).reshape(*_grid(layer)[:2], -1)[rows[:, None], columns]
            for layer, rows, columns in zip((sender, receiver), *links, strict=True)
        )
        senders, receivers = np.broadcast_arrays(senders[..., None], receivers[..., None, :])
        return senders, receivers

    def _scales(self, sender: Layer, receiver: Layer, senders: Any, receivers: Any) -> Any:
        assert self.topography
        tile, pool, grid = self.topography.tile, self.topography.pool, _grid(sender)
        sending = np.unravel_index(senders, grid)
        receiving = np.unravel_index(receivers, _grid(receiver))
        tile_extents = [self.size[axis] * grid[2 + axis] - 1 for axis in AXES]
        pool_extents = [max(grid[2 + axis] - 1, 1) for axis in AXES]
        bump = np.ones(len(senders))
        for axis in AXES:
            nth = sending[axis] - self._corners(receiving[axis], axis)
            nth, unit = nth % grid[axis] if self.wrap else nth, sending[2 + axis]
            place = 2 * receiving[2 + axis] / max(receiver.shape[axis - 2] - 1, 1) - 1
            bump *= (
                tile.along(nth * grid[2 + axis] + unit, tile_extents, axis, place) if tile else 1
            )
            bump *= pool.along(unit, pool_extents, axis, place) if pool else 1
        return self.topography.low + (self.topography.high - self.topography.low) * bump


class _Field(_Topographic):
    """A field of single units. Positions are (row, column) in the layer as it is drawn."""

    start: tuple[int, int] = (0, 0)
    """Where the first receiver's field lies in the sender."""
    step: tuple[float, float] | None = param((1.0, 1.0), low=0)
    """How far apart the fields of neighbours lie. None spreads them over the whole sender."""
    self_connections: bool = False
    """Whether a unit reaches itself, in a projection within one layer."""

    def _places(self, receiver: Layer, axis: int, room: int) -> NDArray[Any]:
        count = _drawn_shape(receiver)[axis]
        step = room / count if self.step is None else self.step[axis]
        return self.start[axis] + np.round(np.arange(count) * step, 9)  # 49 * (1 / 49) is below 1

    def _links(self, sender: Layer, receiver: Layer, axis: int) -> _Links:
        raise NotImplementedError

    def _room_used(self, sender: Layer, receiver: Layer, axis: int, links: _Links) -> Any:
        """Two links make a synapse if these, for the two axes, add up to less than 1."""
        return np.zeros(len(links.senders))

    def _count(self, sender: Layer, receiver: Layer) -> int:
        links = [self._links(sender, receiver, axis) for axis in AXES]
        used = [self._room_used(sender, receiver, axis, links[axis]) for axis in AXES]
        own = [used[axis][links[axis].senders == links[axis].receivers] for axis in AXES]
        count, selves = (np.searchsorted(np.sort(x), 1 - y).sum() for y, x in (used, own))
        return int(count - selves * (sender is receiver and not self.self_connections))

    def _pairs(self, sender: Layer, receiver: Layer) -> tuple[Any, Any]:
        links = [self._links(sender, receiver, axis) for axis in AXES]
        y, x = (self._room_used(sender, receiver, axis, links[axis]) for axis in AXES)
        senders, receivers = (
            _drawn(layer)[rows[:, None], columns]
            for layer, rows, columns in zip((sender, receiver), *links, strict=True)
        )
        kept = x < 1 - y[:, None]
        if sender is receiver and not self.self_connections:
            kept &= senders != receivers
        return senders[kept], receivers[kept]


class Rectangle(_Field):
    """The receiver at p hears a window of senders whose corner is start + floor(p * step)."""

    size: tuple[int, int] = param((2, 2), low=1)
    """The window's rows and columns."""

    def _links(self, sender: Layer, receiver: Layer, axis: int) -> _Links:
        length = _drawn_shape(sender)[axis]
        corners = np.floor(self._places(receiver, axis, length))
        return self._windows(corners, self.size[axis], sender, length)


class Circle(_Field):
    """The receiver at p hears the senders around start + p * step.

    With `sigma`, a synapse's scale is peak * exp(-distance² / (2 * (sigma * radius)²)).
    """

    radius: int = param(8, low=1)
    """A sender counts if its distance rounds to this or less, so radius 2 has 21 places."""
    sigma: float | None = param(None, above=0)
    """The width of the scales, as a share of the radius. None gives no scales."""
    peak: float = param(1.0, above=0)
    """The scale at the centre."""

    def validate(self) -> None:
        if self.sigma is None and self.peak != 1:
            raise ValidationError("A Circle has no scales, and so no `peak`, without a `sigma`.")

    @property
    def scaled(self) -> bool:
        return self.sigma is not None

    def _centres(self, sender: Layer, receiver: Layer, axis: int) -> NDArray[Any]:
        margin = self.start[axis] if min(self.start) >= 0 else 0
        return self._places(receiver, axis, _drawn_shape(sender)[axis] - 2 * margin)

    def _links(self, sender: Layer, receiver: Layer, axis: int) -> _Links:
        length, size = _drawn_shape(sender)[axis], 2 * self.radius + 2
        corners = np.floor(self._centres(sender, receiver, axis)) - self.radius
        return self._windows(corners, min(size, length) if self.wrap else size, sender, length)

    def _squares(self, sender: Layer, receiver: Layer, axis: int, links: _Links) -> Any:
        offsets = links.senders - self._centres(sender, receiver, axis)[links.receivers]
        return (_wrapped(offsets, _drawn_shape(sender)[axis]) if self.wrap else offsets) ** 2

    def _room_used(self, sender: Layer, receiver: Layer, axis: int, links: _Links) -> Any:
        # The small excess leaves out a sender exactly on the rim, however the sum rounds.
        return self._squares(sender, receiver, axis, links) / (self.radius + 0.5) ** 2 + 1e-12

    def _scales(self, sender: Layer, receiver: Layer, senders: Any, receivers: Any) -> Any:
        assert self.sigma
        links = map(_Links, _positions(sender, senders), _positions(receiver, receivers))
        squares = sum(self._squares(sender, receiver, *each) for each in enumerate(links))
        return self.peak * np.maximum(_bump(squares, self.sigma * self.radius), 1e-30)


def _grid(layer: Layer) -> tuple[int, ...]:
    return four_axes(layer.shape)


def _drawn_shape(layer: Layer) -> tuple[int, int]:
    pool_rows, pool_columns, rows, columns = _grid(layer)
    return pool_rows * rows, pool_columns * columns


def _drawn(layer: Layer) -> NDArray[Any]:
    """Return the units' numbers, with the pools side by side."""
    return np.arange(layer.size).reshape(_grid(layer)).swapaxes(1, 2).reshape(_drawn_shape(layer))


def _positions(layer: Layer, units: NDArray[Any]) -> tuple[Any, Any]:
    return np.divmod(np.argsort(_drawn(layer), axis=None)[units], _drawn_shape(layer)[X])


def _wrapped(offsets: Any, period: int) -> Any:
    return (offsets + period / 2) % period - period / 2


def _bump(squares: Any, sigma: float) -> Any:
    return np.exp(-squares / (2 * sigma**2))
