"""A Leabra network learns 25 random pairs. Try: neurosim run associator.py --set hidden=16,49"""

import numpy as np

import neurosim as ns
from neurosim import leabra


@ns.define_experiment(runs=3)
def associator(seed: int, hidden: int = 49) -> ns.Result:
    rng = np.random.default_rng(seed)
    six_of_25 = np.tile(np.arange(25) < 6, (25, 1))
    pairs = {name: rng.permuted(six_of_25, axis=1) for name in ("Input", "Output")}

    net = ns.Network("associator")
    cue = net.add(leabra.Input("Input", (5, 5)))
    middle = net.add(leabra.Hidden("Hidden", hidden))
    answer = net.add(leabra.Target("Output", (5, 5), inhibition=leabra.FFFB(gi=1.4)))
    net.connect(cue, middle)
    net.connect(middle, answer, feedback=0.2)

    log = ns.Simulator(net, seed=seed).train(pairs, epochs=100, until_clean=2)
    return ns.Result({"converged": log.attrs["converged"], "epochs": len(log)}, log)


if __name__ == "__main__":
    print(associator.run())
