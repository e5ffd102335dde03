"""Chapter 7: the hippocampus keeps similar memories apart, so that one spares the other."""

from typing import Any

import numpy as np

import neurosim as ns
from neurosim.models.hippocampus import abac as hippocampus
from neurosim.models.textbook.abac import abac
from neurosim.models.textbook.book import BOOK
from neurosim.tasks.paired_associates import ab_ac_items

LAYERS = ("ECin", "DG", "CA3")


@ns.define_experiment(name="ccn-hip", source=BOOK, published={"ac_recall": 1, "lure_recall": 0})
def hip(
    seed: int, max_epochs: int = ns.param(20, low=2), variant: hippocampus.Variant = "tuned"
) -> ns.Result:
    """Why does the hippocampus keep much of the list AB, when cortex loses it to AC?

    The lists are learned as in `hip-abac`, and `cortex_ab_recall` is that of `ccn-abac`. An overlap
    is the correlation of a layer's patterns for an AB pair and the AC pair with its cue, when each
    is first studied. The `variant` "emergent" has the book's own parameters.
    """
    learned = hippocampus.abac(seed, max_epochs=max_epochs, variant=variant)

    items = ab_ac_items(np.random.default_rng(seed))
    sim = ns.Simulator(hippocampus.build_network(variant), seed=seed)
    sim.freeze()  # a learning trial, in which the dentate gyrus leads, but with no change
    studied = {"Input": items["Item"][items["list"] != "lure"]}
    seen = sim.run(studied, learn=True, collect=[f"{name}.act" for name in LAYERS])
    overlaps = {
        f"overlap_{name}": ns.analysis.similarity(*np.split(seen[f"{name}.act"], 2))
        .diagonal()
        .mean()
        for name in LAYERS
    }

    def showcase() -> dict[str, Any]:
        epochs = range(1, learned.measures["epochs"] + 1)
        separation = ns.plot.bars(
            {"": list(overlaps.values())}, LAYERS, ylabel="overlap of AB and AC"
        )
        return {
            "recall": ns.plot.lines(learned.log, epochs, xlabel="epoch").figure,
            "pattern_separation": separation.figure,
        }

    recall = {name: learned.measures[name] for name in ("ab_recall", "ac_recall", "lure_recall")}
    recall["cortex_ab_recall"] = abac(seed).measures["ab_recall"]
    return ns.Result(recall | overlaps, learned.log, showcase)
