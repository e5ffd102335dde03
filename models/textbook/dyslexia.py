"""Chapter 10: reading by a direct path and by way of meaning, and the loss of either."""

from pathlib import Path
from typing import Any, Literal

import numpy as np

import neurosim as ns
from neurosim import leabra
from neurosim.models.textbook.book import BOOK, book_file, expecting

FOLDER, VISIBLE = "ch10/dyslexia", ("Orthography", "Semantics", "Phonology")
PATHS = {"none": [], "semantic": ["OShidden", "Semantics", "SPhidden"], "direct": ["OPhidden"]}


def build() -> ns.Network:
    net = ns.Network("reading")
    for name, shape in zip(VISIBLE, [(6, 8), (10, 12), (1, 7, 7, 2)], strict=True):
        net.connect(net.add(leabra.Visible(name, shape)), name, relative=0.3)
    for ends, shape in [((0, 2), (7, 7)), ((0, 1), (10, 7)), ((1, 2), (10, 7))]:
        hidden = net.add(leabra.Hidden("".join(VISIBLE[end][0] for end in ends) + "hidden", shape))
        for end in ends:
            net.connect(VISIBLE[end], hidden, feedback=1.0)
    sheet: dict[str, Any] = {
        "Projection": {"Learn.WtBal.On": True},
        "Layer": expecting(0.2) | {"inhibition": leabra.FFFB(gi=2.1, fb=0.5)},
        "#Orthography": expecting(0.08) | {"inhibition.gi": 2.4},
        "#Semantics": {"inhibition.gi": 2.2},
        "#Phonology": expecting(0.07) | {"inhibition": None},
    }
    ns.apply_sheet(net, sheet)
    net["Phonology"].pool_inhibition = leabra.FFFB(gi=2.8, fb=0.5)
    return net


@ns.define_experiment(
    name="ccn-dyslexia",
    runs=1,
    source=BOOK,
    sweep={"lesion": list(PATHS)},
    published=lambda s: {"errors": 1} if s["lesion"] == "none" and not s["epochs"] else {},
    ignored=lambda s: {"share": "needs a lesion"} if s["lesion"] == "none" else {},
)
def dyslexia(
    seed: int,
    data: Path,
    lesion: Literal["none", "semantic", "direct"] = "none",
    share: float = ns.param(1.0, low=0, high=1),
    epochs: int = ns.param(0, low=0),
) -> ns.Result:
    """Which errors does a reader of 40 words make when a `share` of one path is lost?

    A visual error looks like the word, and a semantic one is near it in meaning; one error can be
    both. With `epochs`, the network learns for itself in place of taking the book's weights.
    """
    sim = ns.Simulator(build(), seed=seed)
    words = ns.io.read_patterns(book_file(data, FOLDER, "train_pats.tsv"))

    def lessons(rng: np.random.Generator) -> ns.Trials:
        given = rng.choice(VISIBLE, words.count)
        roles = {name: np.where(given == name, "input", "target") for name in VISIBLE}
        return words.controlled(roles=roles).take(rng.permutation(words.count))

    log = sim.train(lessons, epochs=epochs)[["epoch", "Phonology.error"]] if epochs else None
    if not epochs:
        ns.io.load_weights(sim, book_file(data, FOLDER, "trained.wts"))
    for name in PATHS[lesion]:
        sim.lesion(name, share=share)
    reading = words.controlled(roles=dict.fromkeys(VISIBLE, "compare") | {"Orthography": "input"})
    sounds = sim.test(reading, collect=["Phonology.act_m"])["Phonology.act_m"]
    nearest, distances = ns.analysis.closest(sounds, words["Phonology"], tolerance=0.5)
    said, is_blend = words.labels[nearest], distances > 3
    wrong = (said != words.labels) & ~is_blend
    counts = {"errors": np.sum(wrong | is_blend), "blends": is_blend.sum()}
    for kind, file in [("visual", "close_orthos.tsv"), ("semantic", "close_sems.tsv")]:
        neighbours = ns.io.read_patterns(book_file(data, FOLDER, file)).values()  # a column a word
        counts[kind] = np.sum(wrong & [w in near for w, near in zip(said, neighbours, strict=True)])

    def showcase() -> dict[str, Any]:
        intact = sim.untrained()
        intact.release()
        with intact.record("Semantics.act") as meanings:
            intact.test(words)
        return {"meanings": ns.plot.clusters(meanings.data).figure}

    return ns.Result(counts, log, showcase)
