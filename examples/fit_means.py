"""Fit three parameters of a flanker model to a table of means, with Optuna (pip install optuna).

The table here is planted: the model itself made it, with known parameters and other seeds. Fit such
a table first, since parameters that cannot be recovered from it cannot be trusted for people's.
For people's data, give `fit` a table with the same columns.
"""

import matplotlib.pyplot as plt
import numpy as np
import optuna
import pandas as pd

import neurosim as ns
from neurosim import leabra

PLANTED = {"distraction": 0.5, "noise": 0.1, "threshold": 8.0}
RANGES = {"distraction": (0.1, 0.9), "noise": (0.03, 0.25), "threshold": (3.0, 16.0)}
FLANKERS = {"congruent": [1, 0], "neutral": [0, 0], "incongruent": [0, 1]}
MEASURES = {"accuracy": None, "ms": "accuracy == 1"}
MS_PER_CYCLE, MS_TO_MOVE = 5, 250  # assumed, since the threshold can stand in for the first

KINDS = list(FLANKERS) * 100
TRIALS = {
    "kind": KINDS,
    "Centre": [[1, 0]] * len(KINDS),
    "Flankers": [FLANKERS[kind] for kind in KINDS],
    "Output": [[1, 0]] * len(KINDS),
}


def subject(seed):
    net = ns.Network("flanker", [ns.Phase("minus", 300), ns.Phase("plus", 1)])
    answered = net.add(ns.Signal("answered", ends="trial"))
    answer = leabra.Target("Output", 2, inhibition=None, response=leabra.Accumulator(stop=answered))
    answer.neuron.rate = leabra.NXX1(gain=3)  # graded, so that weaker evidence is slower
    answer.noise = leabra.Noise()
    net.add(answer)
    for name in ("Centre", "Flankers"):
        sense = net.add(leabra.Input(name, 2))
        net.connect(sense, answer, pattern=ns.OneToOne(), weights=0.6, rule=None)
    return ns.Simulator(net, seed)


def simulate(seeds, distraction, noise, threshold):
    """The same seeds give the same noise, so a better fit is never just luck."""
    tables = []
    for seed in seeds:
        sim = subject(seed)
        sim.network["FlankersToOutput"].scale = distraction
        sim.network["Output"].noise.sd = noise
        sim.network["Output"].response.threshold = threshold
        tables.append(sim.test(TRIALS).assign(seed=seed))
    trials = pd.concat(tables)
    return trials.assign(
        accuracy=trials["correct"] * trials["responded"],
        ms=MS_TO_MOVE + MS_PER_CYCLE * trials["reaction_time"],
    )


def condition_means(trials):
    return pd.concat(
        ns.stats.means(trials, measure, "kind", where=where).assign(measure=measure)
        for measure, where in MEASURES.items()
    )


def fit(table, seeds, attempts):
    """`table` has the columns measure, kind and mean."""
    wanted = table.set_index(["measure", "kind"])["mean"]
    scales = wanted.groupby("measure").transform("std")  # so that both measures count

    def misfit(attempt):
        values = {name: attempt.suggest_float(name, *ends) for name, ends in RANGES.items()}
        ours = condition_means(simulate(seeds, **values)).set_index(["measure", "kind"])["mean"]
        return np.log((((ours - wanted) / scales) ** 2).sum(skipna=False))

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seeds[0]))
    study.optimize(misfit, n_trials=attempts)
    return study.best_params


if __name__ == "__main__":
    planted = condition_means(simulate(range(100, 120), **PLANTED))
    found = fit(planted, seeds=range(3), attempts=80)
    print(pd.DataFrame({"planted": PLANTED, "recovered": found}).round(3))
    assert all(abs(found[name] / value - 1) < 0.2 for name, value in PLANTED.items())

    fresh = simulate(range(200, 210), **found)
    figure, panels = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
    for ax, (measure, where) in zip(panels, MEASURES.items(), strict=True):
        data = planted[planted["measure"] == measure]
        ns.plot.means(fresh, measure, "kind", where=where, human=data, human_name="planted", ax=ax)
    figure.savefig("fit.png")
