"""Chapter 8: dopamine as a temporal difference, in classical conditioning."""

from typing import Any

import numpy as np

import neurosim as ns
from neurosim import leabra
from neurosim.models.textbook.book import BOOK, expecting

STEPS, CUE, REWARD = 20, 10, 15


@ns.define_experiment(
    name="ccn-rl", runs=1, source=BOOK, published={"first_burst": REWARD, "last_burst": CUE}
)
def rl(
    seed: int, epochs: int = ns.param(30, low=1), discount: float = 0.9, lrate: float = 0.5
) -> ns.Result:
    """When does dopamine fire, before and after a cue has come to predict a reward?

    The bursts are steps of time. `omission` is dopamine at the step of a reward that fails to come.
    """
    net = ns.Network("conditioning")
    dopamine = net.add(ns.Signal("dopamine"))
    net.add(leabra.Input("Input", STEPS))  # a unit for each step of the cue
    net.add(leabra.Input("Reward", 1, clamp=leabra.InputClamp(high=1)))
    value = net.add(leabra.Layer("Value", 1, neuron=leabra.ValuePrediction()))
    total = leabra.ValueTarget(prediction=value, discount=discount)
    target = net.add(leabra.Layer("Target", 1, neuron=total))
    error = net.add(leabra.Layer("TD", 1, neuron=leabra.TemporalDifference(target=target)))
    error.attach("release", leabra.Dopamine(dopamine=dopamine))
    net.connect("Input", value, weights=0.0, rule=leabra.TDRule(dopamine=dopamine, lrate=lrate))
    net.connect("Reward", target, weights=1.0)
    ns.apply_sheet(net, {"#Input": expecting(1 / STEPS), "#Reward": expecting(1)})

    sim, time = ns.Simulator(net, seed=seed), np.arange(STEPS)
    cue = np.diag((time >= CUE) & (time <= REWARD))

    def pairing(reward: float) -> Any:
        trials = {"Input": cue, "Reward": reward * (time == REWARD)}
        return sim.run(trials, learn=True, collect=["TD.act"])["TD.act"].ravel()

    history = np.array([pairing(1) for _ in range(epochs)])
    omitted = pairing(0)

    def showcase() -> dict[str, Any]:
        shown = {f"pairing {n + 1}": history[n] for n in (0, epochs // 5, epochs - 1)}
        shown["no reward"] = omitted
        return {"dopamine": ns.plot.lines(shown, xlabel="step", ylabel="dopamine").figure}

    measures = {"first_burst": history[0].argmax(), "last_burst": history[-1].argmax()}
    log = {"at_cue": history[:, CUE], "at_reward": history[:, REWARD]}
    return ns.Result(measures | {"omission": omitted[REWARD]}, log, showcase)
