"""Chapter 10: the meanings of words, from the company that they keep."""

from pathlib import Path
from typing import Any

import numpy as np

import neurosim as ns
from neurosim import leabra
from neurosim.models.textbook.book import BOOK, HEBBIAN, add_map, book_file
from neurosim.tasks.paragraphs import bags, read_paragraphs

FILES = ("cecn_lg_f5.words", "cecn_lg_f5.text", "quiz.text")
PROBES = ["attention", "binding", "spelling", "invariant", "object", "dyslexia"]
PUBLISHED = {"quiz": 0.8, "attention_binding": 0.4, "attention_spelling": 0.06}


@ns.define_experiment(name="ccn-sem", runs=1, source=BOOK, published=PUBLISHED)
def sem(seed: int, data: Path, epochs: int = ns.param(50, low=1)) -> ns.Result:
    """Can Hebbian learning on the paragraphs of a textbook pass a quiz on it?

    Of three answers, the network takes the one whose hidden pattern is most like the question's.
    The other measures are the correlations of two words' patterns.
    """
    listed, text, quiz = (read_paragraphs(book_file(data, "ch10/sem", name)) for name in FILES)
    vocabulary = [word for words in listed for word in words]
    if len(quiz) % 4:
        raise ns.ValidationError(
            "Each question of the quiz needs three answers, the right one first."
        )
    net = ns.Network("semantics")
    net.add(leabra.Input("Input", len(vocabulary), expected=leabra.PatternActivity(initial=0.02)))
    hidden = net.add(leabra.Hidden("Hidden", (20, 20)))
    net.connect("Input", hidden)
    add_map(net, hidden, excitation=0.05, inhibition=0.05)
    ns.apply_sheet(net, {"Projection": HEBBIAN | {"rule.contrast.gain": 1}})
    sim = ns.Simulator(net, seed=seed)

    def likeness(paragraphs: list[list[str]]) -> Any:
        seen = sim.run({"Input": bags(paragraphs, vocabulary)}, learn=False, collect=["Hidden.act"])
        return ns.analysis.similarity(seen["Hidden.act"])

    def examine(row: dict[str, float]) -> None:
        choices = [likeness(quiz[at : at + 4])[0, 1:].argmax() for at in range(0, len(quiz), 4)]
        row["quiz"] = choices.count(np.intp(0)) / len(choices)

    log = sim.train({"Input": bags(text, vocabulary)}, epochs=epochs, after_epoch=examine)
    attention = likeness([[word] for word in PROBES])[0]

    def showcase() -> dict[str, Any]:
        label = 'correlation with "attention"'
        return {"words": ns.plot.bars({"": attention[1:]}, PROBES[1:], ylabel=label).figure}

    measures = {"attention_binding": attention[1], "attention_spelling": attention[2]}
    return ns.Result({"quiz": log["quiz"].iloc[-1]} | measures, log, showcase)
