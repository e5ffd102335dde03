"""The network that Emergent's wizard built in 2010, for any task and for the scene task."""

from collections.abc import Mapping, Sequence
from typing import Any

import neurosim as ns
from neurosim import leabra
from neurosim.describe.parameters import checked
from neurosim.models.pbwm import lesions
from neurosim.models.pbwm.chelian.critic import DerivativePVLV, Verdict, add_critic
from neurosim.models.pbwm.chelian.gating import FirstGo, GoLead
from neurosim.models.pbwm.chelian.learning import BiasWeights, Pace, PacedCHL
from neurosim.models.pbwm.chelian.matrix import CreditRule, GateBias, GatedReceptors, OverdueGo
from neurosim.models.pbwm.chelian.neuron import MembraneNeuron, Settling
from neurosim.models.pbwm.chelian.pfc import GatedCopy, GatedMaintenance
from neurosim.models.pbwm.chelian.ties import TieBreakingKWTA
from neurosim.models.pbwm.layers import (
    Units,
    add_feedback,
    add_inputs,
    answer_layer,
    by_name,
    expecting,
)
from neurosim.tasks.scenes import SceneTask

STRIPE, STRIPE_WINNERS = (5, 6), 4


def scene_network(task: SceneTask, stripes: int = 2) -> ns.Network:
    """Return the network of Chelian et al. (2011), with every layer in the paper's shape."""
    objects = len(task.inputs["Object"])
    shapes = {} if objects % 2 else {"Object": (2, objects // 2)}
    return build_network(
        task.inputs, task.outputs, active=task.active, stripes=stripes, shapes=shapes
    )


def build_network(
    inputs: Mapping[str, Units],
    outputs: Units,
    *,
    active: Mapping[str, int] | None = None,
    shapes: Mapping[str, tuple[int, int]] | None = None,
    stripes: int = 2,
    hidden: int | tuple[int, int] = (10, 6),
    storing: int | None = None,
    dopamine_gain: float = 0.1,
) -> ns.Network:
    """Return a PBWM network whose trials have the columns `inputs`, "Output" and "feedback".

    It stores only while it expects no reward, so the task must withhold feedback on some trials.

    Args:
        inputs: The input layers, by the names of the task's columns.
        outputs: The units of the answer.
        active: How many units are on at once, for inputs with more than one.
        shapes: Rows and columns, for inputs that are not one row.
        stripes: How many maintenance stripes there are, each with its output stripe.
        hidden: The shape of the hidden layer. A quarter of its units win.
        storing: The k of the competition among the maintenance gates. By default 2.
        dopamine_gain: Multiplies dopamine in the Matrix. The authors used 0.3 for SIR.
    """
    checked(stripes, int, "stripes", low=1)
    storing = min(2, stripes) if storing is None else storing
    checked(storing, int, "storing", low=1, high=stripes)
    net = ns.Network("PBWM 2.3")
    settled = ns.Signal("settled")
    net.schedule = [
        ns.Phase("early", 10),
        ns.Phase("gating", 16),
        ns.Phase("minus", 34, until=settled),
        ns.Phase("plus", 60, until=settled),
    ]
    cues = _add_inputs(net, inputs, active, shapes or {})
    # Parts update in this order: a gate is set before PFC obeys it, and dopamine comes last.
    add_feedback(net)
    for name in Verdict.writes:
        net.add(ns.Signal(name))
    for name, size in [("gate", stripes), ("output_gate", stripes), ("random_go", 2 * stripes)]:
        net.add(ns.Signal(name, size))
    pace = ns.Signal("pace", initial=1, source=Pace(**by_name(net, "reward", "judged")))
    _add_cortex(net, cues, outputs, hidden)
    pfc = _add_pfc(net, stripes)
    add_critic(net, cues, pfc)
    net.add(pace)
    _connect_pfc(net, cues)
    _add_basal_ganglia(net, cues, storing, dopamine_gain)
    settled.source = Settling(hidden=net["Hidden"], answer=net["Output"], pfc=pfc)
    net.add(settled)
    return net


def _add_inputs(
    net: ns.Network,
    inputs: Mapping[str, Units],
    active: Mapping[str, int] | None,
    shapes: Mapping[str, tuple[int, int]],
) -> list[ns.Layer]:
    rows = add_inputs(ns.Network(), inputs, active, inhibition=None, averages=None)
    if unknown := shapes.keys() - inputs.keys():
        raise ns.UnknownNameError("There is no input", unknown.pop(), inputs)
    for row in rows:
        layer = net.add(row.replace(shape=shapes.get(row.name, row.shape)))
        if layer.size != row.size:
            raise ns.ValidationError(f"{row.name} has {row.size} units, not {layer.shape}.")
    return net.layers


def _add_cortex(net: ns.Network, cues: Sequence[ns.Layer], outputs: Units, shape: Any) -> None:
    hidden = leabra.Layer("Hidden", shape, neuron=MembraneNeuron(plus_decay=1))
    k = checked(hidden.size, int, "hidden", low=4) // 4
    hidden.inhibition, hidden.expected = leabra.AverageKWTA(k=k), expecting(k, hidden.size)
    answer = answer_layer(
        outputs, neuron=MembraneNeuron(plus_decay=1), inhibition=leabra.KWTA(k=1), averages=None
    )
    for layer in (hidden, answer):
        net.add(layer).attach("biases", BiasWeights())
    for cue in cues:
        net.connect(cue, hidden, rule=PacedCHL(), classes=("Cue",))
    net.connect(hidden, answer, rule=PacedCHL(), feedback=1)


def _add_pfc(net: ns.Network, stripes: int) -> ns.Layer:
    def layer(name: str, **slots: Any) -> ns.Layer:
        expected = expecting(STRIPE_WINNERS, STRIPE[0] * STRIPE[1])
        return net.add(leabra.Layer(name, (1, stripes, *STRIPE), expected=expected, **slots))

    gates = by_name(net, "gate", "output_gate")
    pfc = layer(
        "PFCmnt",
        neuron=MembraneNeuron(vm_tau=10, decay=0.1),
        pool_inhibition=leabra.AverageKWTA(k=STRIPE_WINNERS),
    )
    pfc.attach("maintenance", GatedMaintenance(**gates))
    layer("PFCout", neuron=GatedCopy(maintained=pfc, **gates))
    return pfc


def _connect_pfc(net: ns.Network, cues: Sequence[ns.Layer]) -> None:
    pfc, pace = net["PFCmnt"], net["pace"]
    pfc.attach("biases", BiasWeights(lrate=0.005, pace=pace))
    # The target, clamped on Output, is all that teaches the stripes their code.
    for sender in (*cues, net["Output"]):
        net.connect(sender, pfc, rule=PacedCHL(lrate=0.005, pace=pace), classes=("ToPFC",))
    net.connect(pfc, pfc, pattern=ns.OneToOne(), weights=0.9, relative=0.2)
    for sender in (pfc, net["PFCout"]):
        net.connect(sender, "Hidden", rule=PacedCHL(pace=pace), classes=(lesions.FROM_PFC,))


def _add_basal_ganglia(
    net: ns.Network, cues: Sequence[ns.Layer], storing: int, dopamine_gain: float
) -> None:
    pfc, gates = net["PFCmnt"], by_name(net, "gate", "output_gate")
    layers = {"pvi": net["PVi"], "patch": net["Patch"]}
    critic = DerivativePVLV(
        lve=net["LVe"],
        lvi=net["LVi"],
        novelty=net["NV"],
        **layers | gates | by_name(net, "reward", "pv_filter", "random_go"),
    )
    dopamine = net.add(ns.Signal("dopamine", 2 * pfc.pools, source=critic))
    matrix = leabra.Layer(
        "Matrix",
        (2, pfc.pools, 14, 2),
        neuron=MembraneNeuron(vm_tau=4, gating_only=True),
        pool_inhibition=TieBreakingKWTA(k=4),
    )
    matrix.attach("bias", GateBias(pfc=pfc, expected=net["expected"]))
    matrix.attach("exploring", OverdueGo(pfc=pfc, **layers | by_name(net, "expected", "random_go")))
    matrix.attach("receptors", GatedReceptors(dopamine=dopamine, gain=dopamine_gain, **gates))
    net.add(matrix)
    for cue in cues:
        rule = CreditRule(pace=net["pace"])
        net.connect(cue, matrix, weights=ns.Uniform(0.48, 0.52), rule=rule, classes=("Matrix",))
    for row, (name, k) in enumerate([("SNrThalMnt", storing), ("SNrThalOut", min(2, pfc.pools))]):
        snrthal = leabra.Layer(
            name,
            pfc.pools,
            neuron=MembraneNeuron(vm_tau=10, gbar_l=0.8, gating_only=True),
            inhibition=TieBreakingKWTA(k=k, q=0.8, average=True, relief=0.2),
        )
        net.add(snrthal).attach("lead", GoLead(matrix=matrix, row=row))
    net["gate"].source = FirstGo(
        maintenance=net["SNrThalMnt"], output=net["SNrThalOut"], output_gate=net["output_gate"]
    )
