"""The network of Go Leabra's SIR-2 example, with that example's parameters, for any task."""

from collections.abc import Mapping, Sequence
from typing import Any

import neurosim as ns
from neurosim import leabra
from neurosim.describe.parameters import checked
from neurosim.leabra import FFFB
from neurosim.leabra.clamping import engage
from neurosim.models.pbwm import matrix, pfc, thalamus
from neurosim.models.pbwm.emergent.matrix import CholinergicInhibition, TraceRule
from neurosim.models.pbwm.layers import (
    Units,
    add_feedback,
    add_inputs,
    answer_layer,
    expecting,
    named_layers,
)
from neurosim.models.pbwm.lesions import FROM_PFC
from neurosim.models.pbwm.patterns import copies


class RewardIfRight(leabra.InputClamp):
    """Unless it has a pattern, feedback clamps it to 1 for a right answer and 0 for a wrong one."""

    answer: leabra.Target
    """The layer that is judged."""
    feedback: ns.Signal
    """0 on a trial that gives no reward."""

    @ns.kernel("phase_start", during="plus")
    def reward(self, layer: ns.View, answer: ns.View) -> None:
        if self.feedback[0] and answer.given[0] and not self.given[0]:
            self.pattern[0] = answer.correct[0]
            engage(self, layer, True)


