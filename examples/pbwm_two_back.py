"""A new task for PBWM: is this letter the one shown two trials ago?

To sweep the dopamine gain:  neurosim run pbwm_two_back.py --runs 10 --set gain=0,0.25,1,4
"""

import neurosim as ns
from neurosim.models import pbwm
from neurosim.tasks.episodes import episodic


@episodic({"Letter": "ABC"}, ["same", "other"])
def two_back(rng):
    letters = rng.choice(list("ABC"), 100)
    for n, letter in enumerate(letters):
        answer = "same" if letter == letters[n - 2] else "other"
        yield {"Letter": letter, "Output": answer if n >= 2 else None}


@ns.define_experiment(runs=2)
def pbwm_two_back(seed, gain=1.0):
    """PBWM learns the 2-back task, with a stripe that passes each letter on to another."""
    net = pbwm.build_network(two_back.inputs, two_back.outputs)
    for matrix in (net["MatrixGo"], net["MatrixNoGo"]):
        matrix.receptors.burst_gain = matrix.receptors.dip_gain = gain
    sim = ns.Simulator(net, seed)
    log = sim.train(two_back, epochs=40, until_clean=2)
    return ns.Result({"converged": log.attrs["converged"], "epochs": len(log)}, log)


if __name__ == "__main__":
    print(pbwm_two_back.run())
