"""Chapter 3: inhibitory interneurons keep a layer's activity in bounds."""

from typing import Any

import numpy as np

import neurosim as ns
from neurosim import leabra
from neurosim.models.textbook.book import BOOK, expecting


@ns.define_experiment(name="ccn-inhib", runs=5, source=BOOK, published={"activity": 0.15})
def inhib(
    seed: int,
    feedforward: float = 1.0,
    feedback: float = 1.0,
    hidden_gbar_i: float = 0.4,
    input_units: int = ns.param(20, low=1, high=100),
    trained_weights: bool = False,
) -> ns.Result:
    """How do feedforward and feedback inhibition share the work?

    The book has the hidden layer settle at 10 to 20%, of which we show the middle. `feedforward`
    and `feedback` are the interneurons' shares of input from the input and the hidden layer.
    `trained_weights` spreads the weights out, as learning would.
    """
    net = ns.Network("inhibition", [ns.Phase("minus", 150), ns.Phase("plus", 50)])
    excitatory = leabra.Neuron(g_tau=40, gbar_i=hidden_gbar_i)
    interneuron = leabra.Neuron(g_tau=20, gbar_i=0.75, rate=leabra.NXX1(threshold=0.4))
    net.add(leabra.Layer("Input", (10, 10), clamp=leabra.InputClamp()))
    net.add(leabra.Layer("Hidden", (10, 10), neuron=excitatory))
    net.add(leabra.Layer("Inhib", (10, 2), neuron=interneuron))
    weak = ns.Uniform(0.05, 0.45)
    net.connect("Input", "Hidden", weights=ns.Normal(0.25, 0.7) if trained_weights else weak)
    net.connect("Input", "Inhib", weights=weak, relative=feedforward)
    net.connect("Hidden", "Inhib", weights=weak, relative=feedback)
    for name in ("Hidden", "Inhib"):
        net.connect("Inhib", name, weights=0.5, transmission=leabra.Inhibitory())
    ns.apply_sheet(net, {"Layer": expecting(0.2)})

    sim = ns.Simulator(net, seed=seed)
    recording = sim.record("Hidden.act", "Inhib.act", every="cycle")
    pattern = ns.random_patterns(np.random.default_rng(seed), 1, (10, 10), input_units)
    sim.test({"Input": pattern})
    means = {n: recording.data[f"{n}.act"].values.mean(axis=(1, 2)) for n in ("Hidden", "Inhib")}

    def showcase() -> dict[str, Any]:
        return {"settling": ns.plot.lines(means, xlabel="cycle", ylabel="mean activity").figure}

    measures = {"activity": means["Hidden"][-1], "peak": means["Hidden"].max()}
    return ns.Result(measures, showcase=showcase)
