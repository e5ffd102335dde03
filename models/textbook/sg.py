"""Chapter 10: the sentence gestalt, one pattern that gathers who did what as the words come in."""

from pathlib import Path
from typing import Any

import numpy as np

import neurosim as ns
from neurosim import leabra
from neurosim.models.textbook.book import BOOK, book_file
from neurosim.tasks.sentences import Sentences

INHIBITION = {"Encode": 2.0, "EncodeCT": 1.8, "Decode": 1.8, "Filler": 3.6}
BOTH_WAYS = [("Encode", "Gestalt"), ("Gestalt", "Decode"), ("GestaltCT", "Decode")]
BOTH_WAYS += [("Decode", "Role"), ("Decode", "Filler")]
CONTEXTS = {"EncodeCT": {"GestaltCT": 1}, "GestaltCT": {"GestaltCT": 3, "Encode": 1}}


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
    for sender, receiver in BOTH_WAYS:
        net.connect(sender, receiver, feedback=0.2)
    leabra.connect_context(net, "Gestalt", "GestaltCT", pattern=ns.OneToOne())
    for receiver, senders in CONTEXTS.items():
        for sender, share in senders.items():
            everyone = ns.Full(self_connections=True)
            leabra.connect_context(net, sender, receiver, pattern=everyone, relative=share)
    sheet: dict[str, Any] = {
        "Layer": {"inhibition.gi": 2.4, "neuron.decay": 0, "averages.l_gain": 2.5},
        "Projection": {"Learn.WtBal.On": True, "scale": 1},
        "#EncodeCTToEncodeCT": {"relative": 5},
        "#EncodePToEncode": {"relative": 0.05},
    }
    sheet |= {kind: {"expected.use_first": False} for kind in (".CTLayer", ".PulvinarLayer")}
    sheet |= {f"#{name}": {"inhibition.gi": gi} for name, gi in INHIBITION.items()}
    ns.apply_sheet(net, sheet, {"Layer": {"expected.fixed": False}})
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
        task.trials = 1000
        heard = task(np.random.default_rng(seed))
        wrong = sim.test(heard).groupby("asked")["error"].mean()
        with sim.record("Input.act", "Role.act", "Filler.act", every="phase") as answers:
            sim.test(heard.take(slice(20)))
        by_role = ns.plot.bars({"": wrong}, wrong.index, xlabel="question", ylabel="error")
        return {"roles": by_role.figure, "answers": ns.plot.raster(answers.data).figure}

    return ns.Result(
        {"filler_error": log["error"].tail(max(1, epochs // 10)).mean()}, log, showcase
    )
