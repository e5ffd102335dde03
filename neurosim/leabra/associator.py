"""The starter experiment: a Leabra network that learns pairs of random patterns."""

import math
from pathlib import Path
from typing import Any

import numpy as np

import neurosim as ns
from neurosim import leabra


def random_pairs(seed: int) -> ns.Trials:
    """Return 25 pairs of 5 × 5 patterns with 6 units on. No two in a layer share more than 3."""
    rng = np.random.default_rng(seed)
    columns = {}
    for layer in ("Input", "Output"):
        rows = np.empty((0, 25))
        while len(rows) < 25:
            row = rng.permutation(25) < 6
            if (rows @ row <= 3).all():
                rows = np.vstack([rows, row])
        columns[layer] = rows.reshape(-1, 5, 5)
    return ns.Trials(columns, info={"name": [str(number + 1) for number in range(25)]})


@ns.define_experiment(
    name="leabra-associator",
    glossary={
        "Leabra": "a model of the cortex that learns from the difference between its own answer "
        "(the minus phase of a trial) and the right one (the plus phase)",
        "recalled": "the share of pairs whose second pattern the network gives for the first",
    },
)
def associator(
    seed: int,
    max_epochs: int = ns.param(100, low=1),
    hidden: int = ns.param(49, low=1, high=100_000),
    patterns: Path | None = None,
    every_row: bool = False,
) -> ns.Result:
    """Leabra learns 25 pairs of random patterns, as in Emergent's ra25, with one hidden layer.

    A run ends after two epochs in a row without an error. `hidden` is that layer's number of
    units, and `patterns` is a table of your own with the columns Input and Output. With
    `every_row`, a row of it is a trial even if it looks like a total or a note.
    """
    if patterns is not None:
        pairs = ns.io.read_patterns(patterns, every_row=every_row).spelt_as(["Input", "Output"])
    elif every_row:
        raise ns.ValidationError("`every_row` is about a table of your own. Set `patterns` too.")
    else:
        pairs = random_pairs(seed)
    rows = max(n for n in range(1, math.isqrt(hidden) + 1) if hidden % n == 0)
    net = ns.Network("associator")
    cue = net.add(leabra.Input("Input", pairs["Input"].shape[1:] or (1,)))
    middle = net.add(leabra.Hidden("Hidden", (rows, hidden // rows)))
    shape = pairs["Output"].shape[1:] or (1,)
    answer = net.add(leabra.Target("Output", shape, inhibition=leabra.FFFB(gi=1.4)))
    net.connect(cue, middle)
    net.connect(middle, answer, feedback=0.2)

    sim = ns.Simulator(net, seed=seed)
    log = sim.train(pairs, epochs=max_epochs, until_clean=2)
    recalled = 1 - sim.test(pairs)["error"].mean()

    def showcase() -> dict[str, Any]:
        return ns.view.before_and_after(sim, pairs.take(slice(8)))

    measures = {"converged": log.attrs["converged"], "epochs": len(log), "recalled": recalled}
    return ns.Result(measures, log[["epoch", "sse", "error"]], showcase)
