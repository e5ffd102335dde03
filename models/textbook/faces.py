"""Chapter 3: categories of faces, from the bottom up and from the top down."""

from pathlib import Path
from typing import Any

import numpy as np

import neurosim as ns
from neurosim import leabra
from neurosim.models.textbook.book import BOOK, book_file, expecting

CATEGORIES = {
    "Emotion": ["happy", "sad"],
    "Gender": ["female", "male"],
    "Identity": ["Alberto", "Betty", "Lisa", "Mark", "Wendy", "Zane", *["unused"] * 4],
}
INHIBITION = {"Input": 2.0, "Emotion": 1.3, "Gender": 1.6, "Identity": 3.6}


def build(weights: str | Path, seed: int = 0) -> ns.Simulator:
    net = ns.Network("Faces", [ns.Phase("minus", 15), ns.Phase("plus", 5)])
    net.add(leabra.Input("Input", (16, 16), clamp=leabra.InputClamp(hard=False)))
    for name, labels in CATEGORIES.items():
        given = leabra.RoleClamp(role="input")
        net.add(leabra.Visible(name, len(labels), labels=tuple(labels), clamp=given))
        net.connect("Input", name, feedback=1.0)
    strengths = {f"#{name}": {"inhibition.gi": gi} for name, gi in INHIBITION.items()}
    ns.apply_sheet(net, {"Projection": {"rule": None}, "Layer": expecting(0.15)}, strengths)
    sim = ns.Simulator(net, seed=seed)
    ns.io.load_weights(sim, weights, lossy=True)  # like Go Emergent, drop C++ biases
    return sim


@ns.define_experiment(name="ccn-faces", runs=1, source=BOOK, published={"first_face_right": 1})
def faces(seed: int, data: Path) -> ns.Result:
    """Can one set of weights both name a face and imagine it from its name?

    `imagined` is the share of images, made from the categories alone, that best match their face.
    """
    sim = build(book_file(data, "ch3/faces", "faces.wts"), seed)
    shown = ns.io.read_patterns(book_file(data, "ch3/faces", "faces.tsv"))
    scores = sim.test(shown.controlled(roles=dict.fromkeys(CATEGORIES, "compare")))
    right = ~scores[[f"{name}.error" for name in CATEGORIES]].any(axis=1)
    images = sim.run(shown.drop("Input"), learn=False, collect=["Input.act"])["Input.act"]
    likest = ns.analysis.similarity(images, shown["Input"]).argmax(axis=1)

    def showcase() -> dict[str, Any]:
        with sim.record("Input.act", "Emotion.act") as seen:
            sim.test(shown.drop(*CATEGORIES))
        trees = {
            f"{n}_clusters": ns.plot.clusters(seen.data, n).figure for n in ("Input", "Emotion")
        }
        upright = images[:, ::-1]  # the book's pictures start at the bottom
        return trees | {"imagined": ns.plot.pictures(upright, list(shown.labels)).figure}

    measures = {"first_face_right": right[0], "faces_right": right.mean()}
    return ns.Result(measures | {"imagined": np.mean(likest == range(len(likest)))}, None, showcase)
