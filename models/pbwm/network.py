"""A PBWM network for a task: inputs, hidden layer, output, critic and circuit."""

from collections.abc import Mapping, Sequence
from typing import Any

import neurosim as ns
from neurosim import leabra
from neurosim.models.pbwm.circuit import add_circuit, cortical
from neurosim.models.pbwm.critic import add_critic

Units = int | Sequence[str]
"""How many units a layer has, or the name of each."""


def build_network(
    inputs: Mapping[str, Units],
    outputs: Units,
    *,
    contents: Sequence[str] | None = None,
    cues: Sequence[str] | None = None,
    hidden: int | tuple[int, int] = (10, 6),
    active: Mapping[str, int] | None = None,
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
        circuit: The keywords of `add_circuit`, such as `stripes`.
    """
    net = build_cortex(inputs, outputs, hidden=hidden, active=active)
    stored, cueing = (list(inputs) if names is None else names for names in (contents, cues))
    add_circuit(net, stored, cueing, "Hidden", **circuit)
    return net


def build_cortex(
    inputs: Mapping[str, Units],
    outputs: Units,
    *,
    hidden: int | tuple[int, int] = (10, 6),
    active: Mapping[str, int] | None = None,
) -> ns.Network:
    """Return such a network without working memory, ready for `add_circuit`."""
    net = ns.Network("PBWM")
    senses = [net.add(_localist(leabra.Input, name, units)) for name, units in inputs.items()]
    for name, count in (active or {}).items():
        net[name].expected.initial = count / net[name].size
    middle = net.add(leabra.Hidden("Hidden", hidden, inhibition=leabra.FFFB(gi=1.3)))
    answer = net.add(_localist(leabra.Target, "Output", outputs))
    answer.inhibition = leabra.KWTA()
    for layer in senses:
        net.connect(layer, middle, **cortical())
    net.connect(middle, answer, feedback=0.2, **cortical())
    add_critic(net, senses, answer)
    return net


def _localist(kind: Any, name: str, units: Units) -> Any:
    labels = tuple(units) if isinstance(units, Sequence) else ()
    layer = kind(name, len(labels) or units, labels=labels)
    layer.expected = leabra.ExpectedActivity(initial=1 / layer.size, fixed=True)
    return layer
