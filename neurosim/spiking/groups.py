"""Makes Brian2 groups that hold many layers at once, since each group costs time in every step."""

from typing import Any

import brian2
import numpy as np
from brian2.codegen.runtime.numpy_rt import NumpyCodeObject
from brian2.utils.stringtools import get_identifiers

Block = tuple[int, dict[str, Any]]
"""A number of neurons, and the parameters that they share."""


def from_blocks(
    model: brian2.Equations,
    blocks: list[Block],
    trial_start: str,
    trial: brian2.Quantity,
    clock: brian2.Clock,
    **settings: Any,
) -> brian2.NeuronGroup:
    """Return a group with a constant per neuron for each parameter that its code uses."""
    sizes = [size for size, _ in blocks]
    used = model.identifiers | get_identifiers(f"{trial_start}\n{settings.get('reset', '')}")
    names = [name for name in blocks[0][1] if name in used]
    units = [brian2.get_unit(brian2.get_dimensions(blocks[0][1][name])) for name in names]
    constants = "\n".join(map("{} : {!r} (constant)".format, names, units))
    group = brian2.NeuronGroup(
        sum(sizes),
        model + brian2.Equations(constants),
        method="exponential_euler",
        clock=clock,
        codeobj_class=NumpyCodeObject,  # needs no compiler, and leaves the preferences alone
        **settings,
    )
    for name in names:
        values = np.repeat([float(parameters[name]) for _, parameters in blocks], sizes)
        group.variables[name].set_value(values)
    group.run_regularly(trial_start, dt=trial, when="before_start", order=-2)
    return group


def alongside(group: brian2.NeuronGroup) -> dict[str, Any]:
    """Return the keywords that give another object a group's clock and code target."""
    return {"clock": group.clock, "codeobj_class": group.codeobj_class}
