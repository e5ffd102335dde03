"""Chapter 3: two readings of one drawing compete, and noise breaks the tie."""

from typing import Any

import numpy as np

import neurosim as ns
from neurosim import leabra
from neurosim.models.textbook.book import BOOK, expecting

DRAWING = np.ones((1, 2, 4, 2))
"""It supports the 8 corners of both cubes equally."""


def build(seed: int, noise: float, cycles: int, adaptation: leabra.KNa | None) -> ns.Simulator:
    net = ns.Network("Necker cube", [ns.Phase("minus", cycles - 25), ns.Phase("plus", 25)])
    cubes = net.add(leabra.Input("Cubes", DRAWING.shape, adaptation=adaptation))
    cubes.neuron = leabra.Neuron(vm_tau=6, gbar_k=1.2)
    cubes.inhibition = leabra.FFFB(gi=1.4, fb=0.5)
    cubes.clamp = leabra.InputClamp(hard=False, gain=0.1)
    cubes.noise = leabra.UnitNoise(spread=noise)
    edges = np.isin(np.arange(16)[:, None] ^ np.arange(16), (1, 2, 4))  # corners a bit apart
    net.connect(cubes, cubes, weights=ns.Given(edges), rule=None)
    ns.apply_sheet(net, {"Layer": expecting(0.35)})
    return ns.Simulator(net, seed=seed)


def lead(activity: Any) -> Any:
    """Return 1 where the first cube is clearly ahead, -1 where the second is, and else 0."""
    first, second = np.reshape(activity, (-1, 2, 8)).mean(axis=2).T
    return np.sign(first - second) * (abs(first - second) > 0.4)


@ns.define_experiment(name="ccn-necker-cube", runs=5, source=BOOK, sweep={"noise": [0.01, 0.0]})
def necker_cube(seed: int, noise: float = 0.01, trials: int = ns.param(100, low=1)) -> ns.Result:
    """What makes us see one cube at a time, and then the other?

    The book gives no number. It says that no cube wins without noise, that with noise a random one
    does, and that neurons which tire give a few reversals in 1,000 cycles.
    """
    sim = build(seed, noise, 100, None)
    seen = sim.run({"Cubes": [DRAWING] * trials}, learn=False, collect=["Cubes.act"])
    winners = lead(seen["Cubes.act"])

    tiring = build(
        seed, noise, 1000, leabra.KNa(slow=leabra.Channel(rise=0.005, most=0.2, tau=1000))
    )
    recording = tiring.record("Cubes.act", "Cubes.ge", every="cycle")
    tiring.run_trial({"Cubes": DRAWING}, learn=False)
    act = recording.data["Cubes.act"].values.reshape(-1, 2, 8)
    leaders = lead(act)

    def showcase() -> dict[str, Any]:
        curves = {"first cube": act[:, 0].mean(axis=1), "second cube": act[:, 1].mean(axis=1)}
        curves["harmony"] = ns.analysis.harmony(recording)
        return {"reversals": ns.plot.lines(curves, xlabel="cycle", title="With adaptation").figure}

    measures = {"decided": np.mean(winners != 0), "first_cube": np.mean(winners == 1)}
    measures["reversals"] = np.count_nonzero(np.diff(leaders[leaders != 0]))
    return ns.Result(measures | {"harmony": ns.analysis.harmony(sim)}, showcase=showcase)
