"""Chapter 7: two kinds of priming, by small changes of weights and by activity that lingers."""

from typing import Any

import numpy as np

import neurosim as ns
from neurosim import leabra
from neurosim.models.textbook.book import BOOK, PLAIN

WORDS, DECAYS = 13, (0.0, 0.5, 0.9, 0.98, 0.99, 1.0)


@ns.define_experiment(name="ccn-priming", source=BOOK)
def priming(seed: int, epochs: int = ns.param(100, low=1)) -> ns.Result:
    """Does one look at a word's meaning A make the network give A, and not B, the next time?

    Each measure is the share of answers that are A: after one learning trial with each A, or each
    B; and with no learning, just after A, when all or none of the activity has decayed. In the
    book, lingering activity still primes at a decay of 0.98, and no longer at 0.99.
    """
    rng = np.random.default_rng(seed)
    words = np.repeat(ns.random_patterns(rng, WORDS, (5, 5), 6, 2), 2, axis=0)
    meanings = ns.random_patterns(rng, 2 * WORDS, (5, 5), 6, 3)
    both = ns.Trials({"Input": words, "Output": meanings})
    only_a, only_b = both.take(slice(0, None, 2)), both.take(slice(1, None, 2))

    net = ns.Network("priming")
    net.add(leabra.Input("Input", (5, 5)))
    net.add(leabra.Hidden("Hidden", (6, 6), inhibition=leabra.FFFB(gi=1.6)))
    net.add(leabra.Target("Output", (5, 5), inhibition=leabra.FFFB(gi=1.5)))
    net.connect("Input", "Hidden")
    net.connect("Hidden", "Output", feedback=0.1)
    ns.apply_sheet(net, {"Projection": PLAIN, "Layer": {"expected.initial": 0.25}})
    sim = ns.Simulator(net, seed=seed)
    sim.train(both, epochs=epochs)

    def says_a(trials: ns.Trials) -> Any:
        answers = sim.test(trials, collect=["Output.act_m"])["Output.act_m"]
        return ns.analysis.similarity(answers, meanings).argmax(axis=1) % 2 == 0

    lingering = []
    for decay in DECAYS:  # each B follows its own A, which the plus phase has left active
        ns.apply_sheet(net, {"Layer": {"neuron.decay": decay}})
        lingering.append(says_a(both)[1::2].mean())
    learned = {"before": says_a(only_a).mean()}
    for name, primes in [("after_a", only_a), ("after_b", only_b)]:
        sim.train(primes)
        learned[name] = says_a(primes).mean()

    def showcase() -> dict[str, Any]:
        label = "share of answers that are A"
        by_weights = ns.plot.bars({"": list(learned.values())}, list(learned), ylabel=label)
        by_activity = ns.plot.bars({"": lingering}, DECAYS, xlabel="decay", ylabel=label)
        return {"by_weights": by_weights.figure, "by_activity": by_activity.figure}

    active = {f"decay_{d:g}": share for d, share in zip(DECAYS, lingering, strict=True)}
    return ns.Result(learned | active, showcase=showcase)
