"""A whole network of the 2006 kind, for any task, in one call."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

import neurosim as ns
from neurosim import leabra
from neurosim.describe.parameters import checked
from neurosim.models.pbwm.classic.ganglia import DopamineCurrent, MatrixRule, RandomGo, SNrThal
from neurosim.models.pbwm.classic.maintenance import ToggledMaintenance
from neurosim.models.pbwm.classic.pvlv import PVLV, ValueRule

Lesion = Literal["none", "pfc", "dopamine"]


def _active(k, size):
    return leabra.ExpectedActivity(initial=k / size, fixed=True)


def _neuron(tau=1.0, gain=100.0, decay=1.0):
    return leabra.Neuron(g_tau=1, vm_tau=tau, quiet=-1, decay=decay, rate=leabra.NXX1(gain=gain))


def build_network(
    inputs: Mapping[str, int],
    outputs: int,
    *,
    stripes: int = 4,
    hidden: int = 64,
    lesion: Lesion = "none",
    matrix_units=16,
    own=False,
) -> ns.Network:
    checked(lesion, Lesion, "lesion")
    net = ns.Network(
        "classic PBWM", [ns.Phase("minus", 8), ns.Phase("plus", 4), ns.Phase("update", 5)]
    )
    cues = [
        net.add(leabra.Input(name, size, inhibition=None, averages=None, expected=_active(1, size)))
        for name, size in inputs.items()
    ]
    units, items = sum(inputs.values()), len(inputs)
    k = hidden // 7
    middle = net.add(
        leabra.Layer(
            "Hidden",
            hidden,
            neuron=_neuron(1.5),
            inhibition=leabra.AverageKWTA(k=k),
            expected=_active(k, hidden),
        )
    )
    answer = net.add(
        leabra.Target(
            "Output",
            outputs,
            neuron=_neuron(1.5),
            inhibition=leabra.KWTA(),
            averages=None,
            expected=_active(1, outputs),
        )
    )
    pfc = net.add(
        leabra.Layer(
            "PFC",
            (1, stripes, 1, units),
            neuron=_neuron(decay=0),
            pool_inhibition=leabra.AverageKWTA(k=items),
            expected=_active(items, units),
        )
    )
    copies = np.split(np.tile(np.eye(units), (stripes, 1)), np.cumsum(list(inputs.values())), 1)
    for cue, copy in zip(cues, copies):
        net.connect(cue, middle, rule=leabra.CHL(), relative=1 / items, classes=("ih",))
        net.connect(cue, pfc, pattern=ns.Mask(copy), weights=0.25, scale=items)
    if lesion != "pfc":
        net.connect(pfc, middle, rule=leabra.CHL(), classes=("ph",))
    net.connect(middle, answer, rule=leabra.CHL(), feedback=0.5, classes=("ho",))

    feedback = net.add(ns.Signal("feedback", initial=1))
    values = {}
    errors = {}
    for name, size, lrate in [("PVi", 1, 0.02), ("LVe", stripes, 0.02), ("LVi", stripes, 0.0)]:
        value = net.add(
            leabra.Layer(
                name,
                (1, size, 1, 1),
                neuron=leabra.RewardPrediction(low=-10, high=10, g_tau=1, decay=0),
            )
        )
        error = net.add(ns.Signal(f"{name.lower()}_error"))
        for cue in cues:
            net.connect(
                cue,
                value,
                weights=0.5 / items,
                scale=items + 1,
                rule=ValueRule(error=error, lrate=0.05),
                classes=("i" + name,),
            )
        net.connect(
            pfc,
            value,
            weights=0.0,
            scale=(items + 1) * items * stripes,
            pattern=ns.PoolToPool() if size > 1 else ns.Full(),
            rule=ValueRule(error=error, lrate=lrate / items),
        )
        values[name.lower()], errors[name] = value, error
    dopamine = net.add(
        ns.Signal(
            "dopamine",
            stripes,
            source=PVLV(
                answer=answer,
                feedback=feedback,
                pv_error=errors["PVi"],
                lve_error=errors["LVe"],
                lvi_error=errors["LVi"],
                **values,
            ),
        )
    )
    gate = net.add(ns.Signal("gate", stripes))
    forced = net.add(
        ns.Signal(
            "random_go",
            stripes,
            source=RandomGo(dopamine=dopamine, gate=gate, pv_error=errors["PVi"]),
        )
    )
    matrix = net.add(
        leabra.Layer(
            "Matrix",
            (1, stripes, matrix_units // 2, 2),
            neuron=_neuron(gain=20),
            pool_inhibition=leabra.KWTA(k=matrix_units // 4),
        )
    )
    matrix.attach("receptors", DopamineCurrent(dopamine=dopamine, gate=gate, forced=forced))
    if lesion == "dopamine":
        matrix.receptors.gain = 0
    for cue in cues:
        net.connect(cue, matrix, rule=MatrixRule(), classes=("im",))
    if own:
        net.connect(pfc, matrix, pattern=ns.PoolToPool(), relative=0.2, rule=MatrixRule())
    snrthal = net.add(leabra.Layer("SNrThal", (1, stripes, 1, 1), neuron=_neuron(gain=20)))
    snrthal.attach("gating", SNrThal(matrix=matrix, gate=gate, forced=forced))
    pfc.attach("maintenance", ToggledMaintenance(snrthal=snrthal))
    return net
