"""Chapter 8: the basal ganglia learn from dopamine which actions to let through."""

from typing import Any

import numpy as np

import neurosim as ns
from neurosim import leabra
from neurosim.kernels import fan_out, synapse
from neurosim.leabra.weights import bounded, enhanced
from neurosim.models.pbwm import matrix, thalamus
from neurosim.models.textbook.book import BOOK, expecting

CHANCES = np.array([1, 0.8, 0.6, 0.4, 0.2, 0])


class DopamineHebb(ns.Mechanism):
    """The linear weight changes by lrate * the receptors' response * both units' activity."""

    lrate: float = ns.param(0.04, low=0)
    """The learning rate."""
    contrast: leabra.Contrast = ns.param(leabra.Contrast, fixed=True)
    """Sharpens the weights that transmit."""

    lwt = ns.Variable("synapse", follows=("wt", lambda self, wt: self.contrast.linear(wt)))

    @ns.kernel("learn")
    def learn(self, projection: ns.View, sender: ns.View, receiver: ns.View) -> None:
        for s in range(sender.size):
            for j in range(fan_out(projection, s)):
                k, r = synapse(projection, s, j)
                change = self.lrate * receiver.da_lrn[0] * sender.act[s] * receiver.act[r]
                self.lwt[k] = bounded(self.lwt[k], change, True)
                projection.wt[k] = enhanced(self.contrast, self.lwt[k])


@ns.define_experiment(
    name="ccn-bg",
    source=BOOK,
    published=lambda s: {"good_passed": 1, "bad_passed": 0} if s["burst"] == s["dip"] == 1 else {},
)
def bg(
    seed: int, burst: float = 1.0, dip: float = 1.0, epochs: int = ns.param(30, low=1)
) -> ns.Result:
    """Which of six actions, with falling chances of reward, get through the gate?

    The good ones are those rewarded more often than not. A low `burst` stands for Parkinson's
    disease, and a low `dip` for its medication.
    """
    net = ns.Network("basal ganglia")
    dopamine, gate, now = (net.add(ns.Signal(name)) for name in ("dopamine", "gate", "gate_now"))
    net.add(leabra.Input("Input", 6))
    for name in ("Go", "NoGo"):
        receptors = matrix.Receptors(
            dopamine=dopamine, d2=name == "NoGo", burst_gain=burst, dip_gain=dip
        )
        net.add(matrix.Matrix(name, (1, 1, 1, 6), receptors=receptors))
        first = ns.Uniform(0.4, 0.6)
        net.connect("Input", name, pattern=ns.OneToOne(), weights=first, rule=DopamineHebb())
    net.add(leabra.Layer("GPe", 1, inhibition=leabra.FFFB(fb=0.5, fb_tau=3)))
    gating = thalamus.Gating(gates=gate, gate_now=now, nogo=0.4, threshold=0.5)
    net.add(thalamus.Thalamus("Thalamus", 1, gating=gating))
    net.connect("NoGo", "GPe", weights=0.8)
    net.connect("Go", "Thalamus", weights=0.8, transmission=thalamus.GoPathway())
    net.connect("GPe", "Thalamus", weights=0.8, transmission=thalamus.NoGoPathway())
    graded = {"neuron.rate.gain": 20, "self_inhibition.gi": 1.3}
    ns.apply_sheet(net, {".Matrix": graded, "#Input": expecting(0.2), "#GPe": expecting(1)})

    def tries(rng: np.random.Generator) -> dict[str, Any]:
        actions = rng.integers(6, size=100)
        rewarded = rng.random(100) < CHANCES[actions]
        return {"Input": np.eye(6)[actions], "dopamine": np.where(rewarded, 1, -1)}

    sim = ns.Simulator(net, seed=seed)
    sim.train(tries, epochs=epochs)
    seen = sim.run({"Input": np.eye(6)}, learn=False, collect=["Go.act", "NoGo.act", "gate"])
    acts = {name: rows.reshape(6, -1).max(axis=1) for name, rows in seen.items()}

    def showcase() -> dict[str, Any]:
        return {"go_and_nogo": ns.plot.bars(acts, list(CHANCES), xlabel="chance of reward").figure}

    passed = acts["gate"] > 0
    return ns.Result(
        {"good_passed": passed[:3].mean(), "bad_passed": passed[3:].mean()}, None, showcase
    )
