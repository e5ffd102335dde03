"""Feature maps: a value becomes a lump of activity on a line, a ring or a plane of nodes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim import Mechanism, Site, ValidationError, Variable, View, derived, kernel, param
from neurosim.kernels import LANES, clip, exp, lanes, row, where

MARGIN = 1.0
"""How far a value may lie past either end of its map. Test data often lie a little past."""


def _per_value(self: "FeatureMaps", site: Site) -> tuple[int]:
    return (len(self.widths),)


class FeatureMaps(Mechanism):
    """Each pool is one map, whose L nodes along an axis have their centres at (h + 0.5) / L.

    f_ih = exp(-(I_i - centre_h)² / (2 width_i²)), scaled so that a map sums to 1    (13)

    The layer's pattern is the values I, for which the maps span 0 to 1. A pool with several
    rows is a plane: it takes two values, and its activity is the product of their lumps.
    """

    widths: tuple[float, ...] = param(low=1e-6, high=1e6)
    """One for each value."""
    circular: tuple[int, ...] = param((), low=0)
    """The positions of the values for which 1 is the same as 0."""
    cutoff: float = param(1e-3, low=1e-30, high=0.5, fixed=True)
    """A lump may end where it falls below this fraction of its peak, which saves time."""
    saturation: float | None = param(None, above=0, high=1e6)
    """Accept values of any size, and clip them to ± this. By default those far out are refused."""

    pattern = Variable(_per_value)
    given = Variable("one")
    act = Variable("unit", activity=True, checked=False)
    first = Variable(_per_value, dtype=np.int32)
    """The node at which each lump starts."""
    offset = Variable(_per_value, checked=False)
    """How many nodes each value lies past that one."""
    nearest = Variable(_per_value, checked=False)
    total = Variable(_per_value, checked=False)
    scale = Variable(_per_value, checked=False)
    lumps = Variable(
        lambda self, site: (site.part.shape[-1], len(self.widths) + LANES), working=True
    )
    """A column per value, so that loops vectorise over the values."""

    def validate(self) -> None:
        if max(self.circular, default=0) >= len(self.widths):
            raise ValidationError(f"{len(self.widths)} maps cannot have circular={self.circular}.")

    def check(self, site: Site) -> None:
        rows, columns = site.part.shape[-2:]
        if rows not in (1, columns) or len(self.widths) != site.part.pools * (1 + (rows > 1)):
            raise ValidationError(
                f"{site.part.name} {site.part.shape} needs pools of one row with a width each, or "
                f"square pools with two each, but has {len(self.widths)} widths."
            )

    @property
    def pattern_range(self) -> tuple[float, float]:
        return (-np.inf, np.inf) if self.saturation else (-MARGIN, 1 + MARGIN)

    @property
    def furthest(self) -> float:
        return self.saturation or 1 + MARGIN

    @derived
    def planar(self, site: Site) -> bool:
        return site.part.shape[-2] > 1

    @derived
    def sharpness(self, site: Site) -> NDArray[np.float32]:
        return _padded(0.5 / (np.array(self.widths) * site.part.shape[-1]) ** 2, np.float32)

    @property
    def wraps(self) -> NDArray[np.float32]:
        return _padded(np.isin(np.arange(len(self.widths)), self.circular), np.float32)

    @property
    def any_circular(self) -> bool:
        return bool(self.circular)

    @derived
    def lengths(self, site: Site) -> NDArray[np.int32]:
        """How many nodes each lump covers."""
        rows, nodes = site.part.shape[-2:]
        radius = np.array(self.widths) * nodes * np.sqrt(-2 * np.log(self.cutoff))
        lengths = np.minimum(2 * np.ceil(radius).clip(2), nodes)
        lengths[slice(None) if rows > 1 else list(self.circular)] = nodes
        return _padded(lengths, np.int32)

    @derived
    def longest(self, site: Site) -> int:
        return int(self.value("lengths", site).max())

    @kernel("trial_start")
    def encode(self, layer: View) -> None:
        count, nodes = len(self.pattern), np.float32(len(self.lumps))
        for i in lanes(count):  # in units in which the centres are 0, 1, 2 and so on
            value = clip(self.pattern[i], -self.furthest, self.furthest)
            length = np.float32(self.lengths[i])
            at = (value - self.wraps[i] * np.floor(value)) * nodes - 0.5
            first = clip(np.floor(at + 1 - 0.5 * length), 0.0, nodes - length)
            miss = at - clip(np.floor(at + 0.5), 0.0, nodes - 1)
            self.first[i], self.offset[i] = np.int32(first), at - first
            self.nearest[i], self.total[i] = miss * miss, 0
        for h in range(self.longest):
            for i in lanes(count):
                distance = self.offset[i] - np.float32(h)
                if self.any_circular:
                    distance -= self.wraps[i] * nodes * np.floor(distance / nodes + 0.5)
                # Relative to the nearest node, so that no map underflows.
                height = exp((self.nearest[i] - distance * distance) * self.sharpness[i])
                self.lumps[h, i] = where(np.int32(h) < self.lengths[i], height, 0)
                self.total[i] += self.lumps[h, i]
        for i in lanes(count):
            self.scale[i] = self.given[0] / self.total[i]
        if self.planar:
            _fill_planes(self, layer)
        else:
            _fill_lines(self, layer)


def _padded(values: NDArray[Any], dtype: type) -> NDArray[Any]:
    return np.pad(values, (0, LANES), mode="edge").astype(dtype)


def _fill_lines(self: FeatureMaps, layer: View) -> None:
    for unit in lanes(layer.size):
        self.act[unit] = 0
    for i in range(layer.pools):
        start = row(i, layer.pool_size) + np.int64(np.uint32(self.first[i]))
        length, scale = np.int64(np.uint32(self.lengths[i])), self.scale[i]
        for pair in range(length >> 1):  # two at a time, since the loop is short
            h = 2 * pair
            self.act[start + h] = self.lumps[h, i] * scale
            self.act[start + h + 1] = self.lumps[h + 1, i] * scale
        if length & 1:
            self.act[start + length - 1] = self.lumps[length - 1, i] * scale


def _fill_planes(self: FeatureMaps, layer: View) -> None:
    nodes = len(self.lumps)
    for pool in range(layer.pools):
        scale = self.scale[2 * pool] * self.scale[2 * pool + 1]
        for h in range(nodes):
            for g in range(nodes):
                both = self.lumps[h, 2 * pool] * self.lumps[g, 2 * pool + 1]
                self.act[row(pool * nodes + h, nodes) + g] = both * scale
