"""Chapter 7: a cortical network forgets one list as it learns the next."""

from typing import Any

import numpy as np

import neurosim as ns
from neurosim import leabra
from neurosim.models.textbook.book import BOOK, PLAIN

# Inhibition, the share of the context, and the rate of Hebbian learning.
USUAL, SPARSE = (1.8, 1.0, 0.0003), (2.6, 1.5, 0.0005)


def word_lists(rng: np.random.Generator) -> list[ns.Trials]:
    """Return AB and AC: the same 10 cues, with other answers and another, wavering context."""
    cues, *answers = (ns.random_patterns(rng, 10, (5, 5), 6, 2) for _ in range(3))
    lists = []
    for answer, usual in zip(answers, ns.random_patterns(rng, 2, (25,), 6, 2), strict=True):
        contexts = np.tile(usual, (10, 1))
        for row in contexts:
            row[[rng.choice(np.flatnonzero(usual)), rng.choice(np.flatnonzero(usual == 0))]] = 0, 1
        lists.append(ns.Trials({"Input": cues, "Context": contexts, "Output": answer}))
    return lists


@ns.define_experiment(
    name="ccn-abac",
    source=BOOK,
    sweep={"sparse": [False, True]},
    published=lambda s: {} if s["sparse"] else {"ab_recall": 0, "ac_recall": 1},
)
def abac(seed: int, sparse: bool = False, max_epochs: int = ns.param(50, low=1)) -> ns.Result:
    """How much of the list AB is left once AC has been learned?

    In the book, next to nothing. With a `sparse` hidden layer that heeds the context, some of its
    runs keep about 40%.
    """
    gi, context, hebbian = SPARSE if sparse else USUAL
    net = ns.Network("AB-AC")
    net.add(leabra.Input("Input", (5, 5)))
    net.add(leabra.Input("Context", (5, 5)))
    net.add(
        leabra.Hidden("Hidden", (20, 30) if sparse else (10, 15), inhibition=leabra.FFFB(gi=gi))
    )
    net.add(leabra.Target("Output", (5, 5), inhibition=leabra.FFFB(gi=1.6)))
    net.connect("Input", "Hidden")
    net.connect("Context", "Hidden", relative=context)
    net.connect("Hidden", "Output", feedback=0.3)
    rule = {"rule.hebbian": hebbian, "rule.balance": leabra.Balance()}
    ns.apply_sheet(net, {"Projection": PLAIN | rule})
    sim, (ab, ac) = ns.Simulator(net, seed=seed), word_lists(np.random.default_rng(seed))
    log: dict[str, list[float]] = {"ab_recall": [], "ac_recall": []}

    def probe(row: dict[str, float]) -> None:
        for name, pairs in [("ab_recall", ab), ("ac_recall", ac)]:
            log[name].append(1 - sim.test(pairs)["error"].mean())

    first = len(sim.train(ab, epochs=max_epochs, until_clean=1, after_epoch=probe))
    sim.train(ac, epochs=max_epochs, until_clean=1, after_epoch=probe)

    def showcase() -> dict[str, Any]:
        title = f"AC takes the place of AB in epoch {first}"
        return {"forgetting": ns.plot.lines(log, xlabel="epoch", title=title).figure}

    last = {name: values[-1] for name, values in log.items()}
    return ns.Result(last | {"ab_before": log["ab_recall"][first - 1]}, log, showcase)
