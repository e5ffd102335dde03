"""A whole network of the 2006 kind, for any task, in one call."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import neurosim as ns
from neurosim import leabra
from neurosim.describe.parameters import checked
from neurosim.models.pbwm import lesions
from neurosim.models.pbwm.classic.maintenance import ToggledMaintenance
from neurosim.models.pbwm.classic.matrix import DopamineCurrent, MatrixRule
from neurosim.models.pbwm.classic.pvlv import PVLV, LearnedValueRule, PrimaryValue
from neurosim.models.pbwm.classic.snrthal import RandomGo, SNrThal
from neurosim.models.pbwm.layers import (
    Units,
    active_units,
    add_feedback,
    add_inputs,
    answer_layer,
    by_name,
    expecting,
    quick_neuron,
)
from neurosim.models.pbwm.lesions import Lesion
from neurosim.models.pbwm.patterns import copies

# In the update phase, news of a Go passes through PFC, LV, the Matrix and SNrThal, a cycle each.
SCHEDULE = (ns.Phase("minus", 8), ns.Phase("plus", 4), ns.Phase("update", 5))


def build_network(
    inputs: Mapping[str, Units],
    outputs: Units,
    *,
    active: Mapping[str, int] | None = None,
    stripes: int = 8,
    hidden: int = 160,
    lesion: Lesion = "none",
) -> ns.Network:
    """Return a PBWM network whose trials have the columns `inputs`, "Output" and "feedback".

    Args:
        inputs: The input layers, by the names of the task's columns.
        outputs: The units of the answer.
        active: How many units are on at once, for inputs with more than one.
        stripes: How many PFC stripes there are. Each can hold a copy of all the inputs.
        hidden: The number of hidden units.
        lesion: As for `pbwm.lesion`.
    """
    checked(stripes, int, "stripes", low=1)
    checked(hidden, int, "hidden", low=4)
    net = ns.Network("classic PBWM", [phase.replace() for phase in SCHEDULE])
    cues = add_inputs(net, inputs, active, inhibition=None, averages=None)
    _add_cortex(net, cues, outputs, hidden)
    for name in ("dopamine", "gate", "second_gate", "random_go"):
        net.add(ns.Signal(name, stripes))
    _add_basal_ganglia(net, cues, stripes)
    pfc = _add_pfc(net, cues, stripes)
    _add_critic(net, cues, pfc)
    net.connect(pfc, "Hidden", relative=0.8, rule=_chl(0.03), classes=(lesions.FROM_PFC,))
    lesions.lesion(net, lesion)
    return net


def _add_cortex(net: ns.Network, cues: Sequence[leabra.Input], outputs: Units, units: int) -> None:
    k = units // 4
    hidden = leabra.Layer(
        "Hidden",
        units,
        neuron=_neuron(gain=10, vm_tau=1.5),
        inhibition=leabra.AverageKWTA(k=k, q=0.5),
        expected=expecting(k, units),
    )
    answer = answer_layer(
        outputs,
        neuron=_neuron(gain=80, vm_tau=1.5),
        inhibition=leabra.KWTA(k=1),
        averages=None,
    )
    net.add(hidden)
    net.add(answer)
    for cue in cues:
        net.connect(cue, hidden, relative=1 / len(cues), rule=_chl(0.01), classes=("Cue",))
    net.connect(hidden, answer, scale=1.2, rule=_chl(0.025))
    net.connect(answer, hidden, relative=0.25, rule=_chl(0.008), classes=("Back",))


def _add_basal_ganglia(net: ns.Network, cues: Sequence[leabra.Input], stripes: int) -> None:
    matrix = leabra.Layer(
        "Matrix",
        (1, stripes, 8, 2),
        neuron=_neuron(gain=20),
        pool_inhibition=leabra.KWTA(k=4),
        noise=leabra.Noise(sd=0.012),
    )
    matrix.attach("receptors", DopamineCurrent(**by_name(net, "dopamine", "gate")))
    net.add(matrix)
    for cue in cues:
        net.connect(cue, matrix, relative=1 / len(cues), **_matrix_synapses())
    snrthal = leabra.Layer(
        "SNrThal",
        (1, stripes, 1, 1),
        # The leak matches a lead of 1/3, so an untrained stripe seldom gates.
        neuron=_neuron(gain=60, gbar_e=0.3, gbar_l=0.25),
        inhibition=leabra.AverageKWTA(k=math.ceil(0.75 * stripes), q=0.3, tie_gap=0.2),
    )
    gating = SNrThal(matrix=matrix, **by_name(net, "random_go", "gate", "second_gate"))
    snrthal.attach("gating", gating)
    net.add(snrthal)


def _add_pfc(net: ns.Network, cues: Sequence[leabra.Input], stripes: int) -> leabra.Layer:
    units, k = sum(cue.size for cue in cues), sum(map(active_units, cues))
    pfc = leabra.Layer(
        "PFC",
        (1, stripes, 1, units),
        neuron=_neuron(gain=600, decay=0, gbar_l=0.03),
        pool_inhibition=leabra.AverageKWTA(k=k),
        expected=expecting(k, units),
    )
    pfc.attach("maintenance", ToggledMaintenance(**by_name(net, "gate", "second_gate")))
    net.add(pfc)
    for cue, copy in copies(cues, stripes):
        net.connect(cue, pfc, pattern=copy, weights=0.1, scale=len(cues))
    net.connect(pfc, "Matrix", pattern=ns.PoolToPool(), relative=0.2, **_matrix_synapses())
    return pfc


def _add_critic(net: ns.Network, cues: Sequence[leabra.Input], pfc: leabra.Layer) -> None:
    add_feedback(net)
    for name in ("reward", "pv_error", "pv_filter"):
        net.add(ns.Signal(name))
    primary = by_name(net, "pv_error", "pv_filter")
    pvi = leabra.Layer("PVi", 1, neuron=leabra.RewardPrediction(low=0, high=1, g_tau=1))
    outcome = PrimaryValue(answer=net["Output"], **by_name(net, "feedback", "reward"), **primary)
    pvi.attach("outcome", outcome)
    net.add(pvi)
    for cue in cues:
        rule = leabra.DeltaRule(dopamine=net["pv_error"], lrate=0.05)
        net.connect(cue, pvi, weights=0.5, rule=rule, classes=("PV",))
    for name, lrate in [("LVe", 0.003), ("LVi", 0.00006)]:
        neuron = leabra.RewardPrediction(low=-1, high=1, g_tau=1)
        value = net.add(leabra.Layer(name, (1, pfc.pools, 1, 1), neuron=neuron))
        learning = LearnedValueRule(lrate=lrate, **primary)
        net.connect(pfc, value, pattern=ns.PoolToPool(), weights=0.0, scale=3, rule=learning)
    dopamine, random_go = net["dopamine"], net["random_go"]
    dopamine.source = PVLV(lve=net["LVe"], lvi=net["LVi"], random_go=random_go, **primary)
    random_go.source = RandomGo(**by_name(net, "dopamine", "gate", "pv_error"))


def _neuron(gain: float, vm_tau: float = 1, **others: float) -> leabra.Neuron:
    """kWTA cannot oscillate as feedback inhibition does, so units may settle in a cycle or two."""
    return quick_neuron(gain, vm_tau, blur=0.01, **others)


def _chl(lrate: float) -> leabra.CHL:
    return leabra.CHL(lrate=lrate, hebbian=0.0003)


def _matrix_synapses() -> dict[str, Any]:
    """The weights start closer together than the noise is wide, so that gating starts at random."""
    return {"weights": ns.Uniform(0.495, 0.505), "rule": MatrixRule(), "classes": ("Matrix",)}
