"""Deep Leabra (O'Reilly, Russin, Zolfaghar and Rohrlich 2021): its layers, and a whole area."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import neurosim as ns
from neurosim import param
from neurosim.describe.parameters import checked
from neurosim.leabra.averages import Averages
from neurosim.leabra.context import Burst, BurstTiming, Context, ContextXCAL
from neurosim.leabra.inhibition import FFFB
from neurosim.leabra.layers import Hidden
from neurosim.leabra.neuron import Neuron
from neurosim.leabra.pulvinar import Drive, Driver
from neurosim.leabra.sending import ExpectedActivity
from neurosim.leabra.units import allow_settling
from neurosim.leabra.weights import Balance
from neurosim.leabra.xcal import XCAL

OWN_CONTEXT = 0.67
"""The strength of what the context layer gets from its own area, where the inputs have 1."""


class Superficial(Hidden):
    """A layer of cortex whose strongly active units burst in the plus phase."""

    burst: ns.Mechanism | None = param(Burst)
    """Picks the activity that becomes context, and that drives a pulvinar."""


class Corticothalamic(Hidden):
    """A deep layer, which holds the last trial's bursts as context and predicts from them."""

    burst: BurstTiming = param(BurstTiming)
    """When its context is renewed."""


class Pulvinar(Hidden):
    """Predicts in the minus phase what its drivers impose in the plus phase. Attach `Driver`s."""

    drive: Drive = param(Drive)
    """How the drivers act."""


class DeepArea(NamedTuple):
    """The layers of an area of predictive cortex."""

    superficial: Superficial
    context: Corticothalamic
    pulvinar: Pulvinar
    """Its `act_m` is the prediction."""


def add_deep_area(
    net: ns.Network,
    name: str,
    shape: int | tuple[int, ...],
    inputs: Sequence[ns.Layer | str],
    *,
    drivers: Sequence[ns.Layer | str] | None = None,
) -> DeepArea:
    """Add the layers `name`, `name`CT and `name`P, which learn to predict a sequence.

    Any phase of the network that is shorter than 25 cycles is lengthened.

    Args:
        net: The network that holds the inputs.
        name: That of the superficial layer.
        shape: That of the superficial and of the context layer.
        inputs: The layers that the superficial layer hears.
        drivers: The layers to predict. By default, the inputs. The pulvinar has the shape of a
            single one, or else their units in one row.
    """
    heard = _layers(net, inputs, "inputs")
    predicted = heard if drivers is None else _layers(net, drivers, "drivers")
    area = DeepArea(
        Superficial(name, shape, **_lingering()),
        Corticothalamic(f"{name}CT", shape, **_lingering()),
        Pulvinar(
            f"{name}P",
            _pulvinar_shape(predicted),
            inhibition=FFFB(gi=2.0),
            drive=Drive(scale=0.8),
            extras={f"driver{n}": Driver(source=each) for n, each in enumerate(predicted, 1)},
            **_lingering(),
        ),
    )
    if taken := [each.name for each in area if each.name in net]:
        raise ns.ValidationError(f"{net.name!r} already has a {taken[0]!r}. Choose another name.")
    allow_settling(net)
    superficial, context, pulvinar = (net.add(each) for each in area)
    for layer in heard:
        net.connect(layer, superficial, rule=XCAL(balance=Balance()))
        connect_context(net, layer, context, relative=1 / len(heard))
    for layer, pattern in (superficial, ns.OneToOne()), (context, ns.Full(self_connections=True)):
        connect_context(net, layer, context, pattern=pattern, scale=OWN_CONTEXT)
    net.connect(context, pulvinar)
    for layer, scale, share in (superficial, 1, 0.1), (context, OWN_CONTEXT, 0.05):
        rule = XCAL(balance=Balance())
        net.connect(pulvinar, layer, rule=rule, scale=scale, relative=share, classes=["Back"])
    return area


def connect_context(
    net: ns.Network, sender: ns.Layer | str, receiver: ns.Layer | str, **settings: Any
) -> ns.Projection:
    """As `net.connect`, for a projection that carries the last trial's activity, and learns."""
    usual: dict[str, Any] = {"transmission": Context(), "rule": ContextXCAL()}
    return net.connect(sender, receiver, **usual | settings)


def _lingering() -> dict[str, Any]:
    """A sequence runs on from trial to trial, with no return to rest."""
    return {
        "neuron": Neuron(decay=0),
        "averages": Averages(l_gain=1.5),
        "expected": ExpectedActivity(fixed=True),
    }


def _layers(net: ns.Network, given: Any, label: str) -> list[ns.Layer]:
    listed = checked(given, tuple[ns.Layer | str, ...], label)
    names = [each if isinstance(each, str) else each.name for each in listed]
    if not names or len(set(names)) < len(names):
        raise ns.ValidationError(f"{label} must name at least one layer, and each only once.")
    return [checked(net[name], ns.Layer, label) for name in names]


def _pulvinar_shape(drivers: list[ns.Layer]) -> tuple[int, ...]:
    if len(drivers) == 1:
        return drivers[0].shape
    grids = (each.shape[:2] for each in drivers if len(each.shape) == 4)
    grid = [max(axis) for axis in zip(*grids, strict=True)]
    return (*grid, 1, sum(each.pool_size for each in drivers))
