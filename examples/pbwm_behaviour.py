"""Behaviour recognition: a car is left of a gate, then at it, then right of it, so it exits."""

import numpy as np

import neurosim as ns
from neurosim.models import pbwm
from neurosim.tasks.behaviour import BEHAVIOURS, PLACES, Behaviour


@ns.define_experiment(runs=3)
def pbwm_behaviour(seed, max_wait=3):
    """PBWM learns to keep in mind where a car came from, however long it waits at the gate.

    The test has waits up to three times as long as any in training.
    """
    net = pbwm.build_network({"Place": PLACES}, list(BEHAVIOURS.values()))
    sim = ns.Simulator(net, seed)
    log = sim.train(Behaviour(max_wait=max_wait), epochs=200, until_clean=2)

    trials = Behaviour(episodes=100, max_wait=3 * max_wait)(np.random.default_rng(seed))
    measures = {
        "converged": log.attrs["converged"],
        "epochs": len(log),
        "test_accuracy": sim.test(trials)["correct"].mean(),
    }
    return ns.Result(measures, log, lambda: pbwm.showcase(sim, log, trials, by="place"))


if __name__ == "__main__":
    print(pbwm_behaviour.run())
