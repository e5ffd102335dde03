"""Match units, which compare what each stripe holds with what is being shown."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import neurosim as ns
from neurosim import Site, Variable, View, kernel, leabra, param
from neurosim.kernels import at_least, at_most, lanes
from neurosim.leabra.units import Formula
from neurosim.models.pbwm.layers import expecting, free_name
from neurosim.models.pbwm.pfc import Deep


class Comparison(Formula):
    """For each stripe and each of the contents, a match unit and then a mismatch unit.

    n = the smaller of the total activity held and that shown;  both = sum of min(held, shown)
    match = both / max(n, 1),  mismatch = (n - both) / max(n, 1)

    So both are silent where nothing is held, or nothing shown. They compare during q1, and then
    stay as they are.
    """

    held: ns.Layer
    """The deep layer."""
    shown: ns.Layer
    """A layer whose first stripe is a copy of the contents."""
    sizes: tuple[int, ...] = param(low=1, fixed=True)
    """How many units of a stripe each of the contents takes up."""

    act_lrn = Variable("unit", activity=True, clamped_with="act")
    """The same as `act`, under the name by which running averages follow it."""

    def check(self, site: Site) -> None:
        super().check(site)
        fits = sum(self.sizes) == self.held.pool_size == self.shown.pool_size
        if not fits or site.part.size != 2 * len(self.sizes) * self.held.pools:
            raise ns.ValidationError(
                f"{site.part.name} needs two units for each stripe of {self.held.name} and each of "
                f"the sizes {self.sizes}, which must add up to a stripe."
            )

    @property
    def bounds(self) -> Any:
        return np.cumsum([0, *self.sizes], dtype=np.uint32)

    @kernel("activate", during=("q1",))
    def activate(self, held: View, shown: View) -> None:
        groups = len(self.bounds) - 1
        for stripe in range(held.pools):
            for group in range(groups):
                kept = seen = both = 0.0
                for i in range(self.bounds[group], self.bounds[group + 1]):
                    unit = held.act[stripe * held.pool_size + i]
                    kept, seen = kept + unit, seen + shown.act[i]
                    both += at_most(unit, shown.act[i])
                overlap, first = at_most(kept, seen), 2 * (stripe * groups + group)
                self.act[first] = both / at_least(overlap, 1)
                self.act[first + 1] = (overlap - both) / at_least(overlap, 1)
        for i in lanes(len(self.act)):
            self.act_lrn[i] = self.act[i]


def add_match(net: ns.Network, name: str, contents: Sequence[ns.Layer], held: Deep) -> leabra.Layer:
    sizes = tuple(each.size for each in contents)
    comparison = Comparison(held=held, shown=held.maintenance.superficial, sizes=sizes)
    shape = (1, held.pools, len(contents), 2)
    slots: dict[str, Any] = {"inhibition": None, "expected": expecting(1, 2)}
    return net.add(leabra.Hidden(free_name(net, name), shape, neuron=comparison, **slots))
