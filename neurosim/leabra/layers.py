"""Leabra's layers: the usual sets of mechanisms, each of which can be changed or left out."""

from typing import Any

import neurosim as ns
from neurosim import Mechanism, param
from neurosim.leabra import dialect as emergent_names
from neurosim.leabra.averages import Averages
from neurosim.leabra.clamping import InputClamp, RoleClamp, TargetClamp
from neurosim.leabra.inhibition import FFFB
from neurosim.leabra.neuron import Neuron
from neurosim.leabra.response import ReactionTime
from neurosim.leabra.sending import Axons, Excitatory, ExpectedActivity
from neurosim.leabra.units import QUARTERS
from neurosim.leabra.xcal import XCAL


class Layer(ns.Layer):
    """Point neurons that send and receive, with no inhibition and no part in XCAL."""

    neuron: Mechanism = param(Neuron)
    pool_inhibition: Mechanism | None = None
    """Inhibition within each pool of a 4-D layer. A unit gets this or the layer's, if stronger."""
    self_inhibition: Mechanism | None = None
    """Inhibition of each unit by its own activity."""
    adaptation: Mechanism | None = None
    """Tires a unit that keeps firing, as `KNa` does."""
    noise: Mechanism | None = None
    """Such as `Noise` or `UnitNoise`."""
    clamp: Mechanism | None = None
    """Lets patterns drive the layer."""
    averages: Mechanism | None = None
    """The running averages that XCAL learns from."""
    response: Mechanism | None = None
    """Times the layer's answer."""
    mean_activity: Mechanism | None = None
    """Keeps each unit's running mean, as `MeanActivity` does."""
    axons: Mechanism = param(Axons)
    """Decides which changes of activity are sent."""
    expected: ExpectedActivity = param(ExpectedActivity)
    """How active its receivers expect it to be. Set `initial` for a very sparse layer."""

    schedule = QUARTERS
    dialect = emergent_names
    """Translates the names in Emergent's parameter sheets."""

    def incoming_defaults(self) -> dict[str, Any]:
        return {"transmission": Excitatory(), "rule": XCAL() if self.averages else None}


class Hidden(Layer):
    """An ordinary layer of cortex."""

    inhibition: Mechanism | None = param(FFFB)
    averages: Mechanism | None = param(Averages)


class Input(Hidden):
    """A layer that its pattern clamps for the whole trial."""

    clamp: Mechanism = param(InputClamp)


class Target(Hidden):
    """A layer that answers in the minus phase, and is clamped to its pattern in the plus phase."""

    clamp: Mechanism = param(TargetClamp)
    response: Mechanism | None = param(ReactionTime)


class Visible(Target):
    """A layer that each trial may make an input, a target, or only compared with its pattern."""

    clamp: Mechanism = param(RoleClamp)
