"""Williamson (1999): vigilance that favours generalists improves category learning.

This builds the ABL network by hand and trains it on Breiman's waveforms. The settings are the
paper's. To compare biases: neurosim run examples/abl_waveform.py --set bias=generalists,none
"""

import numpy as np

import neurosim as ns
from neurosim.models import abl
from neurosim.tasks.waveform import waveforms

WIDTH, NODES, EPOCHS = 0.75, 7, 30


@ns.define_experiment(runs=5, published={"test_accuracy": 0.842}, source="Williamson (1999)")
def attentional_bias(seed: int, bias: abl.Bias = "generalists") -> ns.Result:
    """ABL learns three kinds of wave from 300 samples."""
    data = waveforms(300, seed=seed)
    low, span = data.train_features.min(axis=0), np.ptp(data.train_features, axis=0)
    train, test = (data.train_features - low) / span, (data.test_features - low) / span
    targets = np.eye(len(data.class_names))

    maps = abl.FeatureMaps(widths=tuple(WIDTH * train.std(axis=0)))
    net = abl.abl_network(data.class_names, maps, nodes=NODES, learning=abl.Learning(bias=bias))
    sim = ns.Simulator(net, seed=seed)
    log = sim.train({"Maps": train, "Output": targets[data.train_labels]}, epochs=EPOCHS)
    trials = sim.test({"Maps": test, "Output": targets[data.test_labels]})

    measures = {"test_accuracy": trials["correct"].mean(), "categories": sim.shape("Category")[-1]}
    return ns.Result(measures, log=log)


if __name__ == "__main__":
    print(attentional_bias.run())
