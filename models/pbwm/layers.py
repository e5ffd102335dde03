"""The layers through which every version of PBWM meets a task, and the neurons of the default."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

import neurosim as ns
from neurosim import leabra
from neurosim.describe.parameters import checked

Units = int | Sequence[Any]
"""How many units a layer has, or the name of each."""


def add_inputs(
    net: ns.Network, inputs: Mapping[str, Units], active: Mapping[str, int] | None, **slots: Any
) -> list[leabra.Input]:
    """Add an input layer for each name. `active` says where more than one unit is on at once."""
    if not checked(inputs, Mapping, "inputs"):
        raise ns.ValidationError("A network needs at least one input, as in {'Input': 8}.")
    active = active or {}
    if unknown := active.keys() - inputs.keys():
        raise ns.UnknownNameError("There is no input", unknown.pop(), inputs)
    layers = []
    for name, units in inputs.items():
        size, labels = _counted(units, f"The size of {name}", 1)
        count = checked(active.get(name, 1), int, f"active[{name!r}]", low=1, high=size)
        layer = leabra.Input(name, size, labels=labels, expected=expecting(count, size), **slots)
        layers.append(net.add(layer))
    return layers


def answer_layer(outputs: Units, name: str = "Output", **slots: Any) -> leabra.Target:
    size, labels = _counted(outputs, "outputs", 2)
    return leabra.Target(name, size, labels=labels, expected=expecting(1, size), **slots)


def _counted(units: Units, label: str, fewest: int) -> tuple[int, tuple[str, ...]]:
    is_named = isinstance(units, Sequence | np.ndarray)
    labels = tuple(map(str, units)) if is_named else ()  # type: ignore[arg-type]
    return checked(len(labels) if is_named else units, int, label, low=fewest), labels


def named_layers(net: ns.Network, given: Sequence[ns.Layer | str], role: str) -> list[Any]:
    if isinstance(given, str | ns.Layer) or not given:
        raise ns.ValidationError(f"{role} must be a list of one or more layers, not {given!r}.")
    layers = [net[each] if isinstance(each, str) else each for each in given]
    return [checked(layer, leabra.Layer, f"Each of the {role}") for layer in layers]


def free_name(net: ns.Network, name: str) -> str:
    """Return a name for an inner layer that a task's input, such as "Value", has not taken."""
    return free_name(net, f"Inner{name}") if name in net else name


def expecting(active: float, units: int) -> leabra.ExpectedActivity:
    return leabra.ExpectedActivity(initial=active / units, fixed=True)


def active_units(layer: ns.Layer) -> int:
    return max(1, round(layer.size * layer.expected.initial))


def shares(layers: Sequence[ns.Layer]) -> list[float]:
    """Return a weight for each layer, with a mean of 1, in proportion to its number of symbols.

    A unit of a small layer is on so often that what is learned about it spills over to most trials.
    """
    symbols = [layer.size / active_units(layer) for layer in layers]
    return [count * len(layers) / sum(symbols) for count in symbols]


def quick_neuron(
    gain: float = 100, vm_tau: float = 1, blur: float = 0, **others: Any
) -> leabra.Neuron:
    """Return a point neuron that settles in a cycle or two, where no inhibition feeds back.

    `blur` is the width of its rate code's bend at threshold. By default it narrows with the gain.
    """
    width = blur or 1 / gain
    rate = leabra.NXX1(gain=gain, noise=width / 2, interp_range=width)
    return leabra.Neuron(rate=rate, vm_tau=vm_tau, g_tau=1, quiet=0, **others)


def add_feedback(net: ns.Network) -> ns.Signal:
    """Add the signal that a task sets to 0 on a trial whose outcome it withholds."""
    return net.add(ns.Signal("feedback", initial=1, lasting=False, flag=True))


def by_name(net: ns.Network, *names: str) -> dict[str, Any]:
    """Return parts as keywords, for mechanisms whose parameters have the same names."""
    return {name: net[name] for name in names}
