"""The experiments in which the basal ganglia choose actions."""

from typing import Literal

import numpy as np
import pandas

import neurosim as ns
from neurosim import Result, define_experiment, leabra, param
from neurosim.models.pbwm import lesions
from neurosim.models.pbwm.glossary import CHOICE, MEMORY
from neurosim.models.pbwm.lesions import Lesion
from neurosim.models.pbwm.network import build_network
from neurosim.models.pbwm.selection import add_selection
from neurosim.tasks import card_sorting as cards
from neurosim.tasks import probabilistic_selection as pairs

Group = Literal["healthy", "off", "on"]

LONGEST = 100_000
"""The most epochs of training, which here never stops early."""
DOPAMINE = {
    "healthy": {"tonic": 0.0, "burst_gain": 1.0, "dip_gain": 1.0},
    "off": {"tonic": -0.002, "burst_gain": 0.8, "dip_gain": 1.0},  # cells are lost
    "on": {"tonic": 0.002, "burst_gain": 1.0, "dip_gain": 0.8},  # the drug fills in the dips
}


@define_experiment(
    name="bg-selection",
    runs=40,
    sweep={"group": list(DOPAMINE)},
    ranges={"go_bias": (-1, 1)},
    source="Frank, Seeberger & O'Reilly (2004)",
    claims={
        "Off medication, patients avoid B better than they choose A.": lambda results: (
            results.estimate("go_bias", group="off").high < 0
        ),
        "On medication, they choose A better than they avoid B.": lambda results: (
            results.estimate("go_bias", group="on").low > 0
        ),
    },
    glossary=CHOICE
    | {
        "group": "`healthy`, or with Parkinson's disease and `off` or `on` medication",
        "go_bias": "`choose_a` less `avoid_b`. A finding holds if its interval leaves out 0.",
    },
)
def selection(
    seed: int, group: Group = "healthy", blocks: int = param(6, low=1, high=LONGEST)
) -> Result:
    """The basal ganglia learn which of two symbols pays more often, with and without Parkinson's.

    A pays 80% of the time against B, C 70% against D, and E 60% against F. Then, with no feedback,
    `choose_a` is how often A is picked over C to F, and `avoid_b` how often those are picked over
    B. Frank, Seeberger & O'Reilly (2004) found that patients avoid B better when off medication,
    and choose A better when on it. The groups here differ only in their dopamine.
    """
    net = ns.Network("basal ganglia")
    prompt = net.add(leabra.Input("Prompt", 1))
    add_selection(net, [prompt], pairs.SYMBOLS)
    ns.apply_sheet(net, {".Matrix": {f"receptors.{k}": v for k, v in DOPAMINE[group].items()}})
    sim = ns.Simulator(net, seed)
    log = sim.train(pairs.training, blocks)
    # People choose as variably in the test as before it. So gates explore, and no weight changes.
    sim.freeze()
    trials = pairs.transfer(np.random.default_rng(seed))
    scores = pairs.score(trials, sim.run(trials, learn=True)["choice"])
    return Result(scores | {"go_bias": scores["choose_a"] - scores["avoid_b"]}, log)


@define_experiment(name="pbwm-wcst", runs=20, glossary=MEMORY)
def card_sorting(
    seed: int, lesion: Lesion = "none", decks: int = param(200, low=1, high=LONGEST)
) -> Result:
    """PBWM sorts cards by a rule that it must work out from right and wrong, in a closed loop.

    This is the Wisconsin card sorting test, with no cue. The rule is colour, shape or number, and
    changes after ten right sorts in a row, which complete a category. An epoch is a deck of 128
    cards. The measures are for ten more decks, with learning off. `perseverative` is the share of
    sorts that follow the rule before.
    """
    net = build_network(cards.INPUTS, cards.PILES, teacher="reward")
    lesions.lesion(net, lesion)
    sim = ns.Simulator(net, seed)

    def sort(count: int, learn: bool) -> pandas.DataFrame:
        table = cards.CardSorting()
        ns.run_episodes(sim, table, count, observe=dict, act="Output", learn=learn)
        sorts = pandas.DataFrame(table.sorts)
        by_deck = sorts.groupby(pandas.Index(sorts.index // table.cards + 1, name="epoch"))
        return by_deck.agg(
            correct=("right", "mean"),
            categories=("category", "sum"),
            perseverative=("perseverative", "mean"),
        )

    log = sort(decks, learn=True).reset_index()
    test = sort(10, learn=False).mean().rename({"correct": "test_accuracy"})
    return Result({"epochs": decks, **test.to_dict()}, log)
