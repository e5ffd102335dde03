"""A new task for PBWM: is this letter the one shown two trials ago?

To sweep the dopamine gain:  neurosim run pbwm_two_back.py --runs 10 --set gain=0,0.25,1,4
"""

import numpy as np

import neurosim as ns
from neurosim.models import pbwm
from neurosim.tasks.symbols import one_hot


def two_back(rng):
    letters = rng.choice(list("ABC"), 100)
    answers = [None, None, *np.where(letters[2:] == letters[:-2], "same", "other")]
    beat = one_hot(np.arange(100) % 2, [0, 1])  # the participant counts "tick, tock"
    columns = {"Letter": one_hot(letters, "ABC"), "Beat": beat, "letter": letters}
    return ns.Trials(columns | {"Output": one_hot(answers, ["same", "other"])})


@ns.define_experiment(runs=2)
def pbwm_two_back(seed, gain=1.0):
    """PBWM learns the 2-back task, with stripes that take turns to store the letter."""
    inputs = {"Letter": "ABC", "Beat": ["tick", "tock"]}
    net = pbwm.build_network(inputs, ["same", "other"], contents=["Letter"], cues=["Beat"])
    for matrix in (net["MatrixGo"], net["MatrixNoGo"]):
        matrix.receptors.burst_gain = matrix.receptors.dip_gain = gain
    log = ns.Simulator(net, seed).train(two_back, epochs=200, until_clean=2)
    return ns.Result({"converged": log.attrs["converged"], "epochs": len(log)}, log)


if __name__ == "__main__":
    print(pbwm_two_back.run())
