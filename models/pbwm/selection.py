"""Action selection: the basal ganglia pick one answer, and learn from what it earns."""

from collections.abc import Sequence

import numpy as np

import neurosim as ns
from neurosim import Mechanism, Signal, View, kernel, leabra, param
from neurosim.leabra.clamping import engage
from neurosim.leabra.units import require_units
from neurosim.models.pbwm.basal_ganglia import add_loop, matrices, show_matrix
from neurosim.models.pbwm.critic import add_critic
from neurosim.models.pbwm.layers import Units, answer_layer, named_layers, quick_neuron
from neurosim.models.pbwm.patterns import Channels

RESTING_ACTIVITY = 0.005
"""Nearly silent, so that each half of the Matrix can only rise, and Go and NoGo come apart."""
PROPOSAL_WEIGHT = 0.15
"""How much a proposal excites its action's Go neurons, and inhibits its NoGo neurons."""
CUE_STRENGTH = 0.4
"""Of all cues, against proposals."""


class Scoring(leabra.TargetClamp):
    """Scores a layer against a pattern that it never shows it."""

    least: float | None = 0.5

    unused = ("hard", "gain", "mix")

    present = hold = readjust = None  # type: ignore[assignment]


class Enactment(Mechanism):
    """Excites the unit whose gate is open."""

    gates: Signal
    """The actions' gates."""
    gain: float = param(0.8, low=0)
    """The excitation that it adds."""

    def check(self, site: ns.Site) -> None:
        require_units(self, site, self.gates.size)

    @kernel("send")
    def enact(self, layer: View) -> None:
        for i in range(layer.size):
            layer.ge_bias[i] = self.gain * self.gates[i]


class Rehearsal(leabra.InputClamp):
    """In the plus phase, turns dopamine into a target for the layer that proposes actions.

    After a burst the target is the action that was taken. After a dip it is the layer's own
    proposal, with that action's activity shared out among the others: all of it if
    dip * sensitivity >= 1, and otherwise that part of it.
    """

    chosen: leabra.Target
    """The layer that shows the action taken."""
    dopamine: Signal
    """Tells how the action turned out."""
    sensitivity: float = param(5.0, low=0)
    """How strongly a dip counts against the action."""

    def check(self, site: ns.Site) -> None:
        require_units(self, site, self.chosen.size)

    @ns.derived
    def noisy(self, site: ns.Site) -> bool:
        """What it imposes is a target."""
        return False

    @kernel("send", during="plus")
    def rehearse(self, layer: View, chosen: View, clock: View) -> None:
        action, dopamine = chosen.choice[0], self.dopamine[0]
        if clock.phase_cycle > 0 or dopamine == 0 or action < 0 or self.given[0]:
            return
        lost = layer.act_m[action] * min(-dopamine * self.sensitivity, 1)
        for i in range(layer.size):
            if dopamine > 0:
                self.pattern[i] = 1 if i == action else 0
            else:
                gained = -lost if i == action else lost / np.float32(layer.size - 1)
                self.pattern[i] = layer.act_m[i] + gained
        engage(self, layer, True)


def add_selection(
    net: ns.Network,
    cues: Sequence[ns.Layer | str],
    actions: Units,
    *,
    proposals: ns.Layer | None = None,
    name: str = "Output",
) -> leabra.Target:
    """Add basal ganglia that pick one action a trial, and return the layer that shows it.

    A pattern for that layer only decides the reward, and is never shown to the network. The signal
    "offered" limits a trial to some actions. A critic is added too, unless there is "dopamine".

    Args:
        net: A network with the layers below.
        cues: The layers from which the Matrix learns what to do.
        actions: How many there are, or the name of each.
        proposals: A layer with a unit for each action, which from the start favours that action.
        name: The name of the new layer.
    """
    cueing = named_layers(net, cues, "cues")
    chosen = answer_layer(actions, name, neuron=quick_neuron(), inhibition=None, clamp=Scoring())
    net.add(chosen)
    if "dopamine" not in net:
        add_critic(net, cueing, chosen)
    thalamus = add_loop(
        net,
        "Action",
        chosen.labels or [str(number + 1) for number in range(chosen.size)],
        phase="minus",
        resting=RESTING_ACTIVITY,
        maintenance_stripes=0,
        rests=(0.0,) * chosen.size,
        offered=net.add(ns.Signal("offered", chosen.size)),
    )
    chosen.attach("enactment", Enactment(gates=thalamus.gating.gates))
    strengths = dict.fromkeys(cueing, (CUE_STRENGTH if proposals else 1) / len(cueing))
    if proposals:
        strengths[proposals] = 1
        for matrix, sign in zip(matrices(net, thalamus), (1, -1), strict=True):
            net.connect(
                proposals,
                matrix,
                name=f"{matrix.name}Channels",
                pattern=Channels(),
                weights=sign * PROPOSAL_WEIGHT,
            )
    show_matrix(net, thalamus, strengths, lrate=0.4, relaxation=0.001)
    return chosen
