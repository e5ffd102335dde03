"""Chapter 6: a hierarchy learns to know objects wherever they are, and whatever their size."""

from typing import Any

import numpy as np
from scipy import ndimage

import neurosim as ns
from neurosim import filters, leabra
from neurosim.models.textbook.book import BOOK
from neurosim.tasks.figures import stroke_figures

OLD, NEW = np.arange(18), np.arange(18, 20)
PUBLISHED = {
    "old_error": 0.011,
    "old_error_after": 0.029,
    "new_error_before": 1,
    "new_error_after": 0.22,
}


def build() -> ns.Network:
    net = ns.Network("object recognition")
    net.add(leabra.Input("V1", (10, 10, 5, 4)))
    net.add(leabra.Hidden("V4", (5, 5, 7, 7), pool_inhibition=leabra.FFFB()))
    net.add(leabra.Hidden("IT", (10, 10)))
    net.add(leabra.Target("Output", (4, 5), inhibition=leabra.FFFB(gi=2.8)))
    net.connect("V1", "V4", pattern=ns.Tiles(size=(4, 4), step=(2, 2), start=(-1, -1)))
    net.connect("V4", "IT", feedback=0.1)
    net.connect("IT", "Output", feedback=0.1)
    for name, share in {"V1": 0.1, "V4": 0.05, "IT": 0.1, "Output": 0.05}.items():
        net.set(f"{name}.expected.initial", share)
    return net


@ns.define_experiment(name="ccn-objrec", runs=1, source=BOOK, published=PUBLISHED)
def objrec(
    seed: int, epochs: int = ns.param(50, low=5), tests: int = ns.param(25, low=1)
) -> ns.Result:
    """Do features that were learned on 18 objects serve for 2 new ones?

    The new ones are taught for a fifth as many epochs, while V4 stays as it is. `tests` is the
    number of views of each object.
    """
    objects = ndimage.gaussian_filter(
        np.pad(stroke_figures(), [(0, 0), (50, 50), (50, 50)]), (0, 1, 1)
    )

    def views(chosen: Any, rng: np.random.Generator) -> ns.Trials:
        moves: dict[str, Any] = {"shift": 15, "scale": (0.7 / 3, 1 / 3), "turn": 3.6}
        images = [filters.random_view(objects[each], rng, (40, 40), **moves) for each in chosen]
        cells = [filters.complex_cells(filters.gabor(image)) for image in images]
        return ns.Trials({"V1": cells, "Output": np.eye(20)[chosen]}, info={"image": images})

    sim = ns.Simulator(build(), seed=seed)
    exam = views(np.arange(20).repeat(tests), np.random.default_rng(seed))
    log = sim.train(lambda rng: views(rng.choice(OLD, 100), rng), epochs=epochs)
    first = sim.test(exam, collect=["V4.act_m"])
    sim.freeze("V1ToV4", "ITToV4")
    ns.apply_sheet(sim.network, {"Projection": {"rule.lrate": 0.02}})
    half_new = np.append(OLD, NEW.repeat(9))
    sim.train(lambda rng: views(rng.choice(half_new, 100), rng), epochs=epochs // 5)
    before, after = (
        each["error"].to_numpy().reshape(20, -1).mean(axis=1) for each in (first, sim.test(exam))
    )

    def showcase() -> dict[str, Any]:
        middle_pool = [act[2, 2] for act in first["V4.act_m"]]
        fields = ns.analysis.activity_fields(middle_pool, exam["image"])
        errors = {"before": before, "after": after}
        return {
            "errors": ns.plot.bars(errors, range(20), xlabel="object", ylabel="error").figure,
            "v4_fields": ns.plot.pictures(
                fields, title="V4's middle pool", value="mean image"
            ).figure,
        }

    measures = {"old_error": before[OLD].mean(), "old_error_after": after[OLD].mean()}
    measures |= {"new_error_before": before[NEW].mean(), "new_error_after": after[NEW].mean()}
    return ns.Result(measures, log[["epoch", "error"]], showcase)
