"""Clamps, lesions and frozen weights: changes to a run that leave its description alone."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurosim.build.binding import BoundKernel
from neurosim.build.state import State
from neurosim.build.steps import Step
from neurosim.errors import ValidationError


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
