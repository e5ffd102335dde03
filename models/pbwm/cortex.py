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

T = dict(fb=0.016, lr=0.17, w0=0.14, wo=0.37, lro=0.032, heb=0.037, hgain=200, ogain=760, hthr=0.67)


class Cortex(leabra.Hidden):
    """A hidden layer whose units fire where their input is above the layer's mean."""

    neuron: ns.Mechanism = ns.param(lambda: quick_neuron(gain=T["hgain"], vm_tau=1.3))
    inhibition: ns.Mechanism | None = ns.param(
        lambda: leabra.FFFB(gi=2, fb=0, ff0=0.04 - T["hthr"] / T["hgain"])
    )
    axons: ns.Mechanism = ns.param(lambda: leabra.Axons(threshold=0.01, delta=0.002))
    expected: leabra.ExpectedActivity = ns.param(lambda: expecting(2, 5))

    def incoming_defaults(self) -> dict[str, Any]:
        return super().incoming_defaults() | {
            "rule": leabra.GeneRec(lrate=T["lr"]),
            "weights": ns.Uniform(0.5 - T["w0"], 0.5 + T["w0"]),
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
        neuron=quick_neuron(gain=T["ogain"], vm_tau=1.3),
        inhibition=leabra.SoftWTA(),
        axons=leabra.Axons(threshold=0.01, delta=0.002),
    )
    net.add(answer)
    rule = leabra.CHL(
        lrate=T["lro"], hebbian=0, plus_gain=1 + T["heb"], contrast=leabra.Contrast(gain=1)
    )
    # Feedback is weak, so that it carries the error back and does not lock in an early guess.
    net.connect(
        middle,
        answer,
        feedback=T["fb"] * len(senses),
        rule=rule,
        weights=ns.Uniform(0.5 - T["wo"], 0.5 + T["wo"]),
        classes=("Cortical",),
    )
    if by_label:
        add_critic(net, senses, answer)
    else:
        chosen = add_selection(net, senses, outputs, proposals=answer)
        answer.clamp = Rehearsal(chosen=chosen, dopamine=net["dopamine"])
    return net
