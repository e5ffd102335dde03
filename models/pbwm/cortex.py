"""The cortex that answers: inputs, a hidden layer and an output, with the critic beside them."""

from collections.abc import Mapping
from typing import Any, Literal

import neurosim as ns
from neurosim import leabra
from neurosim.describe.parameters import checked
from neurosim.models.pbwm.critic import add_critic
from neurosim.models.pbwm.layers import (
    Units,
    add_inputs,
    answer_layer,
    expecting,
    quick_neuron,
    shares,
)
from neurosim.models.pbwm.selection import Rehearsal, add_selection

Teacher = Literal["label", "reward"]

SCHEDULE = (ns.Phase("q1", 6), ns.Phase("q2", 4), ns.Phase("minus", 10), ns.Phase("plus", 6))
"""Gates decide in q1, and what output gates release reaches the hidden layer in q2."""
HIDDEN = (12, 16)
FEEDBACK = 0.016
"""Against all inputs. It is weak, so that it carries errors back and locks in no early guess."""


class Cortex(leabra.Hidden):
    """A hidden layer whose units fire where their input is above the layer's mean.

    That is what feedforward inhibition gives at gi = 2, with ff0 near the leak's 0.04.
    """

    neuron: ns.Mechanism = ns.param(lambda: quick_neuron(gain=200, vm_tau=1.3))
    inhibition: ns.Mechanism | None = ns.param(lambda: leabra.FFFB(gi=2, fb=0, ff0=0.038))
    axons: ns.Mechanism = ns.param(lambda: leabra.Axons(threshold=0.01, delta=0.002))
    expected: leabra.ExpectedActivity = ns.param(lambda: expecting(2, 5))

    def incoming_defaults(self) -> dict[str, Any]:
        return super().incoming_defaults() | {
            "rule": leabra.GeneRec(lrate=0.32),
            "weights": ns.Uniform(0.395, 0.605),
            "classes": ("Cortical",),
        }


def build_cortex(
    inputs: Mapping[str, Units],
    outputs: Units,
    *,
    hidden: int | tuple[int, int] = HIDDEN,
    active: Mapping[str, int] | None = None,
    teacher: Teacher = "label",
) -> ns.Network:
    """Return a network without working memory, ready for `add_circuit`.

    The arguments are those of `build_network`.
    """
    net = ns.Network("PBWM", [phase.replace() for phase in SCHEDULE])
    senses = add_inputs(net, inputs, active, inhibition=None)
    middle = net.add(Cortex("Hidden", hidden))
    for layer, share in zip(senses, shares(senses), strict=True):
        net.connect(layer, middle, relative=share)
    by_label = checked(teacher, Teacher, "teacher") == "label"
    answer = answer_layer(
        outputs,
        "Output" if by_label else "Premotor",
        neuron=quick_neuron(gain=1200, vm_tau=1.3),
        inhibition=leabra.SoftWTA(),
        axons=leabra.Axons(threshold=0.01, delta=0.002),
    )
    net.add(answer)
    # With a plus_gain, the answer that fits the most situations comes to take the unfamiliar ones.
    rule = leabra.CHL(lrate=0.04, hebbian=0, plus_gain=1.055, contrast=leabra.Contrast(gain=1))
    net.connect(
        middle,
        answer,
        feedback=FEEDBACK * len(senses),
        rule=rule,
        weights=ns.Uniform(0.28, 0.72),
        classes=("Cortical",),
    )
    if by_label:
        add_critic(net, senses, answer)
    else:
        answer.response = None  # a proposal is no response
        chosen = add_selection(net, senses, outputs, proposals=answer)
        answer.clamp = Rehearsal(chosen=chosen, dopamine=net["dopamine"])
    return net
