"""Chapter 3: knowledge as constraints, which settling tries to meet."""

from pathlib import Path
from typing import Any

import numpy as np

import neurosim as ns
from neurosim import leabra
from neurosim.models.textbook.book import BOOK, book_file, expecting

PETS = "Chloe Socks Sylvester Garfield Fuzzy Daisy Fido Spot Snoopy Penny"
UNITS = {
    "Name": PETS,
    "Identity": PETS,
    "Color": "black white brown orange",
    "FavoriteFood": "bugs grass scraps shoe",
    "Size": "small medium large",
    "Species": "cat dog",
    "FavoriteToy": "string feather bone shoe",
}
CUES = {"cat": {"Species": "cat"}, "large_cat": {"Species": "cat", "Size": "large"}}


def build(weights: str | Path, seed: int = 0) -> ns.Simulator:
    net = ns.Network("CatsAndDogs", [ns.Phase("minus", 50), ns.Phase("plus", 50)])
    for name, units in UNITS.items():
        layer = net.add(leabra.Input(name, len(units.split()), labels=tuple(units.split())))
        layer.inhibition = leabra.FFFB(gi=4.0 if units == PETS else 1.8, fb_tau=3)
        layer.neuron = leabra.Neuron(vm_tau=4, rate=leabra.NXX1(gain=40))
        layer.clamp = leabra.InputClamp(hard=False, gain=1)
    net.connect("Name", "Identity", pattern=ns.OneToOne(), feedback=1.0)
    for feature in list(UNITS)[2:]:
        net.connect(feature, "Identity", feedback=1.0)
    ns.apply_sheet(net, {"Projection": {"rule": None}, "Layer": expecting(0.25)})
    sim = ns.Simulator(net, seed=seed)
    ns.io.load_weights(sim, weights)
    return sim


def cue(**units: str) -> dict[str, Any]:
    return {name: np.array(UNITS[name].split()) == unit for name, unit in units.items()}


@ns.define_experiment(name="ccn-cats-dogs", runs=1, source=BOOK)
def cats_dogs(seed: int, data: Path) -> ns.Result:
    """Does harmony tell a likely cue from an unlikely one?

    The book gives no number. It says that "large cat" ends with less harmony than "cat" alone.
    """
    sim, harmony = build(book_file(data, "ch3/cats_dogs", "cats_dogs.wts"), seed), {}
    for name, units in CUES.items():
        with sim.record("*.ge", "*.act", every="cycle") as recording:
            sim.run_trial(cue(**units), learn=False, label=name)
        harmony[name] = ns.analysis.harmony(recording)

    def showcase() -> dict[str, Any]:
        return {
            "harmony": ns.plot.lines(harmony, xlabel="cycle", ylabel="harmony").figure,
            "large_cat": ns.plot.activations(recording.data, phases=["plus"]).figure,
        }

    return ns.Result(
        {f"harmony_{name}": each[-1] for name, each in harmony.items()}, None, showcase
    )
