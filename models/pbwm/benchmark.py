"""Times the network of Go Leabra's SIR-2 example, with that example's parameters."""

from typing import Annotated, Any

import numpy as np
import typer

import neurosim as ns
from neurosim import leabra
from neurosim.benchmark import AsJson, Peer, Repeats, Seed, Workload, show
from neurosim.leabra import FFFB
from neurosim.leabra.clamping import engage
from neurosim.models.pbwm import matrix, pfc, thalamus
from neurosim.tasks.sir import SIR2

ROWS, ITEMS, CONTROLS = 4, 4, 5
MAINTENANCE_STRIPES = [4 * row + column for row in range(ROWS) for column in (0, 1)]
OUTPUT_STRIPES = [stripe + 2 for stripe in MAINTENANCE_STRIPES]


class RewardIfRight(leabra.InputClamp):
    """On a trial with feedback, clamps to 1 for a right answer and to 0 for a wrong one."""

    answer: leabra.Target
    feedback: ns.Signal

    @ns.kernel("phase_start", during="plus")
    def reward(self, layer: ns.View, answer: ns.View) -> None:
        if self.feedback[0]:
            self.pattern[0] = answer.correct[0]
            engage(self, layer, True)


def _fixed(share: float) -> leabra.ExpectedActivity:
    return leabra.ExpectedActivity(initial=share, fixed=True)


def sir2_network() -> ns.Network:
    net = ns.Network("SIR-2", leabra.QUARTERS)
    feedback, dopamine, ach, now = (
        net.add(ns.Signal(name)) for name in ("feedback", "dopamine", "acetylcholine", "gate_now")
    )
    gates = net.add(ns.Signal("gates", 4 * ROWS))
    output = leabra.Target("Output", ITEMS, inhibition=FFFB(gi=2, fb=0.5), expected=_fixed(0.25))
    reward_clamp = RewardIfRight(low=-1, high=1, answer=output, feedback=feedback)
    reward = net.add(leabra.Input("Rew", 1, clamp=reward_clamp))
    prediction = net.add(
        leabra.Layer("RWPred", 1, neuron=leabra.RewardPrediction(low=0.02, high=0.95))
    )
    error = leabra.PredictionError(reward=reward, prediction=prediction)
    net.add(leabra.Layer("SNc", 1, neuron=error)).attach(
        "release", leabra.Dopamine(dopamine=dopamine)
    )
    net.add(leabra.Input("Input", ITEMS, expected=_fixed(0.25)))
    net.add(leabra.Input("CtrlInput", CONTROLS))
    net.add(output)
    net.add(leabra.Hidden("Hidden", (7, 7), inhibition=FFFB(gi=2, fb=0.5)))
    for name in ("MatrixGo", "MatrixNoGo"):
        net.add(
            matrix.Matrix(
                name,
                (ROWS, 4, 1, CONTROLS),
                receptors=matrix.Receptors(dopamine=dopamine, d2=name == "MatrixNoGo"),
                inhibition=FFFB(gi=2.2),
                pool_inhibition=FFFB(gi=2.1, fb=0),
                self_inhibition=leabra.SelfInhibition(),
                cholinergic=matrix.CholinergicInhibition(
                    acetylcholine=ach, stripes=tuple(range(16))
                ),
                expected=_fixed(0.05),
            )
        )
    per_stripe = (ROWS, 4, 1, 1)
    gpe_inhibition = FFFB(gi=2.4, fb=0.5, fb_tau=3)
    net.add(leabra.Hidden("GPeNoGo", per_stripe, inhibition=gpe_inhibition, expected=_fixed(0.2)))
    net.add(
        thalamus.Thalamus(
            "GPiThal",
            per_stripe,
            neuron=leabra.Neuron(g_tau=3),
            inhibition=FFFB(),
            expected=_fixed(0.2),
            gating=thalamus.Gating(gates=gates, gate_now=now, threshold=0.25, nogo=1.25),
        )
    )
    net.add(leabra.Layer("CIN", 1, neuron=leabra.Cholinergic(acetylcholine=ach)))
    briefly = {"longest": 1, "phases": ("q1",), "listens": ("q1", "q2")}
    kinds: list[Any] = [("PFCmnt", MAINTENANCE_STRIPES, {}), ("PFCout", OUTPUT_STRIPES, briefly)]
    for name, stripes, timing in kinds:
        superficial = net.add(pfc.Superficial(name, (ROWS, 2, 1, ITEMS)))
        maintenance = pfc.Maintenance(
            superficial=superficial, gates=gates, gate_now=now, stripes=stripes, **timing
        )
        net.add(pfc.Deep(f"{name}D", superficial.shape, maintenance=maintenance))
    for layer in net.layers:
        net.set(f"{layer.name}.neuron.decay", 0)
    _connect(net)
    return net


def _connect(net: ns.Network) -> None:
    for sender in ("CtrlInput", "PFCmntD", "PFCoutD"):
        rule = leabra.DeltaRule(dopamine=net["dopamine"], lrate=0.02)
        net.connect(sender, "RWPred", weights=0.0, rule=rule)
    for sender, receiver, scale, relative in [
        ("Hidden", "Output", 1, 1),
        ("PFCoutD", "Output", 4, 1),
        ("Input", "Output", 1, 0.5),
        ("Input", "Hidden", 1, 1),
        ("CtrlInput", "Hidden", 1, 1),
        ("Output", "Hidden", 1, 0.2),
        ("PFCoutD", "Hidden", 4, 1),
    ]:
        xcal = leabra.XCAL(lrate=0.01, normalize=False, momentum=False)
        net.connect(sender, receiver, scale=scale, relative=relative, rule=xcal)
    for receiver in ("MatrixGo", "MatrixNoGo"):
        trace = matrix.TraceRule(
            gates=net["gates"], acetylcholine=net["acetylcholine"], nogo_burst=1
        )
        net.connect(
            "CtrlInput", receiver, pattern=ns.UnitToUnit(), weights=ns.Uniform(0.4, 0.6), rule=trace
        )
    for sender, receiver, pattern, transmission in [
        ("MatrixNoGo", "GPeNoGo", ns.PoolToPool, leabra.Excitatory),
        ("MatrixGo", "GPiThal", ns.PoolToPool, thalamus.GoPathway),
        ("GPeNoGo", "GPiThal", ns.PoolToPool, thalamus.NoGoPathway),
        ("Input", "PFCmnt", ns.UnitToUnit, leabra.Excitatory),
        ("PFCmntD", "PFCout", ns.OneToOne, leabra.Excitatory),
    ]:
        net.connect(
            sender, receiver, pattern=pattern(), weights=0.8, transmission=transmission(), rule=None
        )
    for sender in ("Rew", "RWPred"):
        net.connect(sender, "CIN", weights=None, transmission=leabra.Salience())


def workload(epochs: int, seed: int = 0) -> Workload:
    def make() -> tuple[ns.Network, ns.Task]:
        """As in the five-layer benchmark, making the patterns is not timed."""
        rng = np.random.default_rng(seed)
        drawn = iter([SIR2()(rng).rename(Control="CtrlInput") for _ in range(epochs)])
        return sir2_network(), lambda _: next(drawn)

    return Workload("sir2", {"epochs": epochs}, make, seed)


def sir2(
    epochs: Annotated[int, typer.Option(min=1, help="Of 100 trials each.")] = 10,
    seed: Seed = 0,
    peer: Peer = None,
    repeats: Repeats = 1,
    as_json: AsJson = False,
) -> None:
    """Time the PBWM network of Go Leabra's SIR-2 example."""
    show(workload(epochs, seed).measure(peer, repeats), as_json)
