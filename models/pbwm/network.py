"""A whole PBWM network for a task, in one call."""

from collections.abc import Mapping, Sequence
from typing import Any

import neurosim as ns
from neurosim.describe.parameters import checked
from neurosim.models.pbwm.circuit import add_circuit
from neurosim.models.pbwm.cortex import HIDDEN, Teacher, build_cortex
from neurosim.models.pbwm.layers import Units
from neurosim.models.pbwm.timing import time_answers


def build_network(
    inputs: Mapping[str, Units],
    outputs: Units,
    *,
    contents: Sequence[str] | None = None,
    cues: Sequence[str] | None = None,
    hidden: int | tuple[int, int] = HIDDEN,
    active: Mapping[str, int] | None = None,
    teacher: Teacher = "label",
    timed: bool = False,
    **circuit: Any,
) -> ns.Network:
    """Return a network that answers in the layer "Output", with the help of one circuit.

    Args:
        inputs: The input layers, by the names of the task's columns.
        outputs: The units of the answer.
        contents: The inputs that a stripe can store. By default, all.
        cues: The inputs that tell when to gate. By default, all.
        hidden: The shape of the hidden layer.
        active: How many units are on at once, for inputs with more than one.
        teacher: With "label" the cortex is shown each right answer. With "reward" the basal
            ganglia pick the answer, and no part of the network learns more than what it earned.
        timed: Whether the answer waits for the gates and then builds up, as in `time_answers`.
            Without that, `reaction_time` is only when the first guess appears.
        circuit: The keywords of `add_circuit`, such as `stripes`.
    """
    net = build_cortex(inputs, outputs, hidden=hidden, active=active, teacher=teacher)
    stored, cueing = (list(inputs) if names is None else names for names in (contents, cues))
    add_circuit(net, stored, cueing, "Hidden", **circuit)
    if checked(timed, bool, "timed"):
        time_answers(net)
    return net
