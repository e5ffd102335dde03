"""Chapter 2: one neuron's tug of war between excitation and leak."""

from typing import Any

import numpy as np

import neurosim as ns
from neurosim import leabra
from neurosim.models.textbook.book import BOOK

LEVELS = np.arange(0.005, 0.6, 0.01)
"""A unit for each level of excitation, so that one trial tries them all."""
SHOWN = 30


@ns.define_experiment(name="ccn-neuron", runs=1, source=BOOK, published={"threshold": 0.12})
def neuron(seed: int, leak: float = 0.3, noise: float = 0.0, adaptation: bool = True) -> ns.Result:
    """How much excitation makes a neuron fire, and does a rate code follow its spikes?

    `threshold` is the least excitation that gives a spike, to the nearest 0.01. `rate_match` is the
    correlation of the two codes over all levels, and `spikes` their number at all levels together.
    """
    net = ns.Network("neuron", [ns.Phase("minus", 160), ns.Phase("plus", 40)])
    for name, kind in [("Spiking", leabra.SpikingNeuron), ("Rate", leabra.Neuron)]:
        cell = kind(gbar_l=leak, vm_init=0.3, g_tau=1, rate=leabra.NXX1(gain=30, noise=0.01))
        layer = net.add(leabra.Input(name, len(LEVELS), neuron=cell, inhibition=None))
        layer.clamp = leabra.InputClamp(hard=False, gain=1)
        layer.adaptation = leabra.KNa() if adaptation else None
        layer.noise = leabra.UnitNoise(spread=noise)

    sim = ns.Simulator(net, seed=seed)
    recording = sim.record("*.act", "Spiking.vm", "Spiking.spike", every="cycle")
    sim.start_trial({}, learn=False)
    for level, cycles in [(0 * LEVELS, 10), (LEVELS, 150), (0 * LEVELS, 40)]:
        sim.present({"Spiking": level, "Rate": level})
        sim.run_cycles(cycles)
    seen = {str(name): rows.values[:, 0] for name, rows in recording.data.data_vars.items()}
    firing = LEVELS[seen["Spiking.spike"].any(axis=0)]
    rates = {name: seen[f"{name}.act"][159] for name in ("Spiking", "Rate")}

    def showcase() -> dict[str, Any]:
        traces = {name: seen[name][:, SHOWN] for name in ("Spiking.vm", "Spiking.act", "Rate.act")}
        title = "Excitation of 0.3, from cycle 10 to 160"
        return {
            "one_neuron": ns.plot.lines(traces, xlabel="cycle", title=title).figure,
            "rates": ns.plot.lines(rates, LEVELS, xlabel="excitation", ylabel="activity").figure,
        }

    measures = {
        "threshold": firing[0] - 0.005 if len(firing) else None,
        "rate_match": ns.analysis.similarity(list(rates.values()))[0, 1],
        "spikes": seen["Spiking.spike"].sum(),
    }
    return ns.Result(measures, showcase=showcase)
