"""Chapter 6: spatial attention in Posner's cueing task, and neglect after a parietal lesion."""

from typing import Any, Literal

import numpy as np

import neurosim as ns
from neurosim import leabra
from neurosim.models.textbook.book import BOOK, expecting

LIMIT = 220
PLACES = {"Input": 7, "V1": 7, "Spat1": 5, "Spat2": 3, "Obj1": 5, "Obj2": 3}
EXPECTED = dict(zip([*PLACES, "Output"], [0.07, 0.05, 0.4, 0.6667, 0.1, 0.1, 0.5], strict=True))
RIGHT_SIDE = {
    "half": {"Spat1": [7, 9], "Spat2": [5]},
    "full": {"Spat1": [6, 7, 8, 9], "Spat2": [4, 5]},
}
PUBLISHED = {"none": {"valid_gain": 20}, "full": {"invalid": LIMIT}}


def build() -> ns.Network:
    """Each place has a unit for the cue and one for the target."""
    net = ns.Network("attention", [ns.Phase("minus", LIMIT - 1), ns.Phase("plus", 1)])
    for name, places in PLACES.items():
        gi = {"Spat": 1.0, "Obj": 0.85}.get(name[:-1], 2.0)
        kind = leabra.Input if name == "Input" else leabra.Hidden
        net.add(kind(name, (1, places, 2, 1), inhibition=leabra.FFFB(gi=gi)))
    net.add(leabra.Hidden("Output", (2, 1)))
    where, what = ns.Rectangle(size=(2, 3), step=(0, 1)), ns.Rectangle(size=(1, 3))
    net.connect("Input", "V1", pattern=ns.OneToOne(), relative=3)
    net.connect("V1", "Spat1", pattern=where, relative=0.6, feedback=0.4)
    net.connect("Spat1", "Spat2", pattern=where, feedback=0.4)
    for sender, receiver in [("V1", "Obj1"), ("Obj1", "Obj2"), ("Obj2", "Output")]:
        net.connect(sender, receiver, pattern=what, feedback=0.25)
    for spatial, objects in [("Spat1", "Obj1"), ("Spat2", "Obj2")]:
        net.connect(spatial, objects, pattern=ns.PoolToPool(), relative=2, feedback=0.5)
        net.connect(spatial, spatial, pattern=ns.Rectangle(size=(2, 1), step=(0, 1)), scale=0.4)
        net[objects].pool_inhibition = leabra.FFFB(gi=1, fb=0.5)
    slow = {"neuron": {"vm_tau": 7, "g_tau": 3, "decay": 0}, "inhibition.fb_tau": 3}
    sheet: dict[str, Any] = {"Layer": slow, ".Hidden": {"noise": leabra.UnitNoise(spread=0.001)}}
    sheet |= {f"#{name}": expecting(share) for name, share in EXPECTED.items()}
    ns.apply_sheet(net, sheet, {"Projection": {"rule": None, "weights": 0.5}})
    return net


@ns.define_experiment(
    name="ccn-attn",
    source=BOOK,
    sweep={"lesion": ["none", "half", "full"]},
    published=lambda s: PUBLISHED.get(s["lesion"], {}) if s["cue_cycles"] == 100 else {},
)
def attn(
    seed: int,
    lesion: Literal["none", "half", "full"] = "none",
    cue_cycles: int = ns.param(100, low=1, high=LIMIT),
) -> ns.Result:
    """How many cycles does it take to find a target, after a cue at its place or at another?

    The lesion takes half or all of the spatial units on the side of the invalidly cued target.
    """
    sim = ns.Simulator(build(), seed=seed)
    for name, units in RIGHT_SIDE.get(lesion, {}).items():
        for path in (each for each in sim.network.projections if each.receiver.name == name):
            weights = sim.weights(path)
            weights[units] *= 0
            sim.set_weights(path, weights)
    cue, left, right = np.eye(14)[[2, 3, 11]]
    names = ["neutral", "cue", "valid", "cue", "invalid"]
    steps = ns.Trials({"name": names, "Input": [left, cue, left, cue, right]})
    lengths = np.where(steps.labels == "cue", cue_cycles, LIMIT)
    recording = sim.record("Output.act", every="cycle")
    sim.test(steps.controlled(reset=[1, 1, 0, 1, 0], cycles=lengths))
    target, labels = recording.data["Output.act"].values[:, 1, 0], recording.data["label"].values
    rises = {name: target[labels == name] for name in ("neutral", "valid", "invalid")}
    times = {name: np.append(act > 0.5, True).argmax() for name, act in rises.items()}

    def showcase() -> dict[str, Any]:
        return {"target": ns.plot.lines(rises, xlabel="cycle", ylabel="target unit").figure}

    return ns.Result(times | {"valid_gain": times["neutral"] - times["valid"]}, showcase=showcase)