def build_network(
    inputs: Mapping[str, Units],
    outputs: Units,
    *,
    contents: Sequence[str] | None = None,
    cues: Sequence[str] | None = None,
    active: Mapping[str, int] | None = None,
    stripes: int = 8,
    hidden: int | tuple[int, int] = (7, 7),
) -> ns.Network:
    """Return a network with as many output stripes as maintenance stripes, which stand in pairs.

    The arguments are those of `pbwm.build_network`. A single stripe stands alone.
    """
    across = min(checked(stripes, int, "stripes", low=1), 2)
    if stripes % across:
        raise ns.ValidationError(f"Go Leabra's stripes stand in pairs, so not {stripes} of them.")
    net = ns.Network("Go Leabra's PBWM", leabra.QUARTERS)
    add_feedback(net)
    for name in ("dopamine", "acetylcholine", "gate_now"):
        net.add(ns.Signal(name))
    net.add(ns.Signal("gates", 2 * stripes))
    output = answer_layer(outputs, inhibition=FFFB(gi=2, fb=0.5))
    _add_critic(net, output)
    senses = add_inputs(net, inputs, active)
    stored, cueing = (
        senses if names is None else named_layers(net, names, role)
        for role, names in [("contents", contents), ("cues", cues)]
    )
    net.add(output)
    net.add(leabra.Hidden("Hidden", hidden, inhibition=FFFB(gi=2, fb=0.5)))
    _add_basal_ganglia(net, stripes // across, across, sum(layer.size for layer in cueing))
    _add_pfc(net, stripes // across, across, sum(layer.size for layer in stored))
    for layer in net.layers:
        net.set(f"{layer.name}.neuron.decay", 0)
    _connect_learning(net, senses, stored, cueing)
    _connect_fixed(net, stored)
    return net


def sir2_network() -> ns.Network:
    """Return the example's own network, whose trials have the columns Input and CtrlInput."""
    net = build_network({"Input": 4, "CtrlInput": 5}, 4, contents=["Input"], cues=["CtrlInput"])
    net["CtrlInput"].expected = leabra.ExpectedActivity()
    return net


def _add_critic(net: ns.Network, output: leabra.Target) -> None:
    clamp = RewardIfRight(low=-1, high=1, answer=output, feedback=net["feedback"])
    reward = net.add(leabra.Input("Rew", 1, clamp=clamp))
    prediction = net.add(
        leabra.Layer("RWPred", 1, neuron=leabra.RewardPrediction(low=0.02, high=0.95))
    )
    error = leabra.PredictionError(reward=reward, prediction=prediction)
    snc = net.add(leabra.Layer("SNc", 1, neuron=error))
    snc.attach("release", leabra.Dopamine(dopamine=net["dopamine"]))


def _add_basal_ganglia(net: ns.Network, rows: int, across: int, cue_units: int) -> None:
    ach = net["acetylcholine"]
    for name in ("MatrixGo", "MatrixNoGo"):
        net.add(
            matrix.Matrix(
                name,
                (rows, 2 * across, 1, cue_units),
                receptors=matrix.Receptors(dopamine=net["dopamine"], d2=name == "MatrixNoGo"),
                inhibition=FFFB(gi=2.2),
                pool_inhibition=FFFB(gi=2.1, fb=0),
                self_inhibition=leabra.SelfInhibition(),
                cholinergic=CholinergicInhibition(
                    acetylcholine=ach, stripes=tuple(range(2 * across * rows))
                ),
                expected=expecting(1, 20),
            )
        )
    shape, inhibition = (rows, 2 * across, 1, 1), FFFB(gi=2.4, fb=0.5, fb_tau=3)
    net.add(leabra.Hidden("GPeNoGo", shape, inhibition=inhibition, expected=expecting(1, 5)))
    gating = thalamus.Gating(
        gates=net["gates"], gate_now=net["gate_now"], threshold=0.25, nogo=1.25
    )
    net.add(
        thalamus.Thalamus(
            "GPiThal",
            shape,
            neuron=leabra.Neuron(g_tau=3),
            inhibition=FFFB(),
            expected=expecting(1, 5),
            gating=gating,
        )
    )
    net.add(leabra.Layer("CIN", 1, neuron=leabra.Cholinergic(acetylcholine=ach)))


def _add_pfc(net: ns.Network, rows: int, across: int, units: int) -> None:
    """Each row of gates has `across` for maintenance, and then as many for output."""
    briefly = {"longest": 1, "phases": ("q1",), "listens": ("q1", "q2")}
    kinds: list[Any] = [("PFCmnt", 0, {"longest": 100}), ("PFCout", across, briefly)]
    for name, first, timing in kinds:
        superficial = net.add(pfc.Superficial(name, (rows, across, 1, units), classes=("PFC",)))
        maintenance = pfc.Maintenance(
            superficial=superficial,
            gates=net["gates"],
            gate_now=net["gate_now"],
            stripes=tuple(
                2 * across * row + first + nth for row in range(rows) for nth in range(across)
            ),
            **timing,
        )
        net.add(pfc.Deep(f"{name}D", superficial.shape, maintenance=maintenance, classes=("PFC",)))


def _connect_learning(
    net: ns.Network, senses: Sequence[Any], stored: Sequence[Any], cues: Sequence[Any]
) -> None:
    for sender in (*cues, "PFCmntD", "PFCoutD"):
        rule = leabra.DeltaRule(dopamine=net["dopamine"], lrate=0.02)
        net.connect(sender, "RWPred", weights=0.0, rule=rule)
    from_pfc = {"scale": 4, "classes": (FROM_PFC, "FmPFCOutD")}
    cortical: list[Any] = [
        ("Hidden", "Output", {}),
        ("PFCoutD", "Output", from_pfc),
        *((layer, "Output", {"relative": 0.5}) for layer in stored),
        *((layer, "Hidden", {}) for layer in senses),
        ("Output", "Hidden", {"relative": 0.2}),
        ("PFCoutD", "Hidden", from_pfc),
    ]
    for sender, receiver, settings in cortical:
        xcal = leabra.XCAL(lrate=0.01, normalize=False, momentum=False)
        net.connect(sender, receiver, rule=xcal, **settings)
    for receiver in ("MatrixGo", "MatrixNoGo"):
        for cue, copy in copies(cues, net[receiver].pools):
            trace = TraceRule(gates=net["gates"], acetylcholine=net["acetylcholine"], nogo_burst=1)
            net.connect(cue, receiver, pattern=copy, weights=ns.Uniform(0.4, 0.6), rule=trace)


def _connect_fixed(net: ns.Network, stored: Sequence[Any]) -> None:
    fixed: list[Any] = [
        ("MatrixNoGo", "GPeNoGo", ns.PoolToPool(), leabra.Excitatory),
        ("MatrixGo", "GPiThal", ns.PoolToPool(), thalamus.GoPathway),
        ("GPeNoGo", "GPiThal", ns.PoolToPool(), thalamus.NoGoPathway),
        *(
            (a, "PFCmnt", copy, leabra.Excitatory)
            for a, copy in copies(stored, net["PFCmnt"].pools)
        ),
        ("PFCmntD", "PFCout", ns.OneToOne(), leabra.Excitatory),
    ]
    for sender, receiver, pattern, transmission in fixed:
        kind = {"PFCmnt": "PFCFixed", "PFCout": "PFCMntDToOut"}.get(receiver, "BgFixed")
        options: dict[str, Any] = {"weights": 0.8, "rule": None, "classes": (kind,)}
        net.connect(sender, receiver, pattern=pattern, transmission=transmission(), **options)
    for sender in ("Rew", "RWPred"):
        net.connect(sender, "CIN", weights=None, transmission=leabra.Salience())
