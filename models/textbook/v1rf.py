"""Chapter 6: Hebbian learning turns the edges in images into a map of oriented detectors."""

from typing import Any

import numpy as np

import neurosim as ns
from neurosim import leabra
from neurosim.models.textbook.book import BOOK, HEBBIAN, add_map
from neurosim.tasks.figures import fallen_sticks

PUBLISHED = {0.2: {"neighbour_likeness": 0.83}, 0.05: {"neighbour_likeness": 0.04}}


@ns.define_experiment(
    name="ccn-v1rf",
    runs=1,
    source=BOOK,
    sweep={"lateral": [0.2, 0.05]},
    published=lambda s: PUBLISHED.get(s["lateral"], {}),
)
def v1rf(seed: int, lateral: float = 0.2, epochs: int = ns.param(100, low=1)) -> ns.Result:
    """Why do neighbours in V1 prefer similar edges?

    `lateral` is the share of their input that they give each other, and `neighbour_likeness` the
    correlation of their receptive fields. The book's figures are those of its trained weights,
    which saw photographs. Ours see overlapping bars.
    """
    net = ns.Network("V1")
    retina = [net.add(leabra.Input(name, (12, 12))) for name in ("On", "Off")]
    v1 = net.add(leabra.Hidden("V1", (14, 14), inhibition=leabra.FFFB(gi=2, fb_tau=3)))
    v1.noise = leabra.UnitNoise(spread=0.02)
    v1.averages = leabra.Averages(l_gain=1, l_min=0.01, l_initial=0.2)
    for layer in retina:
        net.connect(layer, v1)
    add_map(net, v1, excitation=lateral, inhibition=0.2)
    linear = HEBBIAN | {"rule.contrast.gain": 1}
    ns.apply_sheet(net, {"Projection": linear, "Layer": {"expected.initial": 0.2}})
    scenes = [fallen_sticks(rng) for rng in np.random.default_rng(seed).spawn(4)]

    def glimpses(rng: np.random.Generator) -> dict[str, Any]:
        views = (
            ns.filters.random_view(scenes[nth], rng, (38, 38), shift=90, scale=(0.5, 1), turn=90)
            for nth in rng.integers(len(scenes), size=100)
        )
        cells = np.array([ns.filters.centre_surround(view) for view in views])
        return {"On": cells[:, 0], "Off": cells[:, 1]}

    sim = ns.Simulator(net, seed=seed)
    sim.train(glimpses, epochs=epochs)
    fields = (sim.weights("OnToV1") - sim.weights("OffToV1")).reshape(-1, 12, 12)
    units, likeness = np.arange(v1.size).reshape(v1.shape), ns.analysis.similarity(fields)
    neighbours = [likeness[units, np.roll(units, 1, axis)] for axis in (0, 1)]

    def showcase() -> dict[str, Any]:
        return {"fields": ns.plot.pictures(fields, value="on minus off weight").figure}

    return ns.Result({"neighbour_likeness": np.mean(neighbours)}, showcase=showcase)
