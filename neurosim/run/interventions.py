"""Clamps, lesions and frozen weights: changes to a run that leave its description alone."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neurosim.build import growth
from neurosim.build.binding import BoundKernel
from neurosim.build.state import State
from neurosim.build.steps import Step
from neurosim.describe.parts import Part, Projection
from neurosim.errors import ValidationError
from neurosim.run import access


def hold(variable: Any, values: Any) -> None:
    for i in range(len(variable)):
        variable[i] = variable[i] if np.isnan(values[i]) else values[i]


@dataclass
class Interventions:
    held: dict[str, NDArray[np.float32]] = field(default_factory=dict)
    """For a variable's full address, the value that each element is held at. NaN is free."""
    cut: set[str] = field(default_factory=set)
    """Projections that neither transmit nor learn."""
    frozen: set[str] = field(default_factory=set)
    """Projections that do not learn."""

    def clamp(self, state: State, address: str, values: ArrayLike, units: ArrayLike | None) -> None:
        entry = state.catalogue.find(address)
        if growth.touches_growth(entry.part) or np.dtype(entry.variable.dtype).kind != "f":
            raise ValidationError(
                f"{address} cannot be held: it may grow, or is not a real number."
            )
        if entry.is_weight:
            access.refuse_while_settling(state, f"clamp {address}")
        chosen = _chosen(units, entry.size, address)
        wanted = access.fitted(values, entry.shape if units is None else chosen.shape, address)
        wanted = wanted.astype(np.float32).ravel()
        levels = dict.fromkeys(state.catalogue.with_companions(entry), wanted)
        for each in levels:
            if each is not entry and each.variable.follows:
                levels[each] = np.asarray(each.variable.follows[1](each.mechanism, wanted))
        for each, level in levels.items():
            held = self.held.setdefault(each.address, np.full(each.size, np.nan, np.float32))
            held[chosen] = state.arrays[each.address].reshape(-1)[chosen] = level

    def lesion(self, state: State, part: Part, units: ArrayLike | None) -> None:
        if isinstance(part, Projection):
            if units is not None:
                raise ValidationError(
                    "A projection is cut whole. Lesion its layer's units instead."
                )
            access.refuse_while_settling(state, f"cut {part.name}")
            self.cut.add(part.name)
            return
        silenced = [
            entry.address
            for entry in state.catalogue.entries.values()
            if entry.part is part and (entry.variable.activity or entry.address == part.name)
        ]
        if not silenced:
            raise ValidationError(f"{part.name} has no variable declared with activity=True.")
        for address in silenced:
            self.clamp(state, address, 0, units)

    def without(self, state: State, name: str | None) -> "Interventions":
        """Return what is left after releasing a variable or a part, or with None, everything."""
        undone = {*self.held, *self.cut, *self.frozen}
        if name in state.network:
            undone = {each for each in undone if each.partition(".")[0] == name}
        elif name is not None:
            entries = state.catalogue.with_companions(state.catalogue.find(name))
            undone &= {entry.address for entry in entries}
        if name is not None and not undone:
            raise ValidationError(f"{name} is not clamped, lesioned or frozen.")
        for projection in self.cut & undone:
            access.refuse_while_settling(state, f"restore {projection}")
        held = {address: values for address, values in self.held.items() if address not in undone}
        return Interventions(held, self.cut - undone, self.frozen - undone)

    def allows(self, kernel: BoundKernel) -> bool:
        name = kernel.site.part.name
        return name not in self.cut and not (name in self.frozen and kernel.site.slot == "rule")

    def holds(self, state: State) -> dict[int, Step]:
        """Return the steps that restore held variables, by the memory address of each."""
        steps = {}
        for address, values in self.held.items():
            variable = state.arrays[state.catalogue.find(address).address].reshape(-1)
            if (values.shape, values.dtype) != (variable.shape, np.float32):
                raise ValidationError(f"The clamp on {address} no longer fits it. Release it.")
            steps[variable.ctypes.data] = Step(hold, variable, values)
        return steps


def _chosen(units: ArrayLike | None, size: int, address: str) -> NDArray[Any]:
    if units is None:
        return np.arange(size)
    try:
        chosen = np.arange(size)[np.ravel(units) if np.size(units) else []]
    except IndexError as error:
        raise ValidationError(f"{address} has the units 0 to {size - 1}: {error}.") from None
    if len(np.unique(chosen)) < len(chosen):
        raise ValidationError("`units` names a unit twice. A mask must hold True and False.")
    return chosen
