"""Feature maps: a value becomes a lump of activity on a line, a ring or a plane of nodes."""

import numpy as np
from numpy.typing import NDArray

from neurosim import Mechanism, Site, ValidationError, Variable, View, derived, kernel, param
from neurosim.kernels import LANES, at_most, clip, exp, lanes

REACH = 100.0
"""A value further out than this acts like one at this distance."""


def _padded(count: int) -> int:
    return -(-count // LANES) * LANES


class FeatureMaps(Mechanism):
    """Each pool is one map, whose L nodes along an axis have their centres at (h + 0.5) / L.

    f_ih = exp(-(I_i - centre_h)² / (2 width_i²)), scaled so that a map sums to 1    (13)

    The layer's pattern is the values I, for which the maps span 0 to 1. A pool with several
    rows is a plane: it takes two values, and its activity is the product of their lumps.
    """

    widths: tuple[float, ...] = param(low=1e-6)
    """One for each value."""
    circular: tuple[int, ...] = param((), low=0)
    """The positions of the values for which 1 is the same as 0."""

    pattern = Variable(lambda self, site: (len(self.widths),))
    given = Variable("one")
    act = Variable("unit", activity=True, checked=False)
    lumps = Variable(
        lambda self, site: (site.part.shape[-1], _padded(len(self.widths))), checked=False
    )
    """A row per node, so that loops vectorise over the values."""
    nearest = Variable(lambda self, site: (len(self.widths),), checked=False)
    total = Variable(lambda self, site: (len(self.widths),), checked=False)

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

    @derived
    def planar(self, site: Site) -> bool:
        return site.part.shape[-2] > 1

    @property
    def sharpness(self) -> NDArray[np.float32]:
        return (0.5 / np.resize(self.widths, _padded(len(self.widths))) ** 2).astype(np.float32)

    @property
    def wraps(self) -> NDArray[np.float32]:
        return np.isin(np.arange(_padded(len(self.widths))), self.circular).astype(np.float32)

    @kernel("trial_start")
    def encode(self, layer: View) -> None:
        count, nodes = len(self.pattern), len(self.lumps)
        spacing = 1 / np.float32(nodes)
        for i in lanes(count):
            self.nearest[i], self.total[i] = np.inf, 0
        for h in range(nodes):
            for i in lanes(count):
                offset = clip(self.pattern[i], -REACH, REACH) - (np.float32(h) + 0.5) * spacing
                offset -= self.wraps[i] * np.floor(offset + 0.5)
                self.lumps[h, i] = offset * offset
                self.nearest[i] = at_most(offset * offset, self.nearest[i])
        for h in range(nodes):
            for i in lanes(count):  # relative to the nearest node, so that no map underflows
                self.lumps[h, i] = exp((self.nearest[i] - self.lumps[h, i]) * self.sharpness[i])
                self.total[i] += self.lumps[h, i]
        for h in range(nodes):
            for i in lanes(count):
                self.lumps[h, i] *= self.given[0] / self.total[i]
        for pool in range(layer.pools):
            for h in range(nodes):
                if self.planar:
                    for g in range(nodes):
                        both = self.lumps[h, 2 * pool] * self.lumps[g, 2 * pool + 1]
                        self.act[np.uint32((pool * nodes + h) * nodes + g)] = both
                else:
                    self.act[np.uint32(pool * nodes + h)] = self.lumps[h, pool]
