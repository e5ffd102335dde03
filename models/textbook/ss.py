"""Chapter 10: one network reads regular words, exceptions, and words that do not exist."""

from pathlib import Path
from typing import Any

import numpy as np

import neurosim as ns
from neurosim import leabra
from neurosim.models.textbook.book import BOOK, book_file

FOLDER = "ch10/ss"
NONWORDS = {"GPR": "glushko_regular", "GPE": "glushko_exception"}
NONWORDS |= {"ctrl": "besner_control", "ph": "besner_homophone", "NW": "taraban"}
PUBLISHED = dict(zip(NONWORDS.values(), [0.953, 0.79, 0.859, 0.923, 0.979], strict=True))
KINDS = {"RC": "regular", "RI": "inconsistent", "AM": "ambiguous", "EX": "exception"}


def build() -> ns.Network:
    net = ns.Network("spelling to sound")
    net.add(leabra.Input("Ortho", (1, 7, 9, 3)))
    net.add(leabra.Hidden("OrthoCode", (1, 5, 14, 6), pool_inhibition=leabra.FFFB()))
    net.add(leabra.Hidden("Hidden", (20, 30)))
    sounds = net.add(
        leabra.Target("Phon", (1, 7, 10, 2), inhibition=None, pool_inhibition=leabra.FFFB())
    )
    sounds.response = leabra.ReactionTime(settled=1e-3)
    net.connect("Ortho", "OrthoCode", pattern=ns.Tiles(size=(1, 3), step=(0, 1), start=(0, 0)))
    net.connect("OrthoCode", "Hidden", feedback=0.2)
    net.connect("Hidden", "Phon", feedback=0.1)
    ns.apply_sheet(net, {"Layer": {"neuron.rate.gain": 250, "neuron.g_tau": 3}})
    return net


@ns.define_experiment(name="ccn-ss", runs=1, source=BOOK, published=PUBLISHED)
def ss(seed: int, data: Path) -> ns.Result:
    """Does a network that learned 3,000 words pronounce new ones as people do?

    It has the book's trained weights. Each measure is the share of a list that it says rightly, in
    at least one of the places where the word can stand.
    """
    sim = ns.Simulator(build(), seed=seed)
    ns.io.load_weights(sim, book_file(data, FOLDER, "trained.wts.gz"))

    def table(name: str) -> ns.Trials:
        return ns.io.read_patterns(book_file(data, FOLDER, f"{name}.tsv"))

    consonants, vowels = table("phon_cons"), table("phon_vowel")

    def read_aloud(name: str) -> Any:
        words = sim.test(table(name), collect=["Phon.act_m"])
        slots, said = np.stack(words["Phon.act_m"])[:, 0].swapaxes(0, 1), np.full(len(words), "")
        for slot, known in zip(slots, [consonants] * 3 + [vowels] + [consonants] * 3, strict=True):
            said = said + known.labels[ns.analysis.closest(slot, known["Phon"], tolerance=0.5)[0]]
        words["right"] = said == words["Name"].str.split("_").str[2]
        return words.groupby(["Type", "Name"]).agg({"right": "max", "reaction_time": "mean"})

    real = read_aloud("probe")
    measures = {"real_words": real["right"].mean()}
    for name in ("glushko", "besner", "taraban"):
        shares = read_aloud(name)["right"].groupby("Type").mean()
        measures |= {NONWORDS[kind]: share for kind, share in shares.items()}

    def showcase() -> dict[str, Any]:
        means = real["reaction_time"].groupby("Type").mean()
        times = {name: [means[often + kind] for often in "HL"] for kind, name in KINDS.items()}
        return {
            "times": ns.plot.lines(times, ["frequent", "rare"], ylabel="cycles to settle").figure
        }

    return ns.Result(measures, showcase=showcase)
