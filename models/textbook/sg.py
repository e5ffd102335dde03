"""Chapter 10: the sentence gestalt, one pattern that gathers who did what as the words come in."""

from pathlib import Path
from typing import Any

import numpy as np

import neurosim as ns
from neurosim import leabra
from neurosim.models.textbook.book import BOOK, book_file
from neurosim.tasks.sentences import Sentences

INHIBITION = {"Encode": 2.0, "EncodeCT": 1.8, "Decode": 1.8, "Filler": 3.6}
CONTEXTS = {
    "EncodeCT": {"Input": 1, "GestaltCT": 1},
    "GestaltCT": {"GestaltCT": 3, "Encode": 1},
}


def build(task: Sentences) -> ns.Network:
    net = ns.Network("sentence gestalt")
    net.add(leabra.Input("Input", len(task.words), labels=task.words))
    net.add(leabra.Input("Role", len(task.roles), labels=task.roles))
    leabra.add_deep_area(net, "Encode", (12, 12), ["Input"])  # predicts the next word
    net.add(leabra.Superficial("Gestalt", (12, 12)))
    net.add(leabra.Corticothalamic("GestaltCT", (12, 12)))
    net.add(leabra.Hidden("Decode", (12, 12)))
    net.add(leabra.Target("Filler", len(task.fillers), labels=task.fillers))
    net.connect("Input", "Gestalt")
    net.connect("GestaltCT", "Encode", relative=0.2)
    for pair in [
        "Encode Gestalt",
        "Gestalt Decode",
        "GestaltCT Decode",
        "Decode Role",
        "Decode Filler",
    ]:
        net.connect(*pair.split(), feedback=0.2)
    leabra.connect_context(net, "Gestalt", "GestaltCT", pattern=ns.OneToOne())
    for receiver, senders in CONTEXTS.items():
        for sender, share in senders.items():
            leabra.connect_context(
                net, sender, receiver, pattern=ns.Full(self_connections=True), relative=share
            )
    layers = {
        "inhibition.gi": 2.4,
        "neuron.decay": 0,
        "averages.l_gain": 2.5,
        "expected.fixed": False,
    }
    sheet: dict[str, Any] = {"Layer": layers, "Projection": {"Learn.WtBal.On": True}}
    sheet |= {f"#{name}": {"inhibition.gi": gi} for name, gi in INHIBITION.items()}
    sheet |= {"#EncodeCTToEncodeCT": {"relative": 5}, "#EncodePToEncode": {"relative": 0.05}}
    ns.apply_sheet(
        net, sheet, {kind: {"expected.use_first": False} for kind in (".CTLayer", ".PulvinarLayer")}
    )
    return net


@ns.define_experiment(name="ccn-sg", runs=1, source=BOOK, published={"filler_error": 0.17})
def sg(seed: int, data: Path, epochs: int = ns.param(500, low=1)) -> ns.Result:
    """Can a network that hears one word at a time answer questions on the whole sentence?

    It learns from the book's grammar. `filler_error` is the share of wrong answers in the last
    tenth of the epochs. Some are bound to be wrong, since "someone" does not say who.
    """
    task = Sentences(book_file(data, "ch10/sg", "sg_rules.txt"))
    sim = ns.Simulator(build(task), seed=seed)
    log = sim.train(task, epochs=epochs)[["epoch", "error"]]

    def showcase() -> dict[str, Any]:
        heard = task(np.random.default_rng(seed)).take(slice(24))
        with sim.record("Filler.act_m") as answers:
            sim.test(heard)
        rows = answers.data["Filler.act_m"].values[:, 0]
        names = [
            f"{word}: {role}? {task.fillers[row.argmax()]}"
            for word, role, row in zip(heard["word"], heard["asked"], rows, strict=True)
        ]
        ax = ns.plot.bars(
            {"": (rows * heard["Filler"]).sum(axis=1)}, names, ylabel="the right answer's activity"
        )
        ax.tick_params(axis="x", rotation=90, labelsize=7)
        ax.figure.set_figheight(5)
        return {"questions": ax.figure}

    return ns.Result(
        {"filler_error": log["error"].tail(max(1, epochs // 10)).mean()}, log, showcase
    )
